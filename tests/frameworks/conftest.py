"""Real frameworks, unmodified, on the simulator. `./dev test --frameworks` installs them."""

import pytest
from harness import ROOT, Tracer
from stand_ins import PROGRAMS, PYTHON, preloads_for_torch


@pytest.fixture(scope="session")
def torch_preloads(tmp_path_factory):
    return preloads_for_torch(tmp_path_factory.mktemp("no_ops"))


@pytest.fixture
def torch(tracer: Tracer, torch_preloads):
    def run(
        program,
        *arguments,
        memory="4G",
        launcher=(),
        python=PYTHON,
        after=torch_preloads,
        **settings,
    ):
        return tracer.preload(
            [python, *launcher, PROGRAMS / program, *arguments],
            after=after,
            **{
                "GPUSIM_DEVICES": f"Simulated GPU,{memory},86",
                "GPUSIM_LENIENT": "1",
                "PYTHONPATH": ROOT / "tests/corpus/common/startup",
                **settings,
            },
        )

    return run
