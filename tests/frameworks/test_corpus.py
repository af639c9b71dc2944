"""The cases of tests/corpus that need a framework."""

import sys
from pathlib import Path

import pytest
from harness import Run

sys.path.append(str(Path(__file__).parent.parent / "corpus"))

from runner.recording import Recorder  # noqa: E402
from runner.testing import each_case, hold_to_known_grade  # noqa: E402


@pytest.fixture(scope="module")
def recorder(tmp_path_factory):
    return Recorder(tmp_path_factory.mktemp("corpus"))


@each_case(with_frameworks=True)
def test_case(case, recorder):
    hold_to_known_grade(case, recorder)
    for process in Run(recorder.run_of(case)).json("--what-if")["processes"]:
        for model in filter(None, (device.get("what_if") for device in process["devices"])):
            assert model["is_trusted"], model
