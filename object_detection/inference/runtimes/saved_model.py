"""Runs a SavedModel, whichever input type it has."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from object_detection.core.errors import InputError
from object_detection.inference import runtimes
from object_detection.inference.runtimes import Runtime, tensors
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.types import Found


def load(path: str, _: TrainEvalPipelineConfig) -> Runtime:
    try:
        loaded = tf.saved_model.load(path)
    except (OSError, ValueError, RuntimeError, IndexError, tf.errors.OpError) as error:
        raise runtimes.unreadable(path, error) from None
    signature = loaded.signatures.get("serving_default")
    specs = signature.structured_input_signature[1] if signature else {}
    if list(specs) != ["input_tensor"]:
        raise InputError(
            "This SavedModel does not take just images. It may be one for the TFLite converter.",
            place=path,
            fix=runtimes.EXPORT_AGAIN,
        )
    feed = _feeder(signature, specs["input_tensor"].dtype)

    def run(image: np.ndarray) -> Found:
        outputs = loaded.signatures["serving_default"](input_tensor=feed(image))
        return tensors.from_serving(outputs, image)

    return run


def _feeder(signature: Callable[..., object], dtype: tf.DType) -> Callable[[np.ndarray], tf.Tensor]:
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
