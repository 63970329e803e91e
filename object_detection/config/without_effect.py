"""The fields that nothing acts on. Every other field has an effect, or stops as unsupported.

Keys are `Message.field`. docs/configs.md lists the tables, and a test keeps it complete.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from object_detection.config import support
from object_detection.config.schema import Setting


def _fields(message: str, names: str) -> list[str]:
    return [f"{message}.{name}" for name in names.split()]


# A config that sets one of these runs, and gets one line that names them.
NO_EFFECT = frozenset(
    [
        "TrainEvalPipelineConfig.graph_rewriter",
        *_fields(
            "TrainConfig",
            """max_number_of_boxes keep_checkpoint_every_n_hours summarize_gradients
            load_all_detection_checkpoint_vars from_detection_checkpoint""",
        ),
        *_fields(
            "EvalConfig",
            """num_examples max_evals eval_interval_secs eval_instance_masks ignore_groundtruth
            use_dummy_loss_in_eval export_path skip_scores skip_labels visualize_groundtruth_boxes
            groundtruth_box_visualization_color visualization_export_dir
            keep_image_id_for_visualization_export recall_lower_bound recall_upper_bound
            force_no_resize""",
        ),
        *_fields(
            "InputReader",
            "use_display_name use_keypoint_label_map keypoint_type_weight frame_index",
        ),
        "BatchNorm.train",
        *_fields("Hyperparams", "regularize_depthwise group_norm"),
        "Loss.equalization_loss",
        *_fields("Ssd", "mask_head_config return_raw_detections_during_predict"),
        *_fields(
            "SsdFeatureExtractor",
            "use_hardswish spaghettinet_arch_name replace_preprocessor_with_placeholder",
        ),
        "ConvolutionalBoxPredictor.apply_sigmoid_to_scores",
        "MaskRCNNBoxPredictor.predict_keypoints",
        "FasterRcnnFeatureExtractor.pad_to_multiple",
        "WeightedL2LocalizationLoss.anchorwise_output",
        "WeightedSmoothL1LocalizationLoss.anchorwise_output",
        "WeightedSigmoidClassificationLoss.anchorwise_output",
        "SigmoidFocalClassificationLoss.anchorwise_output",
        "WeightedSoftmaxClassificationLoss.anchorwise_output",
        "WeightedSoftmaxClassificationAgainstLogitsLoss.anchorwise_output",
        "BootstrappedSigmoidClassificationLoss.anchorwise_output",
    ]
)

# Accepted without a word: TensorFlow 1 plumbing, and switches between ways to the same result.
SILENT = frozenset(
    [
        *_fields(
            "TrainConfig",
            """sync_replicas replicas_to_aggregate startup_delay_steps batch_queue_capacity
            num_batch_queue_threads prefetch_queue_capacity unpad_groundtruth_tensors
            run_fine_tune_checkpoint_dummy_computation""",
        ),
        *_fields("EvalConfig", "eval_master save_graph"),
        *_fields(
            "InputReader", "queue_capacity min_after_dequeue prefetch_size num_parallel_map_calls"
        ),
        "Hyperparams.op",
        "XYPairs.training_data_type",
        "Ssd.inplace_batchnorm_update",
        "CenterNet.compute_heatmap_sparse",
        *_fields(
            "FasterRcnn",
            """inplace_batchnorm_update use_matmul_crop_and_resize use_matmul_gather_in_matcher
            use_static_balanced_label_sampler use_static_shapes use_static_shapes_for_eval
            use_partitioned_nms_in_first_stage use_combined_nms_in_first_stage""",
        ),
        "BidirectionalFeaturePyramidNetworks.use_native_resize_op",
        "ArgMaxMatcher.use_matmul_gather",
        "BipartiteMatcher.use_matmul_gather",
        *_fields(
            "BatchNonMaxSuppression",
            "use_static_shapes use_partitioned_nms use_hard_nms use_cpu_nms use_combined_nms",
        ),
    ]
)


def _is_built_in(setting: Setting) -> bool:
    return any(setting.parent.type in names for names in support.EXTRACTORS.values())


def _is_built_in_without(word: str) -> Callable[[Setting], bool]:
    return lambda setting: _is_built_in(setting) and word not in setting.parent.type


def _is_chosen_for(*words: str) -> Callable[[Setting], bool]:
    """For a field of an SSD extractor whose type has one of `words`, unless it is the default."""
    return lambda setting: (
        setting.parent.type in support.EXTRACTORS["ssd"]
        and any(word in setting.parent.type for word in words)
        and not setting.is_default
    )


def _is_under(block: str) -> Callable[[Setting], bool]:
    return lambda setting: block in setting.path


# Fields that have no effect in some places only.
NO_EFFECT_WHEN: dict[str, Callable[[Setting], bool]] = {
    "SsdFeatureExtractor.fpn": _is_built_in_without("_fpn"),
    "SsdFeatureExtractor.bifpn": _is_built_in_without("_bifpn"),
    **dict.fromkeys(
        _fields("SsdFeatureExtractor", "use_depthwise use_explicit_padding"),
        _is_chosen_for("resnet", "efficientnet"),
    ),
    **dict.fromkeys(
        _fields("SsdFeatureExtractor", "depth_multiplier min_depth"), _is_chosen_for("efficientnet")
    ),
    "SsdFeatureExtractor.num_layers": _is_chosen_for("fpn"),
    "FasterRcnnFeatureExtractor.fpn": _is_built_in_without("_fpn"),
    "CenterNetFeatureExtractor.use_depthwise": _is_built_in,
    "CenterNetFeatureExtractor.depth_multiplier": _is_built_in_without("mobilenet"),
    **dict.fromkeys(
        _fields("CenterNetFeatureExtractor", "use_separable_conv upsampling_interpolation"),
        _is_built_in_without("mobilenet_v2_fpn"),
    ),
    "CenterNet.KeypointEstimation.argmax_postprocessing": lambda setting: (
        setting.value and setting.parent.candidate_ranking_mode != "gaussian_weighted_const"
    ),
    **dict.fromkeys(
        [
            *_fields("PostProcessing", "logit_scale calibration_config"),
            "BatchNonMaxSuppression.change_coordinate_frame",
        ],
        _is_under("center_net"),
    ),
    "PostProcessing.score_converter": lambda setting: (
        "center_net" in setting.path
        or ("yolo" in setting.path and setting.value != setting.parent.SIGMOID)
    ),
    "FasterRcnnFeatureExtractor.conv_hyperparams": lambda setting: (
        _is_built_in_without("_fpn")(setting)
        and not setting.parent.override_base_feature_extractor_hyperparams
    ),
    **dict.fromkeys(
        _fields("HardExampleMiner", "max_negatives_per_positive min_negatives_per_image")
        + _fields(
            "ClassificationLoss",
            """bootstrapped_sigmoid penalty_reduced_logistic_focal_loss
            weighted_dice_classification_loss""",
        ),
        _is_under("faster_rcnn"),
    ),
    "InputReader.drop_remainder": lambda setting: (
        setting.value and setting.path.startswith("eval_input_reader")
    ),
    **dict.fromkeys(
        _fields(
            "Loss",
            "classification_weight localization_weight hard_example_miner random_example_sampler",
        ),
        _is_under("keypoint_estimation_task"),
    ),
}


def note(settings: Iterable[Setting]) -> str | None:
    """One line that names each of `settings` that has no effect, once."""
    names = dict.fromkeys(
        ".".join(re.sub(r"\[\d+\]", "", setting.path).split(".")[-2:])
        for setting in settings
        if _has_no_effect(setting)
    )
    return f"These fields are set but have no effect: {', '.join(names)}." if names else None


def _has_no_effect(setting: Setting) -> bool:
    applies = NO_EFFECT_WHEN.get(setting.key)
    return setting.key in NO_EFFECT or bool(applies and applies(setting))
