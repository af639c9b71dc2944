"""The search for what keeps tensors alive, in each version of Python."""

from pathlib import Path

import pytest
from harness import CACHE, SIM, gputrace, program

SCRIPT = Path(__file__).parent / "keepers_program.py"


@pytest.fixture(params=range(9, 15))
def run(request, tracer):
    python = CACHE / f"python3.{request.param}/bin/python"
    if not python.exists():
        pytest.skip("./dev test installs this interpreter where it can")
    return tracer.preload([python, SCRIPT, SIM / "libcudart.so.13", program("libc10_like.so")])


def test_each_kind_of_keeper(run):
    assert run.process.returncode == 1 and run.process.stdout.startswith("out of memory 2\n")
    assert run.verdict["kept_by"] == [
        "self.history['loss'], a list of 3 tensors (keepers_program.py): 27 MiB",
        "recent, a deque of 2 tensors (keepers_program.py): 24 MiB",
        "Node.value, 2 tensors in a reference cycle that is not yet collected: 22 MiB",
        "model, the weights of a Module (keepers_program.py): 20 MiB",
        "last_error, a kept traceback with 1 tensor (keepers_program.py): 15 MiB",
    ]
    assert "27 MiB" in gputrace("report", "--lang", "zh", run.folder).stdout
