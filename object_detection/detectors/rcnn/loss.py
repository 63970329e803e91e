"""Which anchors and regions train, and their losses. Ground truth boxes here are in pixels."""

from __future__ import annotations

import dataclasses
import zlib
from collections.abc import Callable

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.common.targets import AnchorAssigner, Targets
from object_detection.detectors.rcnn.types import (
    CODER,
    FirstStage,
    Regions,
    SecondStage,
    flatten,
    of_classes,
)
from object_detection.nn import losses
from object_detection.ops import boxes as box_ops
from object_detection.ops import sampling
from object_detection.ops.crop import crop
from object_detection.ops.matching import ArgMaxMatcher

_ANCHOR_DRAW = zlib.crc32(b"rcnn/anchors")
_REGION_DRAW = zlib.crc32(b"rcnn/regions")
_ASSIGN_ANCHORS = AnchorAssigner(
    box_ops.pairwise_iou, ArgMaxMatcher(0.7, 0.3, force_match=True), CODER
)
_ASSIGN_REGIONS = AnchorAssigner(box_ops.pairwise_iou, ArgMaxMatcher(0.5, 0.5), CODER)
_HUBER, _SOFTMAX = losses.SmoothL1(), losses.Softmax()


@dataclasses.dataclass(frozen=True)
class Sampler:
    """Draws `size` examples from each image, of which at most `fraction` are objects."""

    size: int
    fraction: float

    def __call__(self, targets: Targets, seed: tf.Tensor, valid: tf.Tensor = True) -> tf.Tensor:
        """bool [B, A]. Examples of weight 0 are never drawn."""
        eligible = (targets.class_weights[..., 0] > 0) & valid
        is_object = tf.reduce_max(targets.classes[..., 1:], axis=-1) > targets.classes[..., 0]
        return sampling.balanced_sample(
            eligible & is_object, eligible & ~is_object, self.size, self.fraction, seed
        )

    def regions(self, proposals: Regions, truth: GroundTruth, mode: Mode) -> Regions:
        """The drawn ones of `proposals`, in their order."""
        targets = _ASSIGN_REGIONS(proposals.boxes, truth)
        drawn = self(targets, mode.seed_for(_REGION_DRAW), proposals.valid)
        size = min(self.size, proposals.boxes.shape[1])
        kept, rows = tf.math.top_k(tf.cast(drawn, tf.float32), size)
        boxes = tf.gather(proposals.boxes, rows, batch_dims=1) * kept[..., None]
        return Regions(boxes, sampling.count(drawn)[:, 0])


def _labels(targets: Targets) -> tf.Tensor:
    """int32 [B, A], where 0 is the background."""
    return tf.argmax(targets.classes, axis=-1, output_type=tf.int32)


def _shares(counted: tf.Tensor) -> tf.Tensor:
    """Weights [B, A] for the mean over each image's `counted` examples, then over the images."""
    counted = tf.cast(counted, tf.float32)
    total = tf.maximum(tf.reduce_sum(counted, axis=1, keepdims=True), 1.0)
    return counted / (total * tf.cast(tf.shape(counted)[0], tf.float32))


@dataclasses.dataclass(frozen=True)
class ProposalLoss:
    sampler: Sampler
    box_weight: float = 1.0
    class_weight: float = 1.0

    def __call__(self, first: FirstStage, truth: GroundTruth, mode: Mode) -> dict[str, tf.Tensor]:
        objects = truth._replace(classes=tf.ones_like(truth.weights)[..., None])
        targets = _ASSIGN_ANCHORS(first.anchors, objects)
        shares = _shares(self.sampler(targets, mode.seed_for(_ANCHOR_DRAW)))
        box_losses = _HUBER(first.codes, targets.codes, targets.code_weights * shares)
        class_losses = _SOFTMAX(first.logits, targets.classes, shares[..., None])
        return {
            "Loss/RPNLoss/localization_loss": self.box_weight * tf.reduce_sum(box_losses),
            "Loss/RPNLoss/objectness_loss": self.class_weight * tf.reduce_sum(class_losses),
        }


