"""Paddle and MNN cannot start on the simulator, so their real wheels run on the host's memory."""

import subprocess

import pytest
from harness import CACHE, SIM
from stand_ins import PROGRAMS


def python_of(environment):
    return CACHE / environment / "bin/python"


def library(folder, name, source, *flags):
    command = ["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", *flags, PROGRAMS / source]
    subprocess.run([*command, "-o", folder / name], check=True)
    return folder / name


@pytest.fixture(params=["paddle", "paddle3"])
def paddle(request, tracer, tmp_path):
    def run(mode):
        return tracer.preload(
            [python_of(request.param), PROGRAMS / "paddle_train.py", mode],
            before=[library(tmp_path, "on_host.so", "paddle_on_host.c")],
        )

    return run


def test_paddles_peak_and_parameters(paddle):
    run = paddle("cpu")
    [pool] = run.device["pools"]
    assert (pool["name"], pool["peak_bytes"]) == ("Paddle", run.printed["peak"])
    holders = run.json("--at", "tensor-peak")["processes"][0]["devices"][0]["holders"]
    weights = {
        holder["layer"]: holder["bytes"] for holder in holders if holder["role"] == "weights"
    }
    assert sum(weights.values()) == run.printed["weights"]
    assert weights["encoder.layers.*.self_attn.q_proj"] == 3 * (256 * 256 + 256) * 4
    assert run.roles()["optimizer"] == pytest.approx(2 * run.printed["weights"], rel=0.01)


def test_paddles_refusal_names_its_layer_and_operator(paddle):
    run = paddle("huge")
    assert "MemoryError" in run.process.stderr
    request = run.verdict["request"]
    assert (request["pool"], request["layer"], request["operator"]) == ("Paddle", "spread", "tile")
    assert request["bytes"] == 1 << 50


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("driver-missing", {"LD_LIBRARY_PATH": None}),
        ("driver-stub", {"GPUSIM_STUB": 1}),
        ("driver-too-old", {"GPUSIM_DRIVER_VERSION": 10020}),
    ],
)
def test_paddle_cannot_start(tracer, kind, settings):
    if kind == "driver-missing" and "libcuda.so.1" in subprocess.getoutput("/sbin/ldconfig -p"):
        pytest.skip("this machine has a driver")
    command = [python_of("paddle"), PROGRAMS / "paddle_train.py", "gpu"]
    run = tracer.preload(command, **{"LD_LIBRARY_PATH": SIM, **settings})
    assert run.process.returncode and run.verdict["kind"] == kind


@pytest.fixture
def mnn(tracer, tmp_path):
    def run(**settings):
        return tracer.preload(
            [python_of("mnn"), PROGRAMS / "mnn_convolve.py", "CPU", 256],
            after=[
                library(tmp_path, "on_host.so", "mnn_on_host.c"),
                library(tmp_path, "libcudart_on_host.so", "mnn_on_host.c", "-DAS_RUNTIME"),
            ],
            **settings,
        )

    return run


def test_mnns_peak_and_roles(mnn):
    run = mnn()
    [pool] = run.device["pools"]
    assert (pool["name"], pool["peak_bytes"]) == ("MNN", run.printed["mebibytes"] * (1 << 20))
    assert run.roles()["activations"] >= 2 * 64 * 256 * 256 * 4
    assert run.verdict["kind"] == "ok"


def test_mnns_refusal(mnn):
    run = mnn(HOST_CARD_MIB=40)
    assert run.verdict["kind"] == "out-of-memory", run.text()
    request = run.verdict["request"]
    assert (request["pool"], request["role"], request["bytes"]) == ("MNN", "activations", 16 << 20)


def test_mnn_on_the_host_alone_leaves_no_trace(tracer):
    run = tracer.preload([python_of("mnn"), PROGRAMS / "mnn_convolve.py", "CPU", 64])
    assert run.process.returncode == 0 and not run.folder.exists()
