"""Builds a backbone with one of CenterNet's necks on it."""

from __future__ import annotations

from object_detection.config.backbones import TOP_LEVEL
from object_detection.config.families.center_net import EXTRACTORS
from object_detection.config.support import unsupported
from object_detection.core.errors import InputError
from object_detection.detectors.common.builders import backbones
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.extractor import (
    Composed,
    Extractor,
    Neck,
    NoNeck,
    Normalization,
    Standardize,
)
from object_detection.nn.necks.upsampling import Deconvolutions, NarrowingPyramid
from object_detection.protos.center_net_pb2 import CenterNetFeatureExtractor as Config

_LEVEL = 2  # Of the maps that the heads read.
STRIDE = 2**_LEVEL
PLACE = "model.center_net.feature_extractor"

_NECK = f"{Options.scope}/Upsampling"
# The size of the convolution before each deconvolution.
_DECONVOLUTIONS = {"deconvolutions": 3, "light_deconvolutions": 1}
_INTERPOLATIONS = ("nearest", "bilinear")
_USERS_OPTIONS = (
    "depth_multiplier",
    "use_separable_conv",
    "upsampling_interpolation",
    "use_depthwise",
)


def build(config: Config, in_channels: int) -> Extractor:
    for name in ("channel_means", "channel_stds"):
        if len(getattr(config, name)) not in (0, 1, in_channels):
            raise InputError(
                f"There are {len(getattr(config, name))} values for {in_channels} channels.",
                place=f"{PLACE}.{name}",
                fix="Give one value for each channel.",
            )
    kind, normalize = EXTRACTORS[config.type], normalization(config)
    low = TOP_LEVEL if kind.neck in _DECONVOLUTIONS else _LEVEL
    high = _LEVEL if kind.neck == "none" else TOP_LEVEL
    options = Options(
        in_channels=in_channels, multiplier=config.depth_multiplier, regularized=False
    )
    backbone = backbones.build(kind, range(low, high + 1), options)
    return Extractor(normalize, backbone, _neck(config, kind.neck, backbone.out_channels))


def normalization(config: Config) -> Normalization:
    """The config's own step, then the backbone's."""
    own = Standardize(tuple(config.channel_means), tuple(config.channel_stds), config.bgr_ordering)
    return Composed(own, backbones.normalization(EXTRACTORS[config.type]))


def _neck(config: Config, neck: str, channels: list[int]) -> Neck:
    if neck == "none":
        return NoNeck(channels)
    if neck in _DECONVOLUTIONS:
        return Deconvolutions(_NECK, channels[-1], (256, 128, 64), _DECONVOLUTIONS[neck])
    if neck == "fpn":
        return NarrowingPyramid(_NECK, channels, (256, 128, 64, 64))
    method = config.upsampling_interpolation
    if method not in _INTERPOLATIONS:
        place = f"{PLACE}.upsampling_interpolation"
        raise unsupported("interpolation", method, _INTERPOLATIONS, place=place)
    separable = neck == "separable_mobile_fpn"
    if config.HasField("use_separable_conv"):
        separable = config.use_separable_conv
    return NarrowingPyramid(
        _NECK, channels, (64, 32, 24, 24), separable=separable, bilinear=method == "bilinear"
    )


def users_arguments(config: Config) -> dict[str, object]:
    """The keywords for an entry of `CENTER_NET_EXTRACTOR_FUNCTION_MAP`."""
    return {
        "channel_means": list(config.channel_means),
        "channel_stds": list(config.channel_stds),
        "bgr_ordering": config.bgr_ordering,
        **{name: getattr(config, name) for name in _USERS_OPTIONS if config.HasField(name)},
    }
