"""What a reader of weights is given, and what it answers."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.checkpoints import matching
from object_detection.core.model import DetectionModel


@dataclasses.dataclass(frozen=True)
class Target:
    """A model, and the part of it that a classification checkpoint fills."""

    model: DetectionModel
    backbone: tf.Module

    @functools.cached_property
    def layers(self) -> list[dict[str, tf.Variable]]:
        """The backbone's layers in their order in checkpoints, each with its variables by key."""
        layers: dict[str, dict[str, tf.Variable]] = {}
        root = tf.train.Checkpoint(backbone=self.backbone)
        for path, variable in matching.variables_by_path(root).items():
            layer, _, key = path.rpartition("/")
            layers.setdefault(layer, {})[key] = variable
        return list(layers.values())

    @property
    def variables(self) -> list[tf.Variable]:
        return [variable for layer in self.layers for variable in layer.values()]


class Value(NamedTuple):
    key: str  # What the file calls it.
    array: np.ndarray  # With its axes in TensorFlow's order.


class FileWeights(NamedTuple):
    """What a file has for each variable, by the variable's `id`. Shapes are not yet compared."""

    values: Mapping[int, Value]
    unused: Sequence[str] = ()  # The keys of the file's other values.


Reader = Callable[[str, Target], FileWeights]
