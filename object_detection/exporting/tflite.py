"""Writes a TFLite file: the network, in float32, float16 or int8, then its decoding in float.

Suppression is by built-in operations. On several threads, the class-by-class mode of TFLite's
detection operation leaves one class out.
"""

from __future__ import annotations

import contextlib
import functools
import os
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence

import numpy as np
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from object_detection.compat import detections
from object_detection.compat.adapters import detector_of
from object_detection.config import families
from object_detection.core.detector import Mode, Predictions
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.exporting import edge_tpu, saved_model, tflite_metadata
from object_detection.exporting.flatbuffer import FlatModel
from object_detection.exporting.job import Job, Written
from object_detection.exporting.split_detector import SplitDetector
from object_detection.inference import export_folder
from object_detection.inference.runtimes import tensors
from object_detection.inference.runtimes.tflite import HALF_RANGE, TENSOR_NAMES


def write(job: Job, weights: tf.DType = tf.float32) -> Written:
    split = SplitDetector(detector_of(job.model))
    given, calibration, quantized = split.describe_input(), [], weights == tf.int8
    if quantized:
        fit = tensors.FixedInput(given).fit
        calibration = [tensors.as_bytes(fit(image)[0]) for image in job.samples.to_calibrate_on()]
    model = _network(split, weights, calibration)
    if quantized:
        _fit_to_edge_tpu(model)
    model.feed(_decoding(split))
    outputs = [name for name in TENSOR_NAMES if name in model.outputs]
    if len(outputs) > tflite_metadata.READABLE_OUTPUTS:
        logger.warning("MediaPipe's ObjectDetector refuses a file with keypoints. LiteRT runs it.")
    model.add_metadata(tflite_metadata.ENTRY, tflite_metadata.describing(outputs, quantized))
    labels = export_folder.class_lines(
        export_folder.label_map_of(job.pipeline), families.block(job.pipeline.model).num_classes
    )
    content = tflite_metadata.with_labels(
        model.serialized({name: TENSOR_NAMES[name] for name in outputs}), labels
    )
    job.path.write_bytes(content)
    interpreter = Interpreter(model_content=content)
    given |= {"type": "float32", "layout": "NHWC", "range": [-1, 1]}
    if quantized:
        scale, zero_point = interpreter.get_input_details()[0]["quantization"]
        given |= {"type": "uint8", "range": [0, 255], "scale": scale, "zero_point": zero_point}
    return Written(split.detector, {"input": given, "outputs": outputs, "first_class": 0})


write_fp16 = functools.partial(write, weights=tf.float16)
write_int8 = functools.partial(write, weights=tf.int8)


def _network(
    split: SplitDetector[Predictions], weights: tf.DType, calibration: Sequence[np.ndarray]
) -> FlatModel:
    """`calibration` is for int8: resized and padded pixels [1, H, W, 3]."""

    def network(image: tf.Tensor) -> dict[str, tf.Tensor]:
        mode = Mode(for_int8=weights == tf.int8)
        outputs = split.network(split.normalize(image, HALF_RANGE, HALF_RANGE), mode)
        return {spec.name: x for spec, x in zip(_raw_specs(split), outputs, strict=True)}

    image = tf.TensorSpec([1, *split.size, 3], name="input")
    return _converted(network, [image], split.detector.variables, weights, calibration)


def _decoding(split: SplitDetector[Predictions]) -> FlatModel:
    def decoding(*outputs: tf.Tensor) -> dict[str, tf.Tensor]:
        found = detections.to_dict(split.detections(outputs))
        return {name: found[name] for name in TENSOR_NAMES if name in found}

    return _converted(decoding, _raw_specs(split))


def _raw_specs(split: SplitDetector[Predictions]) -> list[tf.TensorSpec]:
    return [
        tf.TensorSpec(output.shape, name=f"raw_{number}")
        for number, output in enumerate(split.blank_outputs)
    ]


def _fit_to_edge_tpu(network: FlatModel) -> None:
    edge_tpu.spell_out_hard_swish(network)
    if unlisted := edge_tpu.unlisted_operations(network):
        logger.info(
            "An Edge TPU lacks %s, and would leave this network to the CPU from there on.",
            " and ".join(unlisted),
        )


def _converted(
    function: Callable[..., dict[str, tf.Tensor]],
    specs: Sequence[tf.TensorSpec],
    variables: Sequence[tf.Variable] = (),
    weights: tf.DType = tf.float32,
    calibration: Sequence[np.ndarray] = (),
) -> FlatModel:
    with tempfile.TemporaryDirectory() as folder:
        saved_model.save_for_converter(function, specs, variables, folder)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder)
        if weights != tf.float32:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
        if weights == tf.float16:
            converter.target_spec.supported_types = [tf.float16]
        if weights == tf.int8:
            converter.representative_dataset = lambda: _spanning_the_range(calibration)
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = tf.uint8
        try:
            with _without_converter_logs():
                return FlatModel(converter.convert())
        except Exception as error:  # The converter's own type is private.
            raise InputError(
                f"The TFLite converter refuses this model: {str(error).strip()[:1000]}",
                place="model",
                fix="Export it as a SavedModel, or use only operations that TFLite has.",
            ) from error


def _spanning_the_range(samples: Sequence[np.ndarray]) -> Iterator[list[np.ndarray]]:
    """One black and one white pixel fix the input's scale, so that it takes raw bytes."""
    for sample in samples:
        image = np.clip(sample.astype(np.float32) / HALF_RANGE - 1, -1, 1)
        if sample is samples[0]:
            image[0, 0, 0], image[0, -1, -1] = -1, 1
        yield [image]


@contextlib.contextmanager
def _without_converter_logs() -> Iterator[None]:
    """The converter ignores TensorFlow's log level, so at the quietest one stderr is shut."""
    if os.environ.get("TF_CPP_MIN_LOG_LEVEL") != "3":
        yield
        return
    sys.stderr.flush()
    stderr = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere, contextlib.redirect_stderr(nowhere):
            os.dup2(nowhere.fileno(), 2)
            yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
