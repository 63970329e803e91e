"""D-FINE's encoder: attention within the coarsest map, then a pyramid down and up again."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.blocks import Block, Sequential, conv_block, depthwise_block, upsample
from object_detection.nn.layers import Module
from object_detection.nn.style import Norm, Style, swish, variance_scaling
from object_detection.nn.transformer import TEMPERATURE, Encoder, Stack, cells_of

_PLAIN = Style(variance_scaling(), norm=Norm(momentum=0.9, epsilon=1e-5))
_ACTIVATED = _PLAIN.replace(activation=swish)


@dataclasses.dataclass(frozen=True)
class FusionSizes:
    channels: int
    blocks: int


class TwinConv(Module):
    """The sum of a 3x3 and a 1x1 convolution, each with its own norm (arXiv:2101.03697)."""

    def __init__(self, name: str, channels: int) -> None:
        self.wide = conv_block(f"{name}/conv1", channels, channels, 3, _PLAIN)
        self.narrow = conv_block(f"{name}/conv2", channels, channels, 1, _PLAIN)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        return swish(self.wide(x, mode) + self.narrow(x, mode))


class Branch(Module):
    """A deep path and a shallow one, and a 3x3 convolution of their sum."""

    def __init__(self, name: str, before: int, sizes: FusionSizes) -> None:
        channels = sizes.channels
        self.entry = conv_block(f"{name}/entry", before, channels, 1, _ACTIVATED)
        self.deep = Sequential(TwinConv(f"{name}/deep/{n}", channels) for n in range(sizes.blocks))
        self.shallow = conv_block(f"{name}/shallow", before, channels, 1, _ACTIVATED)
        self.exit = conv_block(f"{name}/exit", channels, channels, 3, _ACTIVATED)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        return self.exit(self.deep(self.entry(x, mode), mode) + self.shallow(x, mode), mode)


class Fusion(Module):
    """Two maps of one size to one (GELAN, arXiv:2402.13616)."""

    def __init__(self, name: str, channels: int, sizes: FusionSizes) -> None:
        self.entry = conv_block(f"{name}/entry", 2 * channels, 2 * channels, 1, _ACTIVATED)
        self.first = Branch(f"{name}/branch1", channels, sizes)
        self.second = Branch(f"{name}/branch2", sizes.channels, sizes)
        joined = 2 * (channels + sizes.channels)
        self.exit = conv_block(f"{name}/exit", joined, channels, 1, _ACTIVATED)

    def __call__(self, resampled: tf.Tensor, own: tf.Tensor, mode: Mode) -> tf.Tensor:
        x = self.entry(tf.concat([resampled, own], axis=3), mode)
        first = self.first(tf.split(x, 2, axis=3)[1], mode)
        return self.exit(tf.concat([x, first, self.second(first, mode)], axis=3), mode)


class HybridEncoder(Module):
    """Maps of static sizes, each half of the one before, to maps of `out_channels`."""

    def __init__(
        self,
        name: str,
        in_channels: Sequence[int],
        out_channels: int,
        stack: Stack,
        fusion: FusionSizes,
    ) -> None:
        channels, steps = stack.channels, range(len(in_channels) - 1)
        self.out_channels = [out_channels] * len(in_channels)
        self.inputs = [
            conv_block(f"{name}/inputs/{level}", before, channels, 1, _PLAIN)
            for level, before in enumerate(in_channels)
        ]
        self.encoder = Encoder(f"{name}/encoder", stack)
        self.laterals = [
            conv_block(f"{name}/laterals/{n}", channels, channels, 1, _PLAIN) for n in steps
        ]
        self.top_down = [Fusion(f"{name}/top_down/{n}", channels, fusion) for n in steps]
        self.halvings = [_halving(f"{name}/halvings/{n}", channels) for n in steps]
        self.bottom_up = [Fusion(f"{name}/bottom_up/{n}", channels, fusion) for n in steps]
        self.outputs = [
            conv_block(f"{name}/outputs/{level}", channels, out_channels, 1, _PLAIN)
            for level in range(len(in_channels) if out_channels != channels else 0)
        ]

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        *finer, x = (block(each, mode) for block, each in zip(self.inputs, maps, strict=True))
        _, height, width, channels = x.shape
        position = tf.cast(_grid_code(height, width, channels), x.dtype)
        x = tf.reshape(self.encoder(cells_of(x), position, mode), [-1, height, width, channels])

        coarser = []
        for lateral, fuse, own in zip(self.laterals, self.top_down, finer[::-1], strict=True):
            coarser.append(lateral(x, mode))
            x = fuse(upsample(coarser[-1]), own, mode)
        results = [x]
        for halve, fuse, own in zip(self.halvings, self.bottom_up, coarser[::-1], strict=True):
            results.append(fuse(halve(results[-1], mode), own, mode))
        if not self.outputs:
            return results
        return [block(each, mode) for block, each in zip(self.outputs, results, strict=True)]


def _halving(name: str, channels: int) -> Sequential[Block]:
    mix = conv_block(f"{name}/conv1", channels, channels, 1, _PLAIN)
    shrink = depthwise_block(f"{name}/conv2", channels, 3, _PLAIN, stride=2, padding="EXPLICIT")
    return Sequential([mix, shrink])


def _grid_code(height: int, width: int, channels: int) -> np.ndarray:
    """[1, height * width, channels]: the sines and cosines of each cell's row, then its column."""
    frequencies = TEMPERATURE ** -np.linspace(0, 1, channels // 4, endpoint=False)
    angles = np.indices((height, width)).reshape(2, 1, -1, 1) * frequencies
    waves = [wave(axis) for axis in angles for wave in (np.sin, np.cos)]
    return np.concatenate(waves, axis=-1).astype(np.float32)
