"""Trains a Flax transformer, or keeps what it predicts."""

import argparse

import flax.linen as nn
import jax
import jax.numpy as jnp
import optax

parser = argparse.ArgumentParser()
parser.add_argument("mode", choices=["jit", "eager", "keep"])
parser.add_argument("--batch", type=int, default=2)
parser.add_argument("--steps", type=int, default=2)
parser.add_argument("--let-go", action="store_true", help="of the predictions")
options = parser.parse_args()


class Block(nn.Module):
    @nn.compact
    def __call__(self, x):
        return x + nn.Dense(1024, name="down")(nn.gelu(nn.Dense(4096, name="up")(x)))


class Tagger(nn.Module):
    @nn.compact
    def __call__(self, tokens):
        x = nn.Embed(32000, 1024, name="embed")(tokens)
        for number in range(4):
            x = Block(name=f"block_{number}")(x)
        return nn.Dense(32000, name="head")(x)


model = Tagger()
optimizer = optax.adam(1e-3)
weights = model.init(jax.random.key(0), jnp.zeros((1, 8), "int32"))
state = optimizer.init(weights)
tokens = jnp.zeros((options.batch, 1024), "int32")


def loss_of(weights, tokens):
    logits = model.apply(weights, tokens)
    return optax.softmax_cross_entropy_with_integer_labels(logits, tokens).mean()


def train_step(weights, state, tokens):
    updates, state = optimizer.update(jax.grad(loss_of)(weights, tokens), state)
    return optax.apply_updates(weights, updates), state


step = jax.jit(train_step) if options.mode == "jit" else train_step
predict = jax.jit(model.apply)
predictions = []
try:
    for _ in range(options.steps):
        if options.mode == "keep":
            predictions.append(predict(weights, tokens).block_until_ready())
        else:
            weights, state = jax.block_until_ready(step(weights, state, tokens))
        if options.let_go:
            predictions.clear()
finally:
    print("own peak", jax.devices()[0].memory_stats()["peak_bytes_in_use"])
