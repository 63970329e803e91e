"""Runs a checkpoint or an exported file of any format on one image."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from object_detection.compat import detections
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.detector import Detector
from object_detection.core.errors import InputError
from object_detection.core.types import Detections
from object_detection.detectors.common.builders import postprocessing
from object_detection.engine.evaluation import image_results
from object_detection.export import folder, onnx_model
from object_detection.export.halves import Padding
from object_detection.export.tflite import HALF_RANGE, TENSOR_NAMES
from object_detection.ops import resize
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring import overlap
from object_detection.scoring.types import Found

Runtime = Callable[[np.ndarray], Found]  # Takes uint8 RGB [h, w, 3].

_PER_DETECTION = ("boxes", "scores", "classes", "masks", "keypoints", "keypoint_scores")
_EXPORT_AGAIN = "Write it again with `object-detection export`."


def of_detector(detector: Detector) -> Runtime:
    @tf.function(input_signature=[tf.TensorSpec([1, None, None, 3], tf.uint8)], autograph=False)
    def detect(images: tf.Tensor) -> Detections:
        inputs = detector.preprocess(tf.cast(images, tf.float32))
        return detector.detect(detector.predict(inputs), inputs.true_shapes)

    return lambda image: image_results.to_found(_rows(detect(image[None])), image.shape[:2])


def of_export(path: str, pipeline: TrainEvalPipelineConfig) -> Runtime:
    """`path` is a `.tflite` or `.onnx` file, or a SavedModel's own folder."""
    suffix = os.path.splitext(path)[1].lower()
    return {".tflite": _tflite, ".onnx": _onnx}.get(suffix, _saved_model)(path, pipeline)


def input_resizer(description: Mapping[str, Any]) -> resize.Resizer:
    """What brings an image to the fixed input that an export's description records."""
    given = description["input"]
    if padding := given["padding"]:
        rule = Padding(padding["short_side"], padding["long_side"], tuple(padding["color"]))
        return rule.resizer(given["resize_method"])
    return resize.FixedShape(given["height"], given["width"], method=given["resize_method"])


def _saved_model(path: str, _: TrainEvalPipelineConfig) -> Runtime:
    try:
        loaded = tf.saved_model.load(path)
    except (OSError, ValueError, RuntimeError, IndexError, tf.errors.OpError) as error:
        raise _unreadable(path, error) from None
    signature = loaded.signatures.get("serving_default")
    specs = signature.structured_input_signature[1] if signature else {}
    if list(specs) != ["input_tensor"]:
        raise InputError(
            "This SavedModel does not take just images. It may be one for the TFLite converter.",
            place=path,
            fix=_EXPORT_AGAIN,
        )
    feed = _feeder(signature, specs["input_tensor"].dtype)

    def run(image: np.ndarray) -> Found:
        outputs = loaded.signatures["serving_default"](input_tensor=feed(image))
        return _from_serving(outputs, image)

    return run


def _feeder(signature: Any, dtype: tf.DType) -> Callable[[np.ndarray], tf.Tensor]:
    if dtype != tf.string:
        return lambda image: tf.cast(image[None], dtype)

    def as_file(image: np.ndarray) -> tf.Tensor:
        return tf.io.encode_png(image, compression=1)[None]

    def as_example(image: np.ndarray) -> tf.Tensor:
        example = tf.train.Example()
        example.features.feature["image/encoded"].bytes_list.value.extend(as_file(image).numpy())
        return tf.constant([example.SerializeToString()])

    try:  # The signature does not tell the two kinds of string apart.
        signature(input_tensor=as_file(np.zeros((64, 64, 3), np.uint8)))
    except tf.errors.InvalidArgumentError:
        return as_example
    return as_file


