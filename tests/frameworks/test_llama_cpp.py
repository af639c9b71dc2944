import re
import subprocess
import sys

import pytest
from harness import CACHE, MIB
from stand_ins import PROGRAMS, stand_ins_in


def test_too_long_a_context(tracer, tmp_path):
    prefix = CACHE / "llama"
    model = tmp_path / "zero.gguf"
    subprocess.run([sys.executable, PROGRAMS / "write_gguf.py", model], check=True)
    run = tracer.preload(
        [prefix / "bin/llama-bench", "-m", model, "-p", "8", "-n", "0", "-d", "200000"],
        GPUSIM_DEVICES="Simulated GPU,6G,86",
        **stand_ins_in(tmp_path / "stand_ins"),
    )
    assert run.verdict["kind"] == "out-of-memory", run.process.stderr
    assert run.verdict["request"]["role"] == "kv-cache"
    assert run.device["holders"][0]["role"] == "weights"
    assert "--ctx-size" in run.verdict["advice"][0]


def test_weights_and_cache_have_their_tensors_names(tracer, tmp_path):
    model = tmp_path / "zero.gguf"
    subprocess.run([sys.executable, PROGRAMS / "write_gguf.py", model], check=True)
    run = tracer.preload(
        [CACHE / "llama/bin/llama-bench", "-v", "-m", model, "-p", "8", "-n", "0", "-r", "1"],
        GPUSIM_DEVICES="Simulated GPU,6G,86",
        **stand_ins_in(tmp_path / "stand_ins"),
    )
    assert run.verdict["kind"] == "ok", run.process.stderr
    for role, name in [("weights", "model"), ("kv-cache", "KV")]:
        own = re.search(rf"CUDA0 {name} buffer size = +([\d.]+) MiB", run.process.stderr)
        assert run.roles()[role] / MIB == pytest.approx(float(own[1]), rel=0.01)
    assert {"blk.*.attn_q.weight", "compute buffers"} <= set(run.holders())
    assert "cache_k_l0" in run.holders("--unfold")
    assert run.roles("--at", "end").keys() <= {"context", "workspace"}
