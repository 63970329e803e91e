"""Inception-ResNet v2 (arXiv:1602.07261), padded so that its maps align with the image."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any, NamedTuple

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Stage
from object_detection.nn.blocks import Block, Chain, conv_block, scaled_depth
from object_detection.nn.layers import Module
from object_detection.nn.style import Norm, Style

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

    def __init__(self, branches: Sequence[Chain]) -> None:
        self.branches = list(branches)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        return tf.concat([branch(x, mode) for branch in self.branches], axis=-1)


class ScaledResidual(Module):
    def __init__(self, mixed: Branches, projection: Block, scale: float, activation: Any) -> None:
        self.mixed, self.projection = mixed, projection
        self.scale, self.activation = scale, activation

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        x += self.projection.conv(self.mixed(x, mode), then=(self.scale, 0.0))
        return x if self.activation is None else self.activation(x)


@dataclasses.dataclass
class _Maker:
    """Makes the network's parts in order, keeping count of the channels."""

    name: str
    style: Style
    multiplier: float
    channels: int

    def chain(self, name: str, path: _Path) -> Chain:
        steps: list[Any] = []
        for index, step in enumerate(path):
            if isinstance(step, _Pool):
                steps.append(step)
                continue
            before, self.channels = self.channels, scaled_depth(step.depth, self.multiplier, 1)
            layer = f"{self.name}/{name}/conv2d_{index}"
            options: dict[str, Any] = {"stride": step.stride, "dilation": step.dilation}
            steps.append(conv_block(layer, before, self.channels, step.size, self.style, **options))
        return Chain(steps)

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


def inception_resnet_v2(
    name: str, stride: int, style: Style = STYLE, *, multiplier: float = 1.0, in_channels: int = 3
) -> Backbone:
    """Its output is the stage `block17`, at a `stride` of 8 or 16. The stage `top` follows it."""
    make, c = _Maker(name, style, multiplier, in_channels), _Conv
    step, rate = stride // 8, 16 // stride
    stages = []

    def finish(stage: str, stage_stride: int, *modules: Any) -> None:
        stages.append(Stage(stage, Chain(modules), make.channels, stage_stride))

    stem: _Path = [c(32, 3, 2), c(32, 3), c(64, 3), _Pool(2), c(80), c(192, 3), _Pool(2)]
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
        make.chain("stem", stem),
        make.mixed("mixed_5b", mixed_5b),
        *make.residuals("block35", block35, [0.17] * 10),
    )
    mixed_6a: list[_Path] = [[c(384, 3, step)], [c(256), c(256, 3), c(384, 3, step)], [_Pool(step)]]
    block17 = [[c(192)], [c(128), c(160, (1, 7), 1, rate), c(192, (7, 1), 1, rate)]]
    finish(
        "block17",
        stride,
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
    finish("top", 2 * stride, reduction, *units, make.chain("conv_7b", [c(1536)]))
    return Backbone(stages, ["block17"])
