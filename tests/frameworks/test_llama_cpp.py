import subprocess
import sys

from harness import CACHE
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
