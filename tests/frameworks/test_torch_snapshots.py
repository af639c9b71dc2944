"""Real PyTorch's own snapshot beside the trace of that run, and the model of its allocator."""

import pytest
from harness import Run

EXPANDABLE = {"PYTORCH_CUDA_ALLOC_CONF": "expandable_segments:True"}


def largest_role(run, moment):
    roles = run.roles("--at", moment)
    return max(roles, key=roles.get)


def what_if(run):
    return run.json("--what-if")["processes"][0]["devices"][0]["what_if"]


@pytest.mark.parametrize(
    ("work", "stacks", "settings"), [("train", "python", EXPANDABLE), ("overflow", "all", {})]
)
def test_a_snapshot_and_a_trace_agree(torch, tmp_path, work, stacks, settings):
    trace = torch("recorded.py", work, stacks, **settings)
    snapshot = Run(tmp_path / "memory.pickle")
    assert snapshot.verdict["kind"] == trace.verdict["kind"]
    assert snapshot.device["peak_bytes"] == trace.printed["reserved_peak"]
    assert snapshot.device["tensor_peak_bytes"] == trace.device["tensor_peak_bytes"]
    assert largest_role(snapshot, "tensor-peak") == largest_role(trace, "tensor-peak")
    for role in ("weights", "optimizer"):
        own, traced = (run.roles("--at", "tensor-peak")[role] for run in (snapshot, trace))
        assert own == traced


def test_each_setting_foretells_the_other(torch):
    plain, expandable = (
        torch("recorded.py", "vary", "python", memory="16G", **s) for s in ({}, EXPANDABLE)
    )
    assert plain.printed["reserved_peak"] > 1.2 * expandable.printed["reserved_peak"]
    for run, key in ((plain, "plain_peak_bytes"), (expandable, "expandable_peak_bytes")):
        for source in (plain, expandable):
            # A trace has the sizes of blocks, which are a little larger without the setting.
            tolerance = 0.01 if source is run else 0.02
            assert what_if(source)[key] == pytest.approx(
                run.printed["reserved_peak"], rel=tolerance
            )


@pytest.mark.parametrize(
    ("work", "helps"), [("large_pieces", True), ("later_step", True), ("small_pieces", False)]
)
def test_expandable_segments_are_advised_only_where_they_help(torch, tmp_path, work, helps):
    trace = torch("recorded.py", work, "python")
    for run in (trace, Run(tmp_path / "memory.pickle")):
        assert run.verdict["kind"] == ("fragmentation" if helps else "out-of-memory")
        assert ("expandable_segments" in run.said, "would have fitted" in run.said) == (
            helps,
            helps,
        )
    assert (torch("recorded.py", work, "python", **EXPANDABLE).process.returncode == 0) == helps
