"""Writes a TFLite file: the network, in float or int8, then its decoding in float.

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
from object_detection.exporting import saved_model
from object_detection.exporting.flatbuffer import FlatModel
from object_detection.exporting.job import Job, Written
from object_detection.exporting.split_detector import SplitDetector
from object_detection.inference.runtimes import tensors
from object_detection.inference.runtimes.tflite import HALF_RANGE, TENSOR_NAMES


def write(job: Job, quantized: bool = False) -> Written:
    split = SplitDetector(detector_of(job.model))
    given, calibration = split.describe_input(), None
    if quantized:
        if obstacle := families.capabilities(job.pipeline.model).int8_obstacle:
            problem = f"For this model, int8 is too coarse to hold {obstacle}."
            raise InputError(problem, place="--format", fix="Use --format tflite.")
        fit = tensors.FixedInput(given).fit
        calibration = [tensors.as_bytes(fit(image)[0]) for image in job.samples.to_calibrate_on()]
    content = _convert(split, calibration)
    job.path.write_bytes(content)
    interpreter = Interpreter(model_content=content)
    given |= {"type": "float32", "layout": "NHWC", "range": [-1, 1]}
    if quantized:
        scale, zero_point = interpreter.get_input_details()[0]["quantization"]
        given |= {"type": "uint8", "range": [0, 255], "scale": scale, "zero_point": zero_point}
    outputs = list(TENSOR_NAMES)[: len(interpreter.get_output_details())]
    return Written(split.detector, {"input": given, "outputs": outputs, "first_class": 0})


write_int8 = functools.partial(write, quantized=True)


def _convert(split: SplitDetector[Predictions], calibration: Sequence[np.ndarray] | None) -> bytes:
    """With `calibration`, resized and padded pixels [1, H, W, 3], the network becomes int8."""
    specs = [
        tf.TensorSpec(output.shape, name=f"raw_{number}")
        for number, output in enumerate(split.blank_outputs)
    ]

    def network(image: tf.Tensor) -> dict[str, tf.Tensor]:
        mode = Mode(for_int8=calibration is not None)
        outputs = split.network(split.normalize(image, HALF_RANGE, HALF_RANGE), mode)
        return {spec.name: output for spec, output in zip(specs, outputs, strict=True)}

    def decoding(*outputs: tf.Tensor) -> dict[str, tf.Tensor]:
        found = detections.to_dict(split.detections(outputs))
        return {name: found[name] for name in TENSOR_NAMES if name in found}

    image = tf.TensorSpec([1, *split.size, 3], name="input")
    model = _converted(network, [image], split.detector.variables, calibration)
    model.feed(_converted(decoding, specs))
    return model.serialized({k: name for k, name in TENSOR_NAMES.items() if k in model.outputs})


def _converted(
    function: Callable[..., dict[str, tf.Tensor]],
    specs: Sequence[tf.TensorSpec],
    variables: Sequence[tf.Variable] = (),
    calibration: Sequence[np.ndarray] | None = None,
) -> FlatModel:
    with tempfile.TemporaryDirectory() as folder:
        saved_model.save_for_converter(function, specs, variables, folder)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder)
        if calibration is not None:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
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
