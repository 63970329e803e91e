"""`Yolo` messages to models."""

from __future__ import annotations

import dataclasses
from functools import partial

from object_detection.config import yolo_anchors
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import postprocessing
from object_detection.detectors.common.postprocessing import Postprocessor
from object_detection.detectors.yolo import extractors
from object_detection.detectors.yolo.detector import Yolo, joint_scores, output_layer
from object_detection.detectors.yolo.legacy import YoloMetaArch
from object_detection.detectors.yolo.loss import YoloLoss
from object_detection.nn.detector import resize_and_normalize
from object_detection.protos import yolo_pb2

_PLACE = "model.yolo"


def build(config: yolo_pb2.Yolo, request: Request) -> YoloMetaArch:
    anchors, loss = yolo_anchors.shapes(config), config.loss
    extractor = extractors.build(config, request.in_channels)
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
    return partial(resize_and_normalize, request.resizer, extractors.normalization(config))


def _postprocessor(config: yolo_pb2.Yolo) -> Postprocessor:
    usual = postprocessing.build(config.post_processing, f"{_PLACE}.post_processing")
    to_scores = dataclasses.replace(usual.to_scores, activation=joint_scores)
    return dataclasses.replace(usual, to_scores=to_scores)


BUILDER = Builder(build, preprocessor)
