"""Real frameworks, unmodified, on the simulator. `./dev test --frameworks` installs them."""

import re

import pytest
from harness import SIM, Tracer
from stand_ins import PROGRAMS, PYTHON, no_ops_for


@pytest.fixture(scope="session")
def site_packages():
    return next(PYTHON.parent.parent.glob("lib/python3*/site-packages"))


@pytest.fixture(scope="session")
def torch_preloads(site_packages, tmp_path_factory):
    """PyTorch finds NVIDIA's libraries by RPATH, so the simulated ones have to be loaded first."""
    names = ["libcuda.so.1", "libcudart.so.13", "libcublas.so.13", "libcublasLt.so.13"]
    providers = [SIM / name for name in names]
    users = [
        path
        for pattern in ["torch/lib/*.so", "nvidia/*/lib/*.so*", "torchvision/*.so", "vllm/*.so"]
        for path in site_packages.glob(pattern)
    ]
    # Triton compiles its launcher at run time.
    launcher = (site_packages / "triton/backends/nvidia/driver.c").read_text()
    names = set(re.findall(r"\bcu[A-Z]\w+", launcher))
    names |= {f"{name}_v2" for name in names}
    return [*providers, no_ops_for(users, providers, tmp_path_factory.mktemp("no_ops"), names)]


@pytest.fixture
def torch(tracer: Tracer, torch_preloads):
    def run(program, *arguments, memory="4G", launcher=(), **settings):
        return tracer.preload(
            [PYTHON, *launcher, PROGRAMS / program, *arguments],
            after=torch_preloads,
            **{"GPUSIM_DEVICES": f"Simulated GPU,{memory},86", "GPUSIM_LENIENT": "1", **settings},
        )

    return run
