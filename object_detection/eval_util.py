"""The evaluators that an `eval_config` asks for, for an evaluation loop of your own."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import tensorflow as tf

from object_detection.compat import eval_dicts
from object_detection.config import support
from object_detection.core import not_offered, wording
from object_detection.core.errors import InputError
from object_detection.metrics import coco_evaluation as coco
from object_detection.protos.eval_pb2 import CocoKeypointMetrics, EvalConfig
from object_detection.scoring.dict_evaluator import DictEvaluator
from object_detection.utils import object_detection_evaluation as pascal

__all__ = [
    "EVAL_METRICS_CLASS_DICT",
    "evaluator_options_from_eval_config",
    "get_evaluators",
    "has_densepose",
    "result_dict_for_batched_example",
]
__getattr__ = not_offered.attribute_hook(__name__)

_BOXES, _MASKS = "coco_detection_metrics", "coco_mask_metrics"

# By the name in `metrics_set`. `get_evaluators` reads it at each call; `train_loop` does not.
EVAL_METRICS_CLASS_DICT: dict[str, Callable[..., DictEvaluator]] = {
    _BOXES: coco.CocoDetectionEvaluator,
    _MASKS: coco.CocoMaskEvaluator,
    "pascal_voc_detection_metrics": pascal.PascalDetectionEvaluator,
    "weighted_pascal_voc_detection_metrics": pascal.WeightedPascalDetectionEvaluator,
    "pascal_voc_instance_segmentation_metrics": pascal.PascalInstanceSegmentationEvaluator,
    "weighted_pascal_voc_instance_segmentation_metrics": (
        pascal.WeightedPascalInstanceSegmentationEvaluator
    ),
    "oid_V2_detection_metrics": pascal.OpenImagesDetectionEvaluator,
}


def evaluator_options_from_eval_config(eval_config: EvalConfig) -> dict[str, dict[str, object]]:
    """The keywords for the evaluator of each metric set that takes any."""
    both: dict[str, object] = {
        "include_metrics_per_category": eval_config.include_metrics_per_category
    }
    if eval_config.all_metrics_per_category:
        both["all_metrics_per_category"] = True
    if groups := eval_config.super_categories:
        both["super_categories"] = {
            key: [name.strip() for name in groups[key].split(",")] for key in sorted(groups)
        }
    labeled_only = eval_config.skip_predictions_for_unlabeled_class
    options = {_BOXES: both | {"skip_predictions_for_unlabeled_class": labeled_only}, _MASKS: both}
    by_default = [_BOXES] if any(options[_BOXES].values()) else []
    return {
        name: options[name] for name in eval_config.metrics_set or by_default if name in options
    }


def get_evaluators(
    eval_config: EvalConfig,
    categories: Iterable[Mapping[str, Any]],
    evaluator_options: Mapping[str, Mapping[str, object]] | None = None,
) -> list[DictEvaluator]:
    """One evaluator for each `metrics_set`, then one for each `parameterized_metric`."""
    categories, evaluators = list(categories), []
    for name in eval_config.metrics_set or [_BOXES]:
        if name not in EVAL_METRICS_CLASS_DICT:
            raise support.unsupported(
                "metric", name, support.METRICS, place="eval_config.metrics_set"
            )
        options = (evaluator_options or {}).get(name, {})
        evaluators.append(EVAL_METRICS_CLASS_DICT[name](categories, **options))
    return evaluators + [
        _keypoint_evaluator(metric.coco_keypoint_metrics, categories)
        for metric in eval_config.parameterized_metric
    ]


def result_dict_for_batched_example(
    images: tf.Tensor,
    keys: tf.Tensor,
    detections: Mapping[str, tf.Tensor],
    groundtruth: Mapping[str, tf.Tensor] | None = None,
    class_agnostic: bool = False,
    scale_to_absolute: bool = False,
    original_image_spatial_shapes: tf.Tensor | None = None,
    true_image_shapes: tf.Tensor | None = None,
    max_gt_boxes: tf.Tensor | None = None,
    label_id_offset: int = 1,
) -> dict[str, tf.Tensor]:
    """What `model_lib_v2.prepare_eval_dict` gives, from ground truth that has class ids [B, N].

    `max_gt_boxes` [B] counts each image's objects, if `groundtruth` does not.
    """
    frames = eval_dicts.Frames(images, original_image_spatial_shapes, true_image_shapes)
    return eval_dicts.combine(
        frames,
        keys,
        detections,
        groundtruth,
        classless=class_agnostic,
        in_pixels=scale_to_absolute,
        count=max_gt_boxes,
        first_id=label_id_offset,
    )


def has_densepose(eval_dict: Mapping[str, object]) -> bool:
    return {"detection_masks", "detection_surface_coords"} <= eval_dict.keys()


def _keypoint_evaluator(
    config: CocoKeypointMetrics, categories: list[Mapping[str, Any]]
) -> DictEvaluator:
    with_points = {each["name"]: each for each in categories if each.get("keypoints")}
    if config.class_label not in with_points:
        raise InputError(
            f"No category named {config.class_label!r} has keypoints. "
            f"Those that have: {wording.listed(map(repr, with_points)) or 'none'}.",
            place="eval_config.parameterized_metric.coco_keypoint_metrics",
            fix="Name a class whose item in the label map lists its keypoints.",
        )
    category, sigmas = with_points[config.class_label], dict(config.keypoint_label_to_sigmas)
    return coco.CocoKeypointEvaluator(
        category["id"], category["keypoints"], config.class_label, sigmas
    )
