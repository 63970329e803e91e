"""Helpers for a training loop of your own. `model_lib_v2` has the loops themselves."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from object_detection import inputs
from object_detection.builders import model_builder
from object_detection.compat import groundtruth
from object_detection.core import not_offered
from object_detection.core.model import DetectionModel
from object_detection.utils import config_util

__all__ = ["MODEL_BUILD_UTIL_MAP", "provide_groundtruth", "unstack_batch"]
__getattr__ = not_offered.attribute_hook(__name__)

# Read at each call, so that a program can put its own functions in.
MODEL_BUILD_UTIL_MAP: dict[str, Callable[..., Any]] = {
    "get_configs_from_pipeline_file": config_util.get_configs_from_pipeline_file,
    "create_pipeline_proto_from_configs": config_util.create_pipeline_proto_from_configs,
    "merge_external_params_with_configs": config_util.merge_external_params_with_configs,
    "create_train_input_fn": inputs.create_train_input_fn,
    "create_eval_input_fn": inputs.create_eval_input_fn,
    "create_predict_input_fn": inputs.create_predict_input_fn,
    "detection_model_fn_base": model_builder.build,
}


def unstack_batch(
    tensor_dict: Mapping[str, tf.Tensor], unpad_groundtruth_tensors: bool = True
) -> dict[str, list[tf.Tensor]]:
    """Turns each [B, ...] into a list of B tensors, without the rows that are padding."""
    return groundtruth.unstack(tensor_dict, unpad_groundtruth_tensors)


def provide_groundtruth(
    model: DetectionModel,
    labels: Mapping[str, Sequence[tf.Tensor]],
    training_step: tf.Tensor | int | None = None,
) -> None:
    """Hands `labels`, as `unstack_batch` gives them, to `model.provide_groundtruth`."""
    groundtruth.provide_lists(model, labels, training_step)
