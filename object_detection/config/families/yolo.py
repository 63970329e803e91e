"""YOLOv3."""

from __future__ import annotations

import re

from object_detection.config import backbones
from object_detection.config.backbones import alias
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes
from object_detection.config.families.family import Family, boxes_only, limit_suppression

# An anchor's channels are in Darknet's order: x, y, width, height, objectness, then the classes.
CHANNELS_BEFORE_CLASSES = 5

_NECKS = {
    "darknet53": "pyramid",
    "darknet_tiny": "tiny_pyramid",
    "timm_resnet18": "narrow_pyramid",
    "timm_resnet50": "pyramid",
}
EXTRACTORS = backbones.extractor_types(
    usual_neck="pyramid",
    aliases={
        prefix + name: alias(name, neck)
        for prefix in ("yolo_", "")
        for name, neck in _NECKS.items()
    },
)


def scale_count(extractor_type: str) -> int:
    """The number of scales at which the model predicts."""
    return 2 if EXTRACTORS[extractor_type].neck == "tiny_pyramid" else 3


def _class_count(shapes: Shapes) -> int | None:
    for path, shape in shapes.items():
        if anchors := re.search(r"/_yolo_outputs/\d+/anchors_(\d+)/bias$", path):
            return shape[0] // int(anchors[1]) - CHANNELS_BEFORE_CLASSES
    return None


_CHECKPOINT_KEYS = CheckpointKeys(
    architectures={"YOLOv3": r"/_yolo_outputs/"},
    parts={"output head": r"/_yolo_outputs/"},
    class_count=_class_count,
)

FAMILY = Family(
    name="yolo",
    package="object_detection.detectors.yolo",
    extractors=EXTRACTORS,
    capabilities=lambda model: boxes_only(model.yolo.post_processing.batch_non_max_suppression),
    set_max_detections=lambda model, count: limit_suppression(
        model.yolo.post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
    checkpoint_keys=_CHECKPOINT_KEYS,
)
