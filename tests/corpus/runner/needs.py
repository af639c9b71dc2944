"""What a case may need, and whether this machine has it."""

import os
import subprocess
from pathlib import Path

from frameworks.stand_ins import EXTRA_PACKAGES
from frameworks.stand_ins import PYTHON as TORCH_PYTHON
from harness import CACHE

TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
NVTX_HEADERS = CACHE / "nvtx/nvidia/nvtx/include"
REAL_RUNTIME = CACHE / "cuda13/nvidia/cu13"

IN_TORCH_ENVIRONMENT = {"torch", "transformers", "vllm", "numba", "cuda-bindings"}
IN_EXTRA_PACKAGES = {"accelerate", "peft", "diffusers"}


def is_present(need):
    if need in IN_TORCH_ENVIRONMENT:
        package = need.replace("-", "/")
        return any(TORCH_PYTHON.parent.parent.glob(f"lib/python3*/site-packages/{package}"))
    if need in IN_EXTRA_PACKAGES:
        return (EXTRA_PACKAGES / need).is_dir()
    if need == "nvcc":
        return (TOOLKIT / "bin/nvcc").exists()
    if need == "nvtx":
        return NVTX_HEADERS.is_dir()
    if need == "cudart":
        return REAL_RUNTIME.is_dir()
    if need == "no-driver":
        return "libcuda.so.1" not in subprocess.getoutput("/sbin/ldconfig -p")
    raise ValueError(f"unknown need: {need}")


def missing(case):
    return [need for need in case.needs if not is_present(need)]


def needs_frameworks(case):
    return bool(IN_TORCH_ENVIRONMENT.intersection(case.needs))
