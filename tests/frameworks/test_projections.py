"""A first pass that fails early, in a network whose later layers resemble none that ran."""

import pytest
from harness import Run
from rehearsing import rehearse
from stand_ins import PROGRAMS, PYTHON

BATCH = 256


def train(folder, network, batch):
    command = [PYTHON, "-B", PROGRAMS / "architectures.py", network, batch]
    result = rehearse(folder, "run", "--simulate", "4G", "-o", f"run-{batch}", "--", *command)
    assert result.returncode == 0 or "OutOfMemoryError" in result.stderr, result.stderr
    return result.returncode == 0


@pytest.mark.parametrize(
    "network",
    ["densenet", "mobilenet", "unet", "enlarger", "speech", "recurrent", "sweep", "language"],
)
def test_the_advised_batch_fits_and_twice_as_much_does_not(tmp_path, network):
    assert not train(tmp_path, network, BATCH)
    advised = round(BATCH * Run(tmp_path / f"run-{BATCH}").verdict["batch_scale"])
    assert train(tmp_path, network, advised)
    assert not train(tmp_path, network, 2 * advised + 1)
