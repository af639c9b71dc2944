"""The oldest and newest PyTorch. 1.13 links CUDA's runtime in, so the simulator cannot run it."""

import pytest
from harness import CACHE


@pytest.fixture(params=["oldest", "newest"])
def release(request):
    return {"python": CACHE / f"torch-{request.param}/bin/python"}


def test_shapes_steps_and_gradients(torch, release):
    run = torch("training.py", "train", 3, 4, 7, **release)
    request = run.verdict["request"]
    assert (request["shape"], request["dtype"], request["operator"]) == (
        [2, 32768, 32768],
        "float32",
        "matmul",
    )
    assert (run.verdict["step"], run.verdict["micro_batch"]) == (2, 3)
    assert run.roles()["gradients"] == pytest.approx(run.roles()["weights"], rel=0.05)


def test_leaks_and_keepers(torch, release):
    verdict = torch("keeping.py", "running_total", **release).verdict
    assert verdict["kind"] == "leak"
    assert verdict["kept_by"][0].startswith("total, a tensor with its graph (keeping.py): 3.")
