"""The networks of both stages: a backbone with or without a feature pyramid, or a user's own."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf
import tf_keras

from object_detection.compat.users_code import KerasLayerHyperparams, UsersFeatures
from object_detection.config.backbones import TOP_LEVEL, ExtractorType
from object_detection.config.families.faster_rcnn import EXTRACTORS
from object_detection.core.detector import Mode
from object_detection.core.errors import InputError
from object_detection.detectors.common.builders import backbones, styles
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.blocks import Step
from object_detection.nn.extractor import Extractor, Features, NoNeck
from object_detection.nn.heads.region_heads import DenseTail
from object_detection.nn.keras_layer import KerasLayer
from object_detection.nn.necks.fpn import FeaturePyramid
from object_detection.protos.faster_rcnn_pb2 import FasterRcnnFeatureExtractor as Config

_PLACE = "model.faster_rcnn.feature_extractor"
_PYRAMID_LEVELS = (2, 6)  # Without an `fpn` block.


class Parts(NamedTuple):
    extractor: Features
    # From the side of the pooled crops to the second stage's network and its channel count.
    make_tail: Callable[[int], tuple[Step, int]]


def build(config: Config, in_channels: int) -> Parts:
    kind, stride = EXTRACTORS[config.type], config.first_stage_features_stride
    has_pyramid = kind.neck == "fpn"
    strides = (8, 16) if has_pyramid or kind.backbone.atrous else (16,)
    if stride not in strides:
        raise InputError(
            f"{config.type} has no stride of {stride}.",
            place=f"{_PLACE}.first_stage_features_stride",
            fix=f"Use {' or '.join(map(str, strides))}.",
        )
    overrides = config.override_base_feature_extractor_hyperparams
    options = Options(
        in_channels=in_channels,
        multiplier=config.depth_multiplier,
        atrous=stride == 8 and not has_pyramid,
        override=styles.build(config.conv_hyperparams) if overrides else None,
        regularized=has_pyramid,
        frozen_norm=not config.batch_norm_trainable,
    )
    return _with_pyramid(config, kind, options) if has_pyramid else _split(kind, options)


def _split(kind: ExtractorType, options: Options) -> Parts:
    """The backbone's last stage serves the second stage."""
    backbone = backbones.build(kind, [TOP_LEVEL - 1], options)
    last = backbone.stages.pop()
    extractor = Extractor(backbones.normalization(kind), backbone, NoNeck(backbone.out_channels))
    return Parts(extractor, lambda _: (last.module, last.channels))


def _with_pyramid(config: Config, kind: ExtractorType, options: Options) -> Parts:
    fpn, style = config.fpn, styles.build(config.conv_hyperparams, options.frozen_norm)
    low, high = (fpn.min_level, fpn.max_level) if config.HasField("fpn") else _PYRAMID_LEVELS
    backbone = backbones.build(kind, kind.backbone.levels(low, high, f"{_PLACE}.fpn"), options)
    if config.depth_multiplier != 1:  # Only checkpoints at full width hold unused stages.
        backbone.stages = backbone.used_stages()
    channels, extra_levels = fpn.additional_layer_depth, max(high - TOP_LEVEL, 0)
    neck = FeaturePyramid(
        f"{options.scope}/FeatureMaps",
        backbone.out_channels,
        channels,
        extra_levels,
        style,
        normalized_projections=fpn.normalize_projections,
    )

    def make_tail(side: int) -> tuple[DenseTail, int]:
        tail = DenseTail(side, channels, style, config.depth_multiplier)
        return tail, tail.out_channels

    return Parts(Extractor(backbones.normalization(kind), backbone, neck, 2**TOP_LEVEL), make_tail)


class FasterRCNNKerasFeatureExtractor(abc.ABC):
    """The base class of your own Faster R-CNN feature extractor.

    Set `classification_backbone` to the model that a checkpoint of type `classification` fills.
    """

    def __init__(
        self,
        is_training: bool,
        first_stage_features_stride: int,
        batch_norm_trainable: bool = False,
        weight_decay: float = 0.0,
    ) -> None:
        self._is_training = is_training
        self._first_stage_features_stride = first_stage_features_stride
        self._train_batch_norm = batch_norm_trainable and is_training
        self._weight_decay = weight_decay

    @abc.abstractmethod
    def preprocess(self, resized_inputs: tf.Tensor) -> tf.Tensor:
        """Normalises RGB [B, H, W, 3] in 0..255."""

    @abc.abstractmethod
    def get_proposal_feature_extractor_model(self, name: str) -> tf_keras.Model:
        """A Keras model from [B, H, W, 3] to one map [B, h, w, c], or a list, finest first."""

    @abc.abstractmethod
    def get_box_classifier_feature_extractor_model(self, name: str) -> tf_keras.Model:
        """A Keras model from the pooled crops [n, side, side, c] to features [n, h, w, d]."""


class UsersTail(KerasLayer):
    """The second-stage model of a `FasterRCNNKerasFeatureExtractor`."""

    def __call__(self, crops: tf.Tensor, mode: Mode) -> tf.Tensor:
        return self.outputs(crops, mode)[0]


def users_source(
    make: Callable[..., FasterRCNNKerasFeatureExtractor], config: Config, is_training: bool
) -> FasterRCNNKerasFeatureExtractor:
    """An instance of a user's own extractor class."""
    keywords: dict[str, object] = {}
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


def users_parts(source: FasterRCNNKerasFeatureExtractor, image_shape: list[int]) -> Parts:
    model = source.get_proposal_feature_extractor_model("FirstStageFeatureExtractor")
    extractor = UsersFeatures(model, image_shape, source=source)
    if len(set(extractor.out_channels)) > 1:
        raise InputError(
            f"The feature maps have {extractor.out_channels} channels, but share their layers.",
            place=f"{_PLACE}.type",
            fix="Give every map the same number of channels.",
        )

    def make_tail(side: int) -> tuple[UsersTail, int]:
        name = "SecondStageFeatureExtractor"
        tail = UsersTail(source.get_box_classifier_feature_extractor_model(name))
        return tail, tail.probe([1, side, side, extractor.out_channels[0]])[0].shape[-1]

    return Parts(extractor, make_tail)
