"""What a detection transformer predicts, and what it should predict.

As in the published weights, a box in this package is (centre x, centre y, width, height), from 0
to 1. L is the number of layers, Q of queries and D of denoising queries.
"""

from __future__ import annotations

from typing import NamedTuple

import tensorflow as tf

from object_detection.core.types import GroundTruth
from object_detection.ops import boxes as box_ops


class Edges(NamedTuple):
    """D-FINE's distributions of where each edge of a box lies."""

    logits: tf.Tensor  # [B, decoder layers, Q, 4, bins + 1]: left, top, right, bottom
    references: tf.Tensor  # [B, Q, 4], the boxes that all layers measure from


class Layers(NamedTuple):
    """What each layer makes of each query. The last layer gives the detections.

    In training, D-FINE's first entry is its plain head's, so L is one more than its `edges` have.
    """

    logits: tf.Tensor  # [B, L, Q, C]; under a softmax, C + 1 with "no object" first
    boxes: tf.Tensor  # [B, L, Q, 4]
    edges: Edges | None = None


class Targets(NamedTuple):
    """What each query should predict. L is 1 if all layers share them."""

    classes: tf.Tensor  # [B, L, Q, C], zeros without an object
    boxes: tf.Tensor  # [B, L, Q, 4], zeros without an object
    object_weights: tf.Tensor  # [B, L, Q], the weight of the query's object, or 0
    background_weights: tf.Tensor  # [B, L, Q], 0 for a query with an object

    @property
    def weights(self) -> tf.Tensor:
        """[B, L, Q]: how much each query counts."""
        return self.object_weights + self.background_weights


class NoisyQueries(NamedTuple):
    """Disturbed copies of the ground truth, which the decoder learns to restore or to reject."""

    classes: tf.Tensor  # int64 [B, D]; C where a query copies no object
    boxes: tf.Tensor  # [B, D, 4], strictly between 0 and 1
    visible: tf.Tensor  # bool [D + Q, D + Q]: whether a row may attend to a column
    targets: Targets
    groups: tf.Tensor  # [], how often each object is copied


class DetrPredictions(NamedTuple):
    """Query groups lie one after the other along Q."""

    decoder: Layers
    proposals: Layers | None = None  # The encoder's, with L = 1 and the decoder's Q.
    denoised: Layers | None = None  # What the decoder made of `noisy`.
    noisy: NoisyQueries | None = None


def to_corners(boxes: tf.Tensor) -> tf.Tensor:
    """This package's boxes [..., 4] as `[ymin, xmin, ymax, xmax]`."""
    x, y, width, height = tf.unstack(boxes, 4, axis=-1)
    return box_ops.from_center_size(tf.stack([y, x], -1), tf.stack([height, width], -1))


def from_corners(corners: tf.Tensor) -> tf.Tensor:
    """`[ymin, xmin, ymax, xmax]` [..., 4] as this package's boxes."""
    top, left, bottom, right = tf.unstack(corners, 4, axis=-1)
    return tf.stack([(left + right) / 2, (top + bottom) / 2, right - left, bottom - top], -1)


def targets_of(truth: GroundTruth, objects: tf.Tensor) -> Targets:
    """Gives each query the object that `objects` (int64 [B, L, Q]) numbers, or none for -1."""

    def gather(values: tf.Tensor) -> tf.Tensor:
        with_none = tf.concat([tf.zeros_like(values[:, :1]), values], axis=1)
        return tf.gather(with_none, objects + 1, batch_dims=1)

    return Targets(
        classes=gather(truth.classes),
        boxes=gather(from_corners(truth.boxes)),
        object_weights=gather(truth.weights),
        background_weights=tf.cast(objects < 0, tf.float32),
    )
