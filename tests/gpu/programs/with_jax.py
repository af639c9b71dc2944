"""Ordinary uses of JAX: with_jax.py NAME. Each prints what JAX itself measured."""

import glob
import json
import sys
import tempfile

import jax
import jax.numpy as jnp

device = jax.devices("gpu")[0]
figures = {}


def loss(weights, batch):
    for weight in weights:
        batch = jnp.tanh(batch @ weight)
    return (batch**2).mean()


@jax.jit
def step(weights, batch):
    gradients = jax.grad(loss)(weights, batch)
    return [weight - 0.1 * gradient for weight, gradient in zip(weights, gradients)]


def training():
    weights = [jnp.eye(1024) for _ in range(4)]
    for _ in range(3):
        weights = step(weights, jnp.ones((4096, 1024)))
    jax.block_until_ready(weights)


def profiled():
    folder = tempfile.mkdtemp()
    with jax.profiler.trace(folder):
        training()
    with open(glob.glob(f"{folder}/**/*.xplane.pb", recursive=True)[0], "rb") as profile:
        planes = jax.profiler.ProfileData.from_serialized_xspace(profile.read()).planes
    figures["named_kernels"] = sum(
        "hlo_op" in dict(event.stats)
        for plane in planes
        for line in plane.lines
        for event in line.events
    )


def out_of_memory():
    rows = device.memory_stats()["bytes_limit"] // 5 // 4096
    arrays = []
    while True:
        arrays.append(jnp.ones((rows, 1024)).block_until_ready())


try:
    globals()[sys.argv[1]]()
finally:
    figures["version"] = jax.__version__
    figures["tensor_peak"] = device.memory_stats()["peak_bytes_in_use"]
    figures["reserved_peak"] = device.memory_stats()["peak_pool_bytes"]
    print(json.dumps(figures))
