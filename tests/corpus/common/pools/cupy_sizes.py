"""Works on larger and larger arrays, one at a time."""

import cupy

for gibibytes in range(1, 7):
    cupy.zeros(gibibytes << 28, "float32").fill(1)
