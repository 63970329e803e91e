"""YOLOv3."""

from __future__ import annotations

from object_detection.config import support
from object_detection.config.families.family import Family, boxes_only, limit_suppression

FAMILY = Family(
    name="yolo",
    package="object_detection.detectors.yolo",
    extractors=support.EXTRACTORS["yolo"],
    capabilities=lambda model: boxes_only(model.yolo.post_processing.batch_non_max_suppression),
    set_max_detections=lambda model, count: limit_suppression(
        model.yolo.post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
)
