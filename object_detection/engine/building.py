"""Builds a pipeline's model with our builder, or with one that a user has put in its place."""

from __future__ import annotations

from collections.abc import Callable

from object_detection.core.model import DetectionModel
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

ModelBuilder = Callable[..., DetectionModel]


def model_of(
    pipeline: TrainEvalPipelineConfig, build: ModelBuilder, *, is_training: bool
) -> DetectionModel:
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader]
    channels = max(reader.num_additional_channels for reader in readers)
    # Users' builders know only the first two keywords.
    extra = {"num_additional_channels": channels} if channels else {}
    return build(model_config=pipeline.model, is_training=is_training, **extra)
