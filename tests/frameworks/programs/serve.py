"""Starts vLLM on a small model with no real weights: serve.py GPU_MEMORY_UTILIZATION"""

import sys

from transformers import LlamaConfig
from vllm import LLM

LlamaConfig(
    hidden_size=512, intermediate_size=512, num_hidden_layers=4, num_attention_heads=4,
    vocab_size=512, max_position_embeddings=2048, architectures=["LlamaForCausalLM"],
).save_pretrained("model")  # fmt: skip
LLM(
    "model", load_format="dummy", skip_tokenizer_init=True, enforce_eager=True, dtype="float16",
    gpu_memory_utilization=float(sys.argv[1]),
)  # fmt: skip
