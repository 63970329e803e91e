"""Necks that give a transformer one map."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.attention import LayerNorm
from object_detection.nn.blocks import Sequential
from object_detection.nn.layers import Conv, Module
from object_detection.nn.style import Style, swish


class Projection(Module):
    """DETR's: a 1x1 convolution of the backbone's last map."""

    def __init__(self, name: str, in_channels: int, channels: int) -> None:
        self.conv = Conv(f"{name}/projection", in_channels, channels, 1, Style())
        self.out_channels = [channels]

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        return [self.conv(maps[-1], mode)]


class _Unit(Module):
    """A convolution, a norm of each cell, and swish."""

    def __init__(self, name: str, before: int, after: int, size: int, epsilon: float) -> None:
        self.conv = Conv(f"{name}/conv", before, after, size, Style(bias=False))
        self.norm = LayerNorm(f"{name}/norm", after, epsilon)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        return swish(self.norm(self.conv(x, mode), mode))


class ChainProjector(Module):
    """RF-DETR's, known as C2f: joins maps of one size, and mixes each link of a chain on them."""

    def __init__(
        self, name: str, in_channels: int, channels: int, inner: int, blocks: int, epsilon: float
    ) -> None:
        self.entry = _Unit(f"{name}/entry", in_channels, 2 * inner, 1, epsilon)
        self.chain = [
            Sequential(_Unit(f"{name}/chain/{n}/conv{k}", inner, inner, 3, epsilon) for k in (1, 2))
            for n in range(blocks)
        ]
        self.exit = _Unit(f"{name}/exit", (2 + blocks) * inner, channels, 1, epsilon)
        self.norm = LayerNorm(f"{name}/norm", channels, 1e-6)
        self.out_channels = [channels]

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        parts = list(tf.split(self.entry(tf.concat(list(maps), axis=3), mode), 2, axis=3))
        for link in self.chain:
            parts.append(link(parts[-1], mode))
        return [self.norm(self.exit(tf.concat(parts, axis=3), mode), mode)]
