"""Writes ONNX files."""

from __future__ import annotations

import logging
from collections.abc import Callable

import tensorflow as tf

from object_detection.compat import detections
from object_detection.compat.adapters import detector_of
from object_detection.core.detector import Detector
from object_detection.core.errors import InputError
from object_detection.detectors.common.network import DenseDetector
from object_detection.exporting import saved_model, suppression
from object_detection.exporting.job import Job, Written
from object_detection.exporting.split_detector import SplitDetector
from object_detection.inference.export_folder import Input
from object_detection.inference.runtimes.onnx import require
from object_detection.nn.detector import NetworkDetector
from object_detection.ops import resize

OPSET = 17
INPUT = "input_tensor"

_Function = Callable[[tf.Tensor], dict[str, tf.Tensor]]


def write(job: Job) -> Written:
    job.path.write_bytes(whole_model(detector_of(job.model), batch=None))
    return described(job, batch=None)


def described(job: Job, batch: int | None) -> Written:
    given: Input = {"type": "image_tensor", "name": INPUT, "batch": batch}
    return Written(detector_of(job.model), {"input": given, "first_class": 1})


def whole_model(detector: Detector, batch: int | None) -> bytes:
    if isinstance(detector, NetworkDetector):
        detector = detector.with_suppression(suppression.portable)
    return _converted(*function_of(detector, batch))


def function_of(detector: Detector, batch: int | None) -> tuple[_Function, tf.TensorSpec]:
    """The SavedModel's function for images of any size, without the per-anchor outputs."""
    if isinstance(detector, NetworkDetector):
        detector = detector.with_resizer(resize.portable(detector.resizer))

    def detect(image: tf.Tensor) -> dict[str, tf.Tensor]:
        inputs = detector.preprocess(tf.cast(image, tf.float32))
        found = detector.detect(detector.predict(inputs), inputs.true_shapes)
        unused = ("multiclass_scores", "anchor_indices", "raw_boxes", "raw_scores", "strided_boxes")
        return detections.to_dict(
            found._replace(classes=found.classes + 1, **dict.fromkeys(unused))
        )

    return detect, tf.TensorSpec([batch, None, None, 3], tf.uint8, INPUT)


def write_without_suppression(job: Job) -> Written:
    """Pixels [1, 3, H, W] to `boxes` [1, A, 4] and `scores` [1, A, C], all of static shapes."""
    split = SplitDetector(detector_of(job.model))
    if not isinstance(split.detector, DenseDetector):
        raise InputError(
            "This model does not score a box at every anchor, so there is nothing to suppress.",
            place="--nosuppression",
            fix="Leave that flag out, and run the file in ONNX Runtime.",
        )
    given = split.describe_input()
    given.update({"type": "float32", "layout": "NCHW", "range": [0, 255]})

    def score(planes: tf.Tensor) -> dict[str, tf.Tensor]:
        images = split.normalize(tf.transpose(planes, [0, 2, 3, 1]))
        boxes, scores = split.candidates(split.network(images))
        background_columns = scores.shape[2] - split.detector.num_classes
        return {"boxes": boxes, "scores": scores[..., background_columns:]}

    job.path.write_bytes(_converted(score, tf.TensorSpec([1, 3, *split.size], tf.float32, "input")))
    return Written(
        split.detector, {"input": given, "outputs": ["boxes", "scores"], "first_class": 0}
    )


def _converted(function: _Function, spec: tf.TensorSpec) -> bytes:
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
