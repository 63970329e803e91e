"""`PostProcessing` messages to score conversion and suppression."""

from __future__ import annotations

import tensorflow as tf

from object_detection.core.errors import InputError
from object_detection.detectors.common.postprocessing import Curve, Postprocessor, ScoreConverter
from object_detection.ops.nms import NonMaxSuppression
from object_detection.protos.calibration_pb2 import XYPairs
from object_detection.protos.post_processing_pb2 import BatchNonMaxSuppression, PostProcessing

_SQUASH = {
    PostProcessing.IDENTITY: tf.identity,
    PostProcessing.SIGMOID: tf.sigmoid,
    PostProcessing.SOFTMAX: tf.nn.softmax,
}


def build(config: PostProcessing, place: str) -> Postprocessor:
    nms = config.batch_non_max_suppression
    return Postprocessor(
        score_converter(config),
        suppression(nms, f"{place}.batch_non_max_suppression"),
        nms.change_coordinate_frame,
    )


def suppression(config: BatchNonMaxSuppression, place: str) -> NonMaxSuppression:
    if config.use_class_agnostic_nms and config.max_classes_per_detection != 1:
        problem = "With use_class_agnostic_nms, max_classes_per_detection must be 1."
        raise InputError(problem, place=place, fix="Change that value.")
    return NonMaxSuppression(
        config.score_threshold,
        config.iou_threshold,
        config.max_detections_per_class,
        config.max_total_detections,
        config.use_class_agnostic_nms,
        config.soft_nms_sigma,
    )


def score_converter(config: PostProcessing) -> ScoreConverter:
    calibration, scale = config.calibration_config, config.logit_scale
    if calibration.HasField("temperature_scaling_calibration"):
        scale *= calibration.temperature_scaling_calibration.scaler
    by_column = calibration.class_id_function_approximations.class_id_xy_pairs_map
    return ScoreConverter(
        _SQUASH[config.score_converter],
        scale,
        _curve(calibration.function_approximation.x_y_pairs),
        {column: _curve(pairs) for column, pairs in by_column.items()},
    )


def _curve(pairs: XYPairs) -> Curve:
    return tuple(sorted((pair.x, pair.y) for pair in pairs.x_y_pair))
