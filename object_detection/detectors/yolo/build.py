"""`Yolo` messages to models."""

from __future__ import annotations

import dataclasses
from functools import partial

from object_detection.config import yolo_anchors
from object_detection.config.backbones import TOP_LEVEL
from object_detection.config.families.yolo import EXTRACTORS
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import backbones, postprocessing
from object_detection.detectors.common.postprocessing import Postprocessor
from object_detection.detectors.yolo.detector import Yolo, YoloExtractor, joint_scores, output_layer
from object_detection.detectors.yolo.legacy import YoloMetaArch
from object_detection.detectors.yolo.loss import YoloLoss
from object_detection.nn.backbones import darknet
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.blocks import rounded_depth
from object_detection.nn.detector import resize_and_normalize
from object_detection.nn.necks.yolo_pyramid import ScalePlan, YoloPyramid
from object_detection.protos import yolo_pb2

_PLACE = "model.yolo"
_NECKS = {
    "pyramid": [ScalePlan(width, depth=5) for width in (128, 256, 512)],
    "narrow_pyramid": [ScalePlan(width, depth=5) for width in (64, 128, 256)],
    "tiny_pyramid": [ScalePlan(128, depth=0), ScalePlan(256, depth=1)],
}


def build(config: yolo_pb2.Yolo, request: Request) -> YoloMetaArch:
    anchors, loss = yolo_anchors.shapes(config), config.loss
    extractor = _extractor(config, request.in_channels)
    outputs = [
        output_layer(f"YoloOutputs/scale{index}", channels, len(anchors[index]), config.num_classes)
        for index, channels in enumerate(extractor.out_channels)
    ]
    detector = Yolo(
        num_classes=config.num_classes,
        resizer=request.resizer,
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
    normalize = backbones.normalization(EXTRACTORS[config.feature_extractor.type])
    return partial(resize_and_normalize, request.resizer, normalize)


def _extractor(config: yolo_pb2.Yolo, in_channels: int) -> YoloExtractor:
    given = config.feature_extractor
    kind, multiplier = EXTRACTORS[given.type], given.depth_multiplier
    plans = [
        ScalePlan(rounded_depth(width * multiplier), depth) for width, depth in _NECKS[kind.neck]
    ]
    options = Options(
        in_channels=in_channels,
        multiplier=multiplier,
        regularized=False,  # YOLO decays its weights in the optimizer.
        frozen_norm=config.freeze_batchnorm,
        norm_momentum=given.batch_norm_decay,
    )
    style = options.style(darknet.STYLE)
    if kind.backbone.pretrained:  # It keeps the momentum that its weights were trained with.
        options = dataclasses.replace(options, norm_momentum=None)
    backbone = backbones.build(kind, range(TOP_LEVEL + 1)[-len(plans) :], options)
    neck = YoloPyramid(f"{options.scope}/pyramid", backbone.out_channels, plans, style)
    return YoloExtractor(backbones.normalization(kind), backbone, neck, pad_multiple=2**TOP_LEVEL)


def _postprocessor(config: yolo_pb2.Yolo) -> Postprocessor:
    usual = postprocessing.build(config.post_processing, f"{_PLACE}.post_processing")
    to_scores = dataclasses.replace(usual.to_scores, activation=joint_scores)
    return dataclasses.replace(usual, to_scores=to_scores)


BUILDER = Builder(build, preprocessor)
