"""Geometry of the keypoints [..., K, 2] of objects. A point is (y, x), or NaN if unlabelled."""

from __future__ import annotations

import tensorflow as tf


def labelled(keypoints: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The points with 0 in place of NaN, and [..., K]: 1 for those that were labelled."""
    missing = tf.reduce_any(tf.math.is_nan(keypoints), axis=-1)
    return tf.where(missing[..., None], 0.0, keypoints), tf.cast(~missing, tf.float32)


def weighted_center(keypoints: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """The mean [..., 2] under `weights` [..., K], or 0 where they are all 0."""
    weights = weights[..., None]
    return tf.math.divide_no_nan(tf.reduce_sum(keypoints * weights, -2), tf.reduce_sum(weights, -2))


def enclosing_boxes(keypoints: tf.Tensor, counted: tf.Tensor | None = None) -> tf.Tensor:
    """The smallest boxes [..., 4] around the points with `counted` (bool [..., K]), or zeros."""
    if counted is None:
        return tf.concat([tf.reduce_min(keypoints, -2), tf.reduce_max(keypoints, -2)], axis=-1)
    low = tf.reduce_min(tf.where(counted[..., None], keypoints, tf.float32.max), -2)
    high = tf.reduce_max(tf.where(counted[..., None], keypoints, tf.float32.min), -2)
    return tf.where(tf.reduce_any(counted, -1, keepdims=True), tf.concat([low, high], -1), 0.0)


def inside(points: tf.Tensor, boxes: tf.Tensor) -> tf.Tensor:
    """bool [...]: whether `points` [..., 2] lie in `boxes` [..., 4] or on their edges."""
    y, x = tf.unstack(points, 2, axis=-1)
    top, left, bottom, right = tf.unstack(boxes, 4, axis=-1)
    return (y >= top) & (y <= bottom) & (x >= left) & (x <= right)


def pairwise_distances(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Points [..., n, 2] and [..., m, 2] to [..., n, m]."""
    pairs = zip(tf.unstack(first, 2, axis=-1), tf.unstack(second, 2, axis=-1), strict=True)
    y, x = (tf.square(tf.expand_dims(a, -1) - tf.expand_dims(b, -2)) for a, b in pairs)
    return tf.sqrt(y + x)
