"""MobileNet v1 (arXiv:1704.04861) and v2 (arXiv:1801.04381)."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import tensorflow as tf

from object_detection.nn.backbones.backbone import Backbone, Stage
from object_detection.nn.blocks import (
    Chain,
    Residual,
    conv_block,
    depthwise_block,
    rounded_depth,
    scaled_depth,
)
from object_detection.nn.style import Norm, Penalty, Style, truncated_normal

STYLE = Style(truncated_normal(0.09), Penalty(l2=4e-5), Norm(momentum=0.9997), tf.nn.relu6)


# The last stage of each pyramid level, whose stride is 2 ** level.
V1_LEVELS = {2: "block_3", 3: "block_5", 4: "block_11", 5: "block_13"}
V2_LEVELS = {2: "block_2", 3: "block_5", 4: "block_12", 5: "top"}

# Channels, blocks, and the stride of the first block.
_V1_GROUPS = ((64, 1, 1), (128, 2, 2), (256, 2, 2), (512, 6, 2), (1024, 2, 2))
_V2_GROUPS = ((16, 1, 1), (24, 2, 2), (32, 3, 2), (64, 4, 2), (96, 3, 1), (160, 3, 2), (320, 1, 1))


@dataclasses.dataclass(frozen=True)
class Options:
    style: Style
    multiplier: float = 1.0
    min_depth: int = 1
    padding: str = "SAME"
    in_channels: int = 3


def _blocks(groups: Sequence[tuple[int, int, int]]) -> list[tuple[int, int]]:
    """The channels and the stride of every block."""
    return [(depth, 1 if i else stride) for depth, count, stride in groups for i in range(count)]


def mobilenet_v1(name: str, outputs: Sequence[str], options: Options) -> Backbone:
    """Its stages are `stem` and `block_1` to `block_13`."""
    style, padding = options.style, options.padding

    def depth(full: int) -> int:
        # The widths in existing checkpoints have the multiplier applied twice.
        return scaled_depth(int(full * options.multiplier), options.multiplier, options.min_depth)

    stem = conv_block(
        f"{name}/conv1", options.in_channels, depth(32), 3, style, stride=2, padding=padding
    )
    stages = [Stage("stem", stem, depth(32), 2)]
    for number, (full, stride) in enumerate(_blocks(_V1_GROUPS), 1):
        last = stages[-1]
        spatial = depthwise_block(
            f"{name}/conv_dw_{number}",
            last.channels,
            3,
            style,
            stride=stride,
            padding=padding,
        )
        pointwise = conv_block(f"{name}/conv_pw_{number}", last.channels, depth(full), 1, style)
        block = Chain([spatial, pointwise])
        stages.append(Stage(f"block_{number}", block, depth(full), last.stride * stride))
    return Backbone(stages, outputs)


def mobilenet_v2(name: str, outputs: Sequence[str], options: Options) -> Backbone:
    """Its stages are `stem`, `block_0` to `block_16` and `top`.

    SSD reads the inside of a block, so `block_13_expand` is a stage too.
    """
    style, padding, multiplier = options.style, options.padding, options.multiplier
    channels = max(rounded_depth(32 * multiplier), options.min_depth)
    stem = conv_block(
        f"{name}/Conv1", options.in_channels, channels, 3, style, stride=2, padding=padding
    )
    stages = [Stage("stem", stem, channels, 2)]
    for number, (full, stride) in enumerate(_blocks(_V2_GROUPS)):
        prefix, last = f"{name}/block_{number}", stages[-1]
        nominal = rounded_depth(int(full * multiplier))
        channels, inner = max(nominal, options.min_depth), last.channels * (6 if number else 1)
        steps = [conv_block(f"{prefix}_expand", last.channels, inner, 1, style)] if number else []
        if number == 13:
            stages.append(Stage("block_13_expand", steps.pop(), inner, last.stride))
        steps += [
            depthwise_block(
                f"{prefix}_depthwise",
                inner,
                3,
                style,
                stride=stride,
                padding=padding,
            ),
            conv_block(f"{prefix}_project", inner, channels, 1, style.but(activation=None)),
        ]
        # Existing weights have no shortcut where only `min_depth` made the widths equal.
        has_shortcut = stride == 1 and nominal == last.channels
        block = Residual(Chain(steps)) if has_shortcut else Chain(steps)
        stages.append(Stage(f"block_{number}", block, channels, last.stride * stride))
    top_channels = max(rounded_depth(1280 * min(multiplier, 1)), options.min_depth)
    top = conv_block(f"{name}/Conv_1", channels, top_channels, 1, style)
    return Backbone([*stages, Stage("top", top, top_channels, 32)], outputs)