def _tflite(path: str, pipeline: TrainEvalPipelineConfig) -> Runtime:
    from ai_edge_litert.interpreter import Interpreter

    content, resizer = files.read_bytes(path), _recorded_resizer(path)
    try:
        interpreter = Interpreter(model_content=content, num_threads=min(os.cpu_count() or 1, 4))
        interpreter.allocate_tensors()
    except (ValueError, RuntimeError) as error:
        raise _unreadable(path, error) from None
    (given,), outputs = interpreter.get_input_details(), interpreter.get_output_details()

    def run(image: np.ndarray) -> Found:
        pixels, visible = fitted(image, resizer)
        if given["dtype"] == np.uint8:
            interpreter.set_tensor(given["index"], as_bytes(pixels))
        else:
            interpreter.set_tensor(given["index"], pixels / HALF_RANGE - 1)
        interpreter.invoke()
        values = (interpreter.get_tensor(output["index"]) for output in outputs)
        rows = _rows(detections.from_dict(dict(zip(TENSOR_NAMES, values, strict=False))))
        return _unpadded(rows, visible, image, drop_empty=not pipeline.model.HasField("center_net"))

    return run


def _onnx(path: str, pipeline: TrainEvalPipelineConfig) -> Runtime:
    onnxruntime, content = onnx_model.require("onnxruntime"), files.read_bytes(path)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Waiting threads would keep the cores from TensorFlow, which runs in between.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    try:
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except Exception as error:  # Its error types share no base of their own.
        raise _unreadable(path, error) from None
    names = [output.name for output in session.get_outputs()]

    def outputs_for(feed: np.ndarray) -> dict[str, np.ndarray]:
        values = session.run(names, {session.get_inputs()[0].name: feed})
        return dict(zip(names, values, strict=True))

    if "detection_boxes" in names:
        return lambda image: _from_serving(outputs_for(image[None]), image)
    resizer, family = _recorded_resizer(path), pipelines.family(pipeline.model)
    config = family.post_processing.batch_non_max_suppression
    suppress = tf.function(postprocessing.suppression(config, path).__call__, autograph=False)

    def run(image: np.ndarray) -> Found:
        pixels, visible = fitted(image, resizer)
        raw = outputs_for(pixels.transpose(0, 3, 1, 2))
        window = np.array([[0, 0, *visible]], np.float32)
        kept = suppress(raw["boxes"][:, :, None], raw["scores"], window)
        rows = _rows(Detections(kept.boxes, kept.scores, kept.classes, kept.count))
        return _unpadded(rows, visible, image, drop_empty=True)

    return run


def _recorded_resizer(path: str) -> resize.Resizer:
    try:
        return input_resizer(folder.read_description(path))
    except (KeyError, TypeError):
        raise InputError(
            f"No {os.path.basename(path)}.json beside it says what input it takes.",
            place=path,
            fix=f"Copy the whole folder that the export wrote. Or: {_EXPORT_AGAIN}",
        ) from None


def fitted(image: np.ndarray, resizer: resize.Resizer) -> tuple[np.ndarray, np.ndarray]:
    """Float pixels [1, H, W, 3], and the (y, x) share of them that is not padding."""
    pixels, shapes = resizer(tf.cast(image[None], tf.float32))
    return pixels.numpy(), shapes.numpy()[0, :2] / np.array(pixels.shape[1:3])


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    return pixels.round().clip(0, 255).astype(np.uint8)


def _rows(found: Detections) -> Detections:
    """The first image's detections, as arrays without padding."""
    rows = {name: getattr(found, name) for name in _PER_DETECTION}
    given = {name: tf.convert_to_tensor(x) for name, x in rows.items() if x is not None}
    return next(image_results.by_image(Detections(count=found.count, **given)))


def _from_serving(outputs: Mapping[str, Any], image: np.ndarray) -> Found:
    rows = _rows(detections.from_dict(outputs))
    return image_results.to_found(rows._replace(classes=rows.classes - 1), image.shape[:2])


def _unpadded(rows: Detections, visible: np.ndarray, image: np.ndarray, drop_empty: bool) -> Found:
    boxes = np.clip(rows.boxes / np.tile(visible, 2), 0, 1)
    points = None if rows.keypoints is None else rows.keypoints / visible
    found = image_results.to_found(rows._replace(boxes=boxes, keypoints=points), image.shape[:2])
    return found.take(np.flatnonzero(overlap.area(found.boxes) > 0)) if drop_empty else found


def _unreadable(path: str, error: Exception) -> InputError:
    reason = str(error).strip()[:500]
    return InputError(f"This model cannot be loaded: {reason}", place=path, fix=_EXPORT_AGAIN)
