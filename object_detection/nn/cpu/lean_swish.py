"""Swish without keeping the sigmoid for the backward pass, so that oneDNN makes it one op."""

from __future__ import annotations

from collections.abc import Callable

import tensorflow as tf

_FEWEST_VALUES = 1 << 19  # A smaller map is not worth the time that a custom gradient is traced in.


def pays(x: tf.Tensor) -> bool:
    return x.dtype == tf.float32 and (x.shape.num_elements() or 0) >= _FEWEST_VALUES


@tf.custom_gradient
def swish(x: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    y = x * tf.sigmoid(x)

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        with tf.control_dependencies([upstream]):  # Or it would be made at once, and kept.
            factor = x - y + 1
        # The slope is that times sigmoid(x), which is the slope of softplus.
        return tf.raw_ops.SoftplusGrad(gradients=factor * upstream, features=x)

    return y, gradient
