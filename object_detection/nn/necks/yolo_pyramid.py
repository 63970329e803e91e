"""YOLOv3's way from coarse maps to fine ones: it concatenates where a feature pyramid adds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.blocks import Sequential, conv_block, upsample_like
from object_detection.nn.layers import Module
from object_detection.nn.style import Style


class ScalePlan(NamedTuple):
    width: int  # Of the 1x1 convolutions. The 3x3 ones are twice as wide.
    depth: int  # The convolutions of the trunk, which are 1x1 and 3x3 by turns.


class Scale(Module):
    """`entry` takes the coarser scale's trunk, and `exit` makes this scale's output of its own."""

    def __init__(
        self, name: str, lateral: int, coarser: int | None, plan: ScalePlan, style: Style
    ) -> None:
        """`lateral` and `coarser` are the channels of the backbone's map and of that trunk."""
        self.entry, channels, blocks = None, lateral, []
        if coarser is not None:
            self.entry = conv_block(f"{name}/entry", coarser, plan.width, 1, style)
            channels += plan.width
        for index in range(plan.depth):
            size, after = (3, 2 * plan.width) if index % 2 else (1, plan.width)
            blocks.append(conv_block(f"{name}/trunk{index}", channels, after, size, style))
            channels = after
        self.trunk, self.trunk_channels = Sequential(blocks), channels
        self.exit = conv_block(f"{name}/exit", channels, 2 * plan.width, 3, style)


class YoloPyramid(Module):
    """Every list here runs from the finest scale to the coarsest."""

    def __init__(
        self, name: str, in_channels: Sequence[int], plans: Sequence[ScalePlan], style: Style
    ) -> None:
        self.scales: list[Scale] = []
        for index in reversed(range(len(plans))):
            coarser = self.scales[0].trunk_channels if self.scales else None
            scale = Scale(f"{name}/scale{index}", in_channels[index], coarser, plans[index], style)
            self.scales.insert(0, scale)
        self.out_channels = [scale.exit.out_channels for scale in self.scales]

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        outputs, trunk = [], None
        for scale, x in zip(self.scales[::-1], maps[::-1], strict=True):
            if scale.entry is not None:
                x = tf.concat([upsample_like(scale.entry(trunk, mode), x), x], axis=3)
            trunk = scale.trunk(x, mode)
            outputs.append(scale.exit(trunk, mode))
        return outputs[::-1]
