"""The contract for pools: a program's own, pools in pools, and one that hides its allocator."""

import subprocess
import sys

import pytest
from harness import GIB, MIB, SIM, clean_environment, gputrace, program
from rehearsing import rehearse

CARD = {"GPUSIM_DEVICES": "Simulated GPU,8G,86"}


@pytest.fixture
def pools(tracer):
    return lambda *words, **settings: tracer.case(*words, binary="pools", **CARD, **settings)


def test_blocks_are_named_for_the_allocators_callers(pools):
    run = pools("join", 1024, 300, 200)
    assert run.verdict["kind"] == "ok"
    assert run.holders() == {
        "make_table": 300 * MIB,
        "make_result": 200 * MIB,
        "idle cache": 524 * MIB,
    }
    assert run.device["pools"] == [
        {
            "name": "quarry",
            "is_seen": True,
            "limit_bytes": GIB,
            "reserved_bytes": GIB,
            "in_use_bytes": 500 * MIB,
            "peak_bytes": 500 * MIB,
        }
    ]


def test_the_calls_do_nothing_untraced():
    environment = clean_environment() | {"LD_LIBRARY_PATH": str(SIM)}
    command = [program("pools"), "too_many"]
    assert subprocess.check_output(command, env=environment, text=True) == "0\n"


@pytest.mark.parametrize(
    ("sizes", "kind", "words"),
    [
        ((1024, 900, 200), "memory-budget", "limit of the quarry pool"),
        ((7680, 7000, 900), "out-of-memory", "limit of 7.50 GiB, and has 6.84 GiB in use"),
        ((1024, 900, 7500), "out-of-memory", "in the quarry pool"),  # no limit would do
    ],
)
def test_a_low_limit_is_told_from_a_full_device(pools, sizes, kind, words):
    run = pools("join", *sizes)
    assert (run.verdict["kind"], run.verdict["confidence"]) == (kind, "high")
    request = run.verdict["request"]
    assert (request["layer"], request["pool"]) == ("make_result", "quarry")
    assert request["bytes"] == sizes[2] * MIB and words in run.said


def test_fit_blames_a_pools_limit_and_not_the_card(tmp_path):
    answer = rehearse(
        tmp_path, "fit", "--gpu", "8G", "--", program("pools"), "join", 6144, 6000, 900
    )
    assert "needs more than the quarry pool may take" in answer.stdout


def test_a_pool_in_pieces(pools):
    run = pools("pieces")
    assert run.verdict["kind"] == "fragmentation"
    assert "largest free piece is 1000 MiB" in run.said.replace("1,000", "1000")


def test_one_pools_idle_memory_is_not_anothers(pools):
    run = pools("neighbours")
    assert run.verdict["kind"] == "out-of-memory"
    assert run.holders()["idle in first pool"] == 5 * GIB - MIB
    reserved = {pool["name"]: pool["reserved_bytes"] for pool in run.device["pools"]}
    assert reserved == {"first": 5 * GIB, "second": 2 * GIB}


def test_pools_that_share_a_block_each_hold_their_own(pools):
    figures = {pool["name"]: pool["reserved_bytes"] for pool in pools("halves").device["pools"]}
    assert figures == {"first": 4 * GIB - 2000 * MIB, "second": 2000 * MIB}


def test_many_segments_in_one_block_stay_within_the_readers_limits(pools):
    [pool] = pools("slabs").device["pools"]
    assert (pool["reserved_bytes"], pool["peak_bytes"]) == (4 * GIB, 2500 * MIB)


@pytest.mark.parametrize(
    "error",
    [
        "RESOURCE_EXHAUSTED: Out of memory allocating 549755813888 bytes.",
        "Failed to allocate memory for requested buffer of size 549755813888",
    ],
)
def test_a_pool_on_the_host_is_not_the_devices(tracer, error):
    code = (
        "import ctypes, sys\n"
        "runtime = ctypes.CDLL('libcudart.so.13')\n"
        "runtime.cudaMalloc(ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(1 << 28))\n"
        "raise RuntimeError(sys.argv[1])"
    )
    run = tracer.preload([sys.executable, "-c", code, error], **CARD)
    assert run.verdict["kind"] == "host-memory"


@pytest.mark.parametrize(("rounds", "ring"), [(0, "64M"), (40000, "4K")])
def test_a_pool_in_a_pool_is_counted_once(pools, rounds, ring):
    run = pools("nested", rounds, GPUTRACE_RING_SIZE=ring)
    assert bool(run.report["processes"][0]["dropped"]) == bool(rounds)
    assert run.holders()["make_table"] == 250 * MIB
    at_end = run.holders("--at", "end")
    assert sum(at_end.values()) == GIB and "make_table" not in at_end
    assert at_end["idle in inner pool"] == 400 * MIB
    assert at_end["idle in PyTorch pool"] == 324 * MIB
    peaks = {
        pool["name"]: (pool["peak_bytes"], pool.get("limit_bytes")) for pool in run.device["pools"]
    }
    assert peaks == {"PyTorch": (700 * MIB, None), "inner": (300 * MIB, 599 * MIB)}


def test_closed_pools_give_back_their_blocks_and_their_numbers(pools):
    run = pools("sessions")
    assert run.verdict["kind"] == "ok"
    assert [pool["peak_bytes"] for pool in run.device["pools"]] == [10 * MIB]


def test_pools_past_the_limit_count_by_their_segments(pools):
    run = pools("too_many")
    assert run.printed == 240
    assert sum(run.holders().values()) == 600 * MIB


def test_a_users_rule_advises_on_their_pool(pools, tmp_path):
    rules = tmp_path / "quarry.ini"
    rules.write_text(
        "[advice ours]\nverdict = memory-budget\npool = quarry\ntext = Raise QUARRY_MB.\n"
    )
    run = pools("join", 1024, 900, 200)
    assert run.json("--rules", rules)["verdict"]["advice"][0] == "Raise QUARRY_MB."
    rules.write_text("[rule ours]\nexception = *quarry*\nrequest-after = wanted\n")
    assert "name it" in gputrace("report", "--rules", rules, run.folder, expect=2).stderr


LOAD_PLUGIN = """
import ctypes, sys
get_api = ctypes.CDLL(sys.argv[1]).GetPjrtApi
get_api.restype = ctypes.CFUNCTYPE(ctypes.c_size_t)
get_api()
print(get_api()())
"""


def load_plugin(tracer, name, **settings):
    run = tracer.preload([sys.executable, "-c", LOAD_PLUGIN, program(name)], **settings)
    assert run.printed == 2 * MIB
    return run


def test_hidden_slots_are_found_by_their_symbols(tracer):
    [pool] = load_plugin(tracer, "libpjrt_plugin.so").device["pools"]
    assert (pool["name"], pool["peak_bytes"], pool["limit_bytes"]) == ("JAX", 3 * MIB, GIB)


def test_without_symbols_no_slot_is_touched(tracer):
    run = load_plugin(tracer, "libpjrt_plugin_stripped.so")
    assert not run.calls("tensor_alloc") and run.device["peak_bytes"] == GIB


def test_an_unseen_pool_is_named_and_never_idle(tracer):
    run = load_plugin(tracer, "libpjrt_plugin.so", GPUTRACE_HIDDEN_POOLS=0)
    assert run.device["pools"] == [{"name": "JAX", "is_seen": False, "reserved_bytes": GIB}]
    assert run.device["holders"] == [{"role": "other", "layer": "JAX pool", "bytes": GIB}]
    assert "inside of the JAX pool is unknown" in run.report["notes"][0]
