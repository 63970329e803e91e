"""Builds a backbone with YOLOv3's pyramid on it."""

from __future__ import annotations

import dataclasses

from object_detection.config.backbones import TOP_LEVEL
from object_detection.config.families.yolo import EXTRACTORS
from object_detection.detectors.common.builders import backbones
from object_detection.detectors.yolo.detector import YoloExtractor
from object_detection.nn.backbones import darknet
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.blocks import rounded_depth
from object_detection.nn.extractor import Normalization
from object_detection.nn.necks.yolo_pyramid import ScalePlan, YoloPyramid
from object_detection.protos.yolo_pb2 import Yolo

_NECKS = {
    "pyramid": [ScalePlan(width, depth=5) for width in (128, 256, 512)],
    "narrow_pyramid": [ScalePlan(width, depth=5) for width in (64, 128, 256)],
    "tiny_pyramid": [ScalePlan(128, depth=0), ScalePlan(256, depth=1)],
}


def build(config: Yolo, in_channels: int) -> YoloExtractor:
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
    return YoloExtractor(normalization(config), backbone, neck, pad_multiple=2**TOP_LEVEL)


def normalization(config: Yolo) -> Normalization:
    return backbones.normalization(EXTRACTORS[config.feature_extractor.type])
