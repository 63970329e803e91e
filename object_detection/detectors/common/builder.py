"""What `model_builder` needs of a family: each `build.py` ends with a `BUILDER`."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import tensorflow as tf

from object_detection.config import families
from object_detection.core.model import DetectionModel
from object_detection.core.types import Inputs
from object_detection.ops.resize import Resizer

Config = TypeVar("Config", bound=families.Block)
Preprocess = Callable[[tf.Tensor], Inputs]


@dataclasses.dataclass(frozen=True)
class Request:
    """What every family builds from, besides its own block of the config."""

    is_training: bool
    resizer: Resizer
    in_channels: int  # Of what the resizer gives.
    # What makes the feature extractor, if the config names one that the user has registered.
    users_extractor: Callable[..., Any] | None

    @property
    def image_shape(self) -> list[int]:
        """A height, width and depth that the network could get."""
        return [*(self.resizer.static_size or (256, 256)), self.in_channels]


@dataclasses.dataclass(frozen=True)
class Builder(Generic[Config]):
    """Both functions take the family's block of the config."""

    build: Callable[[Config, Request], DetectionModel]
    # The model's `preprocess`, without the cost of building its network.
    preprocessor: Callable[[Config, Request], Preprocess]
