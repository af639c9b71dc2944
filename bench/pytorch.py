"""Real PyTorch on the simulator, and the cost to a process that uses no GPU."""

from pathlib import Path

from harness import GPUTRACE
from measure import SCRATCH, TRACE, Rounds, Row, limit, run, run_with_peak, traced
from stand_ins import PYTHON, stand_ins_in

STEPS = 300
IMPORT = [PYTHON, "-c", "import torch"]


def step(stacks: str) -> list[object]:
    return [PYTHON, Path(__file__).with_name("train_step.py"), stacks, STEPS]


def training() -> list[Row]:
    settings = stand_ins_in(SCRATCH / "stand_ins")
    rounds = Rounds(
        5,
        plain=lambda: run(step("plain"), **settings),
        ours=lambda: traced(step("plain"), **settings),
        report=lambda: run_with_peak([GPUTRACE, "report", TRACE]),
        python=lambda: run(step("python"), **settings),
        all=lambda: run(step("all"), **settings),
        imports=lambda: run(IMPORT),
    )
    added = {name: rounds.added(name, "plain", scale=1e-6) for name in ("ours", "python", "all")}
    return [
        Row("training step, added", "ms", added["ours"], {'stacks="all"': added["all"]}, 0.5),
        Row(
            "training step, added",
            "ms",
            added["ours"],
            {'stacks="python"': added["python"]},
            None,
            0.5,
        ),
        Row(
            "training step, whole",
            "ms",
            rounds.of("ours", "ns", 1e-6),
            {"untraced": rounds.of("plain", "ns", 1e-6)},
        ),
        Row(
            "first report on that run",
            "s",
            rounds.of("report", "seconds"),
            {"import torch": rounds.of("imports", "seconds")},
            3,
            0.5,
        ),
    ]


def start_up() -> list[Row]:
    starts = Rounds(301, plain=lambda: run(["true"]), ours=lambda: traced(["true"]))
    imports = Rounds(21, plain=lambda: run(IMPORT), ours=lambda: traced(IMPORT))
    return [
        Row(
            "start of a process, added",
            "ms",
            starts.added("ours", "plain", "seconds", 1e3),
            limit(1),
            1,
        ),
        Row(
            "import torch",
            "s",
            imports.of("ours", "seconds"),
            {"untraced": imports.of("plain", "seconds")},
            1.02,
        ),
    ]
