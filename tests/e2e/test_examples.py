"""The three founding failures."""

import re

import pytest
from founding import fastdeploy, mindie, mnn
from harness import BUILD, GIB, MIB

PLAIN_HOST = BUILD / "tests/native/libplain_host.so"
NO_DEVICE = {"GPUSIM_FAIL": "cuInit:100"}


@pytest.mark.parametrize(
    ("kind", "folder", "settings", "phrase"),
    [
        ("driver-missing", None, {}, "driver on Windows"),
        ("driver-missing", None, {"container": "docker"}, "--gpus all"),
        ("driver-stub", "cuda/stubs", {"GPUSIM_STUB": 1}, "cuda/stubs from LD_LIBRARY_PATH"),
        ("driver-too-old", "usr/lib/wsl/lib", {"GPUSIM_DRIVER_VERSION": 12020}, "on native Linux"),
        ("driver-mismatch", "usr/lib/linux", NO_DEVICE, "installed inside WSL"),
        # A container gets the Windows driver under other names, so its path proves nothing.
        (
            "no-device",
            "usr/lib/linux",
            NO_DEVICE | {"container": "docker"},
            "shows this process no device",
        ),
    ],
)
def test_mnn_is_not_memory(tracer, kind, folder, settings, phrase):
    run = mnn(tracer, driver_folder=folder, after=[PLAIN_HOST], **settings)
    assert run.process.returncode == -11
    assert run.verdict["kind"] == kind
    assert "No device memory was ever allocated" in run.said and phrase in run.said
    assert "container" in settings or "--gpus all" not in run.said
    assert not folder or f"{folder}/libcuda.so.1" in run.said
    assert "could not be seen" in run.said
    assert "OutOfMemoryError) in LayerNormExecution, Pipeline, 7 times" in run.said
    assert re.search(
        r"SIGSEGV at address 0x0 in MNN::Express::Module::forward.*chat\.py:9", run.said
    )
    assert "SIGSEGV" in run.text()
    [next_problem] = run.verdict["also"]
    assert next_problem["kind"] == "arch-mismatch" and "sm_120" in next_problem["summary"]


def test_mnn_with_a_shared_runtime_shows_each_failed_allocation(tracer):
    run = mnn(tracer, "shared", "cuda/stubs", GPUSIM_STUB=1, GPUSIM_DEVICES="RTX 3060,8G,86")
    assert (
        "cudaMalloc = 34 (cudaErrorStubLibrary) in LayerNormExecution, Pipeline, 7 times"
        in run.said
    )
    assert "SIGSEGV" in run.text()
    assert run.verdict["also"] == []


def test_mnn_on_a_healthy_machine(tracer):
    run = mnn(tracer, "static", "usr/lib/wsl/lib", GPUSIM_DEVICES="RTX 3060,8G,86")
    assert run.verdict["kind"] == "ok"
    assert run.holders()["LayerNormExecution"] == 6 * 4096
    assert run.roles()["activations"] == 8 * 4096
    [pool] = run.device["pools"]
    assert (pool["name"], pool["peak_bytes"]) == ("MNN", 14 * 4096)


def check_the_vision_graph_asked(run):
    verdict = run.verdict
    assert (verdict["kind"], verdict["device"], verdict["rank"]) == ("out-of-memory", 2, 2)
    assert verdict["request"]["bytes"] == 125_829_120
    assert re.fullmatch(r"Qwen25VL_VIT_layer_\d+_graph", verdict["request"]["layer"])
    assert "Qwen25VL_VIT_graph >" in run.said and "EL0004" in run.text()
    assert any("serve.py" in frame for frame in verdict["stack"]), (
        "carried from the queueing thread"
    )
    assert "by segment" in run.report["notes"][0]
    return run.report["processes"][2]["devices"][0]["holders"]


def test_mindie_advice_works_where_eight_still_fails(tracer):
    run = mindie(tracer, 20, 6)
    holders = check_the_vision_graph_asked(run)
    assert (holders[0]["role"], holders[0]["bytes"]) == ("kv-cache", 20 * GIB)
    assert {"role": "communication", "layer": "HCCL", "bytes": 240 * MIB} in holders
    advised = re.match(r"Lower npuMemSize from 20 to (\d+)", run.verdict["advice"][0])
    assert mindie(tracer, 8, 6).process.returncode == 1
    fixed = mindie(tracer, advised[1], 6)
    assert (fixed.process.returncode, fixed.verdict["kind"]) == (0, "ok")


def test_mindie_with_a_very_large_image(tracer):
    run = mindie(tracer, 8, 20)
    assert check_the_vision_graph_asked(run)[0]["layer"] == "Qwen25VL_VIT_layer_*_graph"
    assert "npuMemSize" not in run.said and "No smaller KV cache is enough" in run.said
    advised = re.match(r"Limit the image size to (\d+)%", run.verdict["advice"][0])
    assert mindie(tracer, 8, 20 * int(advised[1]) // 100).process.returncode == 0


def test_fastdeploy_blames_the_library_and_not_the_cache(tracer):
    run = fastdeploy(tracer)
    assert (run.verdict["kind"], run.verdict["first_error"]["code"]) == ("arch-mismatch", 209)
    assert "fastdeploy_ops.so, of the Python package fastdeploy," in run.verdict["summary"]
    assert "sm_75" in run.said and "built for sm_80" in run.said and "176,947,200" in run.said
    assert run.report["processes"][0]["devices"][0]["pools"][0]["name"] == "Paddle"
    assert any("719" in line for line in run.verdict["consequences"])
    assert "gpu_model_runner.py" in run.report["processes"][0]["command"]
