"""Builds a model from the `model` block of a config."""

from __future__ import annotations

import importlib
from collections.abc import Callable

from object_detection.config import checks, families
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel
from object_detection.detectors.common.builder import Builder, Preprocess, Request
from object_detection.detectors.common.builders import resizers
from object_detection.protos import model_pb2
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

ModelBuilder = Callable[..., DetectionModel]

# Your own feature extractors, by the `type` that names them in a config. They win over ours.
SSD_KERAS_FEATURE_EXTRACTOR_CLASS_MAP: dict[str, Callable[..., object]] = {}
FASTER_RCNN_KERAS_FEATURE_EXTRACTOR_CLASS_MAP: dict[str, Callable[..., object]] = {}
CENTER_NET_EXTRACTOR_FUNCTION_MAP: dict[str, Callable[..., object]] = {}


def build(
    model_config: model_pb2.DetectionModel,
    is_training: bool,
    add_summaries: bool = True,
    *,
    num_additional_channels: int = 0,
) -> DetectionModel:
    """Returns the model with all its variables, freshly initialised.

    `is_training` decides whether its methods use dropout and the statistics of the batch.
    `add_summaries` has no effect: models write none. `num_additional_channels` is the input
    reader's. A config that cannot be built raises a `ValueError`.
    """
    builder, request = _look_up(model_config, is_training, 3 + num_additional_channels)
    return builder.build(families.block(model_config), request)


def of_pipeline(
    pipeline: TrainEvalPipelineConfig, build: ModelBuilder, *, is_training: bool
) -> DetectionModel:
    """Internal: its model, by our `build` or by one that a user has put in its place."""
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader]
    channels = max(reader.num_additional_channels for reader in readers)
    # Users' builders know only the first two keywords.
    extra = {"num_additional_channels": channels} if channels else {}
    return build(model_config=pipeline.model, is_training=is_training, **extra)


def build_preprocessor(model_config: model_pb2.DetectionModel) -> Preprocess:
    """Returns the model's `preprocess` without building its network."""
    builder, request = _look_up(model_config, is_training=False, channels=3)
    return builder.preprocessor(families.block(model_config), request)


def users_extractors(model_config: model_pb2.DetectionModel) -> dict[str, Callable[..., object]]:
    """Internal: those for the config's family. Read at each call, as scripts replace the dicts."""
    return {
        "ssd": SSD_KERAS_FEATURE_EXTRACTOR_CLASS_MAP,
        "faster_rcnn": FASTER_RCNN_KERAS_FEATURE_EXTRACTOR_CLASS_MAP,
        "center_net": CENTER_NET_EXTRACTOR_FUNCTION_MAP,
    }.get(model_config.WhichOneof("model") or "", {})


def _look_up(
    model_config: model_pb2.DetectionModel, is_training: bool, channels: int
) -> tuple[Builder[families.Block], Request]:
    """The builder of the config's family, and what to pass it."""
    if not isinstance(model_config, model_pb2.DetectionModel):
        raise InputError(
            f"model_config is a {type(model_config).__name__}, not a model_pb2.DetectionModel.",
            fix="Pass `configs['model']` or `pipeline_config.model`.",
        )
    registered = users_extractors(model_config)
    checks.require_buildable(model_config, is_training, registered)
    family, config = families.of(model_config), families.block(model_config)
    resizer = resizers.build(config.image_resizer)
    users_extractor = registered.get(config.feature_extractor.type)
    request = Request(is_training, resizer, 1 if resizer.grayscale else channels, users_extractor)
    return importlib.import_module(f"{family.package}.build").BUILDER, request
