"""The layers that have channels for each class, and how those follow a class to another id."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from object_detection.detectors.centernet import objects
from object_detection.detectors.centernet.detector import CenterNet
from object_detection.detectors.rcnn.detector import RCNN
from object_detection.detectors.ssd.detector import SSD
from object_detection.detectors.yolo.detector import CHANNELS_BEFORE_CLASSES, Yolo
from object_detection.nn.blocks import Block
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


def class_axes(detector: object) -> dict[int, ClassAxis] | None:
    """By the `id` of each class-dependent variable. None for a model whose layers are unknown."""
    if not isinstance(detector, SSD | RCNN | CenterNet | Yolo):
        return None
    return {
        id(variable): ClassAxis(detector.num_classes, lead, width)
        for output, lead, width in _outputs(detector)
        for variable in _by_output_channel(output)
    }


def _outputs(detector: SSD | RCNN | CenterNet | Yolo) -> Iterator[tuple[Block | Linear, int, int]]:
    if isinstance(detector, SSD):
        background = detector.head.options.class_columns - detector.num_classes
        for branch in detector.head.class_branches:
            yield branch.steps[-1], background, 1
    elif isinstance(detector, Yolo):
        for conv in detector.outputs:
            yield conv, CHANNELS_BEFORE_CLASSES, 1
    elif isinstance(detector, CenterNet):
        for head in [*detector.heads[objects.CENTER], *detector.heads.get(objects.MASK, [])]:
            yield head.output, 0, 1
    elif detector.classifier is not None:
        box_head, mask_head = detector.classifier.head, detector.mask_head
        yield box_head.class_branch.steps[-1], 1, 1
        if box_head.boxes_per_region > 1:
            yield box_head.box_branch.steps[-1], 0, 4
        if mask_head is not None and mask_head.options.masks > 1:
            yield mask_head.blocks[-1], 0, 1


def _by_output_channel(output: Block | Linear) -> list[object]:
    if isinstance(output, Block):
        return [*_by_output_channel(output.conv), *(output.norm.variables if output.norm else [])]
    return [output.kernel] if output.bias is None else [output.kernel, output.bias]
