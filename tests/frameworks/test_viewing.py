"""A real PyTorch run in the viewer, in PyTorch's own tools, and against another."""

import json
import subprocess

from harness import MIB, gputrace
from pages import ACTIVATIONS, IDLE, WEIGHTS, colours, holders
from stand_ins import PYTHON

READ_SNAPSHOT = """
import pickle, sys
from torch.cuda import _memory_viz as viz
snapshot = pickle.load(open(sys.argv[1], "rb"))
print(viz.segsum(snapshot), viz.trace(snapshot), len(viz.trace_plot(snapshot)))
print(viz.memory(snapshot, format_flamegraph=str), len(viz.segment_plot(snapshot)))
print(sum(segment["total_size"] for segment in snapshot["segments"]))
"""


def test_the_viewer(torch, view):
    run = torch("plain.py", "train", 65536)
    page = view(run.folder)
    assert page.inner_text("h1") == "OUT OF MEMORY" and holders(page) == run.holders()
    assert {WEIGHTS, ACTIVATIONS, IDLE} <= set(colours(page))
    assert "Net.forward (plain.py:" in page.inner_text("#flame")
    page.check("#plumbing")
    assert page.locator('#flame [aria-label^="at::native::"]').count()
    page.check("#unfold")
    assert holders(page)["blocks.3.1"] == 256 * MIB


def test_pytorch_reads_the_exported_snapshot(torch, tmp_path):
    run = torch("plain.py", "fragments")
    gputrace("export", "torch", run.folder, "-o", tmp_path / "snapshot")
    command = [PYTHON, "-c", READ_SNAPSHOT, tmp_path / "snapshot"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "total_allocated: 1.8GiB" in output and "raise OutOfMemoryError" in output
    assert "plain.py" in output and int(output.split()[-1]) == run.printed["reserved"]


def test_diff(torch):
    small, again, large = (torch("plain.py", "train", rows) for rows in (1024, 1024, 65536))
    same = json.loads(gputrace("diff", "--json", small.folder, again.folder).stdout)
    assert (same["first_divergence"], same["environment"], same["memory"]) == (None, [], [])
    other = json.loads(gputrace("diff", "--json", small.folder, large.folder).stdout)
    assert other["first_divergence"]["b"]["code"] == 2
    assert other["first_divergence"]["a"]["code"] == 0
    assert (other["memory"][0]["role"], other["environment"][0]["key"]) == (
        "activations",
        "command",
    )
