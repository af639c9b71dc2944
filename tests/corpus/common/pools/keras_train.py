"""Trains a Keras model with named layers, or keeps what it predicts."""

import argparse

import keras
import numpy as np
import tensorflow as tf
from keras import layers

parser = argparse.ArgumentParser()
parser.add_argument("mode", choices=["eager", "graph", "xla", "keep"])
parser.add_argument("--batch", type=int, default=4)
parser.add_argument("--steps", type=int, default=2)
parser.add_argument("--limit", type=int, help="in MiB")
parser.add_argument("--let-go", action="store_true", help="of the predictions")
options = parser.parse_args()

if options.limit:
    tf.config.set_logical_device_configuration(
        tf.config.list_physical_devices("GPU")[0],
        [tf.config.LogicalDeviceConfiguration(memory_limit=options.limit)],
    )


class Block(layers.Layer):
    def __init__(self, **settings):
        super().__init__(**settings)
        self.up = layers.Dense(4096, "relu", name="up")
        self.down = layers.Dense(1024, name="down")

    def call(self, x):
        return x + self.down(self.up(x))


model = keras.Sequential(
    [
        keras.Input((512,), dtype="int32"),
        layers.Embedding(32000, 1024, name="embed"),
        *[Block(name=f"block_{number}") for number in range(4)],
        layers.Dense(8000, name="head"),
    ],
    name="tagger",
)
model.compile(
    "adam",
    lambda _, predicted: tf.reduce_mean(predicted),
    run_eagerly=options.mode == "eager",
    jit_compile=options.mode == "xla",
)
tokens = np.zeros((options.batch, 512), "int32")
predictions = []
try:
    for _ in range(options.steps):
        if options.mode == "keep":
            predictions.append(model(tokens))
        else:
            model.train_on_batch(tokens, tokens)
        if options.let_go:
            predictions.clear()
finally:
    print("own peak", tf.config.experimental.get_memory_info("GPU:0")["peak"])
