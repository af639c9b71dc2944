"""The cost of one event, beside heaptrack and memray on the same loop."""

import os
import sys
from pathlib import Path

from harness import BUILD, GPUTRACE
from measure import (
    SCRATCH,
    TRACE,
    Figure,
    Figures,
    Rounds,
    Row,
    figure_of,
    run,
    run_with_peak,
    traced,
)

EVENTS = 2_000_000
LONG_RUN = 10_000_000
HEAPTRACK_FILE = SCRATCH / "heaptrack.zst"
PYTHON_LOOP = Path(__file__).with_name("python_loop.py")


def loop(
    on: str, name: str = "allocate", events: int = EVENTS, threads: int = 1, live: int = 1024
) -> list[object]:
    return [BUILD / "bench" / on, name, events, threads, live]


def under_heaptrack(events: int = EVENTS, cycle: str = "0") -> Figures:
    HEAPTRACK_FILE.unlink(missing_ok=True)
    return run(
        ["heaptrack", "-o", HEAPTRACK_FILE.with_suffix(""), *loop("heap", events=events)],
        CYCLE=cycle,
    )


def under_memray(*words: object) -> Figures:
    return run(
        [
            sys.executable,
            "-m",
            "memray",
            "run",
            "--native",
            "-q",
            "-f",
            "-o",
            SCRATCH / "memray.bin",
            *words,
        ]
    )


def allocations() -> list[Row]:
    library = BUILD / "bench/libheap_loops.so"
    call = f"import ctypes; ctypes.CDLL('{library}').run_loop(b'allocate', {EVENTS}, 1, 1024)"
    rounds = Rounds(
        7,
        device=lambda: run(loop("device")),
        ours=lambda: traced(loop("device")),
        heap=lambda: run(loop("heap")),
        heaptrack=under_heaptrack,
        memray=lambda: under_memray("-c", call),
    )
    peers = {name: rounds.added(name, "heap") for name in ("heaptrack", "memray")}
    return [Row("allocation or free", "ns", rounds.added("ours", "device"), peers, 0.5, 0.25)]


def python() -> list[Row]:
    device, heap = (
        [PYTHON_LOOP, BUILD / f"bench/lib{on}_loops.so", EVENTS] for on in ("device", "heap")
    )
    rounds = Rounds(
        7,
        device=lambda: run([sys.executable, *device]),
        ours=lambda: traced([sys.executable, *device]),
        heap=lambda: run([sys.executable, *heap]),
        memray=lambda: under_memray(*heap),
    )
    peer = {"memray": rounds.added("memray", "heap")}
    return [Row("the same from Python", "ns", rounds.added("ours", "device"), peer, 0.5, 0.25)]


def launches() -> list[Row]:
    rounds = Rounds(
        7,
        plain=lambda: run(loop("device", "launch", LONG_RUN)),
        ours=lambda: traced(loop("device", "launch", LONG_RUN)),
        nothing=lambda: run(loop("device", "nothing", LONG_RUN)),
        floor=lambda: run(loop("device", "floor", LONG_RUN)),
    )
    floor = {"floor": rounds.added("floor", "nothing")}
    return [Row("kernel launch", "ns", rounds.added("ours", "plain"), floor, 3, 1.5)]


def threads() -> list[Row]:
    cores = len(os.sched_getaffinity(0))
    one, every = (loop("device", events=2 * EVENTS, threads=count) for count in (1, cores))
    rounds = Rounds(
        9,
        one=lambda: run(one),
        one_traced=lambda: traced(one),
        every=lambda: run(every),
        every_traced=lambda: traced(every),
    )
    alone = {"one thread": rounds.added("one_traced", "one")}
    return [
        Row(
            f"all {cores} cores at once",
            "ns",
            rounds.added("every_traced", "every"),
            alone,
            1.3,
            1.1,
        )
    ]


def stalls() -> list[Row]:
    timed = loop("device", "latency", LONG_RUN)
    rounds = Rounds(
        5, plain=lambda: run(timed), ours=lambda: traced(timed, GPUTRACE_RING_SIZE="4M")
    )
    return [
        Row(name, "µs", rounds.of("ours", key, 1e-3), {"untraced": rounds.of("plain", key, 1e-3)})
        for name, key in (("latency, 99.9th percentile", "p999"), ("latency, worst", "worst"))
    ]


def bytes_an_event(*paths: Path) -> Figure:
    return figure_of([sum(path.stat().st_size for path in paths) / LONG_RUN])


def size_of_trace(name: str, cycle: str, *targets: float) -> Row:
    under_heaptrack(LONG_RUN, cycle)
    traced(loop("device", events=LONG_RUN), CYCLE=cycle)
    peer = {"heaptrack": bytes_an_event(HEAPTRACK_FILE)}
    return Row(name, "bytes an event", bytes_an_event(*TRACE.iterdir()), peer, *targets)


def reading() -> list[Row]:
    sizes = [
        size_of_trace("trace size, stacks in a cycle", "5000"),
        size_of_trace("trace size", "0", 1, 0.5),
    ]
    rounds = Rounds(
        5,
        ours=lambda: run_with_peak([GPUTRACE, "report", TRACE]),
        peer=lambda: run_with_peak(["heaptrack_print", HEAPTRACK_FILE]),
    )
    return sizes + [
        Row(
            f"report on 10M events, {name}",
            unit,
            rounds.of("ours", key, scale),
            {"heaptrack_print": rounds.of("peer", key, scale)},
            1,
            0.5,
        )
        for name, unit, key, scale in (
            ("time", "s", "seconds", 1),
            ("memory", "MiB", "kibibytes", 1 / 1024),
        )
    ]
