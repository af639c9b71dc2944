"""Real frameworks, unmodified, on the simulator. `./dev test --frameworks` installs them."""

import pytest
from harness import ROOT, Tracer
from stand_ins import PROGRAMS, PYTHON, stand_ins_in


@pytest.fixture
def torch(tracer: Tracer, tmp_path_factory):
    def run(program, *arguments, memory="4G", launcher=(), python=PYTHON, **settings):
        return tracer.preload(
            [python, *launcher, PROGRAMS / program, *arguments],
            **{
                "GPUSIM_DEVICES": f"Simulated GPU,{memory},86",
                "PYTHONPATH": ROOT / "tests/corpus/common/startup",
                **stand_ins_in(tmp_path_factory.mktemp("stand_ins")),
                **settings,
            },
        )

    return run
