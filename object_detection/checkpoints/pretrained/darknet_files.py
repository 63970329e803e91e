"""Reads a backbone from Darknet weights, whether of a backbone alone or of a whole detector."""

from __future__ import annotations

from object_detection.checkpoints.darknet import weights
from object_detection.checkpoints.pretrained.types import FileWeights, Target, Value


def read(path: str, target: Target) -> FileWeights:
    values = weights.parse(target.model, path).values
    return FileWeights(
        {id(saved.variable): Value(saved.key, saved.array) for saved in values},
        [saved.key for saved in values if saved.part != "backbone"],
    )
