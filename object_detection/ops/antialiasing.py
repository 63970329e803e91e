"""Bilinear resizing as Pillow does it, with which published transformers were trained."""

from __future__ import annotations

import tensorflow as tf

from object_detection.core.rounding import ANTIALIASED_HALF


def resize(
    images: tf.Tensor, size: tf.Tensor | tuple[int, int], portable: bool = False
) -> tf.Tensor:
    """Resizes [B, h, w, c] along the width and then the height, rounding after each.

    A pixel is the mean under a triangle, which widens as the image shrinks. With `portable`, only
    operations that ONNX has are used.
    """
    images = tf.cast(images, tf.float32)
    for axis in 2, 1:
        along = _by_gathering if portable else _by_kernel
        images = tf.floor(along(images, axis, size[axis - 1]) + ANTIALIASED_HALF)
    known = tf.get_static_value(tf.convert_to_tensor(size))
    return tf.ensure_shape(images, [None, *([None] * 2 if known is None else known), None])


def _by_kernel(images: tf.Tensor, axis: int, count: tf.Tensor | int) -> tf.Tensor:
    size = [count if each == axis else tf.shape(images)[each] for each in (1, 2)]
    return tf.image.resize(images, size, antialias=True)


def _by_gathering(images: tf.Tensor, axis: int, count: tf.Tensor | int) -> tf.Tensor:
    before, after = tf.cast(tf.shape(images)[axis], tf.float32), tf.cast(count, tf.float32)
    radius = tf.maximum(before / after, 1.0)
    centers = (tf.range(after)[:, None] + 0.5) * (before / after) - 0.5
    taps = tf.floor(centers - radius) + 1 + tf.range(tf.math.ceil(2 * radius))  # [count, k]
    inside = tf.minimum(tf.maximum(taps, 0.0), before - 1)
    weights = tf.nn.relu(1 - tf.abs(taps - centers) / radius) * tf.cast(taps == inside, tf.float32)
    weights /= tf.reduce_sum(weights, axis=1, keepdims=True)
    weights = weights[:, :, None, None] if axis == 1 else weights[:, :, None]
    return tf.reduce_sum(
        tf.gather(images, tf.cast(inside, tf.int32), axis=axis) * weights, axis + 1
    )
