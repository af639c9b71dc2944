"""What each block is, on real PyTorch: its shape, its step and its module."""

import re

import pytest
from harness import MIB, gputrace


def device_at(run, moment, *options):
    return run.json("--at", moment, *options)["processes"][0]["devices"][0]


def assert_nearly_all_is_known(run):
    peak = device_at(run, "tensor-peak")
    with_shape = sum(group["bytes"] for group in peak["tensors"] if "shape" in group)
    assert 0.95 * peak["tensor_peak_bytes"] <= with_shape <= peak["tensor_peak_bytes"]
    assert run.roles("--at", "tensor-peak").get("other", 0) < 0.02 * peak["tensor_peak_bytes"]


def test_a_failure_has_its_shape_its_operator_and_its_micro_batch(torch):
    run = torch("training.py", "train", 3, 4, 7)
    verdict = run.verdict
    assert (verdict["kind"], verdict["phase"]) == ("out-of-memory", "forward")
    assert (verdict["step"], verdict["micro_batch"]) == (2, 3)
    assert verdict["request"] == {
        "role": "activations",
        "layer": "blocks.0",
        "bytes": 8192 * MIB,
        "shape": [2, 32768, 32768],
        "dtype": "float32",
        "operator": "matmul",
        "pool": "PyTorch",
    }
    assert "step 2, micro-batch 3, forward pass" in run.text()
    ages = {holder["role"]: holder.get("age_steps") for holder in run.device["holders"]}
    assert (ages["optimizer"], ages["gradients"]) == (1, 0)


def test_micro_batches_are_no_steps_even_before_the_first_update(torch):
    verdict = torch("training.py", "train", 1, 4, 3).verdict
    assert (verdict["step"], verdict["micro_batch"]) == (1, 3)


def test_the_tensors_of_a_peak_outlast_the_ring(torch):
    whole, wrapped = (
        torch("training.py", "train", 40, GPUTRACE_RING_SIZE=ring) for ring in ("64M", "4K")
    )
    assert wrapped.verdict["kind"] == "ok" and wrapped.report["processes"][0]["dropped"]
    peak = device_at(wrapped, "tensor-peak")
    assert peak["tensors"] == device_at(whole, "tensor-peak")["tensors"]
    assert (peak["phase"], device_at(wrapped, "end")["step"]) == ("backward", 40)
    tensors = device_at(whole, "step:7:forward")["tensors"]
    scores = next(group for group in tensors if group["shape"] == [2, 512, 512])
    assert (scores["operator"], scores["layer"]) == ("softmax", "blocks.*")
    assert "softmax" in {
        group.get("saved_by") for group in tensors if group["shape"] == [2, 512, 512]
    }


def test_moments_and_groups_by_step_and_the_viewers_lane(torch, view):
    run = torch("training.py", "train")
    update = device_at(run, "step:2:optimizer", "--unfold")
    assert (update["step"], update["phase"]) == (2, "optimizer")
    held = {(holder["role"], holder["layer"]): holder["bytes"] for holder in update["holders"]}
    weights = {layer: size for (role, layer), size in held.items() if role == "weights"}
    assert weights == {layer: size for (role, layer), size in held.items() if role == "gradients"}
    by_step = device_at(run, "step 3", "--by", "step")["holders"]
    groups = {(holder["role"], holder["group"]) for holder in by_step}
    assert {("weights", "load"), ("optimizer", "step 1"), ("activations", "step 3")} <= groups
    assert "loss" in run.holders("--at", "forward")
    assert "last step is 3" in gputrace("report", run.folder, "--at", "step:9", expect=2).stderr

    page = view(run.folder)
    page.click("text=Tensor peak")
    assert re.search(r"step \d, backward", page.inner_text("#when"))
    assert "4 × float32[2, 512, 1024]" in page.inner_text("#tensors")
    assert "Kept for backward by" in page.text_content("#tensors")


