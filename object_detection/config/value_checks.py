"""Values that parse but cannot work: out of range, at odds with each other, or missing."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from object_detection.config import schema, support
from object_detection.config.schema import Setting
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings


class _Range(NamedTuple):
    words: str
    holds: Callable[[float], bool]


_POSITIVE = _Range("above 0", lambda value: value > 0)
_NOT_NEGATIVE = _Range("0 or more", lambda value: value >= 0)
_FRACTION = _Range("from 0 to 1", lambda value: 0 <= value <= 1)
_POSITIVE_FRACTION = _Range("above 0 and at most 1", lambda value: 0 < value <= 1)


def _each(allowed: _Range, names: str) -> dict[str, _Range]:
    return dict.fromkeys(names.split(), allowed)


# By `Message.field`, or by the field's name where it means the same in every message.
_RANGES = {
    **_each(
        _POSITIVE,
        """num_classes batch_size height width min_dimension max_dimension size_threshold multiple
        depth_multiplier kernel_size scales_per_octave anchor_scale aspect_ratios scales
        min_aspect_ratio max_aspect_ratio aspect_ratio y_scale x_scale height_scale width_scale
        logit_scale max_total_detections max_detections_per_class max_box_predictions
        first_stage_max_proposals first_stage_minibatch_size second_stage_batch_size
        initial_crop_size maxpool_kernel_size maxpool_stride num_filters output_size scale_max
        max_scale_ratio channel_stds decay_steps sample_1_of_n_examples num_layers
        distance_scale anchors_per_object InputReader.max_number_of_boxes""",
    ),
    **_each(
        _NOT_NEGATIVE,
        """learning_rate learning_rate_base initial_learning_rate warmup_learning_rate
        burnin_learning_rate epsilon stddev sample_from_datasets_weights L1Regularizer.weight
        L2Regularizer.weight classification_weight localization_weight soft_nms_sigma max_delta
        score_power iou_power QualityFocalClassificationLoss.gamma""",
    ),
    **_each(
        _FRACTION,
        """BatchNonMaxSuppression.iou_threshold HardExampleMiner.iou_threshold
        first_stage_nms_iou_threshold first_stage_positive_balance_fraction
        second_stage_balance_fraction positive_sample_fraction momentum_optimizer_value decay
        moving_average_decay min_box_overlap_iou SigmoidFocalClassificationLoss.alpha
        background_fraction""",
    ),
    **_each(_POSITIVE_FRACTION, "min_area max_area min_found_fraction"),
    **_each(_FRACTION, "ignore_threshold YoloLoss.label_smoothing batch_norm_decay"),
    **_each(_POSITIVE, "YoloAnchors.widths YoloAnchors.heights"),
    "YoloLoss.objectness_weight": _NOT_NEGATIVE,
    "number_of_stages": _Range("1, 2 or 3", lambda value: value in (1, 2, 3)),
    "RandomAdjustHue.max_delta": _Range("from 0 to 0.5", lambda value: 0 <= value <= 0.5),
}
# Outside 0 to 1 these act as "never" or "always", which runs, but is rarely what was meant.
_CHANCES = (
    "probability",
    "random_coef",
    "drop_probability",
    "concat_vertical_probability",
    "concat_horizontal_probability",
)

# The first field of a pair must not be above the second, in any block that has both.
_ORDERED_PAIRS = (
    ("min_dimension", "max_dimension"),
    ("min_level", "max_level"),
    ("min_aspect_ratio", "max_aspect_ratio"),
    ("min_area", "max_area"),
    ("min_delta", "max_delta"),
    ("min_jpeg_quality", "max_jpeg_quality"),
    ("unmatched_threshold", "matched_threshold"),
    ("max_detections_per_class", "max_total_detections"),
)

# The fields, or oneofs, without which a block cannot be built.
_REQUIRED = {
    "Ssd": """num_classes image_resizer box_coder matcher similarity_calculator box_predictor
        anchor_generator post_processing loss""",
    "FasterRcnn": """num_classes image_resizer first_stage_anchor_generator
        first_stage_box_predictor_conv_hyperparams second_stage_box_predictor
        second_stage_post_processing""",
    "CenterNet": "num_classes image_resizer object_center_params",
    "Yolo": "num_classes image_resizer",
    "Loss": "localization_loss classification_loss",
    "ImageResizer": "image_resizer_oneof",
    "BoxCoder": "box_coder_oneof",
    "Matcher": "matcher_oneof",
    "RegionSimilarityCalculator": "region_similarity",
    "BoxPredictor": "box_predictor_oneof",
    "AnchorGenerator": "anchor_generator_oneof",
    "LocalizationLoss": "localization_loss",
    "PretrainedBackbone": "source",
    "PreprocessingStep": "preprocessing_step",
    "MultiscaleAnchorGenerator": "aspect_ratios",
    "GridAnchorGenerator": "scales aspect_ratios",
    "BidirectionalFeaturePyramidNetworks": "num_iterations num_filters",
}


def check(settings: Iterable[Setting]) -> Findings:
    findings = Findings()
    for setting in settings:
        if schema.is_map(setting.field):
            continue
        if setting.field.message_type:
            findings.errors += _block_errors(setting.value, setting.path)
        elif isinstance(setting.value, (int, float)):
            findings.errors += _number_errors(setting)
            if setting.field.name in _CHANCES and not _FRACTION.holds(setting.value):
                findings.warnings.append(
                    f"{setting.path} is {setting.value:g}, but a probability runs from 0 to 1."
                )
    return findings


def sampled_proposals(model: Any) -> Iterator[InputError]:
    """Training draws the second stage's batch from the proposals."""
    rcnn = model.faster_rcnn
    pair = ("second_stage_batch_size", "first_stage_max_proposals")
    yield from _order_errors(rcnn, "model.faster_rcnn", *pair)


