"""Builds a pipeline's model with our builder, or with one that a user has put in its place."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


def model_of(
    pipeline: TrainEvalPipelineConfig, build: Callable[..., Any], *, is_training: bool
) -> Any:
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader]
    channels = max(reader.num_additional_channels for reader in readers)
    # Users' builders know only the first two keywords.
    extra = {"num_additional_channels": channels} if channels else {}
    return build(model_config=pipeline.model, is_training=is_training, **extra)
