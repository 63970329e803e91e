"""The fields that nothing acts on. Every other field has an effect, or stops as unsupported.

Keys are `Message.field`. A family's description lists those that only some of its configs ignore.
A test checks that each field's comment in protos/ says so too.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from object_detection.config import families
from object_detection.config.schema import Setting
from object_detection.protos.model_pb2 import DetectionModel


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


def note(model: DetectionModel, settings: Iterable[Setting]) -> str | None:
    """One line that names each of `settings` that has no effect, once."""
    ignored = families.of(model).without_effect(model) if families.is_known(model) else {}
    names = dict.fromkeys(
        ".".join(re.sub(r"\[\d+\]", "", setting.path).split(".")[-2:])
        for setting in settings
        if setting.key in NO_EFFECT or ignored.get(setting.key) or _drops_eval_images(setting)
    )
    return f"These fields are set but have no effect: {', '.join(names)}." if names else None


def _drops_eval_images(setting: Setting) -> bool:
    """Evaluation scores every image, whatever its reader says."""
    is_evaluating = setting.path.startswith("eval_input_reader")
    return is_evaluating and setting.key == "InputReader.drop_remainder" and setting.value
