"""The grader can fail, the known list holds cases to their grades, and runs can be used again."""

import copy
import shutil

import pytest
from harness import GIB, gputrace
from runner.answers import Answer
from runner.cases import CORPUS, Case, all_cases, read_case, read_toml
from runner.checks import CHECKS
from runner.grading import BROKEN, PARTLY, RIGHT, SKIPPED, WRONG, Result, grade, record_and_grade
from runner.known import read_known, surprise, updated, write_known
from runner.needs import missing
from runner.recording import Recorder
from score import summary

REPORT = {
    "verdict": {
        "kind": "out-of-memory",
        "confidence": "high",
        "summary": "decoder ran out of room.",
        "device": 1,
        "step": 3,
        "phase": "forward",
        "kept_by": ["losses, a list of 2 tensors", "model, a Decoder"],
        "request": {"bytes": 2 * GIB, "role": "activations", "layer": "decoder"},
        "need_bytes": 10 * GIB,
        "stack": ["decode (serve.py:9)"],
        "advice": ["Lower the batch size to 60% or less.", "Shard the weights."],
    },
    "incidents": [{}],
    "processes": [
        {
            "devices": [
                {
                    "total_bytes": 8 * GIB,
                    "holders": [{"role": "weights", "layer": "encoder", "bytes": 7 * GIB}],
                }
            ]
        }
    ],
}
TEXT = "OUT OF MEMORY: GPU 1\nDo     1. Lower the batch size\n          to 60% or less.\n"
# For each check, a right answer that the report above meets, and one that it misses.
EXAMPLES = {
    "kinds": (["leak", "out-of-memory"], ["leak", "survived"]),
    "survived": (False, True),
    "device": (1, 0),
    "step": (3, 2),
    "phase": ("forward", "backward"),
    "kept_by": ("^losses", "model"),
    "request": ("2G", "1G"),
    "layer": ("^decoder", "encoder"),
    "roles": (["activations"], ["weights"]),
    "stack": (["serve.py"], ["train.py"]),
    "holders": ([{"layer": "enc", "at_least": "7G"}], [{"role": "weights", "at_least": "7.5G"}]),
    "not_holders": ([{"role": "weights", "layer": "decoder"}], [{"role": "weights"}]),
    "incidents": (1, 2),
    "leaks": (False, True),
    "say": (["^out of memory", "batch size to 60%"], ["Shard"]),
    "not_say": (["leak"], ["size to 60%"]),
    "advice": (["shard"], ["checkpointing"]),
    "not_advice": (["checkpointing"], ["shard"]),
    "first_advice": (["batch"], ["shard"]),
    "not_first_advice": (["shard"], ["batch"]),
    "fails_at_percent": (61, 60),
    "need": ("11G", "20G"),
}


def answer(text=TEXT, **verdict):
    made = Answer(None)
    made.report, made.text, made.passes_leak_check = copy.deepcopy(REPORT), text, True
    made.verdict.update(verdict)
    return made


def case(kinds=("out-of-memory",), cause=None, **details):
    return Case(CORPUS / "example", "", {"kinds": kinds, **(cause or {})}, details)


@pytest.mark.parametrize("name", CHECKS)
def test_each_check_can_pass_and_fail(name):
    met, missed = EXAMPLES[name]
    assert grade(case(cause={name: met}), answer()).grade == RIGHT
    assert grade(case(cause={name: missed}), answer()).grade == WRONG


def test_a_missed_detail_is_partly_right():
    assert grade(case(layer="encoder"), answer()) == Result(
        PARTLY, ['the asker "decoder" lacks /encoder/']
    )


def test_a_batch_scale_is_a_promise_too():
    assert grade(case(fails_at_percent=70), answer(batch_scale=0.75)).grade == PARTLY


@pytest.mark.parametrize(
    ("line", "right"),
    [
        ("Asked  0 B with 1 GiB free", PARTLY),
        ("by 1 B or more", PARTLY),
        ("Lower it to 0% or less", PARTLY),
        ("? ran out of room", PARTLY),
        ("10 B asked, with 0 B of 8 GiB free; lower it to 10%", RIGHT),
    ],
)
def test_no_case_allows_unsound_figures(line, right):
    assert grade(case(), answer(TEXT + line)).grade == right


def test_no_case_allows_holders_beyond_the_device():
    swollen = answer()
    swollen.devices[0]["holders"].append({"role": "other", "bytes": 2 * GIB})
    assert grade(case(), swollen).grade == PARTLY


