"""Alternates between a vLLM engine and a policy update on one card."""

from unittest import mock

import torch
from transformers import AutoModelForCausalLM, LlamaConfig
from vllm import LLM
from vllm.device_allocator import cumem

# vLLM would open one of NVIDIA's own runtimes by its path, and those cannot run on the simulator.
cumem.libcudart = cumem.CudaRTLibrary("")

config = LlamaConfig(
    hidden_size=1024,
    intermediate_size=4096,
    num_hidden_layers=16,
    num_attention_heads=8,
    vocab_size=32000,
    max_position_embeddings=2048,
    architectures=["LlamaForCausalLM"],
)
config.save_pretrained("model")
engine = LLM(
    "model",
    load_format="dummy",
    skip_tokenizer_init=True,
    enforce_eager=True,
    dtype="bfloat16",
    gpu_memory_utilization=0.6,
    enable_sleep_mode=True,
    enable_extensible_kv_cache=False,  # the release in question had none
)
engine.sleep(level=2)
with torch.device("cuda"):
    policy = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
optimizer = torch.optim.AdamW(policy.parameters())


def update_policy():
    ids = torch.ones(8, 1536, dtype=torch.long, device="cuda")
    policy(ids, labels=ids, use_cache=False).loss.backward()
    optimizer.step()
    optimizer.zero_grad()


def enter_rollout():
    # Earlier releases of the engine did nothing but map their memory again.
    with mock.patch("torch.accelerator.empty_cache"), mock.patch("torch.cuda.empty_cache"):
        engine.wake_up()


for _ in range(2):
    update_policy()
    enter_rollout()
    engine.sleep(level=2)
