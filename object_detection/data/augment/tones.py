"""AutoAugment's colour operations, on uint8 RGB [height, width, 3]."""

from __future__ import annotations

import tensorflow as tf

from object_detection.data.augment.frames import to_float
from object_detection.ops.resize import to_grey

_LEVELS = 256
_SMOOTHING = ((1, 1, 1), (1, 5, 1), (1, 1, 1))


def auto_contrast(rgb: tf.Tensor) -> tf.Tensor:
    """Stretches each channel to 0..255."""
    low, high = (to_float(end(end(rgb, axis=0), axis=0)) for end in (tf.reduce_min, tf.reduce_max))
    stretched = _bytes((to_float(rgb) - low) * tf.math.divide_no_nan(255.0, high - low))
    return tf.where(high > low, stretched, rgb)


def equalize(rgb: tf.Tensor) -> tf.Tensor:
    """Flattens each channel's histogram."""
    bins = tf.cast(rgb, tf.int32) + [0, _LEVELS, 2 * _LEVELS]
    counts = tf.math.bincount(tf.reshape(bins, [-1]), minlength=3 * _LEVELS)
    counts = tf.reshape(counts, [3, _LEVELS])
    below = tf.cumsum(counts, axis=1, exclusive=True)
    below_brightest = tf.reduce_max(tf.where(counts > 0, below, 0), axis=1, keepdims=True)
    step = below_brightest // 255
    table = tf.where(step > 0, (below + step // 2) // tf.maximum(step, 1), tf.range(_LEVELS))
    return tf.gather(tf.reshape(_bytes(table), [-1]), bins)


def posterize(rgb: tf.Tensor, bits: tf.Tensor) -> tf.Tensor:
    """Keeps the highest `bits` of each value, and at least one."""
    step = 2 ** (8 - tf.maximum(tf.cast(bits, tf.int32), 1))
    return tf.bitwise.bitwise_and(rgb, tf.cast(_LEVELS - step, tf.uint8))


def solarize(rgb: tf.Tensor, threshold: tf.Tensor) -> tf.Tensor:
    """Inverts the values from `threshold` up."""
    return tf.where(to_float(rgb) < tf.floor(threshold), rgb, 255 - rgb)


def solarize_add(rgb: tf.Tensor, amount: tf.Tensor) -> tf.Tensor:
    """Brightens the darker half of the values."""
    return tf.where(rgb < 128, _bytes(to_float(rgb) + amount), rgb)


def colour(rgb: tf.Tensor, factor: tf.Tensor) -> tf.Tensor:
    return _away_from(tf.round(to_grey(to_float(rgb))), rgb, factor)


def contrast(rgb: tf.Tensor, factor: tf.Tensor) -> tf.Tensor:
    # The policies were found with this pivot, which is white for all but the smallest images.
    pivot = tf.minimum(tf.size(rgb) // (3 * _LEVELS), 255)
    return _away_from(to_float(pivot), rgb, factor)


def brightness(rgb: tf.Tensor, factor: tf.Tensor) -> tf.Tensor:
    return _away_from(0.0, rgb, factor)


def sharpness(rgb: tf.Tensor, factor: tf.Tensor) -> tf.Tensor:
    """The outermost pixels stay as they are."""
    kernel = tf.tile(tf.constant(_SMOOTHING, tf.float32)[..., None, None] / 13, [1, 1, 3, 1])
    smooth = tf.nn.depthwise_conv2d(to_float(rgb)[None], kernel, [1, 1, 1, 1], "SAME")[0]
    rows, columns = (tf.range(tf.shape(rgb)[axis]) for axis in (0, 1))
    rows, columns = ((line > 0) & (line < tf.size(line) - 1) for line in (rows, columns))
    inner = (rows[:, None] & columns)[..., None]
    return tf.where(inner, _away_from(tf.floor(smooth), rgb, factor), rgb)


def _away_from(pivot: tf.Tensor | float, rgb: tf.Tensor, factor: tf.Tensor) -> tf.Tensor:
    return _bytes(pivot + factor * (to_float(rgb) - pivot))


def _bytes(values: tf.Tensor) -> tf.Tensor:
    return tf.saturate_cast(values, tf.uint8)
