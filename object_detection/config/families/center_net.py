"""CenterNet, with keypoints and masks."""

from __future__ import annotations

from collections.abc import Iterator

from object_detection.config import backbones
from object_detection.config.backbones import alias
from object_detection.config.families import center_net_models
from object_detection.config.families.checkpoint_keys import CheckpointKeys, Shapes, output_channels
from object_detection.config.families.family import (
    Capabilities,
    Family,
    limit_suppression,
    tiny_model,
)
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.protos.center_net_pb2 import CenterNet
from object_detection.protos.model_pb2 import DetectionModel

_MOBILENET_STAGES = ("block_2", "block_5", "block_9", "top")
EXTRACTORS = backbones.extractor_types(
    usual_neck="fpn",
    aliases={
        # Their configs normalise the pixels, with channel_means and channel_stds.
        **{
            f"hourglass_{n}": alias(f"hourglass_{n}", "none", pixels=backbones.Pixels())
            for n in (10, 20, 32, 52)
        },
        "hourglass_104": alias(
            "hourglass_104", "none", stages=("exit_0", "exit_1"), pixels=backbones.Pixels()
        ),
        # In spite of their names, the two smallest are of the second version.
        **{
            f"resnet_v1_{n}_fpn": alias(
                f"resnet{n}_v2",
                "fpn",
                keeps_unused_stages=True,
                pixels=backbones.IMAGENET_CENTERED_BGR,
            )
            for n in (18, 34)
        },
        **{f"resnet_v1_{n}_fpn": alias(f"keras_resnet{n}", "fpn") for n in (50, 101)},
        **{
            f"resnet_v2_{n}": alias(f"resnet{n}_v2", "deconvolutions", keeps_unused_stages=True)
            for n in (50, 101)
        },
        "mobilenet_v2": alias("mobilenet_v2", "light_deconvolutions"),
        "mobilenet_v2_fpn": alias("mobilenet_v2", "mobile_fpn", stages=_MOBILENET_STAGES),
        "mobilenet_v2_fpn_sep_conv": alias(
            "mobilenet_v2", "separable_mobile_fpn", stages=_MOBILENET_STAGES
        ),
        **{f"timm_resnet{n}_fpn": alias(f"timm_resnet{n}", "fpn") for n in (18, 50)},
    },
)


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
        xla_obstacle=None,
    )


def _set_max_detections(model: DetectionModel, count: int) -> None:
    config = model.center_net
    config.object_center_params.max_box_predictions = count
    if config.HasField("post_processing"):
        limit_suppression(config.post_processing.batch_non_max_suppression, count)


_IGNORED_FIELDS = """PostProcessing.logit_scale PostProcessing.calibration_config
    PostProcessing.score_converter BatchNonMaxSuppression.change_coordinate_frame
    Loss.classification_weight Loss.localization_weight Loss.hard_example_miner
    Loss.random_example_sampler"""
_KEYPOINT_OVERRIDES = """peak_max_pool_kernel_size candidate_search_scale candidate_ranking_mode
    score_distance_offset box_scale keypoint_candidate_score_threshold rescore_instances
    unmatched_keypoint_score score_distance_multiplier std_dev_multiplier rescoring_threshold"""


def _errors(model: DetectionModel, training: bool) -> Iterator[InputError]:
    if model.center_net.keypoint_estimation_task and not model.center_net.keypoint_label_map_path:
        yield InputError(
            "It is not set, but there is a keypoint_estimation_task.",
            place="model.center_net.keypoint_label_map_path",
            fix="Name a label map whose items list their `keypoints`.",
        )


def _without_effect(model: DetectionModel) -> dict[str, bool]:
    kind = EXTRACTORS.get(model.center_net.feature_extractor.type)
    has_fixed_neck = kind is not None and kind.neck not in ("mobile_fpn", "separable_mobile_fpn")
    has_fixed_depth = kind is not None and not kind.backbone.scalable
    return dict.fromkeys(_IGNORED_FIELDS.split(), True) | {
        "CenterNetFeatureExtractor.use_depthwise": kind is not None,
        "CenterNetFeatureExtractor.depth_multiplier": has_fixed_depth,
        "CenterNetFeatureExtractor.use_separable_conv": has_fixed_neck,
        "CenterNetFeatureExtractor.upsampling_interpolation": has_fixed_neck,
        "CenterNet.KeypointEstimation.argmax_postprocessing": any(
            task.argmax_postprocessing and task.candidate_ranking_mode != "gaussian_weighted_const"
            for task in model.center_net.keypoint_estimation_task
        ),
    }


def _only_keypoint_task(model: DetectionModel) -> list[CenterNet.KeypointEstimation]:
    tasks = list(model.center_net.keypoint_estimation_task)
    if len(tasks) == 1:
        return tasks
    logger.warning("A keypoint override was skipped: the model has %d keypoint tasks.", len(tasks))
    return []


def _class_count(shapes: Shapes) -> int | None:
    return output_channels(shapes, "/object_center/")


_CHECKPOINT_KEYS = CheckpointKeys(
    architectures={"CenterNet": r"/_prediction_head_dict/"},
    parts={
        "backbone": r"/(_base_model|_network)/",
        "keypoint heads": r"/_prediction_head_dict/.*keypoint",
        "class head": r"/_prediction_head_dict/object_center/",
        "box head": r"/_prediction_head_dict/box",
    },
    class_count=_class_count,
)

FAMILY = Family(
    name="center_net",
    package="object_detection.detectors.centernet",
    extractors=EXTRACTORS,
    takes_users_extractors=True,
    capabilities=_capabilities,
    set_max_detections=_set_max_detections,
    keypoint_map_field="keypoint_label_map_path",
    checkpoint_keys=_CHECKPOINT_KEYS,
    errors=_errors,
    required_fields="object_center_params",
    without_effect=_without_effect,
    classification_loss=None,
    set_loss_ratio=None,
    override_keys=dict.fromkeys(_KEYPOINT_OVERRIDES.split(), _only_keypoint_task),
    named_models=center_net_models.named,
    fit=None,
    tiny_models={
        "center_net": lambda: tiny_model("center_net"),
        "center_net_keypoints": center_net_models.tiny_with_keypoints,
    },
    steady_loss=None,
)
