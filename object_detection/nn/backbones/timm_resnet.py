"""ResNet as timm and torchvision lay it out, so that their ImageNet weights fit.

Unlike `resnet.ResNet`, it strides in the 3x3 convolutions and pads every side alike.
"""

from __future__ import annotations

import dataclasses
import re

import tensorflow as tf

from object_detection.nn.backbones.backbone import Backbone, Options, Stage
from object_detection.nn.backbones.resnet import ResidualUnit, zero_padded_max_pool
from object_detection.nn.blocks import Sequential, Step, conv_block
from object_detection.nn.layers import BatchNorm, Layer
from object_detection.nn.style import Norm, Style, variance_scaling

STYLE = Style(variance_scaling(2.0, "fan_out"), None, Norm(momentum=0.9, epsilon=1e-5), tf.nn.relu)


@dataclasses.dataclass(frozen=True)
class Sizes:
    blocks: tuple[int, ...]  # For each stage.
    channels: tuple[int, ...] = (256, 512, 1024, 2048)
    bottlenecks: bool = True
    stem: int = 64
    dilated: bool = False  # The last stage keeps the stride of the one before.


_SIZES = {
    18: Sizes((2, 2, 2, 2), (64, 128, 256, 512), bottlenecks=False),
    50: Sizes((3, 4, 6, 3)),
    101: Sizes((3, 4, 23, 3)),
}
# Each convolution of a unit as (size, narrowing).
_BASIC, _BOTTLENECK = ((3, 1), (3, 1)), ((1, 4), (3, 4), (1, 1))
_LAYER_NAME = re.compile(r"/resnet\d+/(?P<unit>layer\d/\d+/)?(conv(?P<number>\d)|downsample)")


class TimmResNet(Backbone):
    """`variant` is the depth, unless `sizes` are given. Its stages are `conv1` to `conv5`."""

    def __init__(self, options: Options, sizes: Sizes | None = None) -> None:
        name, style = f"{options.scope}/resnet{options.variant}", options.style(STYLE)
        sizes = sizes or _SIZES[options.variant]
        plan, channels = _BOTTLENECK if sizes.bottlenecks else _BASIC, sizes.stem
        stem = conv_block(
            f"{name}/conv1", options.in_channels, channels, 7, style, stride=2, padding="EXPLICIT"
        )
        # After a ReLU, a border of zeros pools as PyTorch's border of minus infinity does.
        stages = [Stage("conv1", Sequential[Step]([stem, zero_padded_max_pool]), channels, 4)]
        strided = [size for size, _ in plan].index(3)  # A unit's first 3x3 convolution.
        for level, (count, after) in enumerate(zip(sizes.blocks, sizes.channels, strict=True), 2):
            is_dilated, units = sizes.dilated and level == 5, []
            for index in range(count):
                prefix = f"{name}/layer{level - 1}/{index}"
                stride = 2 if index == 0 and level > 2 and not is_dilated else 1
                convs = {
                    f"{prefix}/conv{n + 1}": (
                        after // narrowing,
                        size,
                        stride if n == strided else 1,
                    )
                    for n, (size, narrowing) in enumerate(plan)
                }
                # The convolution that would have had the stride is the last without dilation.
                wide = [conv for conv, (_, size, _) in convs.items() if size == 3][index == 0 :]
                dilations = dict.fromkeys(wide if is_dilated else [], 2)
                shortcut = f"{prefix}/downsample" if stride > 1 or after != channels else None
                units.append(ResidualUnit(channels, convs, shortcut, style, dilations))
                channels = after
            stages.append(
                Stage(f"conv{level}", Sequential(units), channels, 2 ** (level - is_dilated))
            )
        self.set_stages(stages)

    def published_name(self, layer: Layer) -> str | None:
        found, is_norm = _LAYER_NAME.search(layer.name), isinstance(layer, BatchNorm)
        if found is None:
            return None
        unit = (found["unit"] or "").replace("/", ".")
        if found["number"]:
            return f"{unit}{'bn' if is_norm else 'conv'}{found['number']}"
        return f"{unit}downsample.{1 if is_norm else 0}"
