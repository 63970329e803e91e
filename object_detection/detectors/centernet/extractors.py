"""CenterNet's feature extractors: a backbone with one of its necks, or a user's own."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.compat.users_code import UsersFeatures
from object_detection.config.backbones import TOP_LEVEL
from object_detection.config.families.center_net import EXTRACTORS
from object_detection.config.support import unsupported
from object_detection.core.errors import InputError
from object_detection.core.layer import HostLayer
from object_detection.detectors.common.builders import backbones
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.extractor import Extractor, Neck, NoNeck, Standardize
from object_detection.nn.necks.upsampling import Deconvolutions, NarrowingPyramid
from object_detection.protos.center_net_pb2 import CenterNetFeatureExtractor as Config

_LEVEL = 2  # Of the maps that the heads read.
STRIDE = 2**_LEVEL
_PLACE = "model.center_net.feature_extractor"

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
                place=f"{_PLACE}.{name}",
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


def normalization(config: Config) -> Standardize:
    """The config's own step, then the backbone's."""
    mean, std = tuple(config.channel_means), tuple(config.channel_stds)
    then = backbones.normalization(EXTRACTORS[config.type])
    return Standardize(mean, std, config.bgr_ordering, then)


def _neck(config: Config, neck: str, channels: list[int]) -> Neck:
    if neck == "none":
        return NoNeck(channels)
    if neck in _DECONVOLUTIONS:
        return Deconvolutions(_NECK, channels[-1], (256, 128, 64), _DECONVOLUTIONS[neck])
    if neck == "fpn":
        return NarrowingPyramid(_NECK, channels, (256, 128, 64, 64))
    method = config.upsampling_interpolation
    if method not in _INTERPOLATIONS:
        place = f"{_PLACE}.upsampling_interpolation"
        raise unsupported("interpolation", method, _INTERPOLATIONS, place=place)
    separable = neck == "separable_mobile_fpn"
    if config.HasField("use_separable_conv"):
        separable = config.use_separable_conv
    return NarrowingPyramid(
        _NECK, channels, (64, 32, 24, 24), separable=separable, bilinear=method == "bilinear"
    )


class CenterNetFeatureExtractor(HostLayer):
    """The base class of your own CenterNet feature extractor.

    Define `call`, which turns [B, H, W, 3] into a list of `num_feature_outputs` maps
    [B, H / out_stride, W / out_stride, c], and those two properties.
    """

    def __init__(
        self,
        name: str | None = None,
        channel_means: Sequence[float] | None = (0.0, 0.0, 0.0),
        channel_stds: Sequence[float] | None = (1.0, 1.0, 1.0),
        bgr_ordering: bool = False,
    ) -> None:
        super().__init__(name=name)
        self._channel_means = tuple(map(float, () if channel_means is None else channel_means))
        self._channel_stds = tuple(map(float, () if channel_stds is None else channel_stds))
        self._bgr_ordering = bgr_ordering

    def preprocess(self, inputs: tf.Tensor) -> tf.Tensor:
        """Takes resized RGB [B, H, W, 3] in 0..255, and applies the config's channel settings."""
        return Standardize(self._channel_means, self._channel_stds, self._bgr_ordering)(inputs)


class UsersCenterNetFeatures(UsersFeatures):
    """A `CenterNetFeatureExtractor` as the features of a detector."""

    def __init__(self, extractor: CenterNetFeatureExtractor, image_shape: list[int]) -> None:
        place = type(extractor).__name__
        for name in ("out_stride", "num_feature_outputs"):
            if not hasattr(extractor, name):
                raise InputError(f"It has no `{name}`.", place=place, fix="Add that property.")
        super().__init__(extractor, image_shape)
        self.stride, count = extractor.out_stride, extractor.num_feature_outputs
        wanted = [side / self.stride for side in image_shape[:2]]
        sizes = [shape[1:3].as_list() for shape in self.map_shapes]
        if len(sizes) != count or any(
            abs(side - due) >= 1 for size in sizes for side, due in zip(size, wanted, strict=True)
        ):
            raise InputError(
                f"An image of {image_shape[:2]} gives maps of {sizes}, but `num_feature_outputs` "
                f"is {count} and `out_stride` is {self.stride}.",
                place=place,
                fix="Return that many maps, each that many times smaller than the image.",
            )


def users_arguments(config: Config) -> dict[str, object]:
    """The keywords for an entry of `CENTER_NET_EXTRACTOR_FUNCTION_MAP`."""
    return {
        "channel_means": list(config.channel_means),
        "channel_stds": list(config.channel_stds),
        "bgr_ordering": config.bgr_ordering,
        **{name: getattr(config, name) for name in _USERS_OPTIONS if config.HasField(name)},
    }
