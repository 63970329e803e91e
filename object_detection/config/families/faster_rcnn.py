"""Faster R-CNN and Mask R-CNN."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator

from object_detection.config import backbones, value_checks
from object_detection.config.backbones import alias
from object_detection.config.families import faster_rcnn_models
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes, output_channels
from object_detection.config.families.family import (
    Capabilities,
    Family,
    boxes_only,
    limit_suppression,
    tiny_model,
)
from object_detection.core.errors import InputError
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
    crops = "the crops that an R-CNN's second stage takes"
    return dataclasses.replace(
        boxes,
        has_classes=config.number_of_stages != 1,
        predicts_masks=config.number_of_stages == 3 and predictor.predict_instance_masks,
        detection_limits=proposals | boxes.detection_limits,
        xla_obstacle=crops if config.number_of_stages > 1 else None,
    )


def _errors(model: DetectionModel, training: bool) -> Iterator[InputError]:
    config, place = model.faster_rcnn, "model.faster_rcnn"
    if config.number_of_stages == 1:
        return
    yield from value_checks.missing(
        config, place, "initial_crop_size maxpool_kernel_size maxpool_stride"
    )
    if training:  # It draws the second stage's batch from the proposals.
        yield from value_checks.out_of_order(
            config, place, "second_stage_batch_size", "first_stage_max_proposals"
        )


def _without_effect(model: DetectionModel) -> dict[str, bool]:
    config = model.faster_rcnn.feature_extractor
    has_no_neck = config.type in EXTRACTORS and EXTRACTORS[config.type].neck == "none"
    return {
        "FasterRcnnFeatureExtractor.fpn": has_no_neck,
        "FasterRcnnFeatureExtractor.conv_hyperparams": has_no_neck
        and not config.override_base_feature_extractor_hyperparams,
        "HardExampleMiner.max_negatives_per_positive": True,
        "HardExampleMiner.min_negatives_per_image": True,
        "ClassificationLoss.bootstrapped_sigmoid": True,
        "ClassificationLoss.penalty_reduced_logistic_focal_loss": True,
        "ClassificationLoss.weighted_dice_classification_loss": True,
    }


def _set_loss_ratio(model: DetectionModel, ratio: float) -> None:
    config = model.faster_rcnn
    config.first_stage_localization_loss_weight = 1.0
    config.second_stage_localization_loss_weight = 1.0
    config.first_stage_objectness_loss_weight = ratio
    config.second_stage_classification_loss_weight = ratio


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
    takes_users_extractors=True,
    capabilities=_capabilities,
    set_max_detections=lambda model, count: limit_suppression(
        model.faster_rcnn.second_stage_post_processing.batch_non_max_suppression, count
    ),
    keypoint_map_field=None,
    checkpoint_keys=_CHECKPOINT_KEYS,
    errors=_errors,
    required_fields="""first_stage_anchor_generator first_stage_box_predictor_conv_hyperparams
        second_stage_box_predictor second_stage_post_processing""",
    without_effect=_without_effect,
    classification_loss=lambda model: model.faster_rcnn.second_stage_classification_loss,
    set_loss_ratio=_set_loss_ratio,
    override_keys={},
    named_models=faster_rcnn_models.named,
    fit=faster_rcnn_models.fit,
    tiny_models={
        "faster_rcnn": lambda: tiny_model("faster_rcnn"),
        "mask_rcnn": faster_rcnn_models.tiny_mask_rcnn,
    },
    steady_loss=faster_rcnn_models.steady_loss,
)
