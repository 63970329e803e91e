"""Values that parse but cannot work: out of range, at odds with each other, or missing.

The checks before a run apply these rules to a whole config, and each builder to its own block.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from google.protobuf.message import Message

from object_detection.config import schema, support
from object_detection.config.schema import Setting
from object_detection.core.errors import InputError, raise_together
from object_detection.core.findings import Findings


class _Range(NamedTuple):
    words: str
    holds: Callable[[float], bool]


def _up_to(most: float) -> _Range:
    return _Range(f"from 0 to {most:g}", lambda value: 0 <= value <= most)


_POSITIVE = _Range("above 0", lambda value: value > 0)
_NOT_NEGATIVE = _Range("0 or more", lambda value: value >= 0)
_FRACTION = _up_to(1)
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
        distance_scale anchors_per_object InputReader.max_number_of_boxes kernel_sizes
        num_iterations scaler YoloAnchors.widths YoloAnchors.heights first_stage_atrous_rate
        first_stage_box_predictor_depth first_stage_box_predictor_kernel_size
        num_candidates_per_keypoint CenterNet.MaskEstimation.mask_height
        CenterNet.MaskEstimation.mask_width target_height target_width new_height new_width
        num_scales ConvertClassLogitsToSoftmax.temperature hidden_size num_queries num_heads
        feedforward_size max_detections stem_channels stage_channels stage_inner_channels
        stage_blocks stage_layers mlp_ratio Dinov2Sizes.patch_size Dinov2Sizes.image_size
        num_windows output_layers sampling_points sampling_heads encoder_size fusion_size bin_scale
        bin_reach quality_chances quality_size quality_layers query_groups projector_size
        projector_epsilon PrototypeMasks.depth PrototypeMasks.mask_size""",
    ),
    **_each(
        _NOT_NEGATIVE,
        """learning_rate learning_rate_base initial_learning_rate warmup_learning_rate
        burnin_learning_rate epsilon stddev sample_from_datasets_weights L1Regularizer.weight
        L2Regularizer.weight classification_weight localization_weight soft_nms_sigma max_delta
        score_power iou_power QualityFocalClassificationLoss.gamma YoloLoss.objectness_weight
        LearningRateMultiplier.multiplier offset_peak_radius scale_min min_target_pixels
        min_patch_size no_object_weight offset_scale fusion_blocks projector_blocks box_noise
        denoising_queries distribution_weight distillation_weight focal_gamma matching_gamma
        class_cost l1_cost giou_cost l1_weight giou_weight PrototypeMasks.mask_weight""",
    ),
    **_each(
        _Range("from 0 to below 1", lambda value: 0 <= value < 1),
        "TransformerLayers.dropout attention_dropout activation_dropout drop_path",
    ),
    **_each(
        _FRACTION,
        """BatchNonMaxSuppression.iou_threshold HardExampleMiner.iou_threshold
        first_stage_nms_iou_threshold first_stage_positive_balance_fraction
        second_stage_balance_fraction momentum_optimizer_value decay beta_1 beta_2 WeightDecay.rate
        moving_average_decay SigmoidFocalClassificationLoss.alpha background_fraction
        ignore_threshold YoloLoss.label_smoothing batch_norm_decay RandomAffine.overlap_thresh
        RandomMosaic.overlap_thresh max_translation off_for_last_fraction brightness contrast
        saturation min_weight max_weight label_noise focal_alpha matching_alpha""",
    ),
    **_each(
        _POSITIVE_FRACTION,
        "min_area max_area min_found_fraction min_box_overlap_iou positive_sample_fraction",
    ),
    **_each(_up_to(100), "min_jpeg_quality max_jpeg_quality"),
    **_each(_up_to(0.5), "RandomAdjustHue.max_delta hue"),
    "max_rotation_degrees": _up_to(180),
    "max_shear_degrees": _up_to(40),  # Two of 45 flatten the image.
    "number_of_stages": _Range("1, 2 or 3", lambda value: value in (1, 2, 3)),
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
    ("scale_min", "scale_max"),
    ("min_weight", "max_weight"),
    ("min_target_pixels", "max_target_pixels"),
    ("min_patch_size", "max_patch_size"),
    ("unmatched_threshold", "matched_threshold"),
    ("max_detections_per_class", "max_total_detections"),
)

