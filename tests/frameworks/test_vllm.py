from harness import GIB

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
