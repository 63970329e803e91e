"""From a box and logits for every anchor to the final detections."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import tensorflow as tf

from object_detection.core.types import Detections
from object_detection.ops import boxes as box_ops
from object_detection.ops.nms import NonMaxSuppression
from object_detection.ops.scores import ScoreConverter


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
        found = self.suppress(boxes, scores, tf.concat([tf.zeros_like(extent), extent], axis=1))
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
