import pytest
from harness import GIB, ROOT
from rehearsing import fit, script
from stand_ins import PYTHON

ON_THIS_MACHINE_ONLY = {
    "VLLM_NO_USAGE_STATS": 1, "HF_HUB_OFFLINE": 1, "VLLM_HOST_IP": "127.0.0.1",
    "GLOO_SOCKET_IFNAME": "lo", "NCCL_SOCKET_IFNAME": "lo", "VLLM_ENABLE_V1_MULTIPROCESSING": 0,
    "VLLM_USE_FLASHINFER_SAMPLER": 0,
}  # fmt: skip


def test_a_budget_with_no_room_for_the_cache(torch):
    run = torch("serve.py", 0.001, memory="16G", **ON_THIS_MACHINE_ONLY)
    assert run.verdict["kind"] == "memory-budget", run.process.stderr
    assert run.verdict["advice"][0].startswith("Raise gpu_memory_utilization")


def test_the_cache_takes_the_rest_of_a_large_budget(torch):
    run = torch("serve.py", 0.5, memory="16G", **ON_THIS_MACHINE_ONLY)
    assert 7 * GIB < run.roles()["kv-cache"] < 8 * GIB, run.process.stderr


GENERATING = """
if __name__ == "__main__":
    from vllm import LLM, SamplingParams

    engine = LLM(
        sys.argv[1], load_format="dummy", skip_tokenizer_init=True, enforce_eager=True,
        max_model_len=8192, tensor_parallel_size=int(sys.argv[2]),
    )
    engine.generate({"prompt_token_ids": [1] * 64}, SamplingParams(max_tokens=4, detokenize=False))
"""


@pytest.mark.parametrize(
    ("card", "workers", "fits"), [("l4", 1, True), ("t4", 1, False), ("2xt4", 2, True)]
)
def test_a_rehearsal_of_an_8b_model_with_its_workers(tmp_path, card, workers, fits):
    model = ROOT / "tests/corpus/common/vllm-long-context/model"
    command = [*script(tmp_path, GENERATING, PYTHON, "import sys"), model, workers]
    settings = ON_THIS_MACHINE_ONLY | {"VLLM_ENABLE_V1_MULTIPROCESSING": 1}
    answer = fit(tmp_path, card, *command, **settings)
    assert (answer["fits"], answer["cards"]) == (fits, workers), answer["printed"]
