"""Fills an NPU through torch_npu, and prints what torch_npu itself measured: npu.py [pieces]"""

import json
import sys

import torch
import torch_npu  # noqa: F401


def load_weights():
    return [torch.empty(3 << 20, dtype=torch.uint8, device="npu") for _ in range(3)]


def build_kv_cache():
    return [torch.empty(3 << 30, dtype=torch.uint8, device="npu") for _ in range(9)]


def leave_pieces():
    """Each of 14 segments keeps a tensor that is a quarter of it."""
    segments = [torch.empty(1 << 30, dtype=torch.uint8, device="npu") for _ in range(14)]
    segments.clear()
    quarters = [torch.empty(1 << 28, dtype=torch.uint8, device="npu") for _ in range(56)]
    return quarters[::4]


try:
    kept = leave_pieces() if sys.argv[1:] else load_weights()
    build_kv_cache()
finally:
    figures = {
        "allocated": torch.npu.max_memory_allocated(),
        "reserved": torch.npu.max_memory_reserved(),
    }
    print(json.dumps(figures))
