"""The backbones of YOLOv3 and YOLOv3-tiny."""

from __future__ import annotations

import dataclasses
import functools

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.blocks import Residual, Sequential, Step, conv_block, rounded_depth
from object_detection.nn.style import Norm, Style, variance_scaling

_RESIDUAL_UNITS = (1, 2, 8, 8, 4)
# The epsilon is that of OpenCV's reader of Darknet files.
_NORM = Norm(momentum=0.97, epsilon=1e-6)
STYLE = Style(variance_scaling(2.0), None, _NORM, functools.partial(tf.nn.leaky_relu, alpha=0.1))


class Darknet(Backbone):
    """A backbone that Darknet's files can describe."""

    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        titles = {(29, 23): "Darknet-53", (7, 0): "tiny Darknet"}
        return titles.get((kernels.count(3, 3), kernels.count(1, 1)))


@dataclasses.dataclass(frozen=True)
class MaxPool:
    """Over 2x2 cells. With a stride of 1, the window reaches below and to the right."""

    stride: int

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        return tf.nn.max_pool2d(x, 2, self.stride, "SAME")


class Darknet53(Darknet):
    """Its stages are `stage0` to `stage5`."""

    def __init__(self, options: Options) -> None:
        name, style = f"{options.scope}/darknet53", options.style(STYLE)
        channels = rounded_depth(32 * options.multiplier)
        stem = conv_block(f"{name}/stage0", options.in_channels, channels, 3, style)
        stages = [Stage("stage0", stem, channels, 1)]
        for level, count in enumerate(_RESIDUAL_UNITS, 1):
            prefix, before = f"{name}/stage{level}", channels
            channels = rounded_depth((32 << level) * options.multiplier)
            down = conv_block(
                f"{prefix}/down", before, channels, 3, style, stride=2, padding="EXPLICIT"
            )
            units = [_unit(f"{prefix}/unit{index}", channels, style) for index in range(count)]
            stages.append(
                Stage(f"stage{level}", Sequential[Step]([down, *units]), channels, 2**level)
            )
        self.set_stages(stages)


def _unit(name: str, channels: int, style: Style) -> Residual:
    narrow = conv_block(f"{name}/narrow", channels, channels // 2, 1, style)
    return Residual(
        Sequential([narrow, conv_block(f"{name}/widen", channels // 2, channels, 3, style)])
    )


class DarknetTiny(Darknet):
    """Its stages are `stage0` to `stage6`. The last two have one stride."""

    def __init__(self, options: Options) -> None:
        name, style = f"{options.scope}/darknet_tiny", options.style(STYLE)
        stages, channels = [], options.in_channels
        for level in range(7):
            before, channels = channels, rounded_depth((16 << level) * options.multiplier)
            steps: list[Step] = [MaxPool(2 if level < 6 else 1)] if level else []
            steps.append(conv_block(f"{name}/stage{level}", before, channels, 3, style))
            stages.append(Stage(f"stage{level}", Sequential(steps), channels, min(2**level, 32)))
        self.set_stages(stages)
