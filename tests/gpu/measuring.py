"""Figures from the GPU check: what tracing costs, and where the simulator differs from a GPU."""

from __future__ import annotations

import json
import statistics
import tempfile
from collections import Counter

from harness import GPUTRACE, MIB, Run
from sides import Failure, Unavailable

ROUNDS = 3


def printed(side, program, *arguments, traced=False):
    trace = tempfile.mkdtemp(dir=side.folder) if traced else None
    process = side.run(program, *arguments, trace=trace)
    if process.returncode:
        raise Failure(f"exit code {process.returncode}: {process.stderr.strip()[-300:]}")
    return json.loads(process.stdout.splitlines()[-1])


def nanoseconds(side, program, ways):
    """The median of rounds that take the ways in turn, so that drift falls on all alike."""
    times = {way: [] for way in ways}
    for _ in range(ROUNDS):
        for way, arguments in ways.items():
            times[way].append(printed(side, program, *arguments, traced=way == "traced")["ns"])
    return {way: {"median": statistics.median(all_), "rounds": all_} for way, all_ in times.items()}


def launch_ns(side):
    return nanoseconds(side, "static-runtime", {"untraced": ["launches"], "traced": ["launches"]})


def training_step_ns(side):
    ways = {
        "untraced": ["timed_steps"],
        "traced": ["timed_steps"],
        "PyTorch's recorder": ["timed_steps", "python"],
    }
    return nanoseconds(side, "pytorch", ways)


def context_bytes(side):
    return printed(side, "driver", "context")


def library_bytes(side):
    figures = printed(side, "pytorch", "library_memory")
    return {library: figures[library] for library in ("cuBLAS", "cuDNN", "NCCL")}


def driver_answers(side):
    return printed(side, "driver", "answers")


def in_use_at_peak(run):
    """What `fit` calls the need, less the context: the most that was held and not idle."""
    moments = ["peak", "tensor-peak"] if "tensor_peak_bytes" in run.device else ["peak"]
    held = [run.roles("--at", moment) for moment in moments]
    return max(sum(roles.values()) - roles.get("cached", 0) for roles in held)


def error_of_fit(side, case, bundle, context):
    """`context` is the bytes that an empty one takes on this card."""
    card = f"{side.card['total_bytes'] // MIB}M"
    options = ["--json", "--gpu", card, "--patience", "0"]
    command = [*side.commands[case.program], case.function]
    process = side.execute([GPUTRACE, "fit", *options, "--", *command], **case.settings)
    if not process.stdout:
        raise Failure(f"exit code {process.returncode}: {process.stderr.strip()[-300:]}")
    answer = json.loads(process.stdout)
    if answer["fits"] is None:
        raise Unavailable(f"fit cannot tell: {answer['reason']}")
    if not answer["fits"]:
        raise Failure("fit says that it does not fit, and it did")
    real = in_use_at_peak(Run(bundle)) + context
    return {
        "real_bytes": real,
        "fit_bytes": answer["need_bytes"],
        "error_percent": round(100 * (answer["need_bytes"] / real - 1), 1),
        "is_lower_bound": answer["is_lower_bound"],
    }


def calls_in(bundle):
    return Counter(
        f"{event['call']}={event.get('code')}"
        + (f" in {event['within']}" if "within" in event else "")
        for event in Run(bundle).events
    )


def differences(results, figures):
    """One line for each thing that the GPU did and the simulator did not, or the reverse."""
    real, simulated = (figures[side].get("driver_answers", {}) for side in ("GPU", "simulator"))
    for question in real:
        if real[question] != simulated.get(question):
            yield f"{question}: GPU {real[question]}, simulator {simulated.get(question)}"
    for twin in sorted((results / "simulator").iterdir()):
        if (results / "GPU" / twin.name).exists():
            on_gpu, on_simulator = calls_in(results / "GPU" / twin.name), calls_in(twin)
            for side, more in (
                ("GPU", on_gpu - on_simulator),
                ("simulator", on_simulator - on_gpu),
            ):
                if more:
                    calls = ", ".join(f"{count} x {call}" for call, count in more.items())
                    yield f"{twin.stem}: more on the {side}: {calls}"
