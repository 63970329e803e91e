"""Task-aligned assignment (arXiv:2108.07755): objects choose the anchors that predict them best."""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.core.types import GroundTruth
from object_detection.detectors.common.targets import Targets
from object_detection.ops import boxes as box_ops
from object_detection.ops.coders import BoxCoder
from object_detection.ops.matching import Matches

_TINY = 1e-20  # Below any alignment that matters, and above those that float32 rounds to 0.


@dataclasses.dataclass(frozen=True)
class AlignedAssigner:
    """An anchor's alignment with an object is score ** `score_power` * IoU ** `iou_power`."""

    coder: BoxCoder
    anchors_per_object: int = 10
    score_power: float = 0.5
    iou_power: float = 6.0
    negative_weight: float = 1.0

    def __call__(
        self, anchors: tf.Tensor, truth: GroundTruth, boxes: tf.Tensor, logits: tf.Tensor
    ) -> Targets:
        """Takes `anchors` [A, 4], and the predicted `boxes` [B, A, 4] and `logits` [B, A, C].

        A positive's class target, and the weight of its box, is its quality: its alignment,
        scaled so that the best of an object's positives gets the best of their IoUs.
        """
        ious = box_ops.pairwise_iou(truth.boxes, tf.stop_gradient(boxes))
        scores = tf.matmul(truth.classes, tf.sigmoid(tf.stop_gradient(logits)), transpose_b=True)
        alignment = _power(scores, self.score_power) * _power(ious, self.iou_power) + _TINY
        wanted = self._best(alignment, _candidates(anchors, truth))

        # An anchor that several objects want goes to the one that its box overlaps most.
        indices = tf.argmax(tf.where(wanted, ious, -1.0), axis=1, output_type=tf.int32)
        positive = tf.reduce_any(wanted, axis=1)
        owners = tf.one_hot(indices, tf.shape(wanted)[1], True, False, axis=1)
        owned = tf.cast(wanted & owners, tf.float32)
        alignment *= owned
        best_iou, best = (tf.reduce_max(x, 2, keepdims=True) for x in (ious * owned, alignment))
        quality = tf.reduce_max(alignment * tf.math.divide_no_nan(best_iou, best), axis=1)

        matches = Matches(indices, positive, ~positive)
        objects, weights = matches.gather(truth.boxes), matches.gather(truth.weights)
        return Targets(
            codes=tf.where(positive[..., None], self.coder.encode(objects, anchors), 0.0),
            code_weights=weights * quality,
            classes=matches.gather(truth.classes) * quality[..., None],
            class_weights=tf.where(positive, weights, self.negative_weight)[..., None],
            matches=matches,
            boxes=objects,
        )

    def _best(self, alignment: tf.Tensor, candidates: tf.Tensor) -> tf.Tensor:
        """bool [B, N, A]: each object's best candidates, and any that tie with the last of them."""
        alignment = tf.where(candidates, alignment, 0.0)
        count = tf.minimum(self.anchors_per_object, tf.shape(alignment)[2])
        return candidates & (alignment >= tf.math.top_k(alignment, count).values[..., -1:])


def _candidates(anchors: tf.Tensor, truth: GroundTruth) -> tf.Tensor:
    """bool [B, N, A]: the anchors centred in each object, or the nearest if it holds no centre."""
    y, x = tf.unstack(box_ops.to_center_size(anchors)[0], 2, axis=-1)
    top, left, bottom, right = tf.split(truth.boxes, 4, axis=-1)
    depth = tf.minimum(tf.minimum(y - top, bottom - y), tf.minimum(x - left, right - x))
    deepest = tf.reduce_max(depth, axis=2, keepdims=True)
    return (depth >= tf.minimum(deepest, _TINY)) & truth.valid[..., None]


def _power(base: tf.Tensor, exponent: float) -> tf.Tensor:
    """For bases of 0 or more. On a CPU, `tf.pow` takes several times as long."""
    return tf.exp(exponent * tf.math.log(base + _TINY))
