"""Necks that bring a backbone's coarse maps back to one fine map."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.blocks import Block, Sequential, conv_block, upsample_like
from object_detection.nn.layers import Conv, Module
from object_detection.nn.style import Norm, Style
from object_detection.ops.resize import spatial_size

_STYLE = Style(norm=Norm(), activation=tf.nn.relu, bias=True)


class TransposedConv(Conv):
    """[B, h, w, in] to [B, h * stride, w * stride, out]."""

    def add_kernels(self, in_channels: int, style: Style) -> None:
        shape = (*self.size, self.out_channels, in_channels)
        self.kernel = self.add_kernel("kernel", shape, style)

    def scaled_kernel(self, scale: tf.Tensor) -> tf.Tensor:
        return self.kernel * tf.expand_dims(scale, 1)

    def multiply(self, x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        height, width = (side * self.stride for side in spatial_size(x))
        shape = [x.shape[0] or tf.shape(x)[0], height, width, self.out_channels]
        return tf.nn.conv2d_transpose(x, kernel, shape, self.stride)


class Deconvolutions(Module):
    """Doubles the coarsest map's size once for each of `channels` (arXiv:1804.06208)."""

    def __init__(self, name: str, in_channels: int, channels: Sequence[int], size: int) -> None:
        """`size` is that of the convolution before each doubling."""
        blocks = []
        for number, (before, after) in enumerate(itertools.pairwise([in_channels, *channels])):
            doubling = TransposedConv(
                f"{name}/transposed_{number}", after, after, 3, _STYLE, stride=2
            )
            blocks.append(conv_block(f"{name}/conv_{number}", before, after, size, _STYLE))
            blocks.append(Block(doubling, _STYLE))
        self.blocks = Sequential(blocks)
        self.out_channels = [channels[-1]]

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        return [self.blocks(maps[-1], mode)]


class NarrowingPyramid(Module):
    """A feature pyramid that loses channels on its way down, and gives only its finest map."""

    def __init__(
        self,
        name: str,
        in_channels: Sequence[int],
        channels: Sequence[int],
        *,
        separable: bool = False,
        bilinear: bool = False,
    ) -> None:
        """`in_channels` starts at the finest map, and `channels` at the coarsest."""
        self.top = Conv(f"{name}/top", in_channels[-1], channels[0], 1, _STYLE)
        self.steps = [
            (
                Conv(f"{name}/lateral_{number}", lateral, before, 1, _STYLE),
                conv_block(f"{name}/conv_{number}", before, after, 3, _STYLE, separable=separable),
            )
            for number, (lateral, (before, after)) in enumerate(
                zip(reversed(in_channels[:-1]), itertools.pairwise(channels), strict=True)
            )
        ]
        self.upsample = _bilinear_like if bilinear else upsample_like
        self.out_channels = [channels[-1]]

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        x = self.top(maps[-1])
        for (lateral, smooth), finer in zip(self.steps, reversed(maps[:-1]), strict=True):
            x = smooth(self.upsample(x, finer) + lateral(finer), mode)
        return [x]


def _bilinear_like(x: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.image.resize(x, spatial_size(target)), x.dtype)
