"""ResNets whose units normalise their input first (arXiv:1603.05027).

The ResNets of depth 18 and 34 that configs call v1 are of this kind too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones import resnet
from object_detection.nn.backbones.backbone import Backbone, Stage
from object_detection.nn.blocks import Block, Chain, conv_block
from object_detection.nn.layers import BatchNorm, Module
from object_detection.nn.style import Norm, Style

_NORM = Norm(epsilon=1.001e-5)
STYLE = Style(norm=_NORM, activation=tf.nn.relu)
_LINEAR = STYLE.linear()
_BASIC_BLOCKS_BY_DEPTH = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3)}


class Preactivation(Module):
    def __init__(self, name: str, channels: int) -> None:
        self.norm = BatchNorm(name, channels, _NORM)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        return tf.nn.relu(self.norm(x, mode))


class PreactivatedUnit(Module):
    def __init__(
        self, entry: Preactivation, branch: Sequence[Block], shortcut: Block | None, stride: int
    ) -> None:
        self.entry, self.branch, self.shortcut, self.stride = entry, Chain(branch), shortcut, stride

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        activated = self.entry(x, mode)
        if self.shortcut is not None:
            x = self.shortcut(activated, mode)
        elif self.stride > 1:
            x = tf.nn.max_pool2d(x, 1, self.stride, "VALID")
        return x + self.branch(activated, mode)


def _basic(name: str, before: int, inner: int, stride: int) -> list[Block]:
    return [
        conv_block(f"{name}_1_conv", before, inner, 3, STYLE),
        conv_block(f"{name}_2_conv", inner, inner, 3, STYLE, stride=stride, padding="EXPLICIT"),
    ]


def _bottleneck(name: str, before: int, inner: int, stride: int) -> list[Block]:
    return [
        conv_block(f"{name}_1_conv", before, inner, 1, STYLE),
        conv_block(f"{name}_2_conv", inner, inner, 3, STYLE, stride=stride, padding="EXPLICIT"),
        conv_block(f"{name}_3_conv", inner, 4 * inner, 1, _LINEAR),
    ]


def resnet_v2(name: str, depth: int, outputs: Sequence[str], in_channels: int = 3) -> Backbone:
    """Its stages are `conv1` to `conv5` and `post`. A stage's last unit halves the size."""
    make_branch: Callable[..., list[Block]]
    if depth in _BASIC_BLOCKS_BY_DEPTH:
        counts, make_branch, halving = _BASIC_BLOCKS_BY_DEPTH[depth], _basic, (3, 4, 5)
    else:
        counts, make_branch, halving = resnet.BLOCKS_BY_DEPTH[depth], _bottleneck, (2, 3, 4)
    channels, total_stride = 64, 4
    stem = conv_block(
        f"{name}/conv1_conv", in_channels, channels, 7, _LINEAR, stride=2, padding="EXPLICIT"
    )
    stages = [Stage("conv1", Chain([stem, resnet.zero_padded_max_pool]), channels, total_stride)]
    for level, count in enumerate(counts, 2):
        units = []
        for number in range(1, count + 1):
            prefix = f"{name}/conv{level}_block{number}"
            stride = 2 if number == count and level in halving else 1
            entry = Preactivation(f"{prefix}_preact_bn", channels)
            branch = make_branch(prefix, channels, 16 << level, stride)
            after, shortcut = branch[-1].out_channels, None
            if number == 1:
                shortcut = conv_block(f"{prefix}_0_conv", channels, after, 1, _LINEAR)
            units.append(PreactivatedUnit(entry, branch, shortcut, stride))
            channels, total_stride = after, total_stride * stride
        stages.append(Stage(resnet.LEVELS[level], Chain(units), channels, total_stride))
    post = Stage("post", Preactivation(f"{name}/post_bn", channels), channels, total_stride)
    return Backbone([*stages, post], outputs)
