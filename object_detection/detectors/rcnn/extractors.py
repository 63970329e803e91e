"""The feature extractors of two-stage detectors, by their `type` in a config."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import tensorflow as tf

from object_detection.compat.hyperparams import KerasLayerHyperparams
from object_detection.core.detector import Mode
from object_detection.core.errors import InputError
from object_detection.detectors.common.builders import styles
from object_detection.detectors.rcnn.users_extractor import UsersProposalFeatures, UsersTail
from object_detection.nn import extractor as pixels
from object_detection.nn.backbones import inception_resnet, resnet
from object_detection.nn.backbones.backbone import Backbone, up_to_last
from object_detection.nn.extractor import Extractor, Features, Standardize
from object_detection.nn.heads.region_heads import DenseTail
from object_detection.nn.necks.fpn import FeaturePyramid
from object_detection.nn.style import Style
from object_detection.protos.faster_rcnn_pb2 import FasterRcnnFeatureExtractor as Config

_NAME = "FeatureExtractor"
_PLACE = "model.faster_rcnn.feature_extractor"
_PYRAMID_LEVELS = (2, 6)  # Without an `fpn` block.
_TOP_BACKBONE_LEVEL = 5
_PYRAMID_PADDING = 32


class Parts(NamedTuple):
    extractor: Features
    # From the side of the pooled crops to the second stage's network and its channel count.
    make_tail: Callable[[int], tuple[Any, int]]


class _NoNeck:
    def __init__(self, backbone: Backbone) -> None:
        self.out_channels = backbone.out_channels

    def __call__(self, maps: list[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        return maps


def _split(normalize: Standardize, backbone: Backbone) -> Parts:
    """The backbone's last stage serves the second stage."""
    last = backbone.stages.pop()
    extractor = Extractor(normalize, backbone, _NoNeck(backbone))
    return Parts(extractor, lambda _: (last.module, last.channels))


def _stride(config: Config, choices: Sequence[int]) -> int:
    if config.first_stage_features_stride not in choices:
        raise InputError(
            f"{config.type} has no stride of {config.first_stage_features_stride}.",
            place=f"{_PLACE}.first_stage_features_stride",
            fix=f"Use {' or '.join(map(str, choices))}.",
        )
    return config.first_stage_features_stride


def _backbone_style(config: Config, default: Style) -> Style:
    overrides = config.override_base_feature_extractor_hyperparams
    style = styles.build(config.conv_hyperparams) if overrides else default
    return style.with_frozen_norm(not config.batch_norm_trainable)


def _resnet(
    depth: int, config: Config, in_channels: int, outputs: Sequence[str], default: Style
) -> Backbone:
    return resnet.resnet_v1(
        f"{_NAME}/resnet_v1_{depth}",
        depth,
        outputs,
        _backbone_style(config, default),
        multiplier=config.depth_multiplier,
        in_channels=in_channels,
    )


def _plain_resnet(depth: int, config: Config, in_channels: int) -> Parts:
    _stride(config, [16])
    backbone = _resnet(depth, config, in_channels, ["conv4"], resnet.STYLE.but(penalty=None))
    return _split(pixels.IMAGENET_CENTERED, backbone)


def _inception_resnet(config: Config, in_channels: int) -> Parts:
    backbone = inception_resnet.inception_resnet_v2(
        f"{_NAME}/InceptionResnetV2",
        _stride(config, [8, 16]),
        _backbone_style(config, inception_resnet.STYLE),
        multiplier=config.depth_multiplier,
        in_channels=in_channels,
    )
    return _split(pixels.MINUS_ONE_TO_ONE, backbone)


def _resnet_with_fpn(depth: int, config: Config, in_channels: int) -> Parts:
    _stride(config, [8, 16])
    fpn = config.fpn
    low, high = (fpn.min_level, fpn.max_level) if config.HasField("fpn") else _PYRAMID_LEVELS
    if low not in resnet.LEVELS or high < low:
        raise InputError(
            f"There are no levels {low} to {high}.",
            place=f"{_PLACE}.fpn",
            fix=f"Set min_level to one of {list(resnet.LEVELS)}, and max_level to that or more.",
        )
    style = styles.build(config.conv_hyperparams, not config.batch_norm_trainable)
    outputs = [stage for level, stage in resnet.LEVELS.items() if low <= level <= high]
    backbone = _resnet(depth, config, in_channels, outputs, resnet.STYLE)
    if config.depth_multiplier != 1:  # Existing checkpoints, at full width, hold unused stages too.
        backbone.stages = up_to_last(backbone.stages, outputs)
    channels, extra_levels = fpn.additional_layer_depth, max(high - _TOP_BACKBONE_LEVEL, 0)
    neck = FeaturePyramid(
        f"{_NAME}/FeatureMaps", backbone.out_channels, channels, extra_levels, style
    )

    def make_tail(side: int) -> tuple[DenseTail, int]:
        tail = DenseTail(side, channels, style, config.depth_multiplier)
        return tail, tail.out_channels

    return Parts(Extractor(pixels.IMAGENET_CENTERED, backbone, neck, _PYRAMID_PADDING), make_tail)


class Kind(NamedTuple):
    normalize: Standardize
    parts: Callable[[Config, int], Parts]


KINDS = {
    **{
        f"faster_rcnn_resnet{depth}{suffix}_keras": Kind(
            pixels.IMAGENET_CENTERED, partial(make, depth)
        )
        for suffix, make in (("", _plain_resnet), ("_fpn", _resnet_with_fpn))
        for depth in resnet.BLOCKS_BY_DEPTH
    },
    "faster_rcnn_inception_resnet_v2_keras": Kind(pixels.MINUS_ONE_TO_ONE, _inception_resnet),
}


def build(config: Config, in_channels: int) -> Parts:
    if config.depth_multiplier <= 0:
        raise InputError(
            "It must be above 0.", place=f"{_PLACE}.depth_multiplier", fix="Use 1 for full width."
        )
    return KINDS[config.type].parts(config, in_channels)


def users_source(make: Any, config: Config, is_training: bool) -> Any:
    """An instance of a user's own extractor class."""
    keywords: dict[str, Any] = {}
    if config.HasField("conv_hyperparams"):
        overrides = "override_base_feature_extractor_hyperparams"
        keywords[overrides] = getattr(config, overrides)
        keywords["conv_hyperparams"] = KerasLayerHyperparams(styles.build(config.conv_hyperparams))
    if config.HasField("fpn"):
        keywords |= {f"fpn_{n}": getattr(config.fpn, n) for n in ("min_level", "max_level")}
        keywords["additional_layer_depth"] = config.fpn.additional_layer_depth
    if config.HasField("depth_multiplier"):
        keywords["depth_multiplier"] = config.depth_multiplier
    stride = config.first_stage_features_stride
    return make(is_training, stride, config.batch_norm_trainable, **keywords)


def users_parts(source: Any, image_shape: list[int]) -> Parts:
    extractor = UsersProposalFeatures(source, image_shape)
    if len(set(extractor.out_channels)) > 1:
        raise InputError(
            f"The feature maps have {extractor.out_channels} channels, but share their layers.",
            place=f"{_PLACE}.type",
            fix="Give every map the same number of channels.",
        )

    def make_tail(side: int) -> tuple[UsersTail, int]:
        tail = UsersTail(source, side, extractor.out_channels[0])
        return tail, tail.out_channels

    return Parts(extractor, make_tail)
