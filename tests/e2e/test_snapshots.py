"""PyTorch's memory snapshots as input."""

import gzip
import json
import os
import pickle

import pytest
import snapshots
from harness import MIB, Run, gputrace

CUDA = "c10::cuda::CUDACachingAllocator::Native::DeviceCachingAllocator"
ROCM = "c10::hip::HIPCachingAllocator::Native::DeviceCachingAllocator"
NPU = "c10_npu::NPUCachingAllocator::DeviceCachingAllocator"
AT_PEAK = {"activations": 400, "optimizer": 200, "weights": 100, "gradients": 100}


@pytest.fixture
def save(tmp_path):
    def write(content, name="memory.pickle", protocol=4):
        data = content if isinstance(content, bytes) else pickle.dumps(content, protocol)
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return Run(tmp_path / name)

    return write


def roles_at_peak(run):
    return {role: size // MIB for role, size in run.roles("--at", "tensor-peak").items()}


def refusal_of(run):
    return gputrace("report", run.folder, expect=2).stderr


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("name", ["memory.pickle", "memory.pkl.gz", "no-suffix"])
def test_each_protocol_gives_the_roles(save, protocol, name):
    run = save(snapshots.training().snapshot(), name, protocol)
    assert (run.verdict["kind"], run.report["processes"][0]["end"]) == ("ok", "snapshot")
    assert (run.device["peak_bytes"], run.device["tensor_peak_bytes"]) == (800 * MIB, 800 * MIB)
    assert roles_at_peak(run) == AT_PEAK


@pytest.mark.parametrize(("allocator", "api"), [(CUDA, "cuda"), (ROCM, "cuda"), (NPU, "acl")])
def test_each_vendors_frames(save, allocator, api):
    run = save(snapshots.training(allocator).snapshot())
    assert (run.device["api"], roles_at_peak(run)) == (api, AT_PEAK)
    assert set(run.holders("--at", "tensor-peak")) == {
        "model.py:12",
        "backward",
        "adam",
        "train.py:30",
    }


def test_paths_of_windows(save):
    snapshot = json.loads(json.dumps(snapshots.training().snapshot()).replace("/", "\\\\"))
    assert roles_at_peak(save(snapshot)) == AT_PEAK


def test_it_says_what_it_cannot_show(save):
    notes = save(snapshots.training().snapshot()).report["notes"]
    assert len(notes) == 1 and "no context, NCCL, other process" in notes[0]


def test_a_history_that_begins_mid_run(save):
    history = snapshots.training()
    for skipped in range(1, 34):
        run = save(history.snapshot(skipped))
        assert (run.device["peak_bytes"], run.device["tensor_peak_bytes"]) == (800 * MIB, 800 * MIB)
        assert run.roles("--at", "end") == {
            "cached": 500 * MIB,
            "optimizer": 200 * MIB,
            "weights": 100 * MIB,
        }
        assert "only a part of the run" in run.report["notes"][1]


def test_a_history_that_stopped_before_the_snapshot(save):
    snapshot = snapshots.training().snapshot()
    del snapshot["device_traces"][0][-7:]
    assert save(snapshot).roles("--at", "end")["cached"] == 500 * MIB


@pytest.mark.parametrize("form", [lambda s: s | {"device_traces": [[]]}, lambda s: s["segments"]])
def test_no_history(save, form):
    run = save(form(snapshots.training().snapshot()))
    assert run.roles() == {"cached": 500 * MIB, "optimizer": 200 * MIB, "weights": 100 * MIB}
    assert "no history" in run.verdict["summary"] and run.verdict["confidence"] != "high"


def test_the_oldest_form_has_no_times_and_no_addresses_of_blocks(save):
    snapshot = snapshots.training().snapshot()
    for action in snapshot["device_traces"][0]:
        del action["time_us"]
    for segment in snapshot["segments"]:
        for block in segment["blocks"]:
            del block["address"]
    run = save(snapshot)
    assert roles_at_peak(run) == AT_PEAK and "no times" in run.report["notes"][1]


def test_steps_are_passes(save):
    run = save(snapshots.training().snapshot())
    assert run.roles("--at", "step:2:forward")["activations"] == 300 * MIB


@pytest.mark.parametrize(("passes", "layers", "kind"), [(1, 60, "out-of-memory"), (60, 1, "leak")])
def test_many_layers_are_no_leak_and_many_passes_are(save, passes, layers, kind):
    history = snapshots.History()
    history.segment(0, 620)
    for number in range(passes * layers):
        if number % layers == 0:
            history.take(600, 10, snapshots.MAIN)
            history.give(600)
        history.take(610, 10, snapshots.forward(11))
        history.take(10 * number, 10, snapshots.forward(12))
        history.give(610)
    history.refuse(50, snapshots.forward(12), free=2)
    assert save(history.snapshot()).verdict["kind"] == kind


def test_a_history_with_no_frames_shows_no_leak(save):
    history = snapshots.History()
    history.segment(0, 620)
    for number in range(60):
        history.take(610, 10, [])
        history.take(10 * number, 10, [])
        history.give(610)
    history.refuse(50, [], free=2)
    assert save(history.snapshot()).verdict["kind"] == "out-of-memory"


def test_a_refusal_with_expandable_segments(save):
    run = save(snapshots.expanding().snapshot())
    verdict = run.verdict
    assert (verdict["kind"], verdict["survived"]) == ("out-of-memory", False)
    assert (verdict["request"]["layer"], verdict["request"]["bytes"]) == ("model.py:14", 500 * MIB)
    assert (run.device["peak_bytes"], run.device["live_bytes"]) == (200 * MIB, 140 * MIB)
    assert verdict["shortfall_bytes"] == 470 * MIB and not verdict["consequences"]
    later = save(snapshots.expanding().snapshot(skipped=7))
    assert (later.device["peak_bytes"], later.device["live_bytes"]) == (200 * MIB, 140 * MIB)


def test_a_refusal_that_was_outlived(save):
    history = snapshots.training()
    history.refuse(900, snapshots.forward(12), free=10)
    for count in range(1, 35):
        history.take(100, 300, snapshots.forward(12))
        history.give(100)
        assert save(history.snapshot()).verdict["survived"] == (count > 32)


def test_fragmentation_is_proved_by_a_replay(save):
    run = save(snapshots.in_pieces().snapshot())
    assert (run.verdict["kind"], run.verdict["spare_if_expandable_bytes"]) == (
        "fragmentation",
        2 * MIB,
    )
    assert "would have fitted this far, with 2 MiB to spare" in run.verdict["advice"][0]


def test_pieces_that_are_smaller_than_a_page_cannot_be_joined(save):
    run = save(snapshots.in_pieces(piece=10, count=200).snapshot())
    assert run.verdict["kind"] == "out-of-memory" and "expandable" not in run.said


def test_no_promise_rests_on_blocks_that_are_older_than_the_history(save):
    run = save(snapshots.in_pieces(piece=10, count=200).snapshot(skipped=404))
    assert "would have fitted" not in run.said and "does not match" in run.text("--what-if")


def test_there_may_have_been_more_room_earlier(save):
    earlier = snapshots.History()
    earlier.segment(0, 2400)
    earlier.take(0, 2400, snapshots.MAIN)
    earlier.give(0)
    earlier.act("segment_free", 0, 2400)
    history = snapshots.in_pieces()
    history.actions[:0] = earlier.actions
    assert "would have fitted" in save(history.snapshot()).said


def test_refusals_that_are_alike_get_one_verdict(save):
    history = snapshots.in_pieces(piece=10, count=200)
    for _ in range(6):
        history.take(0, 10, snapshots.MAIN)
        history.give(0)
        history.refuse(30, snapshots.forward(14), free=2)
    incidents = save(history.snapshot()).report["incidents"]
    assert [incident["kind"] for incident in incidents] == ["out-of-memory"] * 7


def test_a_backward_pass_that_fails_has_scratch_and_gradients(save):
    history = snapshots.training()
    history.take(100, 300, snapshots.forward(12))
    history.take(400, 50, [])
    history.take(500, 100, [])
    history.refuse(900, [], free=10)
    roles = save(history.snapshot()).roles()
    assert (roles["gradients"], roles["activations"]) == (100 * MIB, 350 * MIB)


def test_a_folder_may_hold_other_pickles_and_several_of_one_rank(save, tmp_path):
    save({"rate": 0.1}, "config.pkl")
    for step in (1, 2):
        save(snapshots.expanding().snapshot(), f"rank0_step{step}.pickle")
    run = Run(tmp_path)
    assert [process.get("rank") for process in run.report["processes"]] == [None, None]
    assert run.verdict["kind"] == "out-of-memory" and "config.pkl: it is a pickle" in run.text()


def test_what_if(save):
    run = save(snapshots.in_pieces(piece=90).snapshot())
    what_if = run.json("--what-if")["processes"][0]["devices"][0]["what_if"]
    assert what_if["is_trusted"] and what_if["plain_peak_bytes"] == 1800 * MIB
    assert "With expandable segments it would be 1.76 GiB" in " ".join(
        run.text("--what-if").split()
    )
    bare = save(snapshots.training().snapshot()["segments"])
    assert "nothing to replay" in bare.text("--what-if")


def test_a_folder_has_one_for_each_rank(save, tmp_path):
    save(snapshots.training().snapshot(), "rank2_memory_snapshot.pickle")
    save(snapshots.expanding().snapshot(), "rank10_memory_snapshot.pickle.gz")
    run = Run(tmp_path)
    assert [process["rank"] for process in run.report["processes"]] == [2, 10]
    assert (run.verdict["kind"], run.verdict["rank"]) == ("out-of-memory", 10)
    assert run.json("--rank", 2)["verdict"]["kind"] == "ok"


def test_a_number_in_each_name_is_its_rank(save, tmp_path):
    for number in (2, 10):
        save(snapshots.training().snapshot(), f"run7_{number}.pickle")
    assert [process["rank"] for process in Run(tmp_path).report["processes"]] == [2, 10]


def test_every_reading_command_takes_one(save, tmp_path):
    small = save(snapshots.expanding().snapshot(), "small.pickle").folder
    large = save(snapshots.training().snapshot(), "large.pickle").folder
    assert "model.py:12" in gputrace("timeline", large).stdout
    assert "optimizer" in gputrace("diff", small, large).stdout
    gputrace("check", "--max-peak", "800M", large)
    gputrace("check", "--max-peak", "799M", large, expect=1)
    gputrace("view", large, "-o", tmp_path / "page.html")
    assert "model.py:12" in (tmp_path / "page.html").read_text()
    for form in ("perfetto", "pprof", "folded", "csv", "prometheus", "torch"):
        gputrace("export", form, large, "-o", tmp_path / form)
        assert (tmp_path / form).stat().st_size
    assert Run(tmp_path / "torch").device["peak_bytes"] == 800 * MIB
    gputrace("pack", large, "-o", tmp_path / "packed")
    assert Run(tmp_path / "packed").report["processes"] == Run(large).report["processes"]


class Command:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_that_names_a_function_is_refused(save, tmp_path, protocol):
    command = Command(tmp_path / "made")
    content = snapshots.training().snapshot() | {"more": command} if protocol else command
    assert "names a function" in refusal_of(save(content, protocol=protocol))
    assert "memory.pickle: the pickle names" in refusal_of(Run(tmp_path))
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"", "empty or cut off"),
        (pickle.dumps(snapshots.training().snapshot())[:-20], "cut off"),
        (b"<html>", "no pickle"),
        (b"\x80\x04e.", "damaged"),
        ({"weights": [1.5]}, "no memory snapshot"),
        ([1, 2], "no memory snapshot"),
        ({"segments": [{"address": -1, "total_size": 5}]}, "no memory snapshot"),
        ({"segments": [], "device_traces": [[]]}, "is empty"),
    ],
    ids=range(8),
)
def test_other_files_are_refused_by_name(save, content, words):
    assert words in refusal_of(save(content))


def test_one_list_named_many_times_is_no_endless_work(save):
    block = {"size": 512, "state": "active_allocated"}
    segment = {"address": 0, "total_size": 512, "blocks": [block] * 100_000}
    assert "no memory snapshot" in refusal_of(save({"segments": [segment] * 100_000}))
