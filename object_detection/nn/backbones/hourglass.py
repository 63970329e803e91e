"""Stacked hourglasses, as in CornerNet (arXiv:1808.01244)."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.backbones.resnet import ResidualUnit
from object_detection.nn.blocks import Block, Sequential, conv_block, upsample_like
from object_detection.nn.layers import Module
from object_detection.nn.style import Norm, Style

STYLE = Style(norm=Norm(momentum=0.1, epsilon=1e-5, synchronized=True), activation=tf.nn.relu)


class Plan(NamedTuple):
    stem_channels: int
    levels: tuple[tuple[int, int], ...]  # Channels and units, from the finest level inwards.
    stacks: int = 1


_PLANS = {
    10: Plan(32, ((64, 1), (64, 1))),
    20: Plan(48, ((96, 1), (96, 2), (144, 2))),
    32: Plan(48, ((96, 2), (96, 2), (144, 2), (144, 2))),
    52: Plan(64, ((128, 2), (128, 2), (192, 2), (192, 2), (192, 2), (256, 4))),
    104: Plan(128, ((256, 2), (256, 2), (384, 2), (384, 2), (384, 2), (512, 4)), stacks=2),
}


def _unit(name: str, before: int, after: int, style: Style, stride: int = 1) -> ResidualUnit:
    convs = {f"{name}/conv_1": (after, 3, stride), f"{name}/conv_2": (after, 3, 1)}
    keeps_shape = stride == 1 and before == after
    return ResidualUnit(before, convs, None if keeps_shape else f"{name}/shortcut", style)


class Hourglass(Module):
    """Adds what it finds at half the size, and so on inwards, to what it finds at full size."""

    def __init__(self, name: str, levels: Sequence[tuple[int, int]], style: Style) -> None:
        def units(
            part: str, channels: list[int], first_stride: int = 1
        ) -> Sequential[ResidualUnit]:
            """`channels` has those of the input, then those after each unit."""
            return Sequential(
                _unit(f"{name}/{part}_{index}", before, after, style, 1 if index else first_stride)
                for index, (before, after) in enumerate(itertools.pairwise(channels))
            )

        (outer, count), (inner, inner_count), *deeper = levels
        self.across = units("across", [outer] * (count + 1))
        self.down = units("down", [outer] + [inner] * count, first_stride=2)
        self.inside: Hourglass | Sequential[ResidualUnit] = (
            Hourglass(f"{name}/inside", levels[1:], style)
            if deeper
            else units("inside", [inner] * (inner_count + 1))
        )
        self.up = units("up", [inner] * count + [outer])

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        coarse = self.up(self.inside(self.down(x, mode), mode), mode)
        return self.across(x, mode) + upsample_like(coarse, x)


class Junction(Module):
    """Makes the next hourglass's input from the input and the output of the one before."""

    def __init__(self, name: str, channels: int, style: Style) -> None:
        plain = style.replace(activation=None)
        self.from_input = conv_block(f"{name}/from_input", channels, channels, 1, plain)
        self.from_output = conv_block(f"{name}/from_output", channels, channels, 1, plain)
        self.unit = _unit(f"{name}/unit", channels, channels, style)

    def __call__(self, before: tf.Tensor, after: tf.Tensor, mode: Mode) -> tf.Tensor:
        joined = self.from_input(before, mode) + self.from_output(after, mode)
        return self.unit(tf.nn.relu(joined), mode)


class StackedHourglass(Backbone):
    """`variant` is the depth. It has level 2 only: a stage `exit_<i>` for each hourglass."""

    def __init__(self, options: Options) -> None:
        name, plan, style = options.scope, _PLANS[options.variant], options.style(STYLE)
        channels, stacks, first = plan.levels[0][0], range(plan.stacks), plan.stem_channels
        self.stem = conv_block(
            f"{name}/stem", options.in_channels, first, 7, style, stride=2, padding="EXPLICIT"
        )
        self.stem_unit = _unit(f"{name}/stem_unit", first, channels, style, stride=2)
        self.hourglasses = [Hourglass(f"{name}/hourglass_{i}", plan.levels, style) for i in stacks]
        self.exits = [conv_block(f"{name}/exit_{i}", channels, channels, 3, style) for i in stacks]
        self.junctions = [Junction(f"{name}/junction_{i}", channels, style) for i in stacks[:-1]]
        self.set_stages([Stage(f"exit_{i}", self.exits[i], channels, 4) for i in stacks])

    def stage_maps(self, x: tf.Tensor, mode: Mode) -> Iterator[tuple[str, tf.Tensor]]:
        x = self.stem_unit(self.stem(x, mode), mode)
        for index, stage in enumerate(self.stages):
            output = stage.module(self.hourglasses[index](x, mode), mode)
            yield stage.name, output
            if index < len(self.junctions):
                x = self.junctions[index](x, output, mode)

    def checkpoint_names(self) -> dict[str, object]:
        stem = {"conv_block": _block_names(self.stem), "residual_block": _names(self.stem_unit)}
        return {
            "downsample_input": stem,
            "hourglass_network": [_names(hourglass) for hourglass in self.hourglasses],
            "output_conv": [_block_names(block) for block in self.exits],
            "intermediate_conv1": [_block_names(each.from_input) for each in self.junctions],
            "intermediate_conv2": [_block_names(each.from_output) for each in self.junctions],
            "intermediate_residual": [_names(each.unit) for each in self.junctions],
        }

    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        return "Hourglass" if any("/downsample_input/" in path for path in kernels) else None


def _names(part: Hourglass | Sequential[ResidualUnit] | ResidualUnit) -> object:
    if isinstance(part, Sequential):
        return [_names(unit) for unit in part.steps]
    if isinstance(part, ResidualUnit):
        first, second = part.branch.steps
        skip = part.shortcut and _block_names(part.shortcut)
        return {"conv_block": _block_names(first), **_block_names(second), "skip": skip}
    inside = _names(part.inside)
    return {
        "encoder_block1": _names(part.across),
        "encoder_block2": _names(part.down),
        "inner_block": [inside] if isinstance(part.inside, Hourglass) else inside,
        "decoder_block": _names(part.up),
    }


def _block_names(block: Block) -> dict[str, object]:
    return {"conv": block.conv, "norm": block.norm}
