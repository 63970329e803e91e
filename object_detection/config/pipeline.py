"""Loading and saving pipeline configs."""

from __future__ import annotations

import os
from typing import Any

from object_detection.config.text import text_files, text_parser
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.protos import model_pb2
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

MAX_BYTES = 4 * 2**20

# For each kind of schedule, the field that holds its constant, initial or base rate.
MAIN_RATE_FIELDS = {
    "constant_learning_rate": "learning_rate",
    "exponential_decay_learning_rate": "initial_learning_rate",
    "manual_step_learning_rate": "initial_learning_rate",
    "cosine_decay_learning_rate": "learning_rate_base",
}


def load(
    path: files.PathLike, override: str | None = None, findings: Findings | None = None
) -> TrainEvalPipelineConfig:
    """Reads a config, and merges the config text `override` into it.

    A fault is raised. Notes and warnings go to `findings`, or without it to the log.
    """
    pipeline = TrainEvalPipelineConfig()
    with text_files.collecting(findings) as collected:
        text_files.merge_file(path, pipeline, MAX_BYTES, collected)
        if override:
            text_parser.merge(override, pipeline, "config_override", collected)
    if not pipeline.ListFields():
        raise InputError(
            "The config is empty.",
            place=os.fspath(path),
            fix="Start from a sample config. `object-detection models` lists them.",
        )
    return pipeline


def parse(
    text: str, place: str = "config", findings: Findings | None = None
) -> TrainEvalPipelineConfig:
    """Like `load`, for text. Messages call it `place`."""
    pipeline = TrainEvalPipelineConfig()
    with text_files.collecting(findings) as collected:
        text_parser.merge(text, pipeline, place, collected)
    return pipeline


def to_text(pipeline: TrainEvalPipelineConfig) -> str:
    return text_files.to_text(pipeline)


def save(pipeline: TrainEvalPipelineConfig, path: files.PathLike) -> None:
    files.write_text(path, to_text(pipeline))


def family(model_config: model_pb2.DetectionModel) -> Any:
    """The `ssd`, `faster_rcnn`, `center_net` or `yolo` block that the model has."""
    name = model_config.WhichOneof("model")
    if name is None or name == "experimental_model":
        raise InputError(
            "`experimental_model` is not supported." if name else "The config names no model.",
            place="model",
            fix="Give it an `ssd`, `faster_rcnn`, `center_net` or `yolo` block.",
        )
    return getattr(model_config, name)


def input_size(image_resizer: Any) -> tuple[int, int] | None:
    """The (height, width) of every resized image, or None if it depends on the image."""
    kind = image_resizer.WhichOneof("image_resizer_oneof")
    if kind is None:
        raise InputError(
            "No resizer is chosen.",
            place="image_resizer",
            fix="Add one, such as `fixed_shape_resizer { height: 320 width: 320 }`.",
        )
    resizer = getattr(image_resizer, kind)
    if kind == "fixed_shape_resizer":
        return resizer.height, resizer.width
    if kind == "keep_aspect_ratio_resizer" and resizer.pad_to_max_dimension:
        return resizer.max_dimension, resizer.max_dimension
    return None