def test_roles_agree_with_pytorchs_own_tracker(torch):
    run = torch("training.py", "train_llama")
    theirs, ours = run.printed, run.roles("--at", "tensor-peak")
    # A block can be larger than its tensor, and only gputrace counts that.
    assert ours["weights"] == pytest.approx(theirs["Parameter"], rel=0.05)
    assert ours["optimizer"] == pytest.approx(theirs["Optstate"], rel=0.05)
    assert ours.get("gradients", 0) == pytest.approx(theirs["Gradient"], rel=0.05)
    assert ours["activations"] == pytest.approx(theirs["Activation"] + theirs["Temp"], rel=0.05)
    assert_nearly_all_is_known(run)


def test_generation_has_a_prefill_for_each_prompt_and_is_no_leak(torch, view):
    run = torch("training.py", "generate", 5)
    phases = [event["phase"] for event in run.calls("step")]
    assert phases == (["prefill"] + ["decode"] * 10) * 5
    assert run.verdict["kind"] == "ok" and not run.verdict["also"]
    assert_nearly_all_is_known(run)

    page = view(run.folder)
    page.click("text=Tensor peak")
    tensors = page.text_content("#tensors")
    assert "weights" in tensors and "Kept for backward by" not in tensors


def test_two_models_with_equal_paths(torch):
    run = torch("training.py", "teacher_and_student")
    held = {(holder["role"], holder["layer"]) for holder in device_at(run, "backward")["holders"]}
    assert {("weights", "teacher.head"), ("weights", "student.head")} <= held
    assert {layer.split(".")[0] for role, layer in held if role == "gradients"} == {"student"}


def test_a_bare_sequential(torch):
    run = torch("training.py", "bare_sequential")
    assert re.fullmatch(r"tower\[\d\]\[\d\] (Linear|GELU)", run.verdict["request"]["layer"])
    assert {"tower[*][*] Linear", "tower[*][*] GELU"} <= set(run.holders())


def test_parts_that_are_called_alone_have_their_paths(torch):
    assert {"blocks.2.up", "head"} <= set(
        torch("training.py", "parts_called_alone").holders("--unfold")
    )


def test_a_failure_after_an_update_is_not_the_optimizers(torch):
    verdict = torch("training.py", "fails_after_an_update").verdict
    assert verdict["request"]["shape"] == [1 << 30, 2]
    assert (verdict["step"], verdict.get("phase")) == (2, None)


def test_a_failed_call_that_asks_for_no_memory_ends_an_update_and_begins_no_step(torch):
    run = torch("training.py", "fails_after_an_update", 1)
    assert [(event["step"], event.get("phase")) for event in run.calls("step")][-3:] == [
        (1, "optimizer"),
        (1, None),
        (2, None),
    ]
    assert (run.verdict["step"], run.verdict.get("phase")) == (2, None)


def test_an_optimizer_that_is_given_a_closure(torch):
    run = torch("training.py", "closures")
    assert device_at(run, "end")["step"] == 3
    by_phase = device_at(run, "step:2", "--by", "phase")["holders"]
    assert [holder["group"] for holder in by_phase if holder["role"] == "optimizer"] == [
        "optimizer"
    ]


def test_torchscript_is_one_step_a_call(torch):
    assert device_at(torch("training.py", "scripted"), "end")["step"] == 5


def test_an_unrolled_loop_is_one_pass(torch):
    verdict = torch("training.py", "long_sequence").verdict
    assert (verdict["kind"], verdict["step"], verdict["also"]) == ("out-of-memory", 4, [])


def test_a_graph_that_saves_nothing_does_not_end_the_loading(torch):
    run = torch("training.py", "converts_then_loads")
    assert (run.verdict["kind"], run.verdict["phase"]) == ("out-of-memory", "load")
    assert not run.calls("step") and "activations" not in run.roles()


def test_a_program_without_modules_has_steps_and_roles(torch):
    run = torch("training.py", "without_modules")
    assert device_at(run, "end")["step"] == 5
    roles = run.roles("--at", "step:4:forward")
    assert roles["weights"] == roles["gradients"] == 4 * MIB


def test_ever_changing_shapes_are_bounded_and_the_failure_keeps_its_own(torch):
    runs = [
        torch("training.py", "many_shapes", count, GPUTRACE_RING_SIZE="64K")
        for count in (50000, 200000)
    ]
    fewer, more = (sum(path.stat().st_size for path in run.folder.iterdir()) for run in runs)
    assert more < fewer * 1.1
    assert runs[1].verdict["request"]["shape"] == [7, 1 << 30]
