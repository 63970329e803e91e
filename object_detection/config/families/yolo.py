"""YOLOv3."""

from __future__ import annotations

import re
from collections.abc import Iterator

from object_detection.config import backbones
from object_detection.config.backbones import alias
from object_detection.config.families import yolo_models
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes
from object_detection.config.families.family import (
    Family,
    boxes_only,
    limit_suppression,
    tiny_model,
)
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.protos.model_pb2 import DetectionModel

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


def _errors(model: DetectionModel, training: bool) -> Iterator[InputError]:
    kind, blocks, place = (
        model.yolo.feature_extractor.type,
        model.yolo.anchors,
        "model.yolo.anchors",
    )
    if kind in EXTRACTORS and len(blocks) != scale_count(kind):
        yield InputError(
            f"`{kind}` has {scale_count(kind)} scales, but the config has"
            f" {wording.counted(len(blocks), 'block')} of anchors.",
            place=place,
            fix="Give each scale one, finest first, such as"
            " `anchors { widths: [10, 16, 33] heights: [13, 30, 23] }`.",
        )
    for index, block in enumerate(blocks):
        if not block.widths or len(block.widths) != len(block.heights):
            yield InputError(
                f"It has the widths {list(block.widths)} and the heights {list(block.heights)}.",
                place=f"{place}[{index}]",
                fix="Give one width and one height for each anchor, in pixels above 0.",
            )


def _without_effect(model: DetectionModel) -> dict[str, bool]:
    config = model.yolo.post_processing
    return {"PostProcessing.score_converter": config.score_converter != config.SIGMOID}


def _set_loss_ratio(model: DetectionModel, ratio: float) -> None:
    model.yolo.loss.localization_weight = 1.0
    model.yolo.loss.objectness_weight = model.yolo.loss.classification_weight = ratio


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
    takes_users_extractors=False,
    capabilities=lambda model: boxes_only(model.yolo.post_processing.batch_non_max_suppression),
    set_max_detections=lambda model, count: limit_suppression(
        model.yolo.post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
    checkpoint_keys=_CHECKPOINT_KEYS,
    errors=_errors,
    required_fields="",
    without_effect=_without_effect,
    classification_loss=None,
    set_loss_ratio=_set_loss_ratio,
    override_keys={},
    named_models=yolo_models.named,
    fit=yolo_models.fit,
    tiny_models={"yolo": lambda: tiny_model("yolo")},
    steady_loss=None,
)
