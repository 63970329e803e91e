"""The neck of the first SSD (arXiv:1512.02325): ever smaller maps after the backbone's."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.blocks import Block, Sequential, conv_block, depthwise_block
from object_detection.nn.layers import Module
from object_detection.nn.style import Style


class ExtraMaps(Module):
    """Passes the backbone's maps on, and appends one for each (inner, out) pair of `depths`."""

    def __init__(
        self,
        name: str,
        in_channels: Sequence[int],
        depths: Sequence[tuple[int, int]],
        style: Style,
        *,
        depthwise: bool = False,
        padding: str = "SAME",
    ) -> None:
        self.out_channels = list(in_channels)
        self.padding = padding
        self.reductions: list[Sequential[Block]] = []
        for inner, out in depths:
            prefix = f"{name}/map_{len(self.out_channels)}"
            steps = [conv_block(f"{prefix}_reduce", self.out_channels[-1], inner, 1, style)]
            if depthwise:
                spatial = style.with_default_kernels()
                steps += [
                    depthwise_block(
                        f"{prefix}_depthwise", inner, 3, spatial, stride=2, padding=padding
                    ),
                    conv_block(f"{prefix}_conv", inner, out, 1, style),
                ]
            else:
                steps.append(
                    conv_block(f"{prefix}_conv", inner, out, 3, style, stride=2, padding=padding)
                )
            self.reductions.append(Sequential(steps))
            self.out_channels.append(out)

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        levels = list(maps)
        for reduction in self.reductions:
            levels.append(reduction(levels[-1], mode))
        return levels
