"""What all backbones offer."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.layers import Module


class Stage(NamedTuple):
    """A step of a backbone, and the map that it gives."""

    name: str
    module: Any  # Called with (x, mode).
    channels: int
    stride: int


class Backbone(Module):
    """A run of named stages, some of whose maps are its outputs."""

    def __init__(self, stages: Sequence[Stage], outputs: Sequence[str]) -> None:
        self.stages = list(stages)
        by_name = {stage.name: stage for stage in stages}
        self.outputs = list(outputs)
        self.out_channels = [by_name[name].channels for name in outputs]
        self.out_strides = [by_name[name].stride for name in outputs]

    def __call__(self, images: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        """[B, H, W, channels] to one [B, H / stride, W / stride, c] for each output."""
        maps, x = {}, images
        for stage in self.stages:
            maps[stage.name] = x = stage.module(x, mode)
            if all(name in maps for name in self.outputs):
                break
        return [maps[name] for name in self.outputs]


def up_to_last(stages: Sequence[Stage], outputs: Sequence[str]) -> list[Stage]:
    """`stages` without those after the last output."""
    last = max(index for index, stage in enumerate(stages) if stage.name in outputs)
    return list(stages[: last + 1])
