"""The KV cache, sized by npuMemSize."""

import ctypes

LAYERS = 64


class KVCachePool:
    def __init__(self, model: ctypes.CDLL) -> None:
        self.model = model

    def allocate_npu_kvcache(self, gibibytes: int) -> None:
        for _ in range(LAYERS):
            if self.model.empty_tensor(ctypes.c_uint64((gibibytes << 30) // LAYERS)):
                raise MemoryError("NPU out of memory")
