import subprocess

import pytest
from harness import BUILD, SIM, doctor, gputrace


@pytest.mark.parametrize(
    ("settings", "kind"),
    [
        ({}, "ok"),
        ({"GPUSIM_STUB": 1, "GPUSIM_DEVICES": ""}, "driver-stub"),
        ({"GPUSIM_DRIVER_VERSION": 12020}, "driver-too-old"),
        ({"GPUSIM_FAIL": "cuInit:803", "GPUSIM_DEVICES": ""}, "driver-mismatch"),
        ({"GPUSIM_DEVICES": ""}, "no-device"),
        ({"GPUSIM_FAIL": "cuInit:hang", "GPUTRACE_PROBE_SECONDS": 1}, "init-failed"),
    ],
)
def test_drivers(settings, kind):
    result = doctor(**settings)
    assert result["verdict"]["kind"] == kind
    assert result["facts"]["driver.path"] == str(SIM / "libcuda.so.1")


def test_a_driver_that_crashes_does_not_take_the_doctor_along(tmp_path):
    source = "int cuInit(void) { __builtin_trap(); }"
    subprocess.run(
        ["cc", "-shared", "-xc", "-", "-o", tmp_path / "libcuda.so.1"],
        input=source,
        text=True,
        check=True,
    )
    assert "did not get past cuInit" in doctor(LD_LIBRARY_PATH=tmp_path)["verdict"]["summary"]


@pytest.mark.parametrize(("architecture", "kind"), [(75, "arch-mismatch"), (86, "ok")])
def test_a_python_package(architecture, kind):
    result = doctor(
        "fastdeploy",
        PYTHONPATH=BUILD / "examples/site-packages",
        GPUSIM_DEVICES=f"A,8G,{architecture}",
    )
    assert (result["verdict"]["kind"], result["libraries"][0]["targets"]) == (kind, "sm_80")
    assert "neither a file" in gputrace("doctor", "no_such_package", expect=2).stderr
