"""Stacked hourglasses, as in CornerNet (arXiv:1808.01244)."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.resnet import ResidualUnit
from object_detection.nn.blocks import Chain, conv_block, upsample_like
from object_detection.nn.layers import Module
from object_detection.nn.style import Norm, Style

_STYLE = Style(norm=Norm(momentum=0.1, epsilon=1e-5, synchronized=True), activation=tf.nn.relu)
_LINEAR = _STYLE.but(activation=None)


class Plan(NamedTuple):
    stem_channels: int
    levels: tuple[tuple[int, int], ...]  # Channels and units, from the finest level inwards.
    stacks: int = 1


PLANS = {
    10: Plan(32, ((64, 1), (64, 1))),
    20: Plan(48, ((96, 1), (96, 2), (144, 2))),
    32: Plan(48, ((96, 2), (96, 2), (144, 2), (144, 2))),
    52: Plan(64, ((128, 2), (128, 2), (192, 2), (192, 2), (192, 2), (256, 4))),
    104: Plan(128, ((256, 2), (256, 2), (384, 2), (384, 2), (384, 2), (512, 4)), stacks=2),
}


def _unit(name: str, before: int, after: int, stride: int = 1) -> ResidualUnit:
    branch = [
        conv_block(f"{name}/conv_1", before, after, 3, _STYLE, stride=stride, padding="EXPLICIT"),
        conv_block(f"{name}/conv_2", after, after, 3, _LINEAR),
    ]
    if stride == 1 and before == after:
        return ResidualUnit(branch, None, _STYLE)
    shortcut = conv_block(f"{name}/shortcut", before, after, 1, _LINEAR, stride=stride)
    return ResidualUnit(branch, shortcut, _STYLE)


def _units(name: str, before: int, channels: Sequence[int], first_stride: int = 1) -> Chain:
    return Chain(
        _unit(f"{name}_{index}", inputs, outputs, 1 if index else first_stride)
        for index, (inputs, outputs) in enumerate(zip([before, *channels], channels, strict=False))
    )


class Hourglass(Module):
    """Adds what it finds at half the size, and so on inwards, to what it finds at full size."""

    def __init__(self, name: str, levels: Sequence[tuple[int, int]]) -> None:
        (outer, count), (inner, inner_count), *deeper = levels
        self.across = _units(f"{name}/across", outer, [outer] * count)
        self.down = _units(f"{name}/down", outer, [inner] * count, first_stride=2)
        self.inside: Hourglass | Chain = (
            Hourglass(f"{name}/inside", levels[1:])
            if deeper
            else _units(f"{name}/inside", inner, [inner] * inner_count)
        )
        self.up = _units(f"{name}/up", inner, [inner] * (count - 1) + [outer])

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        coarse = self.up(self.inside(self.down(x, mode), mode), mode)
        return self.across(x, mode) + upsample_like(coarse, x)


class Junction(Module):
    """Makes the next hourglass's input from the input and the output of the one before."""

    def __init__(self, name: str, channels: int) -> None:
        self.from_input = conv_block(f"{name}/from_input", channels, channels, 1, _LINEAR)
        self.from_output = conv_block(f"{name}/from_output", channels, channels, 1, _LINEAR)
        self.unit = _unit(f"{name}/unit", channels, channels)

    def __call__(self, before: tf.Tensor, after: tf.Tensor, mode: Mode) -> tf.Tensor:
        joined = self.from_input(before, mode) + self.from_output(after, mode)
        return self.unit(tf.nn.relu(joined), mode)


class StackedHourglass(Module):
    def __init__(self, name: str, plan: Plan, in_channels: int = 3) -> None:
        channels, stacks = plan.levels[0][0], range(plan.stacks)
        self.stem = conv_block(
            f"{name}/stem", in_channels, plan.stem_channels, 7, _STYLE, stride=2, padding="EXPLICIT"
        )
        self.stem_unit = _unit(f"{name}/stem_unit", plan.stem_channels, channels, stride=2)
        self.hourglasses = [Hourglass(f"{name}/hourglass_{i}", plan.levels) for i in stacks]
        self.exits = [conv_block(f"{name}/exit_{i}", channels, channels, 3, _STYLE) for i in stacks]
        self.junctions = [Junction(f"{name}/junction_{i}", channels) for i in stacks[:-1]]
        self.out_channels = [channels] * plan.stacks

    def __call__(self, images: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        """[B, H, W, channels] to one [B, H / 4, W / 4, c] for each hourglass."""
        x, maps = self.stem_unit(self.stem(images, mode), mode), []
        for index, hourglass in enumerate(self.hourglasses):
            maps.append(self.exits[index](hourglass(x, mode), mode))
            if index < len(self.junctions):
                x = self.junctions[index](x, maps[-1], mode)
        return maps
