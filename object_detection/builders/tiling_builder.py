"""Internal: a model's `tiling` block to its grid. No TensorFlow is imported."""

from __future__ import annotations

import dataclasses

from object_detection.config import families, pipeline
from object_detection.core.errors import InputError
from object_detection.ops.tiles import Tiling
from object_detection.protos.model_pb2 import DetectionModel


def build(model_config: DetectionModel) -> Tiling | None:
    """None for a model that takes whole images."""
    if not model_config.HasField("tiling"):
        return None
    config = model_config.tiling
    try:
        tiling = Tiling.of(*_size(model_config))
        overlap = config.overlap if config.HasField("overlap") else tiling.overlap
        return dataclasses.replace(tiling, overlap=overlap, batch_size=config.batch_size)
    except InputError as error:
        raise InputError(error.problem, place="model.tiling", fix=error.fix) from None


def _size(model_config: DetectionModel) -> tuple[int, int]:
    config = model_config.tiling
    if config.HasField("height") != config.HasField("width"):
        raise InputError("Only one of height and width is set.", fix="Set both or neither.")
    if config.HasField("height"):
        return config.height, config.width
    if size := pipeline.input_size(families.block(model_config).image_resizer):
        return size
    raise InputError(
        "The image_resizer has no fixed size that a tile could take.", fix="Set height and width."
    )
