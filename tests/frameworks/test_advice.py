"""Follows the first advice of each everyday case to the letter, and runs the program again."""

import dataclasses
import re
import sys
from pathlib import Path

import pytest
from harness import Run

sys.path.append(str(Path(__file__).parent.parent / "corpus"))

from runner.cases import all_cases  # noqa: E402
from runner.following import settings_for, with_twice_the_size  # noqa: E402
from runner.needs import missing  # noqa: E402
from runner.recording import Broken, Recorder  # noqa: E402

CASES = [case for case in all_cases() if case.program and "everyday" in case.program.uses]


def record_with(case, settings, folder, **ending):
    command = " ".join([case.program.command, *settings])
    program = dataclasses.replace(case.program, command=command, **ending)
    return Recorder(folder).run_of(dataclasses.replace(case, program=program))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_first_advice_works_at_the_first_try(case, tmp_path):
    if absent := missing(case):
        pytest.skip(f"needs {', '.join(absent)}")
    advice = Run(Recorder(tmp_path).run_of(case)).verdict["advice"][0]
    settings = settings_for(advice)
    assert settings, f"nothing to do to the letter: {advice}"
    assert re.search(r"\d (GiB|MiB)|from \d+ (tokens )?to \d+|=\d", advice), f"no amount: {advice}"

    try:
        record_with(case, settings, tmp_path, ends=0, prints="")
    except Broken as error:
        pytest.fail(f"{advice}\nWith {settings}, {error}", pytrace=False)

    if larger := with_twice_the_size(settings):
        try:
            record_with(case, larger, tmp_path)
        except Broken as error:
            pytest.fail(f"{advice}\nThat is under half: with {larger}, {error}", pytrace=False)
