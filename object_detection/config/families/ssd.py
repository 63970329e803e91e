"""SSD, with RetinaNet, EfficientDet and the anchor-free models."""

from __future__ import annotations

from object_detection.config import support
from object_detection.config.families.family import Family, boxes_only, limit_suppression

FAMILY = Family(
    name="ssd",
    package="object_detection.detectors.ssd",
    extractors=support.EXTRACTORS["ssd"],
    capabilities=lambda model: boxes_only(model.ssd.post_processing.batch_non_max_suppression),
    set_max_detections=lambda model, count: limit_suppression(
        model.ssd.post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
)
