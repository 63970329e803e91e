"""Writes a TFLite file: the network, in float or int8, then its decoding in float.

Suppression is by built-in operations. On several threads, the class-by-class mode of TFLite's
detection operation leaves one class out.
"""

from __future__ import annotations

import contextlib
import os
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from object_detection.compat import detections
from object_detection.core.errors import InputError
from object_detection.export.flatbuffer import FlatModel
from object_detection.export.halves import Halves

HALF_RANGE = 127.5  # Pixels are given as pixel / HALF_RANGE - 1.

# In the file's order. Popular scripts look for these tensor names, then go by position.
TENSOR_NAMES = {
    "detection_scores": "StatefulPartitionedCall:1",
    "detection_boxes": "StatefulPartitionedCall:3",
    "num_detections": "StatefulPartitionedCall:0",
    "detection_classes": "StatefulPartitionedCall:2",
    "detection_keypoints": "StatefulPartitionedCall:4",
    "detection_keypoint_scores": "StatefulPartitionedCall:5",
}


def convert(halves: Halves, calibration: Iterable[np.ndarray] | None = None) -> bytes:
    """With `calibration`, resized and padded pixels [1, H, W, 3], the network becomes int8."""
    specs = [
        tf.TensorSpec(spec.shape, name=f"learned_{number}")
        for number, spec in enumerate(halves.output_specs)
    ]

    def network(image: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = halves.network(halves.normalize(image, HALF_RANGE, HALF_RANGE))
        return {spec.name: output for spec, output in zip(specs, outputs, strict=True)}

    def decoding(*outputs: tf.Tensor) -> dict[str, tf.Tensor]:
        found = detections.to_dict(halves.detections(outputs))
        return {name: found[name] for name in TENSOR_NAMES if name in found}

    image = tf.TensorSpec([1, *halves.size, 3], name="input")
    model = _converted(network, [image], halves.detector.variables, calibration)
    model.feed(_converted(decoding, specs))
    return model.serialized({k: name for k, name in TENSOR_NAMES.items() if k in model.outputs})


def _converted(
    function: Callable[..., Any],
    specs: Sequence[tf.TensorSpec],
    variables: Sequence[tf.Variable] = (),
    calibration: Iterable[np.ndarray] | None = None,
) -> FlatModel:
    module = tf.Module()
    module.weights = list(variables)
    traced = tf.function(function, autograph=False).get_concrete_function(*specs)
    with tempfile.TemporaryDirectory() as folder:
        options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
        tf.saved_model.save(module, folder, traced, options)
        converter = tf.lite.TFLiteConverter.from_saved_model(folder)
        if calibration is not None:
            samples = list(calibration)
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            converter.representative_dataset = lambda: _spanning_the_range(samples)
            converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
            converter.inference_input_type = tf.uint8
        try:
            with _without_native_chatter():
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
def _without_native_chatter() -> Iterator[None]:
    """The converter writes past TensorFlow's log level. This honours a wish for silence."""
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
