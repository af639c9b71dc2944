"""What the GPU check runs, and what each run's report has to say."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Callable

from harness import MIB

# A test takes a run, and returns what it found and what that has to be.


def holds_96_then_64(run):
    return (run.device["peak_bytes"], run.device["live_bytes"]), (96 * MIB, 64 * MIB)


def names_its_kernel(run):
    return {event["kernel"] for event in run.events if "kernel" in event}, {"write_kernel"}


def agrees_with_the_driver(run):
    return run.device["live_bytes"], run.printed["taken"]


def managed_memory_waits_for_its_use(run):
    [event] = run.calls("cuMemAllocManaged")
    took_room = run.printed["on_demand"] and run.printed["taken"] > event["bytes"] / 2
    return (event["memory"], took_room), ("managed", False)


def cublas_holds_context_memory(run):
    return {h["role"] for h in run.device["holders"] if h["layer"] == "cuBLAS"}, {"context"}


def asked_for_more_than_was_free(run):
    return run.verdict["request"]["bytes"] > run.verdict["device_memory"]["free_bytes"], True


def tensor_peak_is_the_frameworks(run):
    return run.device["tensor_peak_bytes"], run.printed["tensor_peak"]


def what_if(run):
    return run.json("--what-if")["processes"][0]["devices"][0]["what_if"]


def pool_peak_is_the_frameworks(run):
    """Not at the device's peak: a segment that fails to grow takes pages for a moment."""
    return what_if(run)["reserved_peak_bytes"], run.printed["reserved_peak"]


def allocator_model_agrees(run):
    return what_if(run)["is_trusted"], True


def blocks_peak_is_the_pools(run):
    [pool] = run.device["pools"]
    return pool.get("peak_bytes", "its blocks were not seen"), run.printed["tensor_peak"]


def device_peak_is_the_pools(run):
    """A pool's segments are all but the libraries' memory."""
    holders = run.json("--at", "peak")["processes"][0]["devices"][0]["holders"]
    in_pool = sum(holder["bytes"] for holder in holders if holder["role"] != "context")
    return in_pool, run.printed["reserved_peak"]


def largest_role_is(role):
    return lambda run: (run.device["holders"][0]["role"], role)


def says(words):
    return lambda run: (words if words in run.said else run.said, words)


def printed_some(key):
    return lambda run: ((key, bool(run.printed[key])), (key, True))


@dataclass(frozen=True)
class Case:
    name: str
    program: str  # one of PROGRAMS
    function: str
    verdict: str = "ok"
    tests: tuple[Callable, ...] = ()
    fails: bool | None = None  # whether it ends badly; by default, whenever it is not `ok`
    alone: bool = False  # it measures the device, so nothing may run beside it
    fills: bool = False  # it takes nearly all of the device
    is_rehearsed: bool = False  # `fit` is asked what it needs
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def ends_badly(self):
        return self.verdict != "ok" if self.fails is None else self.fails


def group(program, *cases):
    """Cases as (function, verdict, options); `name` is for one function that is run in two ways."""
    for function, verdict, options in cases:
        options = {"name": function.replace("_", "-"), **options}
        case = Case(program=program, function=function, verdict=verdict, **options)
        yield replace(case, name=f"{program}-{case.name}", alone=case.alone or case.fills)


DRIVER = [
    ("blocks", "ok", {"tests": (holds_96_then_64,)}),
    ("virtual_memory", "ok", {"tests": (holds_96_then_64,)}),
    ("totals", "ok", {"tests": (agrees_with_the_driver,), "alone": True}),
    ("managed", "ok", {"tests": (managed_memory_waits_for_its_use,), "alone": True}),
    ("out_of_memory", "out-of-memory", {"tests": (asked_for_more_than_was_free,), "fills": True}),
    ("leak", "leak", {"fills": True}),
    ("beside_a_neighbour", "other-process", {"fills": True}),
]

