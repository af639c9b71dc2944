"""Checks the shim against a real driver, and the simulator against both: check.py [--simulator]

It needs nvcc, and nothing of Python's but the standard library, since a GPU machine may be offline.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
from collections import Counter
from pathlib import Path

from harness import BUILD, MIB, SIM, Tracer, gputrace

HERE = Path(__file__).parent
FOLDER = BUILD / "gpu-check"
SKIPPED = 77


def held(run):
    return run.device["peak_bytes"] // MIB, run.device["live_bytes"] // MIB


def kernels(run):
    return {event["kernel"] for event in run.events if "kernel" in event}


def library_memory(run):
    return {holder["role"] for holder in run.device["holders"] if holder["layer"] == "cuBLAS"}


def agrees_with_the_driver(run):
    return abs(run.device["live_bytes"] - run.printed) <= 4 * MIB


# For each case: the verdict, what else to look at, and what that has to be.
CASES = {
    "runtime": ("ok", lambda run: (held(run), kernels(run)), ((96, 64), {"write_kernel"})),
    "driver": ("ok", held, (96, 64)),
    "pool": ("ok", held, (96, 64)),
    "virtual memory": ("ok", held, (96, 64)),
    "graph": ("ok", held, (96, 64)),
    "cuBLAS": ("ok", library_memory, {"context"}),
    "cuDNN": ("ok", lambda run: len(run.calls("cudnnCreate")), 1),
    "out of memory": (
        "out-of-memory",
        lambda run: run.verdict["request"]["bytes"] > run.verdict["device_memory"]["free_bytes"],
        True,
    ),
    "wrong architecture": ("arch-mismatch", lambda run: run.verdict["first_error"]["code"], 209),
    "illegal address": ("kernel-fault", lambda run: "stray_kernel" in run.said, True),
    "fork": ("fork-after-init", lambda run: len(run.report["processes"]), 2),
    "totals": ("ok", agrees_with_the_driver, True),
}


def nvcc(*words):
    subprocess.run(["nvcc", "-Wno-deprecated-gpu-targets", *words], cwd=FOLDER, check=True)


def compile_for(architecture):
    foreign = 90 if architecture // 10 == 8 else 80
    for name, target in (("cases", architecture), ("foreign", foreign)):
        nvcc("-c", "-g", HERE / f"{name}.cu", f"-gencode=arch=compute_{target},code=sm_{target}")


def link(side, runtime):
    libraries = ["-cudart", runtime, "-lcuda", "-lcublas"]
    if side == "simulator":
        archive = "libcudart_static.a" if runtime == "static" else "libcudart.so"
        libraries = [
            "-cudart",
            "none",
            "-cudadevrt",
            "none",
            "-Xlinker",
            SIM / archive,
            f"-L{SIM}",
            "-lcuda",
            "-lcublas",
        ]
    nvcc("cases.o", "foreign.o", "-o", f"{side}-{runtime}", *libraries, "-ldl")
    return FOLDER / f"{side}-{runtime}"


def judge(name, plain, run):
    kind, look, wanted = CASES[name]
    if run.process.returncode != plain.process.returncode or plain.process.returncode not in (0, 1):
        codes = f"exit code {run.process.returncode}, untraced {plain.process.returncode}"
        return f"FAILED: {codes}: {run.process.stderr}"
    try:
        found = run.verdict["kind"], look(run)
    except (AssertionError, LookupError) as error:
        found = error
    return "passed" if found == (kind, wanted) else f"FAILED: {found!r}, not {(kind, wanted)}"


def check_side(side, settings):
    """Returns the runs by title, and how many checks failed."""
    runs, failures = {}, 0
    for runtime in ("shared", "static"):
        program = link(side, runtime)
        tracer = Tracer(FOLDER / f"{side}-{runtime}-runs")
        tracer.folder.mkdir()
        for name in CASES:
            plain = tracer.preload([program, name], traced=False, **settings)
            outcome = "skipped: the library is not installed"
            if plain.process.returncode != SKIPPED:
                run = runs[f"{name}, {runtime} runtime"] = tracer.preload(
                    [program, name], **settings
                )
                outcome = judge(name, plain, run)
            failures += outcome.startswith("FAILED")
            print(f"{side}: {name}, {runtime} runtime: {outcome}", flush=True)
        times = [
            [
                tracer.preload([program, "launches"], traced=traced, **settings).printed
                for traced in (False, True)
            ]
            for _ in range(3)
        ]
        plain, added = (
            statistics.median(a for a, _ in times),
            statistics.median(b - a for a, b in times),
        )
        print(
            f"{side}: a launch, {runtime} runtime: {plain:.0f} ns untraced, {added:+.0f} ns traced"
        )
    return runs, failures


def calls_of(run):
    events = run.events if run.folder.exists() else []
    return Counter(
        f"{e['call']}={e.get('code')}" + (f" in {e['within']}" if "within" in e else "")
        for e in events
    )


def print_differences(real, simulated):
    print("\nCalls that one side made more often than the other:")
    for title in (title for title in real if title in simulated):
        on_gpu, on_simulator = calls_of(real[title]), calls_of(simulated[title])
        for side, more in (("GPU", on_gpu - on_simulator), ("simulator", on_simulator - on_gpu)):
            if more:
                print(
                    f"{title}: {side}: "
                    + ", ".join(f"{count} × {call}" for call, count in more.items())
                )


def main(only_simulator):
    own = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("CUDA_", "NVIDIA_", "LD_LIBRARY_PATH"))
    }
    devices = [{"name": "Simulated GPU", "total_bytes": 16 << 30, "architecture": 86}]
    if not only_simulator:
        devices = json.loads(gputrace("doctor", "--json", expect=None, **own).stdout)["devices"]
    if not devices or not shutil.which("nvcc"):
        print(
            "skipped: "
            + ("nvcc is not on PATH" if devices else "this machine has no usable NVIDIA GPU")
        )
        return SKIPPED
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    card = devices[0]
    compile_for(card["architecture"])
    twin = f"{card['name']},{card['total_bytes']},{card['architecture']}"
    simulated, failures = check_side(
        "simulator", {"GPUSIM_DEVICES": twin, "GPUSIM_FAULT": "stray_kernel:700"}
    )
    if not only_simulator:
        real, more_failures = check_side("GPU", {"LD_LIBRARY_PATH": None, **own})
        print_differences(real, simulated)
        failures += more_failures
    print(f"\n{failures} failed. The traces are in {FOLDER}")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] == ["--simulator"]))
