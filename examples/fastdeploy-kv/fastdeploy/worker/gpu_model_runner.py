"""The worker process: gpu_model_runner.py FRAMEWORK CUSTOM_OPS"""

import ctypes
import math
import sys

LAYERS = 18
CACHE_SHAPE = (150, 2, 64, 128)
BF16_BYTES = 2


class GPUModelRunner:
    def __init__(self, framework: str, custom_ops: str) -> None:
        self.framework = ctypes.CDLL(framework)
        self.custom_ops = ctypes.CDLL(custom_ops)

    def load_model(self) -> None:
        for _ in range(LAYERS):
            self.framework.full(ctypes.c_size_t(38 << 20))

    def initialize_kv_cache(self) -> None:
        for _ in range(2 * LAYERS):
            self.framework.full(ctypes.c_size_t(math.prod(CACHE_SHAPE) * BF16_BYTES))

    def profile_run(self) -> None:
        self.initialize_kv_cache()
        self.custom_ops.get_padding_offset()
        self.framework.embedding()
        if self.framework.matmul():
            raise OSError("(External) CUDA error(719), unspecified launch failure.")


runner = GPUModelRunner(*sys.argv[1:3])
runner.load_model()
runner.profile_run()
