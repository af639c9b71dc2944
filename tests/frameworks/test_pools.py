"""Real TensorFlow, JAX, ONNX Runtime and CuPy: each case's answer, its peak, and its advice."""

import dataclasses
import re
import sys
from pathlib import Path

import pytest
from harness import Run

sys.path.append(str(Path(__file__).parent.parent / "corpus"))

from runner.following import settings_for_pool  # noqa: E402
from runner.recording import Broken, Recorder  # noqa: E402
from runner.testing import each_case, hold_to_known_grade  # noqa: E402

# It fails in an early block, and most of its memory would come later, in the loss.
NEED_A_SECOND_TRY = {"flax-eager-batch-is-too-large"}


def compare_peaks(case, run):
    # ONNX Runtime tells its peak only in a profile, and CuPy's pool is never seen.
    own = re.search(r"own peak (\d+)", (run.folder.parent / "output.txt").read_text())
    pool = max(run.device["pools"], key=lambda pool: pool.get("peak_bytes", 0))
    is_hidden = "cupy" in case.needs or "GPUTRACE_HIDDEN_POOLS" in case.program.environment
    assert pool["is_seen"] != is_hidden
    is_asked = "onnxruntime" not in case.needs or "--profile" in case.program.command
    if is_asked and not is_hidden:
        assert pool["peak_bytes"] == pytest.approx(int(own[1]), rel=0.01)


def follow(advice, case, folder, ends):
    """The case with the advice applied, and its run."""
    flags, variables = settings_for_pool(advice, case.program.command)
    assert flags or variables, f"nothing to do to the letter: {advice}"
    program = dataclasses.replace(
        case.program,
        command=" ".join([case.program.command, *flags]),
        environment=case.program.environment | variables,
        ends=ends,
        prints="",
    )
    case = dataclasses.replace(case, program=program)
    try:
        return case, Run(Recorder(folder).run_of(case))
    except Broken as error:
        pytest.fail(f"{advice}\nWith {flags or variables}, {error}", pytrace=False)


@each_case(with_frameworks=True, of_pools=True)
def test_case(case, tmp_path):
    recorder = Recorder(tmp_path)
    hold_to_known_grade(case, recorder)
    run = Run(recorder.run_of(case))
    compare_peaks(case, run)
    if case.name in NEED_A_SECOND_TRY:
        case, run = follow(run.verdict["advice"][0], case, tmp_path / "first", ends=1)
    if case.program.ends:
        _, cured = follow(run.verdict["advice"][0], case, tmp_path / "advised", ends=0)
        assert cured.verdict["kind"] == "ok", cured.text()
