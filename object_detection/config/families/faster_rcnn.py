"""Faster R-CNN and Mask R-CNN."""

from __future__ import annotations

import dataclasses

from object_detection.config import support
from object_detection.config.families.family import (
    Capabilities,
    Family,
    boxes_only,
    limit_suppression,
)
from object_detection.protos.model_pb2 import DetectionModel


def _capabilities(model: DetectionModel) -> Capabilities:
    config = model.faster_rcnn
    boxes = boxes_only(config.second_stage_post_processing.batch_non_max_suppression)
    predictor = config.second_stage_box_predictor.mask_rcnn_box_predictor
    proposals = {"first_stage_max_proposals": config.first_stage_max_proposals}
    return dataclasses.replace(
        boxes,
        has_classes=config.number_of_stages != 1,
        predicts_masks=config.number_of_stages == 3 and predictor.predict_instance_masks,
        detection_limits=proposals | boxes.detection_limits,
    )


FAMILY = Family(
    name="faster_rcnn",
    package="object_detection.detectors.rcnn",
    extractors=support.EXTRACTORS["faster_rcnn"],
    capabilities=_capabilities,
    set_max_detections=lambda model, count: limit_suppression(
        model.faster_rcnn.second_stage_post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
)
