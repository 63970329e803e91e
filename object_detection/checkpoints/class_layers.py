"""The layers that have channels for each class, and how those follow a class to another id."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.nn.blocks import Block
from object_detection.nn.detector import NetworkDetector
from object_detection.nn.layers import Linear


class ClassAxis(NamedTuple):
    """A variable's last axis, which is [anchors, `lead` + `classes` · `width`], flattened."""

    classes: int
    lead: int
    width: int

    def shape_for(self, shape: tuple[int, ...], classes: int) -> tuple[int, ...]:
        """What `shape` would be with another number of classes."""
        return (*shape[:-1], self._anchors(shape) * (self.lead + classes * self.width))

    def renumbered(
        self, saved: np.ndarray, fresh: np.ndarray, sources: Mapping[int, int]
    ) -> np.ndarray:
        """`fresh`, where each id of `sources` has the channels of its source in `saved`.

        Ids count from 1. The leading channels, such as the background's, are those of `saved`.
        """
        rows = (*fresh.shape[:-1], self._anchors(fresh.shape), -1)
        result, saved = fresh.reshape(rows).copy(), saved.reshape(rows)
        result[..., : self.lead] = saved[..., : self.lead]
        for id_, source in sources.items():
            result[..., self._channels(id_)] = saved[..., self._channels(source)]
        return result.reshape(fresh.shape)

    def _anchors(self, shape: tuple[int, ...]) -> int:
        return shape[-1] // (self.lead + self.classes * self.width)

    def _channels(self, id_: int) -> slice:
        return slice(self.lead + (id_ - 1) * self.width, self.lead + id_ * self.width)


def class_axes(detector: NetworkDetector[object]) -> dict[int, ClassAxis]:
    """By the `id` of each class-dependent variable."""
    return {
        id(variable): ClassAxis(detector.num_classes, lead, width)
        for output, lead, width in detector.class_layers()
        for variable in _by_output_channel(output)
    }


def _by_output_channel(output: Block | Linear) -> list[tf.Variable]:
    if isinstance(output, Block):
        return [*_by_output_channel(output.conv), *(output.norm.variables if output.norm else [])]
    return [output.kernel] if output.bias is None else [output.kernel, output.bias]
