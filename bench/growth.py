"""How the shim and the decoder grow with the run."""

import os
import shutil
import time

from harness import GPUTRACE, MIB
from loops import LONG_RUN, loop
from measure import (
    SCRATCH,
    TRACE,
    Figures,
    Rounds,
    Row,
    figure_of,
    limit,
    run,
    run_with_peak,
    traced,
)

SIZES = {"1M": LONG_RUN // 10, "10M": LONG_RUN, "100M": 10 * LONG_RUN}
LIVE_BLOCKS = 100_000


def shim_memory() -> list[Row]:
    plain = run(loop("device", live=LIVE_BLOCKS))["memory"]
    rows = []
    for name, events in SIZES.items():
        # The ring wraps, so the shim keeps the live set too.
        used = traced(loop("device", events=events, live=LIVE_BLOCKS), GPUTRACE_RING_SIZE="1M")
        rows.append(
            Row(
                f"shim's memory, {name} events",
                "MiB",
                figure_of([(used["memory"] - plain) / MIB]),
                limit(32),
                1,
            )
        )
    return rows


def decoding() -> list[Row]:
    reports = {}
    for name, events in SIZES.items():
        traced(loop("device", events=events, live=LIVE_BLOCKS), GPUTRACE_RING_SIZE="2G")
        reports[name] = Rounds(
            3, ours=lambda: run_with_peak([GPUTRACE, "report", TRACE], 512 * MIB)
        )
    pace = {name: reports[name].of("ours", "seconds", 1e9 / SIZES[name]) for name in SIZES}
    memory = {name: reports[name].of("ours", "kibibytes", 1 / 1024) for name in SIZES}
    return [
        Row("report on 100M events, time", "ns an event", pace["100M"], {"10M": pace["10M"]}, 1.25),
        Row(
            "report on 100M events, under a 512 MiB cap",
            "MiB",
            memory["100M"],
            {"1M": memory["1M"], "10M": memory["10M"]},
        ),
    ]


def many_processes() -> list[Row]:
    traced(loop("device", events=LONG_RUN // 4))
    [trace] = TRACE.iterdir()
    for copy in range(15):
        shutil.copy(trace, TRACE / f"{copy}.gputrace")
    report = [GPUTRACE, "report", TRACE]
    core = min(os.sched_getaffinity(0))
    rounds = Rounds(
        5, ours=lambda: run(report), alone=lambda: run(["taskset", "-c", core, *report])
    )
    return [
        Row(
            "report on 16 processes",
            "s",
            rounds.of("ours", "seconds"),
            {"on one core": rounds.of("alone", "seconds")},
        )
    ]


def viewer() -> list[Row]:
    from playwright.sync_api import sync_playwright

    page_file = SCRATCH / "view.html"
    traced(loop("device", events=LONG_RUN))
    run([GPUTRACE, "view", TRACE, "-o", page_file])
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))

        def draw() -> Figures:
            page = browser.new_page()
            start = time.perf_counter()
            page.goto(page_file.as_uri())
            page.locator("#chart0").screenshot()
            return {"seconds": time.perf_counter() - start}

        drawn = Rounds(5, ours=draw).of("ours", "seconds")
    return [
        Row(
            "viewer of 10M events, size",
            "MB",
            figure_of([page_file.stat().st_size / 1e6]),
            limit(10),
            1,
        ),
        Row("viewer of 10M events, drawn in", "s", drawn, limit(2), 1),
    ]
