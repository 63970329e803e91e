"""MobileNet v1 (arXiv:1704.04861) and v2 (arXiv:1801.04381)."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.blocks import (
    Residual,
    Sequential,
    conv_block,
    depthwise_block,
    rounded_depth,
    scaled_depth,
)
from object_detection.nn.style import Norm, Regularizer, Style, truncated_normal

STYLE = Style(truncated_normal(0.09), Regularizer(l2=4e-5), Norm(momentum=0.9997), tf.nn.relu6)

_STEM_CHANNELS = 32
_V2_LEVELS = {2: "block_2", 3: "block_5", 4: "block_12", 5: "top"}
# Channels, blocks, and the stride of the first block.
_V1_GROUPS = ((64, 1, 1), (128, 2, 2), (256, 2, 2), (512, 6, 2), (1024, 2, 2))
_V2_GROUPS = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))


def _blocks(groups: Sequence[tuple[int, int, int]]) -> list[tuple[int, int]]:
    """The channels and the stride of every block."""
    return [(depth, 1 if i else stride) for depth, count, stride in groups for i in range(count)]


class MobileNet(Backbone):
    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        if not (depthwise := kernels.depthwise_channels()):
            return None
        # Only v2 has pointwise convolutions that narrow.
        narrows = any(shape[:2] == (1, 1) and shape[2] > shape[3] for shape in kernels.values())
        stem = min(depthwise)
        width = "" if stem == _STEM_CHANNELS else f" (first layer {stem} wide)"
        return f"MobileNet v{2 if narrows else 1}{width}"


class MobileNetV1(MobileNet):
    """Its stages are `stem` and `block_1` to `block_13`."""

    def __init__(self, options: Options) -> None:
        name, padding = f"{options.scope}/MobilenetV1", options.padding
        style, multiplier = options.style(STYLE).replace(bias=False), options.multiplier

        def depth(full: int) -> int:
            # The widths in existing checkpoints have the multiplier applied twice.
            return scaled_depth(int(full * multiplier), multiplier, options.min_depth)

        channels = depth(_STEM_CHANNELS)
        stem = conv_block(
            f"{name}/conv1", options.in_channels, channels, 3, style, stride=2, padding=padding
        )
        stages = [Stage("stem", stem, channels, 2)]
        for number, (full, stride) in enumerate(_blocks(_V1_GROUPS), 1):
            last = stages[-1]
            spatial = depthwise_block(
                f"{name}/conv_dw_{number}", last.channels, 3, style, stride=stride, padding=padding
            )
            pointwise = conv_block(f"{name}/conv_pw_{number}", last.channels, depth(full), 1, style)
            block = Sequential([spatial, pointwise])
            stages.append(Stage(f"block_{number}", block, depth(full), last.stride * stride))
        self.set_stages(stages)


class MobileNetV2(MobileNet):
    """Its stages are `stem`, `block_0` to `block_16` and `top`.

    SSD reads the inside of a block, so `block_13_expand` is a stage too.
    """

    def __init__(self, options: Options) -> None:
        name, padding = f"{options.scope}/MobilenetV2", options.padding
        style, multiplier = options.style(STYLE).replace(bias=False), options.multiplier
        channels = max(rounded_depth(_STEM_CHANNELS * multiplier), options.min_depth)
        stem = conv_block(
            f"{name}/Conv1", options.in_channels, channels, 3, style, stride=2, padding=padding
        )
        stages = [Stage("stem", stem, channels, 2)]
        for number, (full, stride) in enumerate(_blocks(_V2_GROUPS)):
            prefix, before = f"{name}/block_{number}", channels
            nominal = rounded_depth(int(full * multiplier))
            channels, inner = max(nominal, options.min_depth), before * (6 if number else 1)
            steps = [conv_block(f"{prefix}_expand", before, inner, 1, style)] if number else []
            if number == 13:
                stages.append(Stage("block_13_expand", steps.pop(), inner, stages[-1].stride))
            steps += [
                depthwise_block(
                    f"{prefix}_depthwise", inner, 3, style, stride=stride, padding=padding
                ),
                conv_block(f"{prefix}_project", inner, channels, 1, style.replace(activation=None)),
            ]
            # Existing weights have no shortcut where only `min_depth` made the widths equal.
            keeps_shape = stride == 1 and nominal == before
            block = Residual(Sequential(steps)) if keeps_shape else Sequential(steps)
            stages.append(Stage(f"block_{number}", block, channels, stages[-1].stride * stride))
        top_channels = max(rounded_depth(1280 * min(multiplier, 1)), options.min_depth)
        top = conv_block(f"{name}/Conv_1", channels, top_channels, 1, style)
        self.set_stages([*stages, Stage("top", top, top_channels, 32)], _V2_LEVELS)
