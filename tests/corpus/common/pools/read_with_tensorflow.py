"""Uses TensorFlow before it trains with JAX."""

import runpy

import tensorflow as tf

scale = tf.constant([255.0]) * 2
runpy.run_path("flax_train.py")
