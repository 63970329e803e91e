"""YOLOv3."""

from __future__ import annotations

from object_detection.config import backbones
from object_detection.config.backbones import alias
from object_detection.config.families.family import Family, boxes_only, limit_suppression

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


FAMILY = Family(
    name="yolo",
    package="object_detection.detectors.yolo",
    extractors=EXTRACTORS,
    capabilities=lambda model: boxes_only(model.yolo.post_processing.batch_non_max_suppression),
    set_max_detections=lambda model, count: limit_suppression(
        model.yolo.post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
)
