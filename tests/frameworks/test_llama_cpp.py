import subprocess
import sys

from harness import CACHE, SIM
from stand_ins import PROGRAMS, no_ops_for


def test_too_long_a_context(tracer, tmp_path):
    prefix = CACHE / "llama"
    model = tmp_path / "zero.gguf"
    subprocess.run([sys.executable, PROGRAMS / "write_gguf.py", model], check=True)
    names = [
        "libcuda.so.1",
        "cuda12/libcudart.so.12",
        "cuda12/libcublas.so.12",
        "cuda12/libcublasLt.so.12",
    ]
    providers = [SIM / name for name in names]
    no_ops = no_ops_for(list(prefix.glob("*/libggml-cuda.so")), providers, tmp_path)
    run = tracer.preload(
        [prefix / "bin/llama-bench", "-m", model, "-p", "8", "-n", "0", "-d", "200000"],
        after=[*providers, no_ops],
        GPUSIM_DEVICES="Simulated GPU,6G,86",
        GGML_CUDA_DISABLE_GRAPHS=1,
    )
    assert run.verdict["kind"] == "out-of-memory", run.process.stderr
    assert run.verdict["request"]["role"] == "kv-cache"
    assert run.device["holders"][0]["role"] == "weights"
    assert "--ctx-size" in run.verdict["advice"][0]