RUNTIME = [
    ("blocks", "ok", {"tests": (holds_96_then_64, names_its_kernel)}),
    ("pool", "ok", {"tests": (holds_96_then_64,)}),
    ("graph", "ok", {"tests": (holds_96_then_64,)}),
    ("cublas", "ok", {"tests": (cublas_holds_context_memory,)}),
    ("child_exits", "ok", {}),
    ("out_of_memory", "out-of-memory", {"tests": (asked_for_more_than_was_free,), "fills": True}),
    ("wrong_architecture", "arch-mismatch", {}),
    ("illegal_address", "kernel-fault", {"tests": (says("stray_kernel"),)}),
    ("fork_after_start", "fork-after-init", {}),
]

PEAKS = (tensor_peak_is_the_frameworks, pool_peak_is_the_frameworks)
ORDINARY = {"tests": (*PEAKS, allocator_model_agrees), "is_rehearsed": True}
FULL_OF_ACTIVATIONS = {"tests": (*PEAKS, largest_role_is("activations")), "fills": True}
EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}
ASYNC = {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
PYTORCH = [
    ("compiled", "ok", ORDINARY),
    ("training", "ok", ORDINARY),
    ("training", "ok", {"name": "expandable", "settings": EXPANDABLE, **ORDINARY}),
    ("training", "ok", {"name": "async", "settings": ASYNC}),
    ("convolutions", "ok", ORDINARY),
    ("graphs", "ok", {"tests": (*PEAKS, printed_some("finite")), "is_rehearsed": True}),
    ("profiled", "ok", {"tests": (*PEAKS, printed_some("kernels"))}),
    ("data_loader", "ok", ORDINARY),
    ("child_exits", "ok", {}),
    ("nccl", "ok", {"tests": PEAKS, "is_rehearsed": True}),
    ("bad_index", "kernel-fault", {}),
    ("fork_after_start", "fork-after-init", {}),
    ("convolutions_near_the_limit", "ok", {"tests": PEAKS, "fills": True}),
    ("out_of_memory", "out-of-memory", FULL_OF_ACTIVATIONS),
    (
        "out_of_memory",
        "out-of-memory",
        {"name": "expandable-out-of-memory", "settings": EXPANDABLE, **FULL_OF_ACTIVATIONS},
    ),
    ("nccl_then_out_of_memory", "out-of-memory", FULL_OF_ACTIVATIONS),
    ("caught", "out-of-memory", {"fails": False, **FULL_OF_ACTIVATIONS}),
    ("fragments", "fragmentation", {"tests": PEAKS, "fills": True}),
    (
        "fragments",
        "ok",
        {"name": "fragments-mended", "settings": EXPANDABLE, "tests": PEAKS, "fills": True},
    ),
    ("leak", "leak", {"tests": PEAKS, "fills": True}),
    ("library_starves", "out-of-memory", {"tests": (largest_role_is("cached"),), "fills": True}),
]

ON_DEMAND = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
JAX_PEAKS = (device_peak_is_the_pools, blocks_peak_is_the_pools)
JAX = [
    ("profiled", "ok", {"tests": (printed_some("named_kernels"),), "settings": ON_DEMAND}),
    (
        "training",
        "ok",
        {"name": "on-demand", "tests": JAX_PEAKS, "settings": ON_DEMAND, "is_rehearsed": True},
    ),
    ("training", "ok", {"tests": JAX_PEAKS, "fills": True}),
    ("out_of_memory", "out-of-memory", {"tests": JAX_PEAKS, "fills": True}),
    (
        "out_of_memory",
        "memory-budget",
        {"name": "small-share", "settings": {"XLA_PYTHON_CLIENT_MEM_FRACTION": "0.05"}},
    ),
]

CUPY = [
    ("arithmetic", "ok", {"tests": (device_peak_is_the_pools,), "is_rehearsed": True}),
    ("over_its_limit", "memory-budget", {}),
    ("out_of_memory", "out-of-memory", {"tests": (device_peak_is_the_pools,), "fills": True}),
]

CASES = [
    *group("pytorch", *PYTORCH),
    *group("jax", *JAX),
    *group("cupy", *CUPY),
    *group("driver", *DRIVER),
    *group("shared-runtime", *RUNTIME),
    *group("static-runtime", *RUNTIME),
]
