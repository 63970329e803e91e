"""The feature pyramid network (arXiv:1612.03144)."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.blocks import Block, conv_block, upsample_like
from object_detection.nn.layers import Module
from object_detection.nn.style import Style


class FeaturePyramid(Module):
    """Adds coarse maps into finer ones, then appends `extra_levels` still coarser maps.

    Every list here runs from the finest level to the coarsest.
    """

    def __init__(
        self,
        name: str,
        in_channels: Sequence[int],
        channels: int,
        extra_levels: int,
        style: Style,
        *,
        separable: bool = False,
        padding: str = "SAME",
        normalized_projections: bool = False,
    ) -> None:
        def conv_3x3(part: str, stride: int) -> Block:
            return conv_block(
                f"{name}/{part}",
                channels,
                channels,
                3,
                style,
                separable=separable,
                stride=stride,
                padding=padding,
            )

        linear = style.replace(activation=None) if normalized_projections else style.linear()
        self.projections = [
            conv_block(f"{name}/projection_{number}", depth, channels, 1, linear)
            for number, depth in enumerate(in_channels, 1)
        ]
        self.smoothing = [conv_3x3(f"smoothing_{n}", 1) for n in range(1, len(in_channels))]
        self.coarser = [conv_3x3(f"bottom_up_{n + 1}", 2) for n in range(extra_levels)]
        self.padding = padding
        self.out_channels = [channels] * (len(in_channels) + extra_levels)

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        levels = [self.projections[-1](maps[-1], mode)]
        for index in reversed(range(len(self.smoothing))):
            lateral = self.projections[index](maps[index], mode)
            merged = lateral + upsample_like(levels[0], lateral)
            levels.insert(0, self.smoothing[index](merged, mode))
        for block in self.coarser:
            levels.append(block(levels[-1], mode))
        return levels
