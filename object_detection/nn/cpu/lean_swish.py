"""Swish without keeping the sigmoid for the backward pass, so that oneDNN makes it one op."""

from __future__ import annotations

from collections.abc import Callable

import tensorflow as tf

_FEWEST_VALUES = 1 << 19  # For a smaller map, tracing a custom gradient costs more than it saves.


def is_faster(x: tf.Tensor) -> bool:
    return x.dtype == tf.float32 and (x.shape.num_elements() or 0) >= _FEWEST_VALUES


@tf.custom_gradient
def swish(x: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    y = x * tf.sigmoid(x)

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        with tf.control_dependencies([upstream]):  # Or the forward pass would compute and keep it.
            factor = x - y + 1
        # The derivative is factor * sigmoid(x), and SoftplusGrad multiplies by sigmoid(x).
        return tf.raw_ops.SoftplusGrad(gradients=factor * upstream, features=x)

    return y, gradient
