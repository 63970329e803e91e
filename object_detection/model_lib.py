"""Helpers for a training loop of your own. `model_lib_v2` has the loops themselves."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from object_detection import inputs
from object_detection.builders import model_builder
from object_detection.compat.groundtruth import provide_groundtruth, unstack_batch
from object_detection.core import not_offered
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
