"""Serves a vision-language model on four cards: serve.py LIBRARY npuMemSize IMAGE_SIZE"""

import ctypes
import multiprocessing
import os
import sys

from mindie_llm.kvcache_pool import KVCachePool

RANKS = 4
VISION_LAYERS = 32
IMAGE_RANK = 2


def load_weights(model: ctypes.CDLL) -> None:
    for _ in range(64):
        model.empty_tensor(ctypes.c_uint64(249 << 20))


def serve(rank: int, library: str, cache_gib: int, image_size: int) -> None:
    os.environ["RANK"] = str(rank)
    model = ctypes.CDLL(library)
    model.start(rank, RANKS)
    load_weights(model)
    model.make_graphs(VISION_LAYERS)
    KVCachePool(model).allocate_npu_kvcache(cache_gib)
    model.run_text()
    # One rank gets the image itself, and the others a small share of the work.
    code = model.run_vision(image_size if rank == IMAGE_RANK else 1)
    if code:
        raise RuntimeError(f"Qwen25VL_VIT_graph execute fail, error code {code}")


def main() -> int:
    context = multiprocessing.get_context("spawn")
    settings = (sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
    workers = [context.Process(target=serve, args=(rank, *settings)) for rank in range(RANKS)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return any(worker.exitcode for worker in workers)


if __name__ == "__main__":
    sys.exit(main())
