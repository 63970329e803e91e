"""`Yolo` messages to models."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from object_detection.config import yolo_anchors
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import postprocessing, resizers
from object_detection.detectors.common.postprocessing import Postprocessor
from object_detection.detectors.yolo.detector import Yolo, joint_scores, output_layer
from object_detection.detectors.yolo.legacy import YoloMetaArch
from object_detection.detectors.yolo.loss import YoloLoss
from object_detection.nn.backbones import darknet, timm_resnet
from object_detection.nn.backbones.backbone import Backbone
from object_detection.nn.blocks import rounded_depth
from object_detection.nn.detector import resize_and_normalize
from object_detection.nn.extractor import IMAGENET_STANDARDIZED, Extractor, Standardize
from object_detection.nn.necks.yolo_pyramid import ScalePlan, YoloPyramid
from object_detection.nn.style import Style
from object_detection.protos import yolo_pb2

_NAME = "FeatureExtractor"
_PLACE = "model.yolo"
_ZERO_TO_ONE = Standardize(std=(255.0,))


class Kind(NamedTuple):
    normalize: Standardize
    backbone: Callable[[str, Style, float, int], Backbone]  # Scope, style, multiplier, channels.
    scales: tuple[ScalePlan, ...]


def _resnet(depth: int, scope: str, style: Style, _: float, in_channels: int) -> Backbone:
    own_style = timm_resnet.STYLE.with_frozen_norm(bool(style.norm and style.norm.frozen))
    return timm_resnet.timm_resnet(
        scope, depth, ["conv3", "conv4", "conv5"], own_style, in_channels
    )


def _three_scales(finest_width: int) -> tuple[ScalePlan, ...]:
    return tuple(ScalePlan(finest_width << index, depth=5) for index in range(3))


KINDS = {
    "yolo_darknet53": Kind(_ZERO_TO_ONE, darknet.darknet53, _three_scales(128)),
    "yolo_darknet_tiny": Kind(
        _ZERO_TO_ONE, darknet.darknet_tiny, (ScalePlan(128, depth=0), ScalePlan(256, depth=1))
    ),
    "yolo_timm_resnet18": Kind(IMAGENET_STANDARDIZED, partial(_resnet, 18), _three_scales(64)),
    "yolo_timm_resnet50": Kind(IMAGENET_STANDARDIZED, partial(_resnet, 50), _three_scales(128)),
}


def build(config: yolo_pb2.Yolo, request: Request) -> YoloMetaArch:
    kind, resizer, loss = (
        KINDS[config.feature_extractor.type],
        resizers.build(config.image_resizer),
        config.loss,
    )
    anchors = yolo_anchors.shapes(config)
    extractor = _extractor(config, kind, resizers.example_shape(resizer, request.in_channels)[-1])
    outputs = [
        output_layer(f"YoloOutputs/scale{index}", channels, len(anchors[index]), config.num_classes)
        for index, channels in enumerate(extractor.out_channels)
    ]
    detector = Yolo(
        num_classes=config.num_classes,
        resizer=resizer,
        extractor=extractor,
        outputs=outputs,
        anchors=anchors,
        loss=YoloLoss(
            ignore_threshold=loss.ignore_threshold,
            label_smoothing=loss.label_smoothing,
            box_weight=loss.localization_weight,
            object_weight=loss.objectness_weight,
            class_weight=loss.classification_weight,
        ),
        postprocessor=_postprocessor(config),
    )
    return YoloMetaArch(detector, request.is_training)


def preprocessor(config: yolo_pb2.Yolo, request: Request) -> Preprocess:
    resizer = resizers.build(config.image_resizer)
    return partial(resize_and_normalize, resizer, KINDS[config.feature_extractor.type].normalize)


def _extractor(config: yolo_pb2.Yolo, kind: Kind, in_channels: int) -> Extractor:
    given = config.feature_extractor
    style = darknet.layer_style(given.batch_norm_decay, config.freeze_batchnorm)
    backbone = kind.backbone(_NAME, style, given.depth_multiplier, in_channels)
    plans = [
        plan._replace(width=rounded_depth(plan.width * given.depth_multiplier))
        for plan in kind.scales
    ]
    neck = YoloPyramid(f"{_NAME}/pyramid", backbone.out_channels, plans, style)
    return Extractor(kind.normalize, backbone, neck, pad_multiple=backbone.out_strides[-1])


def _postprocessor(config: yolo_pb2.Yolo) -> Postprocessor:
    usual = postprocessing.build(config.post_processing, f"{_PLACE}.post_processing")
    to_scores = dataclasses.replace(usual.to_scores, squash=joint_scores)
    return dataclasses.replace(usual, to_scores=to_scores)


BUILDER = Builder(build, preprocessor)
