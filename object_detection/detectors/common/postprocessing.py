"""From a box and logits for every anchor to the final detections."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping

import tensorflow as tf

from object_detection.core.types import Detections
from object_detection.ops import boxes as box_ops
from object_detection.ops.nms import NonMaxSuppression

Curve = tuple[tuple[float, float], ...]  # (x, y) points, in order of x


@dataclasses.dataclass(frozen=True)
class ScoreConverter:
    """Divides logits [..., C] by `logit_scale`, applies `activation`, then calibrates."""

    activation: Callable[[tf.Tensor], tf.Tensor] = tf.identity
    logit_scale: float = 1.0
    curve: Curve = ()
    curves_by_column: Mapping[int, Curve] = dataclasses.field(default_factory=dict)

    def __call__(self, logits: tf.Tensor) -> tf.Tensor:
        scores = self.activation(logits if self.logit_scale == 1 else logits / self.logit_scale)
        if self.curve:
            return interpolate(scores, self.curve)
        if not self.curves_by_column:
            return scores
        columns = [
            interpolate(column, curve) if (curve := self.curves_by_column.get(index)) else column
            for index, column in enumerate(tf.unstack(scores, axis=-1))
        ]
        return tf.stack(columns, axis=-1)


def interpolate(values: tf.Tensor, curve: Curve) -> tf.Tensor:
    """Reads `values` off the straight lines through the points of `curve`, level at both ends."""
    xs, ys = (tf.constant(axis, tf.float32) for axis in zip(*curve, strict=True))
    flat = tf.reshape(values, [-1])
    after = tf.searchsorted(xs, flat, side="right")
    left, right = tf.maximum(after - 1, 0), tf.minimum(after, len(curve) - 1)
    x0, x1, y0, y1 = (tf.gather(axis, end) for axis in (xs, ys) for end in (left, right))
    return tf.reshape(y0 + (y1 - y0) * tf.math.divide_no_nan(flat - x0, x1 - x0), tf.shape(values))


@dataclasses.dataclass(frozen=True)
class Postprocessor:
    to_scores: ScoreConverter
    suppress: NonMaxSuppression
    relative_to_image: bool = True  # Otherwise boxes stay in the frame that they came in.

    def with_suppression(
        self, change: Callable[[NonMaxSuppression], NonMaxSuppression]
    ) -> Postprocessor:
        return dataclasses.replace(self, suppress=change(self.suppress))

    def __call__(
        self,
        boxes: tf.Tensor,
        logits: tf.Tensor,
        extent: tf.Tensor,
        *,
        has_background: bool,
        valid: tf.Tensor | None = None,
        keypoints: tf.Tensor | None = None,
    ) -> Detections:
        """Takes `boxes` [B, A, 1 or C, 4], `logits` [B, A, columns] and `keypoints` [B, A, K, 2].

        `extent` [B, 2] is the unpadded image's size in the units of the boxes, and `valid`
        (bool [B, A]) the rows that are not padding. `raw_boxes` are those of the first class.
        """
        all_scores = self.to_scores(logits)
        scores = all_scores[..., 1:] if has_background else all_scores
        if valid is not None:
            scores = tf.where(valid[..., None], scores, tf.float32.min)
        found = self.suppress(boxes, scores, box_ops.window_of(extent))
        factors = (1 / extent if self.relative_to_image else tf.ones_like(extent))[:, None]
        return Detections(
            boxes=box_ops.scale(found.boxes, factors),
            scores=found.scores,
            classes=found.classes,
            count=found.count,
            multiclass_scores=found.gather(all_scores),
            anchor_indices=found.indices,
            raw_boxes=boxes[:, :, 0],
            raw_scores=all_scores,
            keypoints=None if keypoints is None else found.gather(keypoints) * factors[:, None],
        )


def visible_share(true_shapes: tf.Tensor, images: tf.Tensor) -> tf.Tensor:
    """The part of the padded `images` that is not padding, as (y, x) fractions [B, 2]."""
    return tf.cast(true_shapes[:, :2], tf.float32) / tf.cast(tf.shape(images)[1:3], tf.float32)