_CROP_FIELDS = "min_area min_aspect_ratio"
# The fields without which a block cannot be built.
_REQUIRED = {
    "Loss": "localization_loss classification_loss",
    "MultiscaleAnchorGenerator": "aspect_ratios",
    "GridAnchorGenerator": "scales aspect_ratios",
    "SsdAnchorGenerator": "aspect_ratios",
    "TemperatureScalingCalibration": "scaler",
    "ResizeImage": "new_height new_width",
    "RandomResizeMethod": "target_height target_width",
    "SSDRandomCropOperation": _CROP_FIELDS,
    "SSDRandomCropPadOperation": _CROP_FIELDS,
    "SSDRandomCropPadFixedAspectRatioOperation": _CROP_FIELDS,
    "SSDRandomCropFixedAspectRatioOperation": "min_area",
}
# The blocks that must choose one of their options.
_CHOICES = """ImageResizer BoxCoder Matcher RegionSimilarityCalculator BoxPredictor AnchorGenerator
    LocalizationLoss PretrainedBackbone PreprocessingStep Detr"""


def check(settings: Sequence[Setting]) -> Findings:
    findings = Findings(errors=list(support.unsupported_settings(settings)))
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


def errors_in(block: Message, place: str) -> list[InputError]:
    """Those in one block, which is at `place`, and in all below it."""
    return [*_block_errors(block, place), *check(list(schema.settings(block, f"{place}."))).errors]


def require_field(block: Message, name: str) -> None:
    """Raises if that number is out of its range."""
    field = block.DESCRIPTOR.fields_by_name[name]
    raise_together(list(_number_errors(Setting(name, field, getattr(block, name), block))))


def missing(block: Message, place: str, names: str) -> Iterator[InputError]:
    present = {field.name for field, _ in block.ListFields()}
    fix = "Add it. `object-detection models NAME` prints a whole config to copy from."
    for name in names.split():
        if name not in present:
            yield InputError(f"`{name}` is missing.", place=place, fix=fix)


def out_of_order(block: Message, place: str, low: str, high: str) -> Iterator[InputError]:
    if getattr(block, low) > getattr(block, high) and not getattr(block, "ignore_thresholds", 0):
        yield InputError(
            f"`{low}` is {getattr(block, low):g}, above `{high}`, "
            f"which is {getattr(block, high):g}.",
            place=place,
            fix=f"Lower `{low}` or raise `{high}`.",
        )


def _number_errors(setting: Setting) -> Iterator[InputError]:
    name = setting.field.name
    allowed = _RANGES.get(setting.key) or _RANGES.get(name)
    if name == "dropout_keep_probability" and getattr(setting.parent, "use_dropout", False):
        allowed = _POSITIVE_FRACTION
    if allowed and not (allowed.holds(setting.value) and math.isfinite(setting.value)):
        fix = f"Give it a value that is {allowed.words}."
    elif math.isnan(setting.value):
        fix = "Give it a number."
    else:
        return
    yield InputError(f"The value is {setting.value:g}.", place=setting.path, fix=fix)


def _block_errors(block: Message, place: str) -> Iterator[InputError]:
    descriptor = block.DESCRIPTOR
    if descriptor.name in _CHOICES.split():
        try:
            schema.chosen(block, place)
        except InputError as error:
            yield error
    yield from missing(block, place, _REQUIRED.get(descriptor.name, ""))
    for low, high in _ORDERED_PAIRS:
        if {low, high} <= set(descriptor.fields_by_name):
            yield from out_of_order(block, place, low, high)