@dataclasses.dataclass(frozen=True)
class RegionLoss:
    class_loss: losses.Loss = _SOFTMAX
    box_weight: float = 1.0
    class_weight: float = 1.0
    miner: sampling.HardExampleMiner | None = None

    def __call__(self, second: SecondStage, truth: GroundTruth) -> dict[str, tf.Tensor]:
        proposals = second.proposals
        targets, shares = _ASSIGN_REGIONS(proposals.boxes, truth), _shares(proposals.valid)
        labels = _labels(targets)
        codes = of_classes(second.codes, tf.maximum(labels - 1, 0), axis=2)
        box_losses = _HUBER(codes, targets.codes, targets.code_weights) * shares
        class_losses = self.class_loss(second.logits, targets.classes, targets.class_weights)
        class_losses *= shares
        if self.miner is not None:
            kept = self.miner(class_losses, box_losses, proposals.boxes, targets.matches)
            box_losses = tf.where(kept, box_losses, 0.0)
            class_losses = tf.where(kept, class_losses, 0.0)
        prefix = "Loss/BoxClassifierLoss"
        return {
            f"{prefix}/localization_loss": self.box_weight * tf.reduce_sum(box_losses),
            f"{prefix}/classification_loss": self.class_weight * tf.reduce_sum(class_losses),
        }


def mask_loss(
    logits_of: Callable[[tf.Tensor], tf.Tensor],
    regions: Regions,
    truth: GroundTruth,
    image_size: tf.Tensor,
) -> tf.Tensor:
    """The mean cross-entropy over the pixels of the regions that are on an object.

    `logits_of` takes the int32 [n] rows, of the B·P, that matter, and gives [n, mh, mw, C or 1].
    """
    targets = _ASSIGN_REGIONS(regions.boxes, truth)
    weights = targets.code_weights * tf.cast(regions.valid, tf.float32)
    if truth.mask_weights is not None:
        weights *= targets.matches.gather(truth.mask_weights)
    weights = flatten(weights)
    # The first row always comes along, as some ops refuse an empty batch.
    rows = tf.cast(tf.where((weights > 0) | (tf.range(tf.size(weights)) == 0))[:, 0], tf.int32)

    def picked(values: tf.Tensor) -> tf.Tensor:
        return tf.gather(flatten(values), rows)

    classes = tf.cast(picked(tf.maximum(_labels(targets) - 1, 0)), tf.int64)
    logits = of_classes(logits_of(rows)[None], classes[None], axis=4)[0]
    objects = picked(tf.where(targets.matches.positive, targets.matches.indices, 0))
    whole = _masks_of(truth.masks, rows // regions.boxes.shape[1], objects)
    boxes = box_ops.scale(picked(regions.boxes), 1 / image_size)
    wanted = crop(whole[..., None], boxes, tf.range(tf.size(rows)), tuple(logits.shape[1:]))
    pixel_losses = tf.nn.sigmoid_cross_entropy_with_logits(tf.stop_gradient(wanted[..., 0]), logits)
    total = tf.reduce_sum(tf.reduce_sum(pixel_losses, axis=[1, 2]) * tf.gather(weights, rows))
    return total / tf.maximum(tf.reduce_sum(weights) * logits.shape[1:].num_elements(), 1.0)


def _masks_of(masks: tf.Tensor, images: tf.Tensor, objects: tf.Tensor) -> tf.Tensor:
    """The n of `masks` [B, N, H, W] that `images` and `objects` (int32 [n]) name: [n, H, W]."""
    if masks.dtype == tf.uint8:  # A GPU has no kernel that gathers those.
        masks = tf.cast(masks, tf.bool)
    _, count, height, width = tf.unstack(tf.shape(masks))
    return tf.gather(tf.reshape(masks, [-1, height, width]), images * count + objects)
