"""Describes each family of detectors, without TensorFlow.

Code outside a family's own files asks here what a model can do, never which family it is.
"""

from __future__ import annotations

from typing import Protocol

from object_detection.config.families import center_net, detr, faster_rcnn, ssd, yolo
from object_detection.config.families.family import Capabilities, Family
from object_detection.core.errors import InputError
from object_detection.protos.image_resizer_pb2 import ImageResizer
from object_detection.protos.model_pb2 import DetectionModel

FAMILIES = {
    module.FAMILY.name: module.FAMILY for module in (ssd, faster_rcnn, center_net, yolo, detr)
}


class _Extractor(Protocol):
    type: str


class Block(Protocol):
    """The fields that the block of every family has."""

    num_classes: int

    @property
    def image_resizer(self) -> ImageResizer: ...

    @property
    def feature_extractor(self) -> _Extractor: ...


def is_known(model: DetectionModel) -> bool:
    return model.WhichOneof("model") in FAMILIES


def of(model: DetectionModel) -> Family:
    name = model.WhichOneof("model")
    if name in FAMILIES:
        return FAMILIES[name]
    *others, last = (f"`{known}`" for known in FAMILIES)
    raise InputError(
        f"`{name}` is not supported." if name else "The config names no model.",
        place="model",
        fix=f"Give it an {', '.join(others)} or {last} block.",
    )


def block(model: DetectionModel) -> Block:
    """The family's own block. Editing it edits `model`."""
    return getattr(model, of(model).name)


def capabilities(model: DetectionModel) -> Capabilities:
    return of(model).capabilities(model)


def set_max_detections(model: DetectionModel, count: int) -> None:
    """A limit for each class that was tighter than the total stays as it is."""
    if count < 1:
        raise InputError(f"It is {count}.", place="max_detections", fix="Ask for 1 or more.")
    if set_own_limit := of(model).set_max_detections:
        set_own_limit(model, count)
    if (suppression := capabilities(model).suppression) is not None:
        if suppression.max_detections_per_class >= min(suppression.max_total_detections, count):
            suppression.max_detections_per_class = count
        suppression.max_total_detections = count


def predicts_keypoints(model: DetectionModel) -> bool:
    """False also for a config without a model."""
    return is_known(model) and capabilities(model).predicts_keypoints


def keypoint_map_path(model: DetectionModel) -> str:
    """The label map that lists the model's keypoints, or "" if it names none."""
    field = is_known(model) and of(model).keypoint_map_field
    return getattr(block(model), field) if field else ""


def set_keypoint_map_path(model: DetectionModel, path: str) -> None:
    """An empty `path` clears the field. A family without keypoints has none to set."""
    field = is_known(model) and of(model).keypoint_map_field
    if field and path:
        setattr(block(model), field, path)
    elif field:
        getattr(model, of(model).name).ClearField(field)
