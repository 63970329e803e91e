"""What every family's description must say."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping

from object_detection.config.backbones import ExtractorType
from object_detection.config.families.checkpoint_keys import CheckpointKeys
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.post_processing_pb2 import BatchNonMaxSuppression


@dataclasses.dataclass(frozen=True)
class Capabilities:
    """What the model of one config can do."""

    has_classes: bool  # False if it only finds objects, as a proposal network does.
    predicts_masks: bool
    predicts_keypoints: bool
    uses_labeled_classes: bool  # Its loss spares the classes that an image was not labelled for.
    # The block of its last non-maximum suppression, or None if it suppresses nothing.
    suppression: BatchNonMaxSuppression | None
    # The fields that cap the detections in one image, by name: in all, and of each class.
    detection_limits: dict[str, int]
    class_detection_limits: dict[str, int]


@dataclasses.dataclass(frozen=True)
class Family:
    """A family of detectors. No field has a default, so mypy lists what a new one lacks."""

    name: str  # Of its block under `model`.
    package: str  # Holds its detector, and a `build` module.
    extractors: Mapping[str, ExtractorType]  # By the value of `feature_extractor.type`.
    capabilities: Callable[[DetectionModel], Capabilities]
    set_max_detections: Callable[[DetectionModel, int], None]
    # The field of its block that names a label map with keypoints, if it has one.
    keypoint_map_field: str | None
    checkpoint_keys: CheckpointKeys


def boxes_only(suppression: BatchNonMaxSuppression) -> Capabilities:
    """Of a model that predicts boxes with classes, and ends in `suppression`."""
    return Capabilities(
        has_classes=True,
        predicts_masks=False,
        predicts_keypoints=False,
        uses_labeled_classes=False,
        suppression=suppression,
        detection_limits={"max_total_detections": suppression.max_total_detections},
        class_detection_limits={"max_detections_per_class": suppression.max_detections_per_class},
    )


def limit_suppression(suppression: BatchNonMaxSuppression, count: int) -> None:
    """A limit for each class that was tighter than the total stays as it is."""
    if suppression.max_detections_per_class >= min(suppression.max_total_detections, count):
        suppression.max_detections_per_class = count
    suppression.max_total_detections = count
