"""ResNet as timm and torchvision lay it out, so that their ImageNet weights fit.

Unlike `resnet.ResNet`, it strides in the 3x3 convolutions and pads every side alike.
"""

from __future__ import annotations

import re

import tensorflow as tf

from object_detection.nn.backbones.backbone import Backbone, Options, Stage
from object_detection.nn.backbones.resnet import ResidualUnit, zero_padded_max_pool
from object_detection.nn.blocks import Sequential, Step, conv_block
from object_detection.nn.layers import BatchNorm, Layer
from object_detection.nn.style import Norm, Style, variance_scaling

STYLE = Style(variance_scaling(2.0, "fan_out"), None, Norm(momentum=0.9, epsilon=1e-5), tf.nn.relu)

# For each depth: the units of each stage, and each convolution of a unit as (size, widening).
_PLANS = {
    18: ((2, 2, 2, 2), ((3, 1), (3, 1))),
    50: ((3, 4, 6, 3), ((1, 1), (3, 1), (1, 4))),
}
_STEM_CHANNELS = 64
_LAYER_NAME = re.compile(r"/resnet\d+/(?P<unit>layer\d/\d+/)?(conv(?P<number>\d)|downsample)")


class TimmResNet(Backbone):
    """`variant` is the depth. Its stages are `conv1` to `conv5`."""

    def __init__(self, options: Options) -> None:
        name, style = f"{options.scope}/resnet{options.variant}", options.style(STYLE)
        (counts, plan), channels = _PLANS[options.variant], _STEM_CHANNELS
        stem = conv_block(
            f"{name}/conv1", options.in_channels, channels, 7, style, stride=2, padding="EXPLICIT"
        )
        # After a ReLU, a border of zeros pools as PyTorch's border of minus infinity does.
        stages = [Stage("conv1", Sequential[Step]([stem, zero_padded_max_pool]), channels, 4)]
        strided = [size for size, _ in plan].index(3)  # A unit's first 3x3 convolution.
        for level, count in enumerate(counts, 2):
            width, units = 16 << level, []
            for index in range(count):
                prefix = f"{name}/layer{level - 1}/{index}"
                stride, after = 2 if index == 0 and level > 2 else 1, width * plan[-1][1]
                convs = {
                    f"{prefix}/conv{n + 1}": (width * widening, size, stride if n == strided else 1)
                    for n, (size, widening) in enumerate(plan)
                }
                shortcut = f"{prefix}/downsample" if stride > 1 or after != channels else None
                units.append(ResidualUnit(channels, convs, shortcut, style))
                channels = after
            stages.append(Stage(f"conv{level}", Sequential(units), channels, 2**level))
        self.set_stages(stages)

    def published_name(self, layer: Layer) -> str | None:
        found, is_norm = _LAYER_NAME.search(layer.name), isinstance(layer, BatchNorm)
        if found is None:
            return None
        unit = (found["unit"] or "").replace("/", ".")
        if found["number"]:
            return f"{unit}{'bn' if is_norm else 'conv'}{found['number']}"
        return f"{unit}downsample.{1 if is_norm else 0}"
