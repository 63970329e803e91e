"""What the stages of a two-stage detector hand to each other.

Boxes here are in pixels of the padded input. A is the number of anchors and P of proposals.
"""

from __future__ import annotations

from typing import NamedTuple

import tensorflow as tf

from object_detection.core.types import Detections
from object_detection.ops.coders import CenterSizeCoder

CODER = CenterSizeCoder()  # Of both stages.


class FirstStage(NamedTuple):
    image_shape: tf.Tensor  # int32 [4]
    maps: list[tf.Tensor]  # What the later stages crop from, finest first.
    hidden_maps: list[tf.Tensor]
    anchors: tf.Tensor  # [A, 4]
    codes: tf.Tensor  # [B, A, 4]
    logits: tf.Tensor  # [B, A, 2]: background, then object

    @property
    def image_size(self) -> tf.Tensor:
        """float32 [2]."""
        return tf.cast(self.image_shape[1:3], tf.float32)


class Regions(NamedTuple):
    boxes: tf.Tensor  # [B, P, 4]; rows past `count` are zeros
    count: tf.Tensor  # int32 [B]

    @property
    def valid(self) -> tf.Tensor:
        """bool [B, P]: the rows that are not padding."""
        return tf.range(tf.shape(self.boxes)[1]) < self.count[:, None]

    def unflatten(self, rows: tf.Tensor) -> tf.Tensor:
        """[B·P, ...] to [B, P, ...]."""
        return tf.reshape(rows, [-1, self.boxes.shape[1], *rows.shape[1:]])


class SecondStage(NamedTuple):
    proposals: Regions
    features: tf.Tensor  # [B·P, h, w, c]
    codes: tf.Tensor  # [B, P, C or 1, 4]
    logits: tf.Tensor  # [B, P, C + 1], the background first

    @property
    def boxes(self) -> tf.Tensor:
        """[B, P, C or 1, 4]."""
        return CODER.decode(self.codes, self.proposals.boxes[:, :, None])


class RCNNPredictions(NamedTuple):
    first: FirstStage
    second: SecondStage | None = None
    # Outside training, masks are predicted for the final boxes, so those are known already.
    detections: Detections | None = None
    # [B·D, mh, mw, C or 1] with `detections`, else [B·P, ...]. Training may leave it to the loss.
    mask_logits: tf.Tensor | None = None


def flatten(rows: tf.Tensor) -> tf.Tensor:
    """[B, P, ...] to [B·P, ...]."""
    return tf.reshape(rows, [-1, *rows.shape[2:]])


def of_classes(values: tf.Tensor, classes: tf.Tensor, axis: int) -> tf.Tensor:
    """Picks `classes` [B, P] along `axis` of `values` [B, P, ...]. A single entry serves all."""
    if values.shape[axis] == 1:
        return tf.squeeze(values, axis)
    return tf.gather(values, classes, axis=axis, batch_dims=2)
