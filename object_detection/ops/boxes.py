"""Geometry of boxes `[ymin, xmin, ymax, xmax]`. Leading axes broadcast."""

from __future__ import annotations

import math

import tensorflow as tf


def area(boxes: tf.Tensor) -> tf.Tensor:
    """[..., 4] to [...]."""
    ymin, xmin, ymax, xmax = tf.unstack(boxes, 4, axis=-1)
    return (ymax - ymin) * (xmax - xmin)


def to_center_size(boxes: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """[..., 4] to centres (y, x) and sizes (height, width), each [..., 2]."""
    low, high = tf.split(boxes, 2, axis=-1)
    return (low + high) / 2, high - low


def from_center_size(centers: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
    half = sizes / 2
    return tf.concat([centers - half, centers + half], axis=-1)


def scale(boxes: tf.Tensor, factors: tf.Tensor) -> tf.Tensor:
    """Multiplies [..., 4] by (y, x) `factors` [..., 2]."""
    return boxes * tf.concat([factors, factors], axis=-1)


def window_of(size: tf.Tensor) -> tf.Tensor:
    """The box [..., 4] from the origin to `size` [..., 2]."""
    return tf.concat([tf.zeros_like(size), size], axis=-1)


def clip(boxes: tf.Tensor, window: tf.Tensor) -> tf.Tensor:
    """Cuts [..., 4] to `window` [..., 4]."""
    low, high = (tf.concat([side, side], axis=-1) for side in tf.split(window, 2, axis=-1))
    return tf.maximum(tf.minimum(boxes, high), low)


def _sides(first: tf.Tensor, second: tf.Tensor) -> list[tuple[tf.Tensor, tf.Tensor]]:
    """Four pairs of coordinates. Apart, they broadcast faster than along a short last axis."""
    return list(zip(tf.unstack(first, 4, axis=-1), tf.unstack(second, 4, axis=-1), strict=True))


def intersection(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """The area that each box [..., 4] shares with its counterpart, as [...]."""
    top, left, bottom, right = _sides(first, second)
    height = tf.nn.relu(tf.minimum(*bottom) - tf.maximum(*top))
    return height * tf.nn.relu(tf.minimum(*right) - tf.maximum(*left))


def iou(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """The intersection over union of each box [..., 4] with its counterpart, as [...]."""
    shared = intersection(first, second)
    return tf.math.divide_no_nan(shared, area(first) + area(second) - shared)


def enclosing_box(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """The smallest boxes [..., 4] that hold both."""
    low = tf.minimum(first[..., :2], second[..., :2])
    return tf.concat([low, tf.maximum(first[..., 2:], second[..., 2:])], axis=-1)


def generalized_iou(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """GIoU: IoU less the share of the enclosing box that neither covers (arXiv:1902.09630)."""
    shared = intersection(first, second)
    top, left, bottom, right = _sides(first, second)
    enclosed = (tf.maximum(*bottom) - tf.minimum(*top)) * (tf.maximum(*right) - tf.minimum(*left))
    union = area(first) + area(second) - shared
    overlap = tf.math.divide_no_nan(shared, union)
    return tf.where(enclosed > 0, overlap - tf.math.divide_no_nan(enclosed - union, enclosed), 0.0)


def distance_iou(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """DIoU: IoU less (distance of the centres / enclosing diagonal)² (arXiv:1911.08287)."""
    offset = to_center_size(first)[0] - to_center_size(second)[0]
    _, diagonal = to_center_size(enclosing_box(first, second))
    squares = (tf.reduce_sum(tf.square(vector), axis=-1) for vector in (offset, diagonal))
    return iou(first, second) - tf.math.divide_no_nan(*squares)


def complete_iou(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """CIoU: DIoU less a term for the aspect ratios, which counts more as the overlap grows."""

    def aspect_angle(boxes: tf.Tensor) -> tf.Tensor:
        height, width = tf.unstack(to_center_size(boxes)[1], 2, axis=-1)
        return tf.atan2(width, height + 1e-9)  # The gradient stays finite for an empty box.

    mismatch = tf.square((aspect_angle(first) - aspect_angle(second)) * (2 / math.pi))
    weight = tf.stop_gradient(tf.math.divide_no_nan(mismatch, 1 - iou(first, second) + mismatch))
    return distance_iou(first, second) - weight * mismatch


def pairwise_iou(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """[..., n, 4] and [..., m, 4] to [..., n, m]."""
    return iou(first[..., :, None, :], second[..., None, :, :])


def pairwise_ioa(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """The share of each `second` box [..., m, 4] inside each `first` [..., n, 4]: [..., n, m]."""
    second = second[..., None, :, :]
    return tf.math.divide_no_nan(intersection(first[..., :, None, :], second), area(second))


def pairwise_negative_squared_distance(first: tf.Tensor, second: tf.Tensor) -> tf.Tensor:
    """Boxes as points in four dimensions: [..., n, 4] and [..., m, 4] to [..., n, m]."""
    return -tf.reduce_sum(tf.square(first[..., :, None, :] - second[..., None, :, :]), axis=-1)


def pairwise_thresholded_iou(first: tf.Tensor, second: tf.Tensor, threshold: float) -> tf.Tensor:
    """1 where the IoU is above `threshold`, else 0: [..., n, m]."""
    return tf.cast(pairwise_iou(first, second) > threshold, tf.float32)
