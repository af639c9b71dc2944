"""Fills an NPU through torch_npu, and prints what torch_npu itself measured."""

import json

import torch
import torch_npu  # noqa: F401


def load_weights():
    return [torch.empty(3 << 20, dtype=torch.uint8, device="npu") for _ in range(3)]


def build_kv_cache():
    return [torch.empty(3 << 30, dtype=torch.uint8, device="npu") for _ in range(9)]


try:
    kept = load_weights(), build_kv_cache()
finally:
    figures = {
        "allocated": torch.npu.max_memory_allocated(),
        "reserved": torch.npu.max_memory_reserved(),
    }
    print(json.dumps(figures))
