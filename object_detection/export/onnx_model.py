"""Writes ONNX files."""

from __future__ import annotations

import importlib
import logging
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from object_detection.compat import detections
from object_detection.core.errors import InputError
from object_detection.export import portable, saved_model
from object_detection.export.halves import Halves

OPSET = 17
INPUT = "input_tensor"


def require(module: str) -> Any:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f"ONNX needs the package {error.name}, which is not installed.",
            fix='Install this library with its extra: pip install ".[onnx]".',
        ) from None


def convert(detector: Any) -> bytes:
    """The SavedModel's function for one image of any size, without the per-anchor outputs."""
    detector = portable.with_portable_suppression(detector)

    def detect(image: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs = detector.preprocess(tf.cast(image, tf.float32))
        found = detector.detect(detector.predict(inputs), inputs.true_shapes)
        unused = ("multiclass_scores", "anchor_indices", "raw_boxes", "raw_scores", "strided_boxes")
        return detections.to_dict(
            found._replace(classes=found.classes + 1, **dict.fromkeys(unused))
        )

    return _converted(detect, tf.TensorSpec([1, None, None, 3], tf.uint8, INPUT))


def convert_without_suppression(halves: Halves) -> bytes:
    """Pixels [1, 3, H, W] to `boxes` [1, A, 4] and `scores` [1, A, C], all of static shapes."""
    if halves.suppression is None:
        raise InputError(
            "CenterNet picks peaks, so it has no boxes before suppression.",
            place="--nosuppression",
            fix="Leave that flag out, and run the file in ONNX Runtime.",
        )

    def score(planes: tf.Tensor) -> dict[str, tf.Tensor]:
        images = halves.normalize(tf.transpose(planes, [0, 2, 3, 1]))
        boxes, scores = halves.candidates(halves.network(images))
        return {
            "boxes": boxes,
            "scores": scores[..., scores.shape[2] - halves.detector.num_classes :],
        }

    return _converted(score, tf.TensorSpec([1, 3, *halves.size], tf.float32, "input"))


def _converted(function: Callable[[tf.Tensor], Any], spec: tf.TensorSpec) -> bytes:
    tf2onnx, onnx = require("tf2onnx"), require("onnx")
    logging.getLogger("tf2onnx").setLevel(logging.ERROR)
    # tf2onnx would take captured tensors for inputs.
    traced = saved_model.frozen(tf.function(function, autograph=False).get_concrete_function(spec))
    try:
        model, _ = tf2onnx.convert.from_function(traced, [spec], opset=OPSET)
        onnx.checker.check_model(model)  # An operation that tf2onnx lacks only shows here.
    except (ValueError, onnx.checker.ValidationError) as error:
        raise InputError(
            f"This model cannot be written as ONNX: {str(error).strip()[:1000]}",
            place="model",
            fix="Export it as a SavedModel, or use only operations that tf2onnx converts.",
        ) from error
    return model.SerializeToString()
