"""The class losses of detection transformers.

Each takes `logits` [B, L, Q, C], the targets, the `ious` [B, L, Q] of the predicted boxes with
their objects, and the number of `objects` in a layer. It returns the sum of the layers' losses.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import tensorflow as tf

from object_detection.detectors.detr.types import Targets
from object_detection.nn.losses import power

ClassLoss = Callable[[tf.Tensor, Targets, tf.Tensor, tf.Tensor], tf.Tensor]


@dataclasses.dataclass(frozen=True)
class Softmax:
    """DETR's weighted mean over the queries, with a first logit for "no object"."""

    no_object_weight: float = 0.1

    def __call__(
        self, logits: tf.Tensor, targets: Targets, ious: tf.Tensor, objects: tf.Tensor
    ) -> tf.Tensor:
        no_object = self.no_object_weight * targets.background_weights[..., None]
        wanted = tf.concat([no_object, targets.classes * targets.object_weights[..., None]], -1)
        losses = -tf.reduce_sum(wanted * tf.nn.log_softmax(logits), axis=[0, 2, 3])
        return tf.reduce_sum(tf.math.divide_no_nan(losses, tf.reduce_sum(wanted, axis=[0, 2, 3])))


@dataclasses.dataclass(frozen=True)
class Varifocal:
    """D-FINE's: the score should be the IoU, and good boxes count most (arXiv:2008.13367)."""

    alpha: float = 0.75
    gamma: float = 2.0

    def __call__(
        self, logits: tf.Tensor, targets: Targets, ious: tf.Tensor, objects: tf.Tensor
    ) -> tf.Tensor:
        wanted = targets.classes * ious[..., None]
        scores = tf.sigmoid(tf.stop_gradient(logits))
        focus = self.alpha * power(scores, self.gamma) * (1 - targets.classes) + wanted
        losses = tf.reduce_sum(focus * (tf.nn.softplus(logits) - wanted * logits), axis=-1)
        return tf.reduce_sum(losses * targets.weights) / objects


@dataclasses.dataclass(frozen=True)
class IouAware:
    """RF-DETR's: the score should be score ** alpha * IoU ** (1 - alpha) (arXiv:2304.07527)."""

    alpha: float = 0.25

    def __call__(
        self, logits: tf.Tensor, targets: Targets, ious: tf.Tensor, objects: tf.Tensor
    ) -> tf.Tensor:
        scores = tf.sigmoid(logits)
        own_scores = tf.reduce_sum(tf.stop_gradient(scores) * targets.classes, axis=-1)
        quality = tf.maximum(own_scores**self.alpha * ious ** (1 - self.alpha), 0.01)
        focus = targets.classes + (1 - targets.classes) * tf.square(scores)
        losses = tf.reduce_sum(focus * tf.nn.softplus(logits), axis=-1)
        losses -= quality * tf.reduce_sum(targets.classes * logits, axis=-1)
        return tf.reduce_sum(losses * targets.weights) / objects
