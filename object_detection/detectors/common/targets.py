"""What each anchor or proposal should predict."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.types import GroundTruth
from object_detection.ops.coders import BoxCoder, KeypointCoder
from object_detection.ops.matching import Matcher, Matches


class Targets(NamedTuple):
    codes: tf.Tensor  # [B, A, code size]; NaN for an unlabelled keypoint
    code_weights: tf.Tensor  # [B, A]
    classes: tf.Tensor  # [B, A, columns]
    class_weights: tf.Tensor  # [B, A, 1 or columns]
    matches: Matches
    boxes: tf.Tensor  # [B, A, 4], the positives' objects


@dataclasses.dataclass(frozen=True)
class AnchorAssigner:
    similarity: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]  # [B, N, 4], [A, 4] to [B, N, A]
    matcher: Matcher
    coder: BoxCoder
    adds_background: bool = True  # The logits have a first column that the ground truth lacks.
    marks_background: bool = True  # Negatives have a 1 in the first column, not all zeros.
    negative_weight: float = 1.0
    # If set, targets come from confidences, and classes whose confidence is 0 get this weight.
    implicit_weight: float | None = None

    def __call__(self, anchors: tf.Tensor, truth: GroundTruth) -> Targets:
        """`anchors` are [A, 4], in the frame of the ground truth."""
        matches = self.matcher(
            self.similarity(truth.boxes, anchors), truth.valid, truth.weights > 0
        )
        weights = matches.gather(truth.weights)
        class_weights = tf.where(matches.negative, self.negative_weight, weights)[..., None]
        codes = self._codes(anchors, truth, matches)
        boxes = matches.gather(truth.boxes)
        if self.implicit_weight is None or truth.confidences is None:
            classes = self._classes(truth.classes, matches)
            return Targets(codes, weights, classes, class_weights, matches, boxes)

        confidences = matches.gather(truth.confidences)
        present = tf.cast(confidences > 0, tf.float32)
        is_object = tf.reduce_max(present, axis=-1, keepdims=True)
        certainty = tf.where(confidences == 0, self.implicit_weight, 1.0)
        if self.adds_background:
            present = tf.concat([1 - is_object, present], axis=-1)
            certainty = tf.concat([tf.ones_like(is_object), certainty], axis=-1)
        return Targets(
            codes, weights * is_object[..., 0], present, class_weights * certainty, matches, boxes
        )

    def _codes(self, anchors: tf.Tensor, truth: GroundTruth, matches: Matches) -> tf.Tensor:
        codes = self.coder.encode(matches.gather(truth.boxes), anchors)
        if isinstance(self.coder, KeypointCoder):
            if truth.keypoints is None:
                raise ValueError("keypoint_box_coder needs ground truth with keypoints.")
            points = self.coder.encode_keypoints(matches.gather(truth.keypoints), anchors)
            codes = tf.concat([codes, points], axis=-1)
        return tf.where(matches.positive[..., None], codes, 0.0)

    def _classes(self, classes: tf.Tensor, matches: Matches) -> tf.Tensor:
        if self.adds_background:
            classes = tf.pad(classes, [[0, 0], [0, 0], [1, 0]])
        background = tf.one_hot(0 if self.marks_background else -1, classes.shape[-1])
        return matches.gather(classes, otherwise=background)
