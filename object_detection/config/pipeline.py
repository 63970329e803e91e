"""Loading and saving pipeline configs."""

from __future__ import annotations

import os

from object_detection.config import schema
from object_detection.config.text import text_files, text_parser
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.protos.image_resizer_pb2 import ImageResizer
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
    with text_files.collecting(findings) as collected:
        pipeline = parse(files.read_text(path, MAX_BYTES), os.fspath(path), collected)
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


def input_size(image_resizer: ImageResizer) -> tuple[int, int] | None:
    """The (height, width) of every resized image, or None if it depends on the image."""
    kind, resizer = schema.chosen(image_resizer, "image_resizer")
    if kind == "fixed_shape_resizer":
        return resizer.height, resizer.width
    if kind == "keep_aspect_ratio_resizer" and resizer.pad_to_max_dimension:
        return resizer.max_dimension, resizer.max_dimension
    return None
