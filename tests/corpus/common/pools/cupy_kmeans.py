"""Finds each point's distance to each centre by broadcasting, round after round."""

import argparse

import cupy

parser = argparse.ArgumentParser()
parser.add_argument("--batch", type=int, default=1_000_000, help="points")
parser.add_argument("--centres", type=int, default=2)
parser.add_argument("--steps", type=int, default=3)
parser.add_argument("--keep", action="store_true")
parser.add_argument("--limit", type=int, help="in bytes")
parser.add_argument("--let-go", dest="keep", action="store_false")
options = parser.parse_args()
pool = cupy.get_default_memory_pool()
if options.limit:
    pool.set_limit(options.limit)
peak = 0


def load():
    return cupy.zeros((options.batch, 64), "float32"), cupy.zeros((options.centres, 64), "float32")


def distances(points, centres):
    global peak
    differences = points[:, None, :] - centres[None]
    squares = differences * differences
    peak = max(peak, pool.used_bytes())
    return squares


points, centres = load()
history = []
for _ in range(options.steps):
    history.append(distances(points, centres))
    if not options.keep:
        history.clear()
print("own peak", peak)