def test_an_incident_is_no_alarm_only_if_its_first_line_says_that_it_was_survived():
    healthy = case(["ok", "survived"])
    assert grade(healthy, answer("SURVIVED: out of memory", survived=True)).grade == RIGHT
    assert grade(healthy, answer(survived=True)).is_false_alarm
    assert grade(healthy, answer("SURVIVED: out of memory")).is_false_alarm
    assert grade(case(["ok"]), answer("SURVIVED: out of memory", survived=True)).is_false_alarm


def test_the_summary_counts():
    cases = [
        Case(CORPUS / name, "", {"kinds": [kind]})
        for name, kind in zip("abcde", ["ok", "leak", "out-of-memory", "ok", "ok"])
    ]
    results = {
        "a": grade(cases[0], answer()),
        "b": grade(cases[1], answer(confidence="low")),
        "c": grade(cases[2], answer()),
        "d": Result(PARTLY, ["a detail"]),
        "e": Result(SKIPPED, ["needs torch"]),
    }
    assert summary(cases, results) == [
        "4 cases: 1 right, 1 partly right, 2 wrong",
        "1 wrong at high confidence",
        "1 of 2 healthy runs raised an alarm",
        "1 skipped: needs torch",
    ]


@pytest.mark.parametrize(
    ("listed", "passing"),
    [(None, [RIGHT]), (PARTLY, [PARTLY]), (WRONG, [PARTLY, WRONG])],
)
def test_the_known_list_holds_a_case_to_its_grade(listed, passing):
    known = {"a": {"grade": listed}} if listed else {}
    grades = [RIGHT, PARTLY, WRONG, BROKEN]
    assert [found for found in grades if not surprise("a", Result(found, ["x"]), known)] == passing


def test_a_known_miss_hides_no_other():
    known = {"a": {"grade": PARTLY, "misses": 1}}
    assert surprise("a", Result(PARTLY, ["old", "new"]), known)


def test_writing_the_known_list(tmp_path):
    known = {name: {"grade": WRONG, "reason": "old"} for name in "abcd"}
    results = {
        "a": Result(RIGHT),
        "b": Result(WRONG, ["new"]),
        "c": Result(PARTLY, ['lacks /"\\d"/']),
        "d": Result(SKIPPED, ["needs torch"]),
        "e": Result(BROKEN, ["it does not build"]),
    }
    write_known(updated(known, results), tmp_path / "known.toml")
    assert read_toml(tmp_path / "known.toml") == {
        "b": known["b"],
        "c": {"grade": PARTLY, "misses": 1, "reason": 'lacks /"\\d"/'},
        "d": known["d"],
    }


def test_the_corpus_is_well_formed():
    """Also the cases that this machine skips."""
    cases, known = all_cases(), read_known()
    for one in cases:
        assert one.source and set(one.cause) | set(one.details) <= set(CHECKS), one.name
        missing(one)
        grade(one, answer())
    assert set(known) <= {one.name for one in cases}
    assert all(entry["grade"] in (PARTLY, WRONG) and entry["reason"] for entry in known.values())


@pytest.fixture
def recorder(tmp_path):
    return Recorder(tmp_path / "runs")


@pytest.fixture
def steady(tmp_path):
    return read_case(shutil.copytree(CORPUS / "steady-server", tmp_path / "steady-server"))


@pytest.mark.parametrize(
    "change", [{"ends": 1}, {"ends": "SIGSEGV"}, {"prints": "never"}, {"build": ["false"]}]
)
def test_a_program_that_goes_another_way_is_not_graded(steady, recorder, change):
    vars(steady.program).update(change)
    assert record_and_grade(steady, recorder).grade == BROKEN


def test_a_run_is_used_again_until_its_program_changes(steady, recorder):
    traces = set(recorder.run_of(steady).iterdir())
    steady.cause["kinds"] = ["leak"]
    assert record_and_grade(steady, recorder).grade == WRONG
    assert set(recorder.run_of(steady).iterdir()) == traces
    (steady.folder / "main.c").write_text("int main(void) { return 1; }")
    assert record_and_grade(steady, recorder).grade == BROKEN


def test_a_case_can_be_a_bundle(steady, recorder, tmp_path):
    folder = tmp_path / "stored-leak"
    folder.mkdir()
    gputrace("pack", recorder.run_of(steady), "-o", folder / "run.gtpack")
    shutil.rmtree(recorder.folder)
    answers = "[details]\nnot_say = ['stored-leak']\nleaks = false"
    for kind, right in ("ok", RIGHT), ("leak", WRONG):
        (folder / "case.toml").write_text(f'source = "x"\n[cause]\nkinds = ["{kind}"]\n{answers}')
        assert record_and_grade(read_case(folder), recorder).grade == right
