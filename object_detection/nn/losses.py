"""Losses for each anchor or cell, not yet summed.

A box loss takes predictions and targets [B, A, code size] and weights [B, A]. A class loss takes
logits and targets [B, A, C] and weights [B, A, 1 or C]. Both return [B, A].
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable

import tensorflow as tf

from object_detection.ops import boxes as box_ops

Loss = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]


def l1(predictions: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    return tf.reduce_sum(tf.abs(predictions - targets), axis=-1) * weights


def l2(predictions: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """The weights count squared."""
    return 0.5 * tf.reduce_sum(tf.square(predictions - targets), axis=-1) * tf.square(weights)


@dataclasses.dataclass(frozen=True)
class SmoothL1:
    delta: float = 1.0

    def __call__(self, predictions: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        error = tf.abs(predictions - targets)
        curved = tf.minimum(error, self.delta)
        return tf.reduce_sum(curved * (error - 0.5 * curved), axis=-1) * weights


@dataclasses.dataclass(frozen=True)
class IouLoss:
    """One minus `overlap`, which is the IoU, GIoU, DIoU or CIoU."""

    overlap: Callable[[tf.Tensor, tf.Tensor], tf.Tensor]

    def __call__(self, boxes: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        return (1 - self.overlap(boxes, targets)) * weights


class DecodedIouLoss(IouLoss):
    """It is given decoded boxes, whose two axes have the same unit, in place of their codes."""


iou, generalized_iou = IouLoss(box_ops.iou), IouLoss(box_ops.generalized_iou)


def distribution(logits: tf.Tensor, chances: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    """The mean cross-entropy of a box's four sides. The first two are [..., 4 * bins]."""
    logs = tf.concat([tf.nn.log_softmax(side) for side in tf.split(logits, 4, axis=-1)], axis=-1)
    return tf.reduce_sum(chances * logs, axis=-1) * (weights / -4)


def _weighted_sum(losses: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    if weights.shape[-1] == 1:
        return tf.reduce_sum(losses, axis=-1) * weights[..., 0]
    return tf.reduce_sum(losses * weights, axis=-1)


def sigmoid(logits: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    return _weighted_sum(tf.nn.sigmoid_cross_entropy_with_logits(targets, logits), weights)


@dataclasses.dataclass(frozen=True)
class BootstrappedSigmoid:
    """Mixes the prediction into noisy targets, which keep the share `alpha` (arXiv:1412.6596)."""

    alpha: float
    hard: bool = False

    def __call__(self, logits: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        predicted = tf.cast(logits > 0, logits.dtype) if self.hard else tf.sigmoid(logits)
        return sigmoid(logits, self.alpha * targets + (1 - self.alpha) * predicted, weights)


@dataclasses.dataclass(frozen=True)
class SigmoidFocal:
    """Focal loss: cross-entropy with less weight on easy examples (arXiv:1708.02002)."""

    gamma: float = 2.0
    alpha: float | None = None

    def __call__(self, logits: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        losses = tf.nn.sigmoid_cross_entropy_with_logits(targets, logits)
        if self.gamma:
            error = targets + tf.sigmoid(logits) * (1 - 2 * targets)
            losses *= power(error, self.gamma)
        if self.alpha is not None:
            losses *= (1 - self.alpha) + (2 * self.alpha - 1) * targets
        return _weighted_sum(losses, weights)

    def of_sparse_targets(
        self, logits: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor
    ) -> tf.Tensor:
        """The same, by a shorter formula for the anchors whose targets are all 0."""
        if weights.shape[-1] != 1:
            return self(logits, targets, weights)
        losses = _focal_of_negatives(logits, self.gamma) * weights[..., 0] * (1 - (self.alpha or 0))
        positives = tf.where(tf.reduce_max(targets, axis=-1) > 0)
        logits, targets, weights = (tf.gather_nd(x, positives) for x in (logits, targets, weights))
        return tf.tensor_scatter_nd_update(losses, positives, self(logits, targets, weights))


def _focal_of_negatives(logits: tf.Tensor, gamma: float) -> tf.Tensor:
    """[B, A, C] to [B, A]. Its own gradient takes half the passes of the automatic one."""

    @tf.custom_gradient
    def summed(logits: tf.Tensor) -> tuple[tf.Tensor, Callable]:
        scores = tf.sigmoid(logits)
        modulator = power(scores, gamma)
        losses = modulator * tf.nn.softplus(logits)

        def gradient(upstream: tf.Tensor) -> tf.Tensor:
            scaled = gamma * losses
            return ((modulator - scaled) * scores + scaled) * upstream[..., None]

        return tf.reduce_sum(losses, axis=-1), gradient

    return summed(logits)


@dataclasses.dataclass(frozen=True)
class QualityFocal:
    """Quality focal loss (QFL), for targets between 0 and 1 (arXiv:2006.04388)."""

    gamma: float = 2.0

    def __call__(self, logits: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        losses = tf.nn.sigmoid_cross_entropy_with_logits(targets, logits)
        error = tf.abs(tf.sigmoid(logits) - targets)
        return _weighted_sum(losses * power(error, self.gamma), weights)


def power(base: tf.Tensor, exponent: float) -> tf.Tensor:
    """For bases of 0 or more. The gradient stays finite at 0."""
    if exponent == 2:
        return tf.square(base)
    return tf.exp(exponent * tf.math.log(tf.maximum(base, 1e-30)))


@dataclasses.dataclass(frozen=True)
class PenaltyReducedFocal:
    """The heatmap loss of CornerNet (arXiv:1808.01244): only targets of exactly 1 are positive."""

    alpha: float = 2.0
    beta: float = 4.0

    def __call__(self, logits: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        scores = tf.clip_by_value(tf.sigmoid(logits), 1e-4, 1 - 1e-4)
        peak = targets == 1
        error = tf.where(peak, 1 - scores, scores)
        reduction = tf.where(peak, 1.0, power(1 - targets, self.beta))
        return _weighted_sum(
            -reduction * power(error, self.alpha) * tf.math.log(1 - error), weights
        )


@dataclasses.dataclass(frozen=True)
class Softmax:
    logit_scale: float = 1.0
    targets_are_logits: bool = False

    def __call__(self, logits: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        if self.targets_are_logits:
            targets = tf.nn.softmax(targets / self.logit_scale)
        losses = tf.nn.softmax_cross_entropy_with_logits(targets, logits / self.logit_scale)
        return losses * tf.reduce_mean(weights, axis=-1)


@dataclasses.dataclass(frozen=True)
class Dice:
    """One minus the Dice overlap of each class, spread evenly over the anchors."""

    squared: bool = False
    takes_probabilities: bool = False

    def __call__(self, logits: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
        scores = logits if self.takes_probabilities else tf.sigmoid(logits)
        if self.squared:
            scores, targets = tf.square(scores), tf.square(targets)
        scores, targets = scores * weights, targets * weights
        shared = 2 * tf.reduce_sum(scores * targets, axis=1)
        overlap = shared / tf.maximum(tf.reduce_sum(scores + targets, axis=1), 1.0)
        total = tf.reduce_sum(1 - overlap, axis=-1, keepdims=True)
        return tf.ones_like(logits[..., 0]) * total / tf.cast(tf.shape(logits)[1], total.dtype)
