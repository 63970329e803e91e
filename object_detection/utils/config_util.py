"""Reads, edits and writes pipeline configs.

`configs` is a dict of a pipeline's parts: `model`, `train_config`, `train_input_config`,
`eval_config`, `eval_input_configs`, and if present `eval_input_config` (the first of those) and
`graph_rewriter_config`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from google.protobuf.message import Message

from object_detection.config import external_params, families, parts, pipeline
from object_detection.config.parts import Configs
from object_detection.core import arguments
from object_detection.core.files import PathLike
from object_detection.protos import image_resizer_pb2, model_pb2, train_pb2
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

# The type of each argument that is easily mixed up with another, and where to get one.
_ARGUMENTS: dict[str, tuple[type, str]] = {
    "configs": (Mapping, "get_configs_from_pipeline_file(path)"),
    "pipeline_config": (TrainEvalPipelineConfig, "create_pipeline_proto_from_configs(configs)"),
    "model_config": (model_pb2.DetectionModel, "configs['model']"),
    "train_config": (train_pb2.TrainConfig, "configs['train_config']"),
    "image_resizer_config": (image_resizer_pb2.ImageResizer, "get_image_resizer_config(model)"),
}


def get_configs_from_pipeline_file(
    pipeline_config_path: PathLike, config_override: str | None = None
) -> Configs:
    """Reads a config. `config_override` is config text: it replaces scalars and extends lists."""
    arguments.require_path(pipeline_config_path, "pipeline_config_path")
    fix = "Pass text, such as `train_config { batch_size: 8 }`."
    arguments.require(config_override or "", str, "config_override", "config text", fix)
    return parts.split(pipeline.load(pipeline_config_path, config_override))


def create_configs_from_pipeline_proto(pipeline_config: TrainEvalPipelineConfig) -> Configs:
    """The parts are live: editing one edits `pipeline_config`."""
    _require(pipeline_config, "pipeline_config")
    return parts.split(pipeline_config)


def create_pipeline_proto_from_configs(configs: Configs) -> TrainEvalPipelineConfig:
    _require(configs, "configs")
    return parts.join(configs)


def save_pipeline_config(pipeline_config: TrainEvalPipelineConfig, directory: PathLike) -> None:
    """Writes `pipeline.config` into `directory`, which is created if need be."""
    _require(pipeline_config, "pipeline_config")
    arguments.require_path(directory, "directory")
    pipeline.save(pipeline_config, os.path.join(directory, "pipeline.config"))


def clear_fine_tune_checkpoint(
    pipeline_config_path: PathLike, new_pipeline_config_path: PathLike
) -> None:
    """Writes a copy of a config that trains from scratch."""
    arguments.require_path(pipeline_config_path, "pipeline_config_path")
    config = pipeline.load(pipeline_config_path)
    config.train_config.fine_tune_checkpoint = ""
    config.train_config.load_all_detection_checkpoint_vars = False
    pipeline.save(config, new_pipeline_config_path)


def get_configs_from_multiple_files(
    model_config_path: PathLike = "",
    train_config_path: PathLike = "",
    train_input_config_path: PathLike = "",
    eval_config_path: PathLike = "",
    eval_input_config_path: PathLike = "",
    graph_rewriter_config_path: PathLike = "",
) -> Configs:
    """Reads each part from a file of its own. Parts without a path are left out."""
    return parts.load_separately(
        {
            "model": model_config_path,
            "train_config": train_config_path,
            "train_input_config": train_input_config_path,
            "eval_config": eval_config_path,
            "eval_input_config": eval_input_config_path,
            "graph_rewriter_config": graph_rewriter_config_path,
        }
    )


def get_number_of_classes(model_config: model_pb2.DetectionModel) -> int:
    _require(model_config, "model_config")
    return families.block(model_config).num_classes


def get_image_resizer_config(
    model_config: model_pb2.DetectionModel,
) -> image_resizer_pb2.ImageResizer:
    _require(model_config, "model_config")
    return families.block(model_config).image_resizer


def get_spatial_image_size(image_resizer_config: image_resizer_pb2.ImageResizer) -> list[int]:
    """`[height, width]` after resizing, or `[-1, -1]` if that depends on the image."""
    _require(image_resizer_config, "image_resizer_config")
    return list(pipeline.input_size(image_resizer_config) or (-1, -1))


def get_optimizer_type(train_config: train_pb2.TrainConfig) -> str | None:
    """The optimizer's field name, such as `momentum_optimizer`."""
    _require(train_config, "train_config")
    return train_config.optimizer.WhichOneof("optimizer")


def get_learning_rate_type(optimizer_config: Message) -> str | None:
    """The schedule's field name. `optimizer_config` is a block such as `momentum_optimizer`."""
    if not hasattr(optimizer_config, "learning_rate"):
        fix = "Pass a block such as `configs['train_config'].optimizer.momentum_optimizer`."
        arguments.refuse(optimizer_config, "optimizer_config", "one optimizer's block", fix)
    return optimizer_config.learning_rate.WhichOneof("learning_rate")


def update_fine_tune_checkpoint_type(train_config: train_pb2.TrainConfig) -> None:
    """Fills in an empty `fine_tune_checkpoint_type` from `from_detection_checkpoint`."""
    _require(train_config, "train_config")
    if not train_config.fine_tune_checkpoint_type:
        from_detection = train_config.from_detection_checkpoint
        train_config.fine_tune_checkpoint_type = "detection" if from_detection else "classification"


def merge_external_params_with_configs(
    configs: Configs, hparams: Any = None, kwargs_dict: Mapping[str, object] | None = None
) -> Configs:
    """Applies the overrides in `hparams.values()`, then those in `kwargs_dict`, to `configs`.

    docs/configs.md lists the keys.
    """
    _require(configs, "configs")
    if hparams and not (hasattr(hparams, "values") and isinstance(hparams.values(), Mapping)):
        wanted = "an object whose `values()` gives a dict"
        arguments.refuse(hparams, "hparams", wanted, "Pass overrides as `kwargs_dict={...}`.")
    fix = "Pass a dict, such as `{'batch_size': 8}`."
    arguments.require(kwargs_dict or {}, Mapping, "kwargs_dict", "a dict", fix)
    external_params.apply(configs, hparams.values() if hparams else {})
    external_params.apply(configs, kwargs_dict or {})
    return configs


def _require(value: object, name: str) -> None:
    kind, source = _ARGUMENTS[name]
    wanted = "a dict of a config's parts" if kind is Mapping else f"a proto of type {kind.__name__}"
    arguments.require(value, kind, name, wanted, f"Pass `{source}`.")
