"""Datasets of `(features, labels)` for training and evaluation. See docs/inputs.md."""

from __future__ import annotations

from collections.abc import Callable
from typing import NoReturn

import tensorflow as tf

from object_detection.builders.inputs_builder import Params, eval_input, train_input
from object_detection.compat.batches import HASH_KEY
from object_detection.core.errors import InputRuntimeError
from object_detection.protos.eval_pb2 import EvalConfig
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.train_pb2 import TrainConfig

__all__ = [
    "HASH_KEY",
    "create_eval_input_fn",
    "create_predict_input_fn",
    "create_train_input_fn",
    "eval_input",
    "train_input",
]


def create_train_input_fn(
    train_config: TrainConfig, train_input_config: InputReader, model_config: DetectionModel
) -> Callable[..., tf.data.Dataset]:
    """Returns `fn(params=None)`, which calls `train_input`."""

    def input_fn(params: Params = None) -> tf.data.Dataset:
        return train_input(train_config, train_input_config, model_config, params=params)

    return input_fn


def create_eval_input_fn(
    eval_config: EvalConfig, eval_input_config: InputReader, model_config: DetectionModel
) -> Callable[..., tf.data.Dataset]:
    """Returns `fn(params=None)`, which calls `eval_input`."""

    def input_fn(params: Params = None) -> tf.data.Dataset:
        return eval_input(eval_config, eval_input_config, model_config, params=params)

    return input_fn


def create_predict_input_fn(
    model_config: DetectionModel, predict_input_config: InputReader
) -> Callable[..., NoReturn]:
    """Returns a function that raises: it fed Estimators, which TensorFlow no longer has."""

    def input_fn(params: Params = None) -> NoReturn:
        raise InputRuntimeError(
            "create_predict_input_fn is for TensorFlow 1 Estimators.",
            fix="Export with `input_type='tf_example'` to serve records.",
        )

    return input_fn
