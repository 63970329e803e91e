"""Inception-ResNet v2 (arXiv:1602.07261), padded so that its maps align with the image."""

from __future__ import annotations

import dataclasses
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.blocks import Block, Sequential, Step, conv_block, scaled_depth
from object_detection.nn.layers import Layer, Module
from object_detection.nn.style import Activation, Norm, Style

STYLE = Style(norm=Norm(momentum=0.9997, epsilon=1e-3, scale=False), activation=tf.nn.relu)


class _Conv(NamedTuple):
    depth: int
    size: int | tuple[int, int] = 1
    stride: int = 1
    dilation: int = 1


@dataclasses.dataclass(frozen=True)
class _Pool:
    stride: int
    average: bool = False

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        pool = tf.nn.avg_pool2d if self.average else tf.nn.max_pool2d
        return pool(x, 3, self.stride, "SAME")


_Path = Sequence[_Conv | _Pool]


class Branches(Module):
    """Concatenates what each branch makes of the same input."""

    def __init__(self, branches: Sequence[Sequential[Step]]) -> None:
        self.branches = list(branches)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        return tf.concat([branch(x, mode) for branch in self.branches], axis=-1)

    def checkpoint_order(self) -> list[Layer]:
        """By falling distance from the output, which interleaves the branches."""
        rows = itertools.zip_longest(*(reversed(branch.layers()) for branch in self.branches))
        return [layer for row in reversed(list(rows)) for layer in row if layer is not None]


class ScaledResidual(Module):
    def __init__(
        self, mixed: Branches, projection: Block, scale: float, activation: Activation | None
    ) -> None:
        self.mixed, self.projection = mixed, projection
        self.scale, self.activation = scale, activation

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        x += self.projection.conv(self.mixed(x, mode), then=(self.scale, 0.0))
        return x if self.activation is None else self.activation(x)

    def checkpoint_order(self) -> list[Layer]:
        return self.mixed.checkpoint_order() + self.projection.layers()


@dataclasses.dataclass
class _Maker:
    """Makes the network's parts in order, keeping count of the channels."""

    name: str
    style: Style
    multiplier: float
    channels: int

    def chain(self, name: str, path: _Path) -> Sequential[Step]:
        steps: list[Step] = []
        for index, step in enumerate(path):
            if isinstance(step, _Pool):
                steps.append(step)
                continue
            before, self.channels = self.channels, scaled_depth(step.depth, self.multiplier, 1)
            block = conv_block(
                f"{self.name}/{name}/conv2d_{index}",
                before,
                self.channels,
                step.size,
                self.style,
                stride=step.stride,
                dilation=step.dilation,
            )
            steps.append(block)
        return Sequential(steps)

    def mixed(self, name: str, paths: Sequence[_Path]) -> Branches:
        before, after, branches = self.channels, 0, []
        for index, path in enumerate(paths):
            self.channels = before
            branches.append(self.chain(f"{name}/branch_{index}", path))
            after += self.channels
        self.channels = after
        return Branches(branches)

    def residuals(
        self, name: str, paths: Sequence[_Path], scales: Sequence[float]
    ) -> list[ScaledResidual]:
        units, channels = [], self.channels
        for number, scale in enumerate(scales, 1):
            mixed = self.mixed(f"{name}_{number}", paths)
            layer = f"{self.name}/{name}_{number}_conv"
            projection = conv_block(layer, self.channels, channels, 1, self.style.linear())
            units.append(ScaledResidual(mixed, projection, scale, self.style.activation))
            self.channels = channels
        return units


class InceptionResNetV2(Backbone):
    """Its stages are `stem`, `block35`, `block17` and `block8`."""

    def __init__(self, options: Options) -> None:
        self.set_stages(_stages(options))

    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        return "Inception-ResNet v2" if kernels.count(1, 7) else None


def _stages(options: Options) -> list[Stage]:
    scope, c = f"{options.scope}/InceptionResnetV2", _Conv
    make = _Maker(scope, options.style(STYLE), options.multiplier, options.in_channels)
    step, rate = (1, 2) if options.atrous else (2, 1)
    stages = []

    def finish(stage: str, stride: int, *modules: Step) -> None:
        stages.append(Stage(stage, Sequential(modules), make.channels, stride))

    stem: _Path = [c(32, 3, 2), c(32, 3), c(64, 3), _Pool(2), c(80), c(192, 3)]
    finish("stem", 4, make.chain("stem", stem))
    mixed_5b: list[_Path] = [
        [c(96)],
        [c(48), c(64, 5)],
        [c(64), c(96, 3), c(96, 3)],
        [_Pool(1, average=True), c(64)],
    ]
    block35 = [[c(32)], [c(32), c(32, 3)], [c(32), c(48, 3), c(64, 3)]]
    finish(
        "block35",
        8,
        _Pool(2),
        make.mixed("mixed_5b", mixed_5b),
        *make.residuals("block35", block35, [0.17] * 10),
    )
    mixed_6a: list[_Path] = [[c(384, 3, step)], [c(256), c(256, 3), c(384, 3, step)], [_Pool(step)]]
    block17 = [[c(192)], [c(128), c(160, (1, 7), 1, rate), c(192, (7, 1), 1, rate)]]
    finish(
        "block17",
        8 * step,
        make.mixed("mixed_6a", mixed_6a),
        *make.residuals("block17", block17, [0.1] * 20),
    )
    mixed_7a: list[_Path] = [
        [c(256), c(384, 3, 2)],
        [c(256), c(288, 3, 2)],
        [c(256), c(288, 3), c(320, 3, 2)],
        [_Pool(2)],
    ]
    reduction = make.mixed("mixed_7a", mixed_7a)
    block8 = [[c(192)], [c(192), c(224, (1, 3)), c(256, (3, 1))]]
    units = make.residuals("block8", block8, [0.2] * 9 + [1.0])
    units[-1].activation = None
    finish("block8", 16 * step, reduction, *units, make.chain("conv_7b", [c(1536)]))
    return stages
