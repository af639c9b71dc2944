import re

import pytest
from pytest import approx


def test_training_names_every_role(torch):
    run = torch("models.py", "training", 1, 64, memory="16G")
    weights = run.printed["weights"]
    assert run.verdict["kind"] == "ok"
    assert run.device["tensor_peak_bytes"] == run.printed["allocated"]
    roles = run.roles()
    assert roles["weights"] == approx(weights, rel=0.01)
    assert roles["gradients"] == approx(weights, rel=0.01)
    assert roles["optimizer"] == approx(2 * weights, rel=0.01)
    assert roles.get("other", 0) < 0.05 * run.device["peak_bytes"]
    assert "transformer.h.*.mlp.c_fc" in run.holders()
    with_gradient = run.holders("--unfold")["transformer.h.7.mlp.c_fc"]
    assert with_gradient == approx(2 * 769 * 3072 * 4, rel=0.12)


def test_generation_names_the_cache(torch):
    run = torch("models.py", "generation", memory="16G")
    assert run.process.returncode == 0, run.process.stderr
    assert run.roles("--at", "tensor-peak")["kv-cache"] == approx(run.printed["cache"], rel=0.01)


def test_vision_block_that_asked(torch):
    run = torch("models.py", "vision")
    assert run.verdict["kind"] == "out-of-memory"
    assert run.verdict["request"]["role"] == "activations"
    assert re.search(r"layers?\.\d+\.", run.verdict["request"]["layer"])
    assert run.verdict["projected_shortfall_bytes"] > run.verdict["shortfall_bytes"]


def test_recomputed_activations(torch):
    run = torch("models.py", "checkpointing", memory="16G")
    holders = run.json("--at", "tensor-peak", "--by", "stack")["processes"][0]["devices"][0][
        "holders"
    ]
    recomputed = [h for h in holders if any("recompute_fn" in f for f in h.get("stack", []))]
    assert sum(holder["bytes"] for holder in recomputed) > run.printed["allocated"] / 3
    assert {holder["role"] for holder in recomputed} == {"activations"}


@pytest.mark.parametrize("version", [1, 2])
def test_gathered_parameters(torch, version):
    run = torch("models.py", "sharded", version)
    assert "request" in run.verdict, run.process.stderr
    shards = run.printed["weights"] / 8
    assert run.roles()["weights"] >= shards + run.printed["block"]
    assert run.roles().get("activations", 0) < run.printed["block"] / 10
    layers = run.holders()
    of_blocks = sum(size for layer, size in layers.items() if layer.startswith("transformer.h."))
    assert of_blocks >= (1 + 4 / 8) * run.printed["block"], layers
