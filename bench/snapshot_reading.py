"""A snapshot of 1 GB, read by `gputrace report` and by Python's own `pickle.load`."""

import pickle
import random
import sys
from pathlib import Path

from harness import GPUTRACE, MIB
from measure import SCRATCH, Rounds, Row, run, run_with_peak

FILE_BYTES = 10**9
BYTES_AN_ACTION = 490
STACKS, DEPTH, FRAMES, LIVE_BLOCKS = 3000, 90, 4000, 2000
LOAD = "import os, pickle, sys; kept = pickle.load(open(sys.argv[1], 'rb')); os._exit(0)"


def write(path: Path) -> None:
    """As PyTorch does it: each action has a list of its own, of frames that all share."""
    chance = random.Random(1)
    frames = [
        {"filename": f"/app/part{i % 200}.py", "name": f"function{i}", "line": i + 1}
        for i in range(FRAMES)
    ]
    stacks = [chance.choices(frames, k=DEPTH) for _ in range(STACKS)]
    actions: list[dict[str, object]] = []

    def act(action: str, place: int) -> None:
        entry = {
            "action": action,
            "addr": (1 << 46) + place * 2 * MIB,
            "size": 2 * MIB,
            "stream": 0,
        }
        time = 1_790_000_000_000_000 + len(actions)
        actions.append(entry | {"time_us": time, "frames": list(chance.choice(stacks))})

    for place in range(LIVE_BLOCKS):
        act("segment_alloc", place)
        act("alloc", place)
    while len(actions) < FILE_BYTES // BYTES_AN_ACTION:
        place = chance.randrange(LIVE_BLOCKS)
        for action in ("free_requested", "free_completed", "alloc"):
            act(action, place)
    with path.open("wb") as file:
        pickle.dump({"segments": [], "device_traces": [actions]}, file)


def snapshot() -> list[Row]:
    path = SCRATCH / "large.pickle"
    run([sys.executable, __file__, path], PYTHONPATH=":".join(sys.path))
    rounds = Rounds(
        3,
        ours=lambda: run_with_peak([GPUTRACE, "report", path]),
        python=lambda: run_with_peak([sys.executable, "-c", LOAD, path]),
    )
    name = f"report on a snapshot of {path.stat().st_size / 1e9:.1f} GB"
    return [
        Row(
            f"{name}, {what}",
            unit,
            rounds.of("ours", key, scale),
            {"pickle.load": rounds.of("python", key, scale)},
            must,
        )
        for what, unit, key, scale, must in (
            ("time", "s", "seconds", 1, 1),
            ("memory", "MiB", "kibibytes", 1 / 1024, 0.5),
        )
    ]


if __name__ == "__main__":
    write(Path(sys.argv[1]))
