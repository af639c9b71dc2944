"""Where the frameworks are, and what they need beside the simulator."""

import os
from pathlib import Path

from harness import CACHE, SIM

PROGRAMS = Path(__file__).parent / "programs"
PYTHON = Path(os.environ.get("GPUTRACE_TORCH_PYTHON", CACHE / "torch/bin/python"))
# Kept out of PyTorch's environment, since transformers behaves differently once it finds them.
EXTRA_PACKAGES = CACHE / "corpus_packages"


def stand_ins_in(folder):
    """The libraries of a rehearsal, without its sandbox and its values on the host."""
    return {
        "LD_AUDIT": str(SIM / "stand_ins/audit.so"),
        "GPUSIM_STAND_INS": str(folder),
        "GPUSIM_LENIENT": "1",
    }
