"""The test of one case, shared by the plain cases and those that need a framework."""

import pytest

from .cases import all_cases
from .grading import record_and_grade
from .known import read_known, surprise
from .needs import missing, needs_frameworks


def each_case(with_frameworks, of_pools=False):
    cases = [
        case
        for case in all_cases()
        if needs_frameworks(case) == with_frameworks
        and bool(case.program and "pools" in case.program.uses) == of_pools
    ]
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


def hold_to_known_grade(case, recorder):
    if absent := missing(case):
        pytest.skip(f"needs {', '.join(absent)}")
    if reason := surprise(case.name, record_and_grade(case, recorder), read_known()):
        pytest.fail(reason, pytrace=False)
