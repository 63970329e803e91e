"""The backbones of YOLOv3 and YOLOv3-tiny. They expect RGB pixels in 0..1."""

from __future__ import annotations

import dataclasses
import functools

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Stage
from object_detection.nn.blocks import Chain, Residual, conv_block, rounded_depth
from object_detection.nn.style import Norm, Style, variance_scaling

_RESIDUAL_UNITS = (1, 2, 8, 8, 4)
_EPSILON = 1e-6  # That of OpenCV's reader of Darknet files.


def layer_style(norm_momentum: float, frozen_norm: bool) -> Style:
    """Of every convolution but those that predict."""
    norm = Norm(norm_momentum, _EPSILON, frozen=frozen_norm)
    return Style(variance_scaling(2.0), None, norm, functools.partial(tf.nn.leaky_relu, alpha=0.1))


class Darknet(Backbone):
    """A backbone that Darknet's files can describe."""


@dataclasses.dataclass(frozen=True)
class MaxPool:
    """Over 2x2 cells. With a stride of 1, the window reaches below and to the right."""

    stride: int

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        return tf.nn.max_pool2d(x, 2, self.stride, "SAME")


def darknet53(scope: str, style: Style, multiplier: float = 1.0, in_channels: int = 3) -> Backbone:
    """Its stages are `stage0` to `stage5`, and its outputs have the strides 8, 16 and 32."""
    name, channels = f"{scope}/darknet53", rounded_depth(32 * multiplier)
    stages = [
        Stage("stage0", conv_block(f"{name}/stage0", in_channels, channels, 3, style), channels, 1)
    ]
    for level, count in enumerate(_RESIDUAL_UNITS, 1):
        stage, before, channels = (
            f"stage{level}",
            channels,
            rounded_depth((32 << level) * multiplier),
        )
        down = conv_block(
            f"{name}/{stage}/down", before, channels, 3, style, stride=2, padding="EXPLICIT"
        )
        units = [_unit(f"{name}/{stage}/unit{index}", channels, style) for index in range(count)]
        stages.append(Stage(stage, Chain([down, *units]), channels, 2**level))
    return Darknet(stages, ["stage3", "stage4", "stage5"])


def _unit(name: str, channels: int, style: Style) -> Residual:
    narrow = conv_block(f"{name}/narrow", channels, channels // 2, 1, style)
    return Residual(Chain([narrow, conv_block(f"{name}/widen", channels // 2, channels, 3, style)]))


def darknet_tiny(
    scope: str, style: Style, multiplier: float = 1.0, in_channels: int = 3
) -> Backbone:
    """Its stages are `stage0` to `stage6`, and its outputs have the strides 16 and 32."""
    stages, channels = [], in_channels
    for level in range(7):
        stage, before, channels = (
            f"stage{level}",
            channels,
            rounded_depth((16 << level) * multiplier),
        )
        pool = [MaxPool(2 if level < 6 else 1)] if level else []
        conv = conv_block(f"{scope}/darknet_tiny/{stage}", before, channels, 3, style)
        stages.append(Stage(stage, Chain([*pool, conv]), channels, min(2**level, 32)))
    return Darknet(stages, ["stage4", "stage6"])
