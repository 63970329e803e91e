"""The feature extractors of single-shot detectors, by their `type` in a config."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from object_detection.compat.hyperparams import KerasLayerHyperparams
from object_detection.core.errors import InputError
from object_detection.detectors.common.builders import styles
from object_detection.nn import extractor as pixels
from object_detection.nn.backbones import efficientnet, mobilenet, resnet, timm_resnet
from object_detection.nn.backbones.backbone import Backbone, up_to_last
from object_detection.nn.blocks import scaled_depth
from object_detection.nn.extractor import Extractor, Standardize
from object_detection.nn.necks.bifpn import COMBINE_METHODS, BidirectionalPyramid
from object_detection.nn.necks.extra_maps import ExtraMaps
from object_detection.nn.necks.fpn import FeaturePyramid
from object_detection.nn.style import Style
from object_detection.protos.ssd_pb2 import Ssd, SsdFeatureExtractor

_NAME = "FeatureExtractor"
_NECK = f"{_NAME}/FeatureMaps"
_PLACE = "model.ssd.feature_extractor"
_EXTRA_DEPTHS = (512, 256, 256, 128)
_TOP_BACKBONE_LEVEL = 5


@dataclasses.dataclass(frozen=True)
class _Request:
    config: SsdFeatureExtractor
    frozen_norm: bool
    in_channels: int

    @property
    def style(self) -> Style:
        return styles.build(self.config.conv_hyperparams, self.frozen_norm)

    @property
    def padding(self) -> str:
        return "EXPLICIT" if self.config.use_explicit_padding else "SAME"

    def backbone_style(self, default: Style) -> Style:
        if self.config.override_base_feature_extractor_hyperparams:
            return self.style
        return default.with_frozen_norm(self.frozen_norm)

    def depth(self, full: float) -> int:
        return scaled_depth(full, self.config.depth_multiplier, self.config.min_depth)


_MakeBackbone = Callable[[_Request, Sequence[str]], Backbone]
_Parts = tuple[Backbone, Any]


def _mobilenet(version: int, request: _Request, outputs: Sequence[str]) -> Backbone:
    make = {1: mobilenet.mobilenet_v1, 2: mobilenet.mobilenet_v2}[version]
    options = mobilenet.Options(
        style=request.backbone_style(mobilenet.STYLE).but(bias=False),
        multiplier=request.config.depth_multiplier,
        min_depth=request.config.min_depth,
        padding=request.padding,
        in_channels=request.in_channels,
    )
    return make(f"{_NAME}/MobilenetV{version}", outputs, options)


def _resnet(depth: int, request: _Request, outputs: Sequence[str]) -> Backbone:
    return resnet.resnet_v1(
        f"{_NAME}/resnet_v1_{depth}",
        depth,
        outputs,
        request.backbone_style(resnet.STYLE),
        multiplier=request.config.depth_multiplier,
        min_depth=request.config.min_depth,
        in_channels=request.in_channels,
    )


def _timm_resnet(depth: int, request: _Request, outputs: Sequence[str]) -> Backbone:
    style = request.backbone_style(timm_resnet.STYLE)
    return timm_resnet.timm_resnet(_NAME, depth, outputs, style, request.in_channels)


def _with_extra_maps(version: int, request: _Request) -> _Parts:
    count = request.config.num_layers
    if not 2 <= count <= 2 + len(_EXTRA_DEPTHS):
        raise InputError(
            f"{count} is out of range.", place=f"{_PLACE}.num_layers", fix="Choose from 2 to 6."
        )
    outputs = {1: ("block_11", "block_13"), 2: ("block_13_expand", "top")}[version]
    backbone = _mobilenet(version, request, outputs)
    neck = ExtraMaps(
        _NECK,
        backbone.out_channels,
        [(request.depth(full / 2), request.depth(full)) for full in _EXTRA_DEPTHS[: count - 2]],
        request.style,
        depthwise=request.config.use_depthwise,
        padding=request.padding,
    )
    return backbone, neck


def _backbone_levels(pyramid: Any, stages: Mapping[int, str], block: str) -> list[str]:
    low, high = pyramid.min_level, pyramid.max_level
    if low not in stages or high < low:
        raise InputError(
            f"There are no levels {low} to {high}.",
            place=f"{_PLACE}.{block}",
            fix=f"Set min_level to one of {list(stages)}, and max_level to that or more.",
        )
    return [stages[level] for level in range(low, min(high, _TOP_BACKBONE_LEVEL) + 1)]


def _with_fpn(
    make: _MakeBackbone, stages: Mapping[int, str], request: _Request, *, plain: bool = False
) -> _Parts:
    """A `plain` pyramid is 256 deep, and neither separable nor explicitly padded, in any config."""
    fpn = request.config.fpn
    outputs = _backbone_levels(fpn, stages, "fpn")
    backbone = make(request, outputs)
    backbone.stages = up_to_last(backbone.stages, outputs)
    neck = FeaturePyramid(
        _NECK,
        backbone.out_channels,
        request.depth(256 if plain else fpn.additional_layer_depth),
        max(fpn.max_level - _TOP_BACKBONE_LEVEL, 0),
        request.style,
        separable=request.config.use_depthwise and not plain,
        padding="SAME" if plain else request.padding,
    )
    return backbone, neck


def _efficientdet(size: int, request: _Request) -> _Parts:
    bifpn = request.config.bifpn
    if bifpn.combine_method not in COMBINE_METHODS:
        raise InputError(
            f"{bifpn.combine_method!r} is no way to combine maps.",
            place=f"{_PLACE}.bifpn.combine_method",
            fix=f"Choose one of: {', '.join(COMBINE_METHODS)}.",
        )
    if bifpn.num_filters < 1 or bifpn.num_iterations < 1:
        raise InputError(
            "num_filters and num_iterations must be set.",
            place=f"{_PLACE}.bifpn",
            fix="Add, for example, `bifpn { num_iterations: 3 num_filters: 64 }`.",
        )
    style = efficientnet.STYLE.with_frozen_norm(request.frozen_norm)
    if request.config.override_base_feature_extractor_hyperparams:
        style = style.but(penalty=request.style.penalty)
    outputs = _backbone_levels(bifpn, efficientnet.LEVELS, "bifpn")
    backbone = efficientnet.efficientnet(
        f"{_NAME}/efficientnet-b{size}", size, outputs, style, request.in_channels
    )
    neck = BidirectionalPyramid(
        f"{_NAME}/bifpn",
        backbone.out_channels,
        range(bifpn.min_level, bifpn.max_level + 1),
        bifpn.num_filters,
        bifpn.num_iterations,
        request.style,
        bifpn.combine_method,
    )
    return backbone, neck


class Kind(NamedTuple):
    normalize: Standardize
    parts: Callable[[_Request], _Parts]


KINDS = {
    "ssd_mobilenet_v1_keras": Kind(pixels.MINUS_ONE_TO_ONE, partial(_with_extra_maps, 1)),
    "ssd_mobilenet_v2_keras": Kind(pixels.MINUS_ONE_TO_ONE, partial(_with_extra_maps, 2)),
    "ssd_mobilenet_v1_fpn_keras": Kind(
        pixels.MINUS_ONE_TO_ONE, partial(_with_fpn, partial(_mobilenet, 1), mobilenet.V1_LEVELS)
    ),
    "ssd_mobilenet_v2_fpn_keras": Kind(
        pixels.MINUS_ONE_TO_ONE, partial(_with_fpn, partial(_mobilenet, 2), mobilenet.V2_LEVELS)
    ),
    **{
        f"ssd_resnet{depth}_v1_fpn_keras": Kind(
            pixels.IMAGENET_CENTERED,
            partial(_with_fpn, partial(_resnet, depth), resnet.LEVELS, plain=True),
        )
        for depth in resnet.BLOCKS_BY_DEPTH
    },
    **{
        f"ssd_timm_resnet{depth}_fpn": Kind(
            pixels.IMAGENET_STANDARDIZED,
            partial(_with_fpn, partial(_timm_resnet, depth), resnet.LEVELS),
        )
        for depth in timm_resnet.PLANS
    },
    **{
        f"ssd_efficientnet-b{size}_bifpn_keras": Kind(
            pixels.IMAGENET_STANDARDIZED, partial(_efficientdet, size)
        )
        for size in range(8)
    },
}


def build(config: Ssd, in_channels: int) -> Extractor:
    given = config.feature_extractor
    kind = KINDS[given.type]
    backbone, neck = kind.parts(_Request(given, config.freeze_batchnorm, in_channels))
    return Extractor(kind.normalize, backbone, neck, max(given.pad_to_multiple, 1))


def users_arguments(config: Ssd, is_training: bool) -> dict[str, Any]:
    """The keywords that a user's own extractor class is constructed with."""
    given = config.feature_extractor
    always = (
        "depth_multiplier",
        "min_depth",
        "pad_to_multiple",
        "use_explicit_padding",
        "use_depthwise",
        "override_base_feature_extractor_hyperparams",
    )
    arguments = {name: getattr(given, name) for name in always} | {
        "is_training": is_training,
        "conv_hyperparams": KerasLayerHyperparams(styles.build(given.conv_hyperparams)),
        "freeze_batchnorm": config.freeze_batchnorm,
        "inplace_batchnorm_update": False,
    }
    if given.HasField("num_layers"):
        arguments["num_layers"] = given.num_layers
    if given.HasField("fpn"):
        arguments |= {f"fpn_{n}": getattr(given.fpn, n) for n in ("min_level", "max_level")}
        arguments["additional_layer_depth"] = given.fpn.additional_layer_depth
    if given.HasField("bifpn"):
        names = ("min_level", "max_level", "num_iterations", "num_filters", "combine_method")
        arguments |= {f"bifpn_{name}": getattr(given.bifpn, name) for name in names}
        arguments["use_native_resize_op"] = given.bifpn.use_native_resize_op
    return arguments
