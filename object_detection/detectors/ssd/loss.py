"""The loss of a single-shot detector."""

from __future__ import annotations

import dataclasses
import zlib

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.detectors.common.targets import Targets
from object_detection.nn.losses import DecodedIouLoss, Loss, SigmoidFocal, distribution
from object_detection.ops import boxes as box_ops
from object_detection.ops import sampling

_SAMPLING = zlib.crc32(b"ssd/random_example_sampler")


@dataclasses.dataclass(frozen=True)
class ExpectedNegatives:
    """Weighs the negatives so that they count as `ratio` times the positives, or `minimum`.

    The weight goes to the hardest of them, or with `spread` evenly to all unmatched anchors.
    """

    ratio: float
    minimum: float
    spread: bool

    def __call__(self, loss: Loss, logits: tf.Tensor, targets: Targets) -> tf.Tensor:
        """The class loss [B, A]. Targets may be soft, with the background in the first column."""
        background = targets.classes[..., 0]
        first_column = tf.zeros_like(logits) + tf.one_hot(0, logits.shape[-1])
        as_object = tf.math.divide_no_nan(
            targets.classes * (1 - first_column), 1 - background[..., None]
        )
        object_losses = loss(logits, as_object, targets.class_weights)
        background_losses = loss(logits, first_column, targets.class_weights)
        objects = tf.reduce_sum(1 - background, axis=1, keepdims=True)
        wanted = tf.maximum(self.ratio * objects, self.minimum)
        if self.spread:
            unmatched = tf.cast(background == 1, tf.float32)
            partial = background * (1 - unmatched)
            missing = tf.nn.relu(wanted - tf.reduce_sum(partial, axis=1, keepdims=True))
            each = tf.math.divide_no_nan(missing, tf.reduce_sum(unmatched, axis=1, keepdims=True))
            weights = partial + unmatched * each
        else:
            order = tf.argsort(background_losses, direction="DESCENDING")
            order = tf.cast(order, tf.int64)  # For int32, a GPU finds the gradient on the host.
            background_losses = tf.gather(background_losses, order, batch_dims=1)
            shares = tf.gather(background, order, batch_dims=1)
            left = wanted - tf.cumsum(shares, axis=1, exclusive=True)
            weights = tf.clip_by_value(left, 0.0, shares)
        return (1 - background) * object_losses + weights * background_losses


@dataclasses.dataclass(frozen=True)
class SSDLoss:
    box_loss: Loss
    class_loss: Loss
    box_weight: float = 1.0
    class_weight: float = 1.0
    distribution_weight: float | None = None  # If set, the codes are those of a DistributionCoder.
    per_match: bool = True  # Divides both losses by the positives' total weight in the batch.
    per_code: bool = False  # Divides the box loss by the code size too.
    miner: sampling.HardExampleMiner | None = None
    positive_fraction: float | None = None  # Draws just enough negatives at random for this.
    expected_negatives: ExpectedNegatives | None = None
    sparse_targets: bool = False  # Negatives have no class, not even the background.

    def __call__(
        self,
        codes: tf.Tensor,
        logits: tf.Tensor,
        boxes: tf.Tensor,
        targets: Targets,
        mode: Mode,
        size: tf.Tensor | tuple[float, float] = (1.0, 1.0),
    ) -> dict[str, tf.Tensor]:
        """Takes predicted `codes` and `logits` [B, A, ...] and the `boxes` that they decode to.

        `size` is the height and width of the images.
        """
        if self.positive_fraction is not None:
            targets = _with_sampled_negatives(targets, self.positive_fraction, mode)
        compared = codes, targets.codes
        if isinstance(self.box_loss, DecodedIouLoss):
            compared = box_ops.scale(boxes, size), box_ops.scale(targets.boxes, size)
        elif codes.shape[-1] > 4:
            compared = codes, tf.where(tf.math.is_nan(targets.codes), codes, targets.codes)
        box_losses = self.box_loss(*compared, targets.code_weights)
        class_losses = self._class_losses(logits, targets, mode)
        bin_weights = targets.code_weights
        if self.miner is not None:
            kept = tf.cast(self.miner(class_losses, box_losses, boxes, targets.matches), tf.float32)
            box_losses, class_losses = box_losses * kept, class_losses * kept
            bin_weights *= kept

        matches = tf.maximum(tf.reduce_sum(targets.code_weights), 1.0) if self.per_match else 1.0
        box_weight = self.box_weight / (self._code_size(codes) if self.per_code else 1)
        terms = {
            "Loss/localization_loss": box_weight * tf.reduce_sum(box_losses) / matches,
            "Loss/classification_loss": self.class_weight * tf.reduce_sum(class_losses) / matches,
        }
        if self.distribution_weight is not None:
            total = tf.reduce_sum(distribution(codes, targets.codes, bin_weights))
            terms["Loss/distribution_loss"] = self.distribution_weight * total / matches
        return terms

    def _code_size(self, codes: tf.Tensor) -> int:
        return codes.shape[-1] if self.distribution_weight is None else 4

    def _class_losses(self, logits: tf.Tensor, targets: Targets, mode: Mode) -> tf.Tensor:
        loss = self.class_loss
        if self.expected_negatives is not None:
            return self.expected_negatives(loss, logits, targets)
        if mode.for_cpu and self.sparse_targets and isinstance(loss, SigmoidFocal):
            loss = loss.of_sparse_targets
        return loss(logits, targets.classes, targets.class_weights)


def _with_sampled_negatives(targets: Targets, fraction: float, mode: Mode) -> Targets:
    positive, negative = targets.matches.positive, targets.matches.negative
    sizes = tf.cast(sampling.count(positive), tf.float32) * ((1 - fraction) / fraction)
    negative = sampling.random_subset(negative, tf.cast(sizes, tf.int32), mode.seed_for(_SAMPLING))
    kept = tf.cast(positive | negative, tf.float32)
    return targets._replace(class_weights=targets.class_weights * kept[..., None])
