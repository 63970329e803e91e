"""The feature extractors of CenterNet, by their `type` in a config."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from object_detection.config.support import unsupported
from object_detection.core.errors import InputError
from object_detection.nn import extractor as pixels
from object_detection.nn.backbones import hourglass, mobilenet, resnet, resnet_v2, timm_resnet
from object_detection.nn.backbones.backbone import Backbone
from object_detection.nn.extractor import ChannelStep, Extractor
from object_detection.nn.necks.upsampling import Deconvolutions, NarrowingPyramid, NoNeck
from object_detection.protos.center_net_pb2 import CenterNetFeatureExtractor as Config

STRIDE = 4
PLACE = "model.center_net.feature_extractor"

_NAME = "FeatureExtractor"
_NECK = f"{_NAME}/Upsampling"
_DECONVOLUTION_CHANNELS = (256, 128, 64)
_MOBILENET_STYLE = mobilenet.STYLE.but(penalty=None)
_INTERPOLATIONS = ("nearest", "bilinear")
_USERS_OPTIONS = (
    "depth_multiplier",
    "use_separable_conv",
    "upsampling_interpolation",
    "use_depthwise",
)

_Parts = tuple[Any, Any]  # A backbone and a neck.


def _hourglass(depth: int, config: Config, in_channels: int) -> _Parts:
    network = hourglass.StackedHourglass(_NAME, hourglass.PLANS[depth], in_channels)
    return network, NoNeck(network.out_channels)


def _resnet_fpn(depth: int, config: Config, in_channels: int) -> _Parts:
    name, outputs = f"{_NAME}/resnet_v1_{depth}", list(resnet.LEVELS.values())
    if depth in resnet.BLOCKS_BY_DEPTH:
        style, pool = resnet_v2.STYLE.but(bias=True), resnet.zero_padded_max_pool
        backbone = resnet.resnet_v1(name, depth, outputs, style, in_channels=in_channels, pool=pool)
    else:
        backbone = resnet_v2.resnet_v2(name, depth, outputs, in_channels)
    return backbone, NarrowingPyramid(_NECK, backbone.out_channels, (256, 128, 64, 64))


def _timm_resnet_fpn(depth: int, config: Config, in_channels: int) -> _Parts:
    outputs = list(resnet.LEVELS.values())
    backbone = timm_resnet.timm_resnet(_NAME, depth, outputs, in_channels=in_channels)
    return backbone, NarrowingPyramid(_NECK, backbone.out_channels, (256, 128, 64, 64))


def _resnet_v2(depth: int, config: Config, in_channels: int) -> _Parts:
    backbone = resnet_v2.resnet_v2(f"{_NAME}/resnet_v2_{depth}", depth, ["conv5"], in_channels)
    return backbone, Deconvolutions(_NECK, backbone.out_channels[-1], _DECONVOLUTION_CHANNELS, 3)


def _mobilenet_backbone(config: Config, in_channels: int, outputs: list[str]) -> Backbone:
    if config.depth_multiplier <= 0:
        raise InputError("It must be above 0.", place=f"{PLACE}.depth_multiplier", fix="Use 1.")
    options = mobilenet.Options(_MOBILENET_STYLE, config.depth_multiplier, in_channels=in_channels)
    return mobilenet.mobilenet_v2(f"{_NAME}/MobilenetV2", outputs, options)


def _mobilenet(config: Config, in_channels: int) -> _Parts:
    backbone = _mobilenet_backbone(config, in_channels, ["top"])
    return backbone, Deconvolutions(_NECK, backbone.out_channels[-1], _DECONVOLUTION_CHANNELS, 1)


def _mobilenet_fpn(separable: bool, config: Config, in_channels: int) -> _Parts:
    method = config.upsampling_interpolation
    if method not in _INTERPOLATIONS:
        place = f"{PLACE}.upsampling_interpolation"
        raise unsupported("interpolation", method, _INTERPOLATIONS, place=place)
    if config.HasField("use_separable_conv"):
        separable = config.use_separable_conv
    backbone = _mobilenet_backbone(config, in_channels, ["block_2", "block_5", "block_9", "top"])
    return backbone, NarrowingPyramid(
        _NECK,
        backbone.out_channels,
        (64, 32, 24, 24),
        separable=separable,
        bilinear=method == "bilinear",
    )


class _Kind(NamedTuple):
    make: Callable[[Config, int], _Parts]
    normalize: pixels.Normalization  # After the config's own step.


_CENTERED_BGR = ChannelStep(reverse=True, means=pixels.IMAGENET_CENTERED.mean[::-1])
KINDS = {
    **{f"hourglass_{n}": _Kind(partial(_hourglass, n), ChannelStep()) for n in hourglass.PLANS},
    **{
        f"resnet_v1_{n}_fpn": _Kind(partial(_resnet_fpn, n), _CENTERED_BGR)
        for n in (18, 34, 50, 101)
    },
    **{f"resnet_v2_{n}": _Kind(partial(_resnet_v2, n), pixels.MINUS_ONE_TO_ONE) for n in (50, 101)},
    **{
        f"timm_resnet{n}_fpn": _Kind(partial(_timm_resnet_fpn, n), pixels.IMAGENET_STANDARDIZED)
        for n in timm_resnet.PLANS
    },
    "mobilenet_v2": _Kind(_mobilenet, pixels.MINUS_ONE_TO_ONE),
    "mobilenet_v2_fpn": _Kind(partial(_mobilenet_fpn, False), pixels.MINUS_ONE_TO_ONE),
    "mobilenet_v2_fpn_sep_conv": _Kind(partial(_mobilenet_fpn, True), pixels.MINUS_ONE_TO_ONE),
}


def build(config: Config, in_channels: int) -> Extractor:
    for name in ("channel_means", "channel_stds"):
        if len(getattr(config, name)) not in (0, 1, in_channels):
            raise InputError(
                f"There are {len(getattr(config, name))} values for {in_channels} channels.",
                place=f"{PLACE}.{name}",
                fix="Give one value for each channel.",
            )
    return Extractor(normalizer(config), *KINDS[config.type].make(config, in_channels))


def normalizer(config: Config) -> pixels.Normalization:
    if 0 in config.channel_stds:
        raise InputError(
            "Pixels cannot be divided by 0.", place=f"{PLACE}.channel_stds", fix="Use 1."
        )
    first = ChannelStep(
        config.bgr_ordering, tuple(config.channel_means), tuple(config.channel_stds)
    )
    return pixels.Chain(first, KINDS[config.type].normalize)


def users_arguments(config: Config) -> dict[str, Any]:
    """The keywords for an entry of `CENTER_NET_EXTRACTOR_FUNCTION_MAP`."""
    return {
        "channel_means": list(config.channel_means),
        "channel_stds": list(config.channel_stds),
        "bgr_ordering": config.bgr_ordering,
        **{name: getattr(config, name) for name in _USERS_OPTIONS if config.HasField(name)},
    }
