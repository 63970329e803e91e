"""Gives each object the query that predicts it best, in every layer and group of queries."""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.core.types import GroundTruth
from object_detection.detectors.detr import types
from object_detection.nn.losses import power
from object_detection.ops import boxes as box_ops
from object_detection.ops import hungarian

# An object of weight 0 still gets a query, which is then ignored. It yields to the others.
_LEAST_WEIGHT = 1e-4


@dataclasses.dataclass(frozen=True)
class FocalCost:
    """How much more focal loss a logit has as a positive than as a negative."""

    alpha: float = 0.25
    gamma: float = 2.0

    def __call__(self, logits: tf.Tensor) -> tf.Tensor:
        def focal(right: tf.Tensor, wrong: tf.Tensor) -> tf.Tensor:
            return -power(wrong, self.gamma) * tf.math.log(right + 1e-8)

        scores = tf.sigmoid(logits)
        rest = 1 - scores
        return self.alpha * focal(scores, rest) - (1 - self.alpha) * focal(rest, scores)


@dataclasses.dataclass(frozen=True)
class SetMatcher:
    class_weight: float = 1.0
    l1_weight: float = 5.0
    giou_weight: float = 2.0
    focal: FocalCost | None = None  # Without it, a class costs minus its share of the softmax.

    def __call__(self, layers: types.Layers, truth: GroundTruth, groups: int = 1) -> types.Targets:
        """Each of `groups` equal parts of a layer's queries is matched with all objects."""
        _, depth, queries, columns = layers.logits.shape
        sets, size, rows = depth * groups, queries // groups, tf.shape(truth.boxes)[1]
        logits = tf.reshape(tf.stop_gradient(layers.logits), [-1, depth * queries, columns])
        boxes = tf.reshape(tf.stop_gradient(layers.boxes), [-1, depth * queries, 4])

        costs = (
            self.costs(logits, boxes, truth) * tf.maximum(truth.weights, _LEAST_WEIGHT)[..., None]
        )
        costs = tf.transpose(tf.reshape(costs, [-1, rows, sets, size]), [0, 2, 1, 3])
        counts = tf.reshape(tf.tile(truth.count[:, None], [1, sets]), [-1])
        chosen = hungarian.match(tf.reshape(costs, [-1, rows, size]), counts)

        numbers = tf.cast(tf.range(rows) + 1, tf.float32)[:, None]
        objects = tf.cast(tf.reduce_max(tf.one_hot(chosen, size) * numbers, axis=1), tf.int64) - 1
        return types.targets_of(truth, tf.reshape(objects, [-1, depth, queries]))

    def costs(self, logits: tf.Tensor, boxes: tf.Tensor, truth: GroundTruth) -> tf.Tensor:
        """[B, N, Q], from `logits` [B, Q, C or 1 + C] and `boxes` [B, Q, 4]."""
        labels = tf.argmax(truth.classes, axis=2)

        def of_labels(values: tf.Tensor) -> tf.Tensor:
            by_class = tf.transpose(values[..., -truth.classes.shape[2] :], [0, 2, 1])
            return tf.gather(by_class, labels, batch_dims=1)

        classes = self.focal(of_labels(logits)) if self.focal else -of_labels(tf.nn.softmax(logits))
        # One coordinate at a time: a CPU is slow to broadcast along a short last axis.
        wanted = tf.unstack(types.from_corners(truth.boxes)[:, :, None], 4, axis=-1)
        found = tf.unstack(boxes[:, None], 4, axis=-1)
        l1 = sum(tf.abs(first - second) for first, second in zip(wanted, found, strict=True))
        giou = box_ops.generalized_iou(truth.boxes[:, :, None], types.to_corners(boxes)[:, None])
        return self.class_weight * classes + self.l1_weight * l1 - self.giou_weight * giou