def _number_errors(setting: Setting) -> Iterator[InputError]:
    allowed = _RANGES.get(setting.key) or _RANGES.get(setting.field.name)
    if setting.field.name == "dropout_keep_probability" and setting.parent.use_dropout:
        allowed = _POSITIVE_FRACTION
    if allowed and not (allowed.holds(setting.value) and math.isfinite(setting.value)):
        fix = f"Give it a value that is {allowed.words}."
    elif math.isnan(setting.value):
        fix = "Give it a number."
    else:
        return
    yield InputError(f"The value is {setting.value:g}.", place=setting.path, fix=fix)


def _block_errors(block: Any, path: str) -> Iterator[InputError]:
    descriptor = block.DESCRIPTOR
    present = {field.name for field, _ in block.ListFields()}
    for name in _REQUIRED.get(descriptor.name, "").split():
        oneof = descriptor.oneofs_by_name.get(name)
        if oneof and not block.WhichOneof(name):
            choices = wording.listed(field.name for field in oneof.fields)
            yield InputError("The block is empty.", place=path, fix=f"Give it one of: {choices}.")
        elif not oneof and name not in present:
            fix = "Add it. `object-detection models NAME` prints a whole config to copy from."
            yield InputError(f"`{name}` is missing.", place=path, fix=fix)
    for low, high in _ORDERED_PAIRS:
        if {low, high} <= set(descriptor.fields_by_name):
            yield from _order_errors(block, path, low, high)
    if descriptor.name == "Ssd":
        yield from _ssd_errors(block, path)


def _order_errors(block: Any, path: str, low: str, high: str) -> Iterator[InputError]:
    if getattr(block, low) > getattr(block, high) and not getattr(block, "ignore_thresholds", 0):
        yield InputError(
            f"`{low}` is {getattr(block, low):g}, above `{high}`, "
            f"which is {getattr(block, high):g}.",
            place=path,
            fix=f"Lower `{low}` or raise `{high}`.",
        )


def _ssd_errors(ssd: Any, path: str) -> Iterator[InputError]:
    loss = ssd.loss
    if loss.HasField("hard_example_miner") and loss.classification_loss.HasField(
        "weighted_sigmoid_focal"
    ):
        yield InputError(
            "`hard_example_miner` does not go with focal loss, which already favours hard cases.",
            place=f"{path}.loss",
            fix="Remove the miner, or use `weighted_sigmoid`.",
        )
    extractor, anchors = ssd.feature_extractor, ssd.anchor_generator
    kind = extractor.WhichOneof("feature_pyramid_oneof")
    is_built_in = extractor.type in support.EXTRACTORS["ssd"] and f"_{kind}" in extractor.type
    if is_built_in and anchors.HasField("multiscale_anchor_generator"):
        pyramid, grid = getattr(extractor, kind), anchors.multiscale_anchor_generator
        if pyramid.max_level - pyramid.min_level != grid.max_level - grid.min_level:
            yield InputError(
                f"The anchors have levels {grid.min_level} to {grid.max_level}, but `{kind}` has "
                f"{pyramid.min_level} to {pyramid.max_level}.",
                place=f"{path}.anchor_generator",
                fix="Give both the same `min_level` and `max_level`.",
            )
