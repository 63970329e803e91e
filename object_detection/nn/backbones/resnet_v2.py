"""ResNets whose units normalise their input first (arXiv:1603.05027)."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones import resnet
from object_detection.nn.backbones.backbone import Backbone, Options, Stage
from object_detection.nn.blocks import Block, Sequential, Step, conv_block
from object_detection.nn.layers import BatchNorm, Layer, Module
from object_detection.nn.style import Style


class Preactivation(Module):
    def __init__(self, name: str, channels: int, style: Style) -> None:
        self.norm = BatchNorm(name, channels, style.norm) if style.norm else None
        self.activation = style.activation

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        x = x if self.norm is None else self.norm(x, mode)
        return x if self.activation is None else self.activation(x)


class PreactivatedUnit(Module):
    def __init__(
        self, entry: Preactivation, branch: Sequence[Block], shortcut: Block | None, stride: int
    ) -> None:
        self.entry, self.branch = entry, Sequential(branch)
        self.shortcut, self.stride = shortcut, stride

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        activated = self.entry(x, mode)
        if self.shortcut is not None:
            x = self.shortcut(activated, mode)
        elif self.stride > 1:
            x = tf.nn.max_pool2d(x, 1, self.stride, "VALID")
        return x + self.branch(activated, mode)

    def checkpoint_order(self) -> list[Layer]:
        *earlier, last = self.branch.steps
        if self.shortcut is None or last.norm is not None:
            return self.layers()
        return [*self.entry.layers(), *Sequential(earlier).layers(), self.shortcut.conv, last.conv]


def _branch(
    name: str, before: int, inner: int, stride: int, style: Style, basic: bool
) -> list[Block]:
    branch = [
        conv_block(f"{name}_1_conv", before, inner, 3 if basic else 1, style),
        conv_block(f"{name}_2_conv", inner, inner, 3, style, stride=stride, padding="EXPLICIT"),
    ]
    if not basic:
        branch.append(conv_block(f"{name}_3_conv", inner, 4 * inner, 1, style.linear()))
    return branch


class ResNetV2(Backbone):
    """`variant` is the depth. Its stages are `conv1`, `conv<level>_block<n>` and `post`."""

    def __init__(self, options: Options) -> None:
        depth, style = options.variant, options.style(resnet.KERAS_STYLE)
        basic, linear = depth in resnet.BASIC_BLOCKS_BY_DEPTH, style.linear()
        # Existing configs and variables call those with basic blocks v1.
        name = f"{options.scope}/resnet_v{1 if basic else 2}_{depth}"
        counts = (resnet.BASIC_BLOCKS_BY_DEPTH | resnet.BLOCKS_BY_DEPTH)[depth]
        halving = (3, 4, 5) if basic else (2, 3, 4)  # The groups whose last unit halves the size.
        stem = conv_block(
            f"{name}/conv1_conv", options.in_channels, 64, 7, linear, stride=2, padding="EXPLICIT"
        )
        stages = [Stage("conv1", Sequential[Step]([stem, resnet.zero_padded_max_pool]), 64, 4)]
        levels = {}
        for level, count in enumerate(counts, 2):
            for number in range(1, count + 1):
                stage, before = f"conv{level}_block{number}", stages[-1].channels
                prefix, stride = f"{name}/{stage}", 2 if number == count and level in halving else 1
                entry = Preactivation(f"{prefix}_preact_bn", before, style)
                branch = _branch(prefix, before, 16 << level, stride, style, basic)
                after, shortcut = branch[-1].out_channels, None
                if number == 1:
                    shortcut = conv_block(f"{prefix}_0_conv", before, after, 1, linear)
                unit = PreactivatedUnit(entry, branch, shortcut, stride)
                stages.append(Stage(stage, unit, after, stages[-1].stride * stride))
                if stages[-1].stride == 2**level:
                    levels[level] = stage
        post = Preactivation(f"{name}/post_bn", stages[-1].channels, style)
        self.set_stages([*stages, stages[-1]._replace(name="post", module=post)], levels)
