"""ResNet v1 (arXiv:1512.03385)."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Mapping

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.blocks import Sequential, Step, conv_block, scaled_depth
from object_detection.nn.layers import Layer, Module
from object_detection.nn.style import Norm, Regularizer, Style, variance_scaling

STYLE = Style(
    variance_scaling(), Regularizer(l2=2e-4), Norm(momentum=0.997, epsilon=1e-5), tf.nn.relu
)
# That of the ResNets in Keras Applications.
KERAS_STYLE = Style(norm=Norm(epsilon=1.001e-5), activation=tf.nn.relu)
BASIC_BLOCKS_BY_DEPTH = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3)}
BLOCKS_BY_DEPTH = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3)}
ConvShape = tuple[int, int, int]  # Output channels, kernel size and stride.


class ResidualUnit(Module):
    """Adds a branch to its input, or to a projection of it, and activates the sum."""

    def __init__(
        self,
        before: int,
        convs: Mapping[str, ConvShape],
        shortcut: str | None,
        style: Style,
        dilations: Mapping[str, int] | None = None,
    ) -> None:
        """The input has `before` channels. `shortcut` names the projection, if there is one."""
        make = functools.partial(conv_block, padding="EXPLICIT")
        plain, after, blocks = style.replace(activation=None), before, []
        for number, (name, (channels, size, stride)) in enumerate(convs.items(), 1):
            own = plain if number == len(convs) else style
            dilation = (dilations or {}).get(name, 1)
            blocks.append(make(name, after, channels, size, own, stride=stride, dilation=dilation))
            after = channels
        self.branch, self.activation = Sequential(blocks), style.activation
        stride = max(stride for _, _, stride in convs.values())
        self.shortcut = make(shortcut, before, after, 1, plain, stride=stride) if shortcut else None

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        x = self.branch(x, mode) + (x if self.shortcut is None else self.shortcut(x, mode))
        return x if self.activation is None else self.activation(x)

    def checkpoint_order(self) -> list[Layer]:
        if self.shortcut is None:
            return self.layers()
        *first, last = self.branch.steps
        final = [self.shortcut.conv, last.conv, self.shortcut.norm, last.norm]
        return Sequential(first).layers() + [layer for layer in final if layer is not None]


def max_pool(x: tf.Tensor, mode: Mode) -> tf.Tensor:
    return tf.nn.max_pool2d(x, 3, 2, "SAME")


def zero_padded_max_pool(x: tf.Tensor, mode: Mode) -> tf.Tensor:
    """As in Keras's ResNets: a border of zeros on every side, whatever the size."""
    return tf.nn.max_pool2d(tf.pad(x, [[0, 0], [1, 1], [1, 1], [0, 0]]), 3, 2, "VALID")


def _stages(options: Options, style: Style, pool: Step) -> list[Stage]:
    def depth(full: int) -> int:
        return scaled_depth(full, options.multiplier, options.min_depth)

    name, channels = f"{options.scope}/resnet_v1_{options.variant}", depth(64)
    stem = conv_block(
        f"{name}/conv1_conv", options.in_channels, channels, 7, style, stride=2, padding="EXPLICIT"
    )
    stages = [Stage("conv1", Sequential[Step]([stem, pool]), channels, 4)]
    for level, count in enumerate(BLOCKS_BY_DEPTH[options.variant], 2):
        inner, after, units = depth(16 << level), depth(64 << level), []
        for index in range(count):
            stride = 2 if index == 0 and level > 2 else 1
            prefix = f"{name}/conv{level}_block{index + 1}"
            shapes = [(inner, 1, stride), (inner, 3, 1), (after, 1, 1)]
            convs = {f"{prefix}_{n}_conv": shape for n, shape in enumerate(shapes, 1)}
            units.append(
                ResidualUnit(channels, convs, None if index else f"{prefix}_0_conv", style)
            )
            channels = after
        stages.append(Stage(f"conv{level}", Sequential(units), channels, 2**level))
    return stages


class ResNet(Backbone):
    """`variant` is the depth. Its stages are `conv1` to `conv5`."""

    def __init__(self, options: Options) -> None:
        self.set_stages(_stages(options, options.style(STYLE), max_pool))

    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        """It stands for every kind of ResNet, as their kernels are alike."""
        if not kernels.count(7, 7):
            return None
        has_bottlenecks = kernels.count(1, 1) > 8
        table, per_block = (BLOCKS_BY_DEPTH, 1) if has_bottlenecks else (BASIC_BLOCKS_BY_DEPTH, 2)
        titles = {per_block * sum(blocks): f"ResNet-{depth}" for depth, blocks in table.items()}
        return titles.get(kernels.count(3, 3), "ResNet")


class KerasResNet(Backbone):
    """As in Keras Applications: at full width, with biases, and pooling over a border of zeros."""

    def __init__(self, options: Options) -> None:
        style = options.style(KERAS_STYLE).replace(bias=True)
        full_width = dataclasses.replace(options, multiplier=1.0, min_depth=1)
        self.set_stages(_stages(full_width, style, zero_padded_max_pool))
