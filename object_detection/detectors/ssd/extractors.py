"""SSD's feature extractors: a backbone with one of its necks, or a user's own."""

from __future__ import annotations

import abc

import tensorflow as tf

from object_detection.compat.users_code import KerasLayerHyperparams
from object_detection.config.backbones import TOP_LEVEL
from object_detection.config.families.ssd import EXTRACTORS
from object_detection.core.errors import InputError
from object_detection.core.layer import HostLayer
from object_detection.detectors.common.builders import backbones, styles
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.blocks import scaled_depth
from object_detection.nn.extractor import Extractor, Neck
from object_detection.nn.necks.bifpn import COMBINE_METHODS, BidirectionalPyramid
from object_detection.nn.necks.extra_maps import ExtraMaps
from object_detection.nn.necks.fpn import FeaturePyramid
from object_detection.nn.style import Style
from object_detection.protos.ssd_pb2 import Ssd, SsdFeatureExtractor

_NECK = f"{Options.scope}/FeatureMaps"
_PLACE = "model.ssd.feature_extractor"
_EXTRA_DEPTHS = (512, 256, 256, 128)


def build(config: Ssd, in_channels: int) -> Extractor:
    given = config.feature_extractor
    kind = EXTRACTORS[given.type]
    style = styles.build(given.conv_hyperparams, config.freeze_batchnorm)
    options = Options(
        in_channels=in_channels,
        multiplier=given.depth_multiplier,
        min_depth=given.min_depth,
        padding=_padding(given),
        override=style if given.override_base_feature_extractor_hyperparams else None,
        frozen_norm=config.freeze_batchnorm,
    )
    backbone = backbones.build(kind, _levels(given), options)
    neck: Neck
    if kind.neck == "extra_maps":
        neck = _extra_maps(given, backbone.out_channels, style)
    elif kind.neck == "bifpn":
        neck = _bifpn(given, backbone.out_channels, style)
    else:
        neck = _fpn(given, backbone.out_channels, style, plain=kind.neck == "plain_fpn")
    return Extractor(backbones.normalization(kind), backbone, neck, max(given.pad_to_multiple, 1))


def _levels(config: SsdFeatureExtractor) -> range:
    kind = EXTRACTORS[config.type]
    if kind.neck == "extra_maps":
        return range(TOP_LEVEL - 1, TOP_LEVEL + 1)
    block = "bifpn" if kind.neck == "bifpn" else "fpn"
    pyramid = getattr(config, block)
    return kind.backbone.levels(pyramid.min_level, pyramid.max_level, f"{_PLACE}.{block}")


def _padding(config: SsdFeatureExtractor) -> str:
    return "EXPLICIT" if config.use_explicit_padding else "SAME"


def _depth(config: SsdFeatureExtractor, full: float) -> int:
    return scaled_depth(full, config.depth_multiplier, config.min_depth)


def _extra_maps(config: SsdFeatureExtractor, channels: list[int], style: Style) -> ExtraMaps:
    count = config.num_layers
    if not 2 <= count <= 2 + len(_EXTRA_DEPTHS):
        raise InputError(
            f"{count} is out of range.", place=f"{_PLACE}.num_layers", fix="Choose from 2 to 6."
        )
    depths = [(_depth(config, n / 2), _depth(config, n)) for n in _EXTRA_DEPTHS[: count - 2]]
    return ExtraMaps(
        _NECK, channels, depths, style, depthwise=config.use_depthwise, padding=_padding(config)
    )


def _fpn(
    config: SsdFeatureExtractor, channels: list[int], style: Style, plain: bool
) -> FeaturePyramid:
    return FeaturePyramid(
        _NECK,
        channels,
        _depth(config, 256 if plain else config.fpn.additional_layer_depth),
        max(config.fpn.max_level - TOP_LEVEL, 0),
        style,
        separable=config.use_depthwise and not plain,
        padding="SAME" if plain else _padding(config),
        normalized_projections=config.fpn.normalize_projections,
    )


def _bifpn(config: SsdFeatureExtractor, channels: list[int], style: Style) -> BidirectionalPyramid:
    bifpn = config.bifpn
    if bifpn.combine_method not in COMBINE_METHODS:
        raise InputError(
            f"{bifpn.combine_method!r} is no way to combine maps.",
            place=f"{_PLACE}.bifpn.combine_method",
            fix=f"Choose one of: {', '.join(COMBINE_METHODS)}.",
        )
    return BidirectionalPyramid(
        f"{Options.scope}/bifpn",
        channels,
        range(bifpn.min_level, bifpn.max_level + 1),
        bifpn.num_filters,
        bifpn.num_iterations,
        style,
        bifpn.combine_method,
    )


class SSDKerasFeatureExtractor(HostLayer, metaclass=abc.ABCMeta):
    """The base class of your own SSD feature extractor. It keeps each argument as `_<name>`."""

    def __init__(
        self,
        is_training: bool,
        depth_multiplier: float,
        min_depth: int,
        pad_to_multiple: int,
        conv_hyperparams: KerasLayerHyperparams,
        freeze_batchnorm: bool,
        inplace_batchnorm_update: bool,
        use_explicit_padding: bool = False,
        use_depthwise: bool = False,
        num_layers: int = 6,
        override_base_feature_extractor_hyperparams: bool = False,
        name: str | None = None,
    ) -> None:
        settings = {key: value for key, value in locals().items() if not key.startswith("__")}
        super().__init__(name=name)
        for key in settings.keys() - {"self", "name"}:
            setattr(self, f"_{key}", settings[key])

    @property
    def is_keras_model(self) -> bool:
        return True

    @abc.abstractmethod
    def preprocess(self, resized_inputs: tf.Tensor) -> tf.Tensor:
        """Normalises RGB [B, h, w, 3] in 0..255."""

    @abc.abstractmethod
    def _extract_features(self, preprocessed_inputs: tf.Tensor) -> list[tf.Tensor]:
        """[B, H, W, 3] to one [B, h, w, c] map for each set of anchors, finest first."""

    def call(self, inputs: tf.Tensor, **kwargs: object) -> list[tf.Tensor]:
        return self._extract_features(inputs)


def users_arguments(config: Ssd, is_training: bool) -> dict[str, object]:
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
