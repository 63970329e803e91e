"""Internal: `data_augmentation_options` to augmentation steps."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from google.protobuf.message import Message

from object_detection.config import value_checks
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.data.augment import (
    affine,
    autoaugment,
    blends,
    colours,
    crops,
    flips,
    labels,
    noise,
    pads,
)
from object_detection.data.augment.chain import Blend, Chain, steps_on
from object_detection.data.augment.draws import Step, in_turn, one_of, sometimes
from object_detection.data.augment.policies import POLICIES
from object_detection.protos import preprocessor_pb2 as pb

_PLACE = "train_config.data_augmentation_options"
_CropOption = (
    pb.RandomCropImage
    | pb.RandomCropPadImage
    | pb.SSDRandomCropOperation
    | pb.SSDRandomCropPadOperation
    | pb.SSDRandomCropFixedAspectRatioOperation
    | pb.SSDRandomCropPadFixedAspectRatioOperation
)
_SSD_CROPS = tuple(
    crops.Crop(share, (0.5, 2.0), (0.1, 1.0), share, skip_probability=0.15)
    for share in (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 1.0)
)
_RESIZE_METHODS = {
    pb.ResizeImage.AREA: "area",
    pb.ResizeImage.BICUBIC: "bicubic",
    pb.ResizeImage.BILINEAR: "bilinear",
    pb.ResizeImage.NEAREST_NEIGHBOR: "nearest",
}


def build(options: Iterable[pb.PreprocessingStep], num_keypoints: int = 0) -> Chain:
    """One step that runs all `options` in order. All bad settings are reported together."""
    steps, findings = [], Findings()
    for number, option in enumerate(options, 1):
        name = option.WhichOneof("preprocessing_step")
        if name is None:
            continue
        config, place = getattr(option, name), f"{_PLACE} number {number} ({name})"
        if errors := value_checks.errors_in(config, place):
            findings.errors.append(errors[0])
            continue
        try:
            _check_permutation(config, num_keypoints)
            steps.append(OPTIONS[name](config))
        except InputError as error:
            findings.errors.append(InputError(error.problem, place=place, fix=error.fix))
    findings.report()
    return Chain(tuple(steps))


def blends_on(options: Iterable[pb.PreprocessingStep], step: int, num_steps: int) -> list[bool]:
    """Whether each option still runs at `step`, from 0, of a run of `num_steps`."""
    blocks = (block for option in options for _, block in option.ListFields())
    shares = (getattr(block, "off_for_last_fraction", 0) for block in blocks)
    return [step < steps_on(share, num_steps) for share in shares]


def _check_permutation(config: Message, count: int) -> None:
    """A flip without one would teach left eyes as right ones. A turn may do without."""
    name = "keypoint_flip_permutation"
    if getattr(config, "keypoint_rot_permutation", None):
        name = "keypoint_rot_permutation"
    listed = getattr(config, name, None)
    if count and listed is not None and (len(listed) != count or set(listed) - set(range(count))):
        raise InputError(
            f"{name} is {list(listed)}, but the reader has {count} keypoints.",
            fix=f"List each number from 0 to {count - 1} once, with mirror pairs swapped.",
        )


def _listed(
    config: Message, name: str, length: int, default: Sequence[float] = ()
) -> Sequence[float]:
    values = tuple(getattr(config, name))
    if values and len(values) != length:
        raise InputError(f"{name} has {len(values)} values.", fix=f"Give {length}, or none.")
    return values or default


def _crop(config: _CropOption, aspect_ratio: float = 1.0) -> crops.Crop:
    if isinstance(config, pb.SSDRandomCropFixedAspectRatioOperation):
        ratios = aspect_ratio, aspect_ratio
    else:
        ratios = config.min_aspect_ratio, config.max_aspect_ratio
    return crops.Crop(
        min_covered=max(0.0, config.min_object_covered),
        aspect_ratios=ratios,
        areas=(config.min_area, config.max_area),
        min_overlap=config.overlap_thresh,
        clip=config.clip_boxes,
        skip_probability=config.random_coef,
    )


def _ssd_crop(config: pb.SSDRandomCrop | pb.SSDRandomCropPadFixedAspectRatio) -> Step:
    return partial(crops.random_crop, choices=[*map(_crop, config.operations)] or _SSD_CROPS)


def _padded_ratios(config: Message) -> tuple[crops.Range, crops.Range]:
    low = _listed(config, "min_padded_size_ratio", 2, (1.0, 1.0))
    high = _listed(config, "max_padded_size_ratio", 2, (2.0, 2.0))
    return (low[0], low[1]), (high[0], high[1])


def _crop_pad(
    config: pb.RandomCropPadImage | pb.SSDRandomCropPadOperation, colour: Sequence[float]
) -> Step:
    low, high = _padded_ratios(config)
    return partial(
        crops.crop_and_pad, choices=[_crop(config)], colour=colour, min_ratios=low, max_ratios=high
    )


def _ssd_crop_pad(config: pb.SSDRandomCropPad) -> Step:
    if not config.operations:
        return partial(
            crops.crop_and_pad, choices=_SSD_CROPS[1:], min_ratios=(1.0, 1.0), max_ratios=(2.0, 2.0)
        )
    return one_of(
        [
            _crop_pad(op, (op.pad_color_r, op.pad_color_g, op.pad_color_b))
            for op in config.operations
        ]
    )


def _ssd_crop_fixed_ratio(config: pb.SSDRandomCropFixedAspectRatio) -> Step:
    ratio = config.aspect_ratio
    choices = [_crop(operation, ratio) for operation in config.operations] or [
        dataclasses.replace(crop, aspect_ratios=(ratio, ratio)) for crop in _SSD_CROPS
    ]
    # The crop can fail or be skipped, so a second one makes sure of the ratio.
    clip = any(crop.clip for crop in choices)
    exact = partial(crops.crop_to_aspect_ratio, aspect_ratio=ratio, min_overlap=0.3, clip=clip)
    return in_turn([partial(crops.random_crop, choices=choices), exact])


def _ssd_crop_pad_fixed_ratio(config: pb.SSDRandomCropPadFixedAspectRatio) -> Step:
    ratio = config.aspect_ratio
    low, high = _padded_ratios(config)
    pad = partial(pads.pad_to_aspect_ratio, aspect_ratio=ratio, min_ratios=low, max_ratios=high)
    return in_turn([_ssd_crop(config), pad])


def _pad(config: pb.RandomPadImage) -> Step:
    def size(bound: str) -> tuple[int, int] | None:
        names = f"{bound}_image_height", f"{bound}_image_width"
        if config.HasField(names[0]) != config.HasField(names[1]):
            raise InputError(
                f"Only one of {' and '.join(names)} is set.", fix="Set both or neither."
            )
        height, width = (getattr(config, name) for name in names)
        return (height, width) if config.HasField(names[0]) else None

    colour = _listed(config, "pad_color", 3)
    return partial(pads.random_pad, min_size=size("min"), max_size=size("max"), colour=colour)


def _jitter(config: pb.RandomJitterBoxes) -> Step:
    mode = config.JitterMode.Name(config.jitter_mode)
    low = 0.0 if mode.startswith("EXPAND") else -config.ratio
    high = 0.0 if mode.startswith("SHRINK") else config.ratio
    tied: labels.Tied = (
        "all" if mode.endswith("XY") else "opposite" if "SYMMETRIC" in mode else "none"
    )
    return partial(labels.jitter_boxes, changes=(low, high), tied=tied)


def _distort_colour(config: pb.RandomDistortColor) -> Step:
    if config.color_ordering not in (0, 1):
        raise InputError(f"color_ordering is {config.color_ordering}.", fix="Set it to 0 or 1.")
    return partial(colours.distort, contrast_last=config.color_ordering == 0)


def _normalise(config: pb.NormalizeImage) -> Step:
    if config.original_minval == config.original_maxval:
        raise InputError(
            "original_minval equals original_maxval.", fix="Give the image's range, 0 and 255."
        )
    return partial(
        colours.normalise,
        source=(config.original_minval, config.original_maxval),
        target=(config.target_minval, config.target_maxval),
    )


def _resize(config: pb.ResizeImage | pb.RandomResizeMethod, prefix: str, method: str) -> Step:
    size = getattr(config, f"{prefix}_height"), getattr(config, f"{prefix}_width")
    return partial(affine.resize, size=size, method=method)


def _autoaugment(config: pb.AutoAugmentImage) -> Step:
    if config.policy_name not in POLICIES:
        raise InputError(
            f"There is no policy {config.policy_name!r}.", fix=f"Use one of {', '.join(POLICIES)}."
        )
    return partial(autoaugment.apply_policy, policy=POLICIES[config.policy_name])


def _zoom(config: pb.RandomAffine | pb.RandomMosaic) -> affine.Zoom:
    size, scales = (config.output_height, config.output_width), (config.min_scale, config.max_scale)
    if any(size) and min(size) < 1:
        problem = f"output_height is {size[0]} and output_width is {size[1]}."
        raise InputError(problem, fix="Set both to a number above 0, or neither.")
    if not 0 < scales[0] <= scales[1]:
        problem = f"min_scale is {scales[0]:g} and max_scale is {scales[1]:g}."
        raise InputError(problem, fix="Make both above 0, and the first no larger than the second.")
    return affine.Zoom(
        size if any(size) else None, scales, config.keep_aspect_ratio, config.overlap_thresh
    )


def _to_pixels(_: Message) -> Step:
    logger.warning(
        "scale_boxes_to_pixel_coordinates suits only a model of your own that wants pixels. "
        "The built-in models cannot learn from such boxes: remove it for them."
    )
    return labels.to_pixels


def _flip(config: pb.RandomHorizontalFlip | pb.RandomVerticalFlip, axis: int) -> Step:
    permutation = tuple(config.keypoint_flip_permutation)
    return sometimes(config.probability, partial(flips.flip, axis=axis, permutation=permutation))


# Labels in a config count from 1, and classes in a sample from 0.
OPTIONS: dict[str, Callable[[Any], Step]] = {
    "random_horizontal_flip": lambda c: _flip(c, axis=1),
    "random_vertical_flip": lambda c: _flip(c, axis=0),
    "random_rotation90": lambda c: sometimes(
        c.probability,
        partial(flips.quarter_turn, permutation=tuple(c.keypoint_rot_permutation)),
    ),
    "random_crop_image": lambda c: partial(crops.random_crop, choices=[_crop(c)]),
    "random_crop_pad_image": lambda c: _crop_pad(c, _listed(c, "pad_color", 3)),
    "random_crop_to_aspect_ratio": lambda c: partial(
        crops.crop_to_aspect_ratio,
        aspect_ratio=c.aspect_ratio,
        min_overlap=c.overlap_thresh,
        clip=c.clip_boxes,
    ),
    "random_square_crop_by_scale": lambda c: partial(
        crops.square_crop_by_scale,
        max_border=max(0, c.max_border),
        scales=np.linspace(c.scale_min, c.scale_max, c.num_scales).tolist(),
    ),
    "random_scale_crop_and_pad_to_square": lambda c: partial(
        crops.scale_crop_and_pad,
        side=c.output_size,
        scales=(c.scale_min, c.scale_max),
    ),
    "ssd_random_crop": _ssd_crop,
    "ssd_random_crop_pad": _ssd_crop_pad,
    "ssd_random_crop_fixed_aspect_ratio": _ssd_crop_fixed_ratio,
    "ssd_random_crop_pad_fixed_aspect_ratio": _ssd_crop_pad_fixed_ratio,
    "random_affine": lambda c: partial(
        affine.random_affine,
        zoom=_zoom(c),
        max_translation=c.max_translation,
        max_rotation=c.max_rotation_degrees,
        max_shear=c.max_shear_degrees,
    ),
    "random_mosaic": lambda c: Blend(
        partial(blends.mosaic, zoom=_zoom(c)), 3, c.probability, c.off_for_last_fraction
    ),
    "random_mixup": lambda c: Blend(
        partial(blends.mixup, weights=(c.min_weight, c.max_weight)),
        1,
        c.probability,
        c.off_for_last_fraction,
    ),
    "random_color_jitter": lambda c: partial(
        colours.jitter, limits=(c.brightness, c.contrast, c.saturation, c.hue)
    ),
    "random_pad_image": _pad,
    "random_absolute_pad_image": lambda c: partial(
        pads.random_absolute_pad,
        max_padding=(c.max_height_padding, c.max_width_padding),
        colour=_listed(c, "pad_color", 3),
    ),
    "random_self_concat_image": lambda c: in_turn(
        [
            sometimes(c.concat_vertical_probability, partial(pads.self_concat, axis=0)),
            sometimes(c.concat_horizontal_probability, partial(pads.self_concat, axis=1)),
        ]
    ),
    "resize_image": lambda c: _resize(c, "new", _RESIZE_METHODS[c.method]),
    "random_resize_method": lambda c: one_of(
        [_resize(c, "target", method) for method in _RESIZE_METHODS.values()]
    ),
    "random_image_scale": lambda c: partial(
        affine.random_scale, scales=(c.min_scale_ratio, c.max_scale_ratio)
    ),
    "random_downscale_to_target_pixels": lambda c: sometimes(
        1 - c.random_coef,
        partial(affine.downscale_to_pixels, pixels=(c.min_target_pixels, c.max_target_pixels)),
    ),
    "random_adjust_brightness": lambda c: partial(colours.brightness, max_delta=c.max_delta),
    "random_adjust_hue": lambda c: partial(colours.hue, max_delta=c.max_delta),
    "random_adjust_contrast": lambda c: partial(
        colours.contrast, factors=(c.min_delta, c.max_delta)
    ),
    "random_adjust_saturation": lambda c: partial(
        colours.saturation, factors=(c.min_delta, c.max_delta)
    ),
    "random_distort_color": _distort_colour,
    "random_pixel_value_scale": lambda c: partial(
        colours.scale_each_value, factors=(c.minval, c.maxval)
    ),
    "adjust_gamma": lambda c: partial(colours.adjust_gamma, gamma=c.gamma, gain=c.gain),
    "rgb_to_gray": lambda _: colours.grey,
    "random_rgb_to_gray": lambda c: sometimes(c.probability, colours.grey),
    "normalize_image": _normalise,
    "subtract_channel_mean": lambda c: partial(colours.subtract_means, means=tuple(c.means)),
    "random_black_patches": lambda c: partial(
        noise.black_patches,
        attempts=max(0, c.max_black_patches),
        probability=c.probability,
        side_ratio=c.size_to_image_ratio,
    ),
    "random_patch_gaussian": lambda c: sometimes(
        1 - c.random_coef,
        partial(
            noise.gaussian_patch,
            sides=(c.min_patch_size, c.max_patch_size),
            deviations=(c.min_gaussian_stddev, c.max_gaussian_stddev),
        ),
    ),
    "random_jpeg_quality": lambda c: sometimes(
        1 - c.random_coef,
        partial(noise.jpeg_quality, qualities=(c.min_jpeg_quality, c.max_jpeg_quality)),
    ),
    "autoaugment_image": _autoaugment,
    "random_jitter_boxes": _jitter,
    "drop_label_probabilistically": lambda c: partial(
        labels.drop_class, dropped=c.label - 1, probability=c.drop_probability
    ),
    "remap_labels": lambda c: partial(
        labels.remap_classes, old=[label - 1 for label in c.original_labels], new=c.new_label - 1
    ),
    "convert_class_logits_to_softmax": lambda c: partial(
        labels.soften_scores, temperature=c.temperature
    ),
    "scale_boxes_to_pixel_coordinates": _to_pixels,
}
