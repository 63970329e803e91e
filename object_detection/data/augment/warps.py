"""Affine maps. The image keeps its size, unless another is given.

A map is a [2, 3] matrix that takes a pixel position (y, x, 1) to its new (y, x). The image's top
left corner is (0, 0), so the first pixel's centre is (0.5, 0.5).
"""

from __future__ import annotations

import math

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment import frames
from object_detection.data.augment.frames import size_of, to_float

GREY = 128


def translation(pixels: tf.Tensor, axis: int) -> tf.Tensor:
    return tf.eye(2, 3) + pixels * _only(axis, 2)


def shear(slope: tf.Tensor, axis: int) -> tf.Tensor:
    """Moves points along `axis` by `slope` times their other coordinate."""
    return tf.eye(2, 3) + slope * _only(axis, 1 - axis)


def rotation(degrees: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
    """Anticlockwise, about the centre of an image of `size`."""
    cos, sin = tf.cos(degrees * math.pi / 180), tf.sin(degrees * math.pi / 180)
    linear = tf.stack([[cos, -sin], [sin, cos]])
    centre = to_float(size)[:, None] / 2
    return tf.concat([linear, centre - linear @ centre], axis=1)


def _only(row: int, column: int) -> list[list[float]]:
    return [[float((r, c) == (row, column)) for c in range(3)] for r in range(2)]


def warp(
    sample: Sample,
    matrix: tf.Tensor,
    size: tf.Tensor | None = None,
    *,
    min_overlap: float = 0.0,
    smooth: bool = False,
) -> Sample:
    """Moves everything by `matrix`. Each box becomes the box around its moved corners.

    What comes from outside the image is grey. Objects that leave it are dropped.
    """
    moved = warp_content(sample, matrix, size, smooth)
    corners = tf.gather(sample.instances.boxes, [[0, 1], [0, 3], [2, 1], [2, 3]], axis=1)
    corners = _moved(corners, matrix, size_of(sample), size_of(moved))
    boxes = tf.concat([tf.reduce_min(corners, axis=1), tf.reduce_max(corners, axis=1)], axis=1)
    return moved._replace(
        instances=frames.in_view(moved.instances._replace(boxes=boxes), min_overlap)
    )


def warp_content(
    sample: Sample, matrix: tf.Tensor, size: tf.Tensor | None = None, smooth: bool = False
) -> Sample:
    """Moves the pixels, masks and keypoints, and leaves the boxes."""
    before = size_of(sample)
    size = before if size is None else size
    # The operation wants the inverse map, with x first, between the indices of pixels.
    inverse = tf.linalg.inv(matrix[:, :2])
    shift = tf.linalg.matvec(inverse, 0.5 - matrix[:, 2]) - 0.5
    backward = tf.reshape(tf.concat([inverse, shift[:, None]], axis=1), [6])
    backward = tf.pad(tf.gather(backward, [4, 3, 5, 1, 0, 2]), [[0, 2]])[None]

    def resampled(planes: tf.Tensor, fill: float, interpolation: str = "NEAREST") -> tf.Tensor:
        return tf.raw_ops.ImageProjectiveTransformV3(
            images=planes,
            transforms=backward,
            output_shape=size,
            fill_value=fill,
            interpolation=interpolation,
        )

    found = sample.instances.mapped(
        masks=lambda masks: resampled(masks[..., None], 0.0)[..., 0],
        keypoints=lambda points: _moved(points, matrix, before, size),
    )
    image = resampled(sample.image[None], float(GREY), "BILINEAR" if smooth else "NEAREST")[0]
    return sample._replace(image=image, instances=found)


def _moved(points: tf.Tensor, matrix: tf.Tensor, before: tf.Tensor, after: tf.Tensor) -> tf.Tensor:
    """For `points` [n, m, 2] in 0..1."""
    pixels = points[:, :, None] * to_float(before)
    return (tf.reduce_sum(pixels * matrix[:, :2], axis=3) + matrix[:, 2]) / to_float(after)
