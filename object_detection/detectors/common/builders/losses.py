"""Loss messages to losses."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from object_detection.config.schema import chosen
from object_detection.core.errors import InputError
from object_detection.nn import losses
from object_detection.ops import boxes
from object_detection.ops.sampling import HardExampleMiner
from object_detection.protos import losses_pb2

_LOSSES: dict[str, Callable[[Any], losses.Loss]] = {
    "weighted_l2": lambda _: losses.l2,
    "l1_localization_loss": lambda _: losses.l1,
    "weighted_smooth_l1": lambda c: losses.SmoothL1(c.delta),
    "weighted_iou": lambda _: losses.iou,
    "weighted_giou": lambda _: losses.generalized_iou,
    "weighted_sigmoid": lambda _: losses.sigmoid,
    "weighted_softmax": lambda c: losses.Softmax(c.logit_scale),
    "weighted_logits_softmax": lambda c: losses.Softmax(c.logit_scale, targets_are_logits=True),
    "bootstrapped_sigmoid": lambda c: losses.BootstrappedSigmoid(c.alpha, c.hard_bootstrap),
    "weighted_sigmoid_focal": lambda c: losses.SigmoidFocal(
        c.gamma, c.alpha if c.HasField("alpha") else None
    ),
    "quality_focal": lambda c: losses.QualityFocal(c.gamma),
    "penalty_reduced_logistic_focal_loss": lambda c: losses.PenaltyReducedFocal(c.alpha, c.beta),
    "weighted_dice_classification_loss": lambda c: losses.Dice(
        c.squared_normalization, c.is_prediction_probability
    ),
}


def build(
    config: losses_pb2.LocalizationLoss | losses_pb2.ClassificationLoss, place: str
) -> losses.Loss:
    kind, given = chosen(config, place)
    if kind == "decoded_iou":
        raise InputError(f"{kind} is only for SSD.", place=place, fix="Use l1_localization_loss.")
    return _LOSSES[kind](given)


def for_anchors(config: losses_pb2.LocalizationLoss, place: str) -> losses.Loss:
    """As `build`, for a detector that can also compare decoded boxes."""
    if not config.HasField("decoded_iou"):
        return build(config, place)
    given = config.decoded_iou
    overlaps = {
        given.IOU: boxes.iou,
        given.GIOU: boxes.generalized_iou,
        given.DIOU: boxes.distance_iou,
        given.CIOU: boxes.complete_iou,
    }
    return losses.DecodedIouLoss(overlaps[given.kind])


def miner(
    config: losses_pb2.HardExampleMiner, class_weight: float, box_weight: float
) -> HardExampleMiner:
    weights = {
        config.BOTH: (class_weight, box_weight),
        config.CLASSIFICATION: (1.0, 0.0),
        config.LOCALIZATION: (0.0, 1.0),
    }
    return HardExampleMiner(
        config.num_hard_examples if config.num_hard_examples > 0 else None,
        config.iou_threshold,
        *weights[config.loss_type],
        max_negatives_per_positive=max(config.max_negatives_per_positive, 0) or None,
        min_negatives=config.min_negatives_per_image,
    )
