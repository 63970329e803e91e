"""Where YOLO's anchors lie, and how its codes and boxes turn into each other.

Everything here is in pixels. A code is `[y, x, height, width]`: the logits of the centre's place in
its cell, and the logarithms of the size in units of the anchor's.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.ops import anchors as anchor_ops
from object_detection.ops import boxes as box_ops

_MAX_LOG_SIZE = 20.0  # Keeps sizes and areas finite in float32.


class Assignment(NamedTuple):
    """The anchor assigned to each of [B, N] objects, and what it should predict."""

    anchors: tf.Tensor  # int32 [B, N], into the A anchors
    offsets: tf.Tensor  # [B, N, 2], the centre's place in its cell, in 0..1
    log_sizes: tf.Tensor  # [B, N, 2]


@dataclasses.dataclass(frozen=True)
class AnchorGrid:
    """The A anchors of an image, in the order: scale (finest first), row, column, shape."""

    shapes: Sequence[Sequence[anchor_ops.Pair]]  # (height, width), for each scale
    strides: Sequence[int]
    cells: Sequence[anchor_ops.Size]

    def decode(self, codes: tf.Tensor) -> tf.Tensor:
        """[B, A, 4] to boxes [B, A, 4]."""
        corners, strides, shapes = tf.split(self._table(), 3, axis=1)
        places, log_sizes = tf.split(codes, 2, axis=2)
        sizes = shapes * tf.exp(tf.minimum(log_sizes, _MAX_LOG_SIZE))
        return box_ops.from_center_size(corners + tf.sigmoid(places) * strides, sizes)

    def assign(self, boxes: tf.Tensor) -> Assignment:
        """Gives each of `boxes` [B, N, 4] the shape most like it, in the cell of its centre."""
        centers, sizes = box_ops.to_center_size(boxes)
        sizes = tf.maximum(sizes, 1e-3)  # Padding and empty boxes need a logarithm too.
        shapes = tf.constant([shape for scale in self.shapes for shape in scale], tf.float32)
        shared = tf.reduce_prod(tf.minimum(sizes[:, :, None], shapes), axis=3)
        union = (
            tf.reduce_prod(sizes, axis=2, keepdims=True) + tf.reduce_prod(shapes, axis=1) - shared
        )
        best = tf.argmax(shared / union, axis=2, output_type=tf.int32)

        first, per_cell, stride, rows, columns = tf.unstack(
            tf.gather(self._shape_table(), best), axis=2
        )
        place = centers / tf.cast(stride, tf.float32)[..., None]
        last_cell = tf.cast(tf.stack([rows, columns], axis=2) - 1, tf.float32)
        cell = tf.clip_by_value(tf.floor(place), 0.0, last_cell)
        row, column = tf.unstack(tf.cast(cell, tf.int32), axis=2)
        return Assignment(
            anchors=first + (row * columns + column) * per_cell,
            offsets=tf.clip_by_value(place - cell, 0.0, 1.0),
            log_sizes=tf.math.log(sizes / tf.gather(shapes, best)),
        )

    def _table(self) -> tf.Tensor:
        """[A, 6]: each anchor's cell corner, its stride twice, and its shape."""
        tables = []
        for shapes, stride, cells in zip(self.shapes, self.strides, self.cells, strict=True):
            axes = (tf.cast(tf.range(count), tf.float32) for count in cells)
            corners = tf.reshape(tf.stack(tf.meshgrid(*axes, indexing="ij"), axis=2), [-1, 1, 2])
            own = tf.constant([[0, 0, stride, stride, *shape] for shape in shapes], tf.float32)
            tables.append(
                tf.reshape(tf.pad(corners * stride, [[0, 0], [0, 0], [0, 4]]) + own, [-1, 6])
            )
        return tf.concat(tables, axis=0)

    def _shape_table(self) -> tf.Tensor:
        """int32 [shapes, 5]: its first anchor, and its scale's shapes, stride, rows and columns."""
        kinds, start = [], 0
        for shapes, stride, (rows, columns) in zip(
            self.shapes, self.strides, self.cells, strict=True
        ):
            kinds += [[start + n, len(shapes), stride, rows, columns] for n in range(len(shapes))]
            start += rows * columns * len(shapes)
        return tf.convert_to_tensor(kinds, tf.int32)
