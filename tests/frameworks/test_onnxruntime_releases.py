"""The shim swaps slots in each release that builds.c lists, and in no other."""

import re

import pytest
from harness import CACHE, GIB, MIB, ROOT, Run
from rehearsing import rehearse

RELEASES = re.findall("// release (.*)", (ROOT / "shim/pools/onnxruntime/builds.c").read_text())
LIMIT = 1_500_000_000


def serve(folder, release, *words):
    # The older ones are built for CUDA 12, whose libraries TensorFlow's environment has.
    libraries = CACHE.glob("tensorflow/lib/python3.11/site-packages/nvidia/*/lib")
    program = ROOT / "tests/corpus/common/pools/onnx_serve.py"
    result = rehearse(
        folder,
        *["run", "--simulate", "8G", "-o", folder / "run", "--"],
        *[CACHE / "onnxruntime/bin/python", program, *words],
        PYTHONPATH=CACHE / f"onnxruntime-{release}",
        LD_LIBRARY_PATH=":".join(map(str, libraries)),
    )
    return Run(folder / "run", result)


@pytest.mark.parametrize("release", RELEASES)
def test_a_listed_release_is_seen_inside(tmp_path, release):
    run = serve(tmp_path, release, 256, 256, 2048, "--limit", LIMIT)
    assert run.verdict["kind"] == "memory-budget", run.process.stderr
    assert run.verdict["request"]["bytes"] == GIB and run.calls("tensor_out_of_memory")
    [pool] = run.device["pools"]
    assert (pool["is_seen"], pool["limit_bytes"]) == (True, LIMIT)
    # By the arena's own words, and by the size of the model's file.
    available = re.search(r"Available memory of (\d+)", run.process.stderr)
    assert pool["reserved_bytes"] == pytest.approx(LIMIT - int(available[1]), abs=256)
    assert 528 * MIB <= run.roles()["weights"] < 660 * MIB, "chunks count in full"
    # The first two runs gave all back, and five tensors of the third come before the scores.
    assert run.roles()["activations"] == pytest.approx(5 * 32 * MIB, rel=0.25)


@pytest.mark.parametrize("release", RELEASES[RELEASES.index("1.28.0") :])
def test_the_peak_is_the_profilers(tmp_path, release):
    run = serve(tmp_path, release, 700, 700, "--profile")
    own = re.search(r"own peak (\d+)", run.process.stdout)
    assert run.device["pools"][0]["peak_bytes"] == pytest.approx(int(own[1]), rel=0.01)


def test_any_other_release_is_answered_from_outside(tmp_path):
    run = serve(tmp_path, "1.22.0", 2048, "--limit", LIMIT)
    assert run.verdict["kind"] == "memory-budget", run.process.stderr
    assert [pool["is_seen"] for pool in run.device["pools"]] == [False]
