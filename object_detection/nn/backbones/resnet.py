"""ResNet v1 (arXiv:1512.03385)."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Stage
from object_detection.nn.blocks import Block, Chain, conv_block, scaled_depth
from object_detection.nn.layers import Module
from object_detection.nn.style import Norm, Penalty, Style, variance_scaling

STYLE = Style(variance_scaling(), Penalty(l2=2e-4), Norm(momentum=0.997, epsilon=1e-5), tf.nn.relu)
LEVELS = {2: "conv2", 3: "conv3", 4: "conv4", 5: "conv5"}
BLOCKS_BY_DEPTH = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3)}


class ResidualUnit(Module):
    """Adds a branch to its input, or to a projection of it, and activates the sum."""

    def __init__(self, branch: Sequence[Block], shortcut: Block | None, style: Style) -> None:
        self.branch, self.shortcut, self.activation = Chain(branch), shortcut, style.activation

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        x = self.branch(x, mode) + (x if self.shortcut is None else self.shortcut(x, mode))
        return x if self.activation is None else self.activation(x)


def max_pool(x: tf.Tensor, mode: Mode) -> tf.Tensor:
    return tf.nn.max_pool2d(x, 3, 2, "SAME")


def zero_padded_max_pool(x: tf.Tensor, mode: Mode) -> tf.Tensor:
    """As in Keras's ResNets: a border of zeros on every side, whatever the size."""
    return tf.nn.max_pool2d(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 2, "VALID")


def _bottleneck(
    name: str, channels: tuple[int, int, int], stride: int, projects: bool, style: Style
) -> ResidualUnit:
    before, inner, after = channels
    plain = style.but(activation=None)
    branch = [
        conv_block(f"{name}_1_conv", before, inner, 1, style, stride=stride),
        conv_block(f"{name}_2_conv", inner, inner, 3, style),
        conv_block(f"{name}_3_conv", inner, after, 1, plain),
    ]
    if not projects:
        return ResidualUnit(branch, None, style)
    shortcut = conv_block(f"{name}_0_conv", before, after, 1, plain, stride=stride)
    return ResidualUnit(branch, shortcut, style)


def resnet_v1(
    name: str,
    depth: int,
    outputs: Sequence[str],
    style: Style = STYLE,
    *,
    multiplier: float = 1.0,
    min_depth: int = 1,
    in_channels: int = 3,
    pool: Callable[[tf.Tensor, Mode], tf.Tensor] = max_pool,
) -> Backbone:
    """Its stages are `conv1` to `conv5`."""
    channels = scaled_depth(64, multiplier, min_depth)
    stem = conv_block(
        f"{name}/conv1_conv", in_channels, channels, 7, style, stride=2, padding="EXPLICIT"
    )
    stages = [Stage("conv1", Chain([stem, pool]), channels, 4)]
    for level, count in enumerate(BLOCKS_BY_DEPTH[depth], 2):
        inner, after = (scaled_depth(k << level, multiplier, min_depth) for k in (16, 64))
        units = []
        for index in range(count):
            stride = 2 if index == 0 and level > 2 else 1
            prefix = f"{name}/conv{level}_block{index + 1}"
            units.append(_bottleneck(prefix, (channels, inner, after), stride, index == 0, style))
            channels = after
        stages.append(Stage(LEVELS[level], Chain(units), channels, 2**level))
    return Backbone(stages, outputs)
