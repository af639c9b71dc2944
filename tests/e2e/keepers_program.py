"""Keeps tensors in many ways and runs out of memory, with no framework: RUNTIME C10"""

import collections
import ctypes
import gc
import itertools
import sys

runtime, shim = ctypes.CDLL(sys.argv[1]), ctypes.CDLL(None)
ctypes.CDLL(sys.argv[2], ctypes.RTLD_GLOBAL)
report = shim._ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE
MIB = 1 << 20
segment = ctypes.c_size_t()
runtime.cudaMalloc(ctypes.byref(segment), ctypes.c_size_t(4096 * MIB))
places = itertools.count(segment.value, 64 * MIB)


class Tensor(ctypes.c_size_t * 8):
    """Its buffer stands for both the TensorImpl and the StorageImpl."""

    def __init__(self, mebibytes):
        self[2], self[5] = ctypes.addressof(self) + 24, next(places)
        report(ctypes.c_size_t(self[5]), ctypes.c_size_t(mebibytes * MIB), 0, 0, 1)


class Module:
    def __init__(self, **children):
        self._parameters, self._buffers, self._modules = {"weight": Tensor(10)}, {}, children


class Node:
    def __init__(self):
        self.me, self.value = self, Tensor(11)

    def __del__(self):
        print("collected")


def fail_with(tensor):
    raise ValueError("a bad sample")


class Trainer:
    def __init__(self):
        self.history = {"loss": [Tensor(9) for _ in range(3)], "epoch": 3}

    def fit(self):
        recent = collections.deque([Tensor(12), Tensor(12)])
        assert runtime.cudaMalloc(ctypes.byref(segment), ctypes.c_size_t(15000 * MIB)) == 2
        print("out of memory", (lambda: len(recent))(), flush=True)
        raise MemoryError("CUDA out of memory")


gc.disable()
model = Module(head=Module())
Node(), Node()
try:
    fail_with(Tensor(15))
except ValueError as error:
    last_error = error
Trainer().fit()
