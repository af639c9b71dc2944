import re

import pytest
from harness import MIB, gputrace


def test_out_of_memory_gives_the_failed_size_and_pytorchs_own_peaks(torch):
    run = torch("plain.py", "train", 65536)
    assert run.verdict["kind"] == "out-of-memory"
    assert "Tried to allocate 256.00 MiB" in run.printed["message"]
    assert run.verdict["request"]["bytes"] == 256 * MIB
    assert re.fullmatch(r"blocks\.\d+\.\d", run.verdict["request"]["layer"])
    assert run.device["tensor_peak_bytes"] == run.printed["allocated"]
    peak = run.json("--at", "peak")["processes"][0]["devices"][0]
    assert peak["reserved_bytes"] == run.printed["reserved"]
    assert run.device["holders"][0]["role"] == "activations"
    assert sum(holder["bytes"] for holder in peak["holders"]) == peak["peak_bytes"]
    assert "batch size" in run.verdict["advice"][0]
    assert "plain.py" in run.text() and "OutOfMemoryError" in run.said
    assert len(run.text().splitlines()) <= 40
    assert "X OUT OF MEMORY" in gputrace("timeline", run.folder).stdout


def test_failure_in_the_backward_pass_keeps_asker_and_holder_apart(torch):
    run = torch("plain.py", "train", 37376)
    assert run.verdict["kind"] == "out-of-memory"
    assert run.verdict["request"]["role"] == "activations"
    assert re.fullmatch(r"blocks\.\d+\.\d", run.verdict["request"]["layer"])
    assert "backward of Net.forward (plain.py:" in run.text()
    assert run.device["holders"][0]["role"] == "activations"
    assert run.device["holders"][0]["layer"] == "blocks.*.*"


def test_a_retry_after_a_cache_flush_is_a_near_miss(torch):
    run = torch("plain.py", "retry")
    assert run.verdict["kind"] == "ok"
    assert "Near miss" in run.report["notes"][0]


def test_fragmentation(torch):
    run = torch("plain.py", "fragments")
    assert run.verdict["kind"] == "fragmentation"
    assert "largest free piece is 100 MiB" in run.said
    assert "expandable_segments:True" in run.said


def test_the_advice_on_fragmentation_works(torch):
    run = torch("plain.py", "fragments", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")
    assert run.process.returncode == 0
    assert run.verdict["kind"] == "ok"
    assert run.device["tensor_peak_bytes"] == run.printed["allocated"]
    assert run.calls("cuMemMap") and run.calls("cuMemUnmap")


def test_the_asynchronous_back_end(torch):
    run = torch("plain.py", "train", 65536, PYTORCH_CUDA_ALLOC_CONF="backend:cudaMallocAsync")
    assert run.verdict["kind"] == "out-of-memory"
    assert run.verdict["first_error"]["call"] == "cudaMallocAsync"
    assert run.device["holders"][0]["role"] == "activations"


def test_leak(torch):
    run = torch("plain.py", "leak", 1000, 1000)
    assert run.verdict["kind"] == "leak"
    assert "16,777,216 bytes a step" in run.said and "plain.py" in run.said


def test_a_cache_that_levels_off_is_no_leak(torch):
    assert torch("plain.py", "leak", 200, 50).verdict["kind"] == "ok"


@pytest.mark.parametrize("keeps_error", [0, 1])
def test_caught_errors_are_incidents(torch, keeps_error):
    run = torch("plain.py", "caught", keeps_error)
    assert run.process.returncode == 0
    assert run.verdict["kind"] == "out-of-memory" and "lived on" in run.said
    last = run.verdict
    assert last["time_ns"] > run.json("--incident", 1)["verdict"]["time_ns"]
    assert any("outlived" in line for line in last["evidence"]) == bool(keeps_error)


def test_idle_memory_of_a_graph_is_no_reusable_cache(torch):
    roles = torch("plain.py", "graph", memory="4200M").roles("--at", "failure")
    assert roles["graph"] >= 3 * 32 * MIB
    assert roles.get("cached", 0) < 32 * MIB


def test_compiled_code_is_named_by_its_module(torch):
    run = torch("plain.py", "compiled")
    assert run.verdict["request"]["role"] == "activations"
    assert re.fullmatch(r"blocks\.\d+", run.verdict["request"]["layer"])


def test_nvtx_ranges(torch):
    assert torch("plain.py", "ranges").holders()["image encoder"] == 64 * MIB


def test_fork_after_start(torch):
    assert torch("plain.py", "fork").verdict["kind"] == "fork-after-init"


def test_torchrun_blames_the_rank_that_ran_out(torch):
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=4", "--master-addr=127.0.0.1"]
    cards = ";".join(["Simulated GPU,4G,86"] * 4)
    run = torch(
        "plain.py", "rank", launcher=launcher, GPUSIM_DEVICES=cards, GLOO_SOCKET_IFNAME="lo"
    )
    assert (run.verdict["kind"], run.verdict["rank"], run.verdict["device"]) == (
        "out-of-memory",
        2,
        2,
    )
    assert {process.get("rank") for process in run.report["processes"]} >= {0, 1, 2, 3}


def test_a_library_asks_and_the_idle_cache_holds(torch):
    run = torch("plain.py", "library_starves", memory="4092M")
    assert (run.verdict["kind"], run.verdict["request"]["layer"]) == ("out-of-memory", "cuBLAS")
    assert run.device["holders"][0]["role"] == "cached"
    assert "empty_cache" in run.verdict["advice"][0]


def test_weights_that_were_made_outside_their_module_get_its_path(torch):
    holders = torch("plain.py", "assigned_weights").device["holders"]
    held = {(holder["role"], holder["layer"]): holder["bytes"] for holder in holders}
    assert held["weights", "blocks.*.*"] == 12 * (4 * MIB + 4096)
