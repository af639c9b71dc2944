import subprocess

import pytest
from harness import MIB, program


def case(tracer, *words, **settings):
    return tracer.case(*words, binary="ascend_cases", **settings)


def test_every_kind_counts_once(tracer):
    run = case(tracer, "every_kind")
    assert run.process.returncode == 0, run.process.stderr
    [request] = run.calls("aclrtMalloc")
    assert (request["bytes"], request["obtained_bytes"]) == (1000, 1056)
    assert [event["bytes"] for event in run.calls("rtMalloc")] == [4 * MIB, 400 * MIB]
    assert run.device["api"] == "acl" and run.report["simulated"]
    assert run.holders("--at", "end") == {"HCCL": 400 * MIB, "GE": 4 * MIB}
    assert [e["kernel"] for e in run.events if "kernel" in e] == ["AddKernel", "MatMul"]


def test_a_kernel_fault(tracer):
    run = case(tracer, "every_kind", GPUSIM_FAULT="AddKernel:507015")
    assert run.verdict["kind"] == "kernel-fault" and "AddKernel" in run.said
    assert run.verdict["first_error"]["name"] == "ACL_ERROR_RT_AICORE_EXCEPTION"


def test_the_last_error_is_left_for_the_program(tracer):
    assert case(tracer, "last_error").process.returncode == 0


@pytest.mark.parametrize(("resets", "live"), [(1, MIB), (2, 0)])
def test_only_the_last_reset_frees(tracer, resets, live):
    assert case(tracer, "resets", resets).device["live_bytes"] == live


def test_mstx_ranges_and_tensors(tracer):
    run = case(tracer, "tensors")
    assert run.holders() == {"idle cache": 17 * MIB, "prefill": 3 * MIB, "tensors": MIB}


@pytest.mark.parametrize("injected", ["", "dcmi_init:1"], ids=["with DCMI", "without"])
def test_two_ranks_on_one_card_add_up(tracer, tmp_path, injected):
    shared = {
        "GPUSIM_DEVICES": "A,16G;A,16G",
        "GPUSIM_STATE": tmp_path / "state",
        "GPUSIM_FAIL": injected,
        "GPUTRACE_DIR": tmp_path / "run2",
    }
    _, command, options = tracer.prepare(
        [program("ascend_cases"), "hold", 1, 14000], RANK=0, **shared
    )
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options
    ) as first:
        first.stdout.readline()
        run = case(tracer, "hold", 0, 4000, RANK=1, ASCEND_RT_VISIBLE_DEVICES=1, **shared)
        assert (run.verdict["kind"], run.verdict["rank"]) == ("other-process", 1)
        assert "(rank 0 of this run): " in run.said
        # DCMI counts the other rank's context too; its trace does not.
        assert (
            run.verdict["device_memory"]["other_process_bytes"]
            == (14000 if injected else 14256) * MIB
        )


def test_a_process_outside_the_run_is_named(tracer, tmp_path):
    run = case(tracer, "every_kind", GPUSIM_FOREIGN="16000M", GPUSIM_STATE=tmp_path / "state")
    assert run.verdict["kind"] == "other-process" and "pid 4242" in run.said


def test_an_operations_name_is_read_only_if_it_is_a_string(tracer):
    run = tracer.preload([program("atb_layouts")])
    assert run.process.returncode == 0
    assert run.holders() == {"ATB operation": 3 * 64, "old_graph": 64}
