"""A config as the dict of its parts that `config_util` hands out."""

from __future__ import annotations

import os
from typing import Any

from object_detection.config import pipeline as pipelines
from object_detection.config.text import text_files, text_parser
from object_detection.core import files
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

Configs = dict[str, Any]

# The key of each single part, and its field in the pipeline.
_FIELDS = {
    "model": "model",
    "train_config": "train_config",
    "train_input_config": "train_input_reader",
    "eval_config": "eval_config",
    "graph_rewriter_config": "graph_rewriter",
}
SINGLE_KEYS = tuple(_FIELDS)


def split(pipeline: TrainEvalPipelineConfig) -> Configs:
    """The values are live: editing one edits `pipeline`."""
    configs = {key: getattr(pipeline, field) for key, field in _FIELDS.items()}
    if not pipeline.HasField("graph_rewriter"):
        del configs["graph_rewriter_config"]
    configs["eval_input_configs"] = pipeline.eval_input_reader
    if pipeline.eval_input_reader:
        configs["eval_input_config"] = pipeline.eval_input_reader[0]
    return configs


def join(configs: Configs) -> TrainEvalPipelineConfig:
    """A new pipeline. Parts that hold nothing stay unset, so that `join` undoes `split`."""
    pipeline = TrainEvalPipelineConfig()
    for key, field in _FIELDS.items():
        if key in configs and (configs[key].ListFields() or key == "graph_rewriter_config"):
            getattr(pipeline, field).CopyFrom(configs[key])
    pipeline.eval_input_reader.extend(configs.get("eval_input_configs", ()))
    return pipeline


def load_separately(paths: dict[str, files.PathLike]) -> Configs:
    """Reads one file for each key that has a path. The eval reader's key is `eval_input_config`."""
    blank = TrainEvalPipelineConfig(eval_input_reader=[{}], graph_rewriter={})
    configs = {key: part for key, part in split(blank).items() if paths.get(key)}
    with text_files.collecting(None) as findings:
        for key, part in configs.items():
            text = files.read_text(paths[key], pipelines.MAX_BYTES)
            text_parser.merge(text, part, os.fspath(paths[key]), findings)
    if "eval_input_config" in configs:
        configs["eval_input_configs"] = [configs["eval_input_config"]]
    return configs
