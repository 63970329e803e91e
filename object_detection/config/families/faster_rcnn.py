"""Faster R-CNN and Mask R-CNN."""

from __future__ import annotations

import dataclasses

from object_detection.config import backbones
from object_detection.config.backbones import alias
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes, output_channels
from object_detection.config.families.family import (
    Capabilities,
    Family,
    boxes_only,
    limit_suppression,
)
from object_detection.protos.model_pb2 import DetectionModel

# Without a neck, the backbone's last stage serves the second stage.
EXTRACTORS = backbones.extractor_types(
    usual_neck="fpn",
    aliases={
        **{
            f"faster_rcnn_resnet{n}_keras": alias(
                f"resnet{n}", "none", stages=("conv4",), keeps_unused_stages=True
            )
            for n in (50, 101, 152)
        },
        **{
            f"faster_rcnn_resnet{n}_fpn_keras": alias(f"resnet{n}", "fpn", keeps_unused_stages=True)
            for n in (50, 101, 152)
        },
        "faster_rcnn_inception_resnet_v2_keras": alias(
            "inception_resnet_v2", "none", stages=("block17",), keeps_unused_stages=True
        ),
    },
)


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


def _class_count(shapes: Shapes) -> int | None:
    columns = output_channels(shapes, "/_class_prediction_head/")
    return columns and columns - 1


_CHECKPOINT_KEYS = CheckpointKeys(
    architectures={
        "Mask R-CNN": r"/_third_stage_heads/",
        "Faster R-CNN": r"/_feature_extractor_for_proposal_features/",
    },
    parts={
        "backbone": r"/_feature_extractor_for_\w+/layer_with_weights",
        "proposal network": r"/_first_stage_",
        "mask head": r"/_third_stage_heads/",
        "class head": r"/_mask_rcnn_box_predictor/_class_prediction_head/",
        "box head": r"/_mask_rcnn_box_predictor/_box_prediction_head/",
    },
    class_count=_class_count,
)

FAMILY = Family(
    name="faster_rcnn",
    package="object_detection.detectors.rcnn",
    extractors=EXTRACTORS,
    capabilities=_capabilities,
    set_max_detections=lambda model, count: limit_suppression(
        model.faster_rcnn.second_stage_post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
    checkpoint_keys=_CHECKPOINT_KEYS,
)
