"""CenterNet, with keypoints and masks."""

from __future__ import annotations

from object_detection.config import support
from object_detection.config.families.family import Capabilities, Family, limit_suppression
from object_detection.protos.model_pb2 import DetectionModel


def _capabilities(model: DetectionModel) -> Capabilities:
    config = model.center_net
    suppression = config.post_processing.batch_non_max_suppression
    return Capabilities(
        has_classes=True,
        predicts_masks=config.HasField("mask_estimation_task")
        or config.HasField("deepmac_mask_estimation"),
        predicts_keypoints=bool(config.keypoint_estimation_task),
        uses_labeled_classes=config.object_center_params.use_labeled_classes,
        suppression=suppression if config.HasField("post_processing") else None,
        detection_limits={"max_box_predictions": config.object_center_params.max_box_predictions},
        class_detection_limits={},
    )


def _set_max_detections(model: DetectionModel, count: int) -> None:
    config = model.center_net
    config.object_center_params.max_box_predictions = count
    if config.HasField("post_processing"):
        limit_suppression(config.post_processing.batch_non_max_suppression, count)


FAMILY = Family(
    name="center_net",
    package="object_detection.detectors.centernet",
    extractors=support.EXTRACTORS["center_net"],
    capabilities=_capabilities,
    set_max_detections=_set_max_detections,
    keypoint_map_field="keypoint_label_map_path",
)
