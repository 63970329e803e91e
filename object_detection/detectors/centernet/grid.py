"""What the tasks of a CenterNet share: head outputs and ground truth on the output grid.

Within this package, points and boxes are measured in cells unless stated.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.types import GroundTruth
from object_detection.nn.losses import Loss
from object_detection.ops import heatmaps


class HeadOutput(NamedTuple):
    """The result of one head on one feature map."""

    map: tf.Tensor  # [B, h, w, c]
    # Cells [B, M, 2] to the values there, [B, M, c]. It may compute them without `map`.
    at: Callable[[tf.Tensor], tf.Tensor]


# By the head's name, one for each output of the backbone. Detection uses the last.
Outputs = Mapping[str, Sequence[HeadOutput]]


class GridTruth(NamedTuple):
    """The ground truth of a batch, and its place on the grid."""

    truth: GroundTruth  # In 0..1.
    extent: tf.Tensor  # [2], the padded input's height and width
    size: heatmaps.GridSize
    visible: tf.Tensor  # [B, h, w], 0 for the cells of the padding

    @property
    def boxes(self) -> tf.Tensor:
        return self.truth.boxes * tf.tile(self.extent, [2])

    @property
    def sizes(self) -> tf.Tensor:
        low, high = tf.split(self.boxes, 2, axis=-1)
        return high - low

    @property
    def centers(self) -> tf.Tensor:
        # Not the mean of the corners, which can round into another cell.
        return self.boxes[..., :2] + self.sizes / 2

    @property
    def object_count(self) -> tf.Tensor:
        """Of the whole batch, without those of weight 0."""
        return tf.math.count_nonzero(self.truth.weights, dtype=tf.float32)


class Peaks(NamedTuple):
    """The D best object centres of each image."""

    scores: tf.Tensor  # [B, D]
    cells: tf.Tensor  # int32 [B, D, 2]
    classes: tf.Tensor  # int32 [B, D]


def mean_loss(
    loss: Loss,
    predictions: Sequence[tf.Tensor],
    targets: tf.Tensor,
    weights: tf.Tensor,
    count: tf.Tensor,
) -> tf.Tensor:
    """The loss for each of `count` things (at least 1), averaged over the backbone's outputs.

    `predictions` and `targets` are [B, ..., c]. `weights` is [B, ..., 1 or c] for a class loss,
    and [B, ...] for a box loss.
    """
    batch, width = tf.shape(targets)[0], predictions[0].shape[-1]
    per_channel = weights.shape.rank == targets.shape.rank
    weights = tf.reshape(weights, [batch, -1, weights.shape[-1]] if per_channel else [batch, -1])
    targets, *flat = (tf.reshape(x, [batch, -1, width]) for x in (targets, *predictions))
    total = tf.add_n([tf.reduce_sum(loss(x, targets, weights)) for x in flat])
    return total / (len(flat) * tf.maximum(count, 1.0))
