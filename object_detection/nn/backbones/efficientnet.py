"""EfficientNet B0 to B7 (arXiv:1905.11946)."""

from __future__ import annotations

import math
from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Stage
from object_detection.nn.blocks import (
    Chain,
    Dropout,
    Residual,
    conv_block,
    depthwise_block,
    rounded_depth,
)
from object_detection.nn.cpu import pointwise
from object_detection.nn.layers import Conv, Dense, Module
from object_detection.nn.style import Norm, Penalty, Style, swish, variance_scaling

STYLE = Style(variance_scaling(2.0, "fan_out"), Penalty(l2=1e-5), Norm(), swish, penalize_bias=True)

# Existing detectors read these blocks at every size, though from B1 on some stacks are longer.
LEVELS = {
    1: "stack_0/block_0",
    2: "stack_1/block_1",
    3: "stack_2/block_1",
    4: "stack_4/block_2",
    5: "stack_6/block_0",
}

_WIDTHS = (1.0, 1.0, 1.1, 1.2, 1.4, 1.6, 1.8, 2.0)
_DEPTHS = (1.0, 1.1, 1.2, 1.4, 1.8, 2.2, 2.6, 3.1)
# Channels, blocks, kernel size, the first block's stride and the expansion, in B0.
_STACKS = (
    (16, 1, 3, 1, 1),
    (24, 2, 3, 2, 6),
    (40, 2, 5, 2, 6),
    (80, 3, 3, 2, 6),
    (112, 3, 5, 1, 6),
    (192, 4, 5, 2, 6),
    (320, 1, 3, 1, 6),
)
_LAST_DROP_RATE = 0.2
_IMAGENET_CLASSES = 1000


class GatedProjection(Module):
    """Scales each channel by a gate that the means of all channels set, then projects them."""

    def __init__(self, name: str, channels: int, inner: int, after: int, style: Style) -> None:
        self.reduce = Conv(f"{name}/se_reduce_conv2d", channels, inner, 1, style.linear())
        self.expand = Conv(f"{name}/se_expand_conv2d", inner, channels, 1, style.linear())
        plain = style.but(activation=None)
        self.project = conv_block(f"{name}/project_conv2d", channels, after, 1, plain)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        conv, norm = self.project.conv, self.project.norm
        gates_the_kernel = x.dtype == tf.float32 and pointwise.matmul_pays(x, mode)
        if norm is None or conv.bias is not None or not gates_the_kernel:
            return self.project(x * self._gates(tf.reduce_mean(x, [1, 2], keepdims=True)), mode)
        # Unlike that of a mean, the gradient of a sum divides no whole map.
        gates = self._gates(tf.reduce_sum(x, [1, 2], keepdims=True) / x.shape[1:3].num_elements())
        return norm(pointwise.gated(x, gates, conv.kernel), mode)

    def _gates(self, means: tf.Tensor) -> tf.Tensor:
        return tf.sigmoid(self.expand(swish(self.reduce(means))))


def efficientnet(
    name: str, size: int, outputs: Sequence[str], style: Style = STYLE, in_channels: int = 3
) -> Backbone:
    """B`size`. Its stages are `stem` and `stack_<i>/block_<j>`."""
    channels = rounded_depth(32 * _WIDTHS[size])
    stem = conv_block(f"{name}/stem_conv2d", in_channels, channels, 3, style, stride=2)
    stages = [Stage("stem", stem, channels, 2)]
    counts = [math.ceil(count * _DEPTHS[size]) for _, count, *_ in _STACKS]
    for stack, (full, _, kernel, first_stride, expansion) in enumerate(_STACKS):
        for index in range(counts[stack]):
            last, stage = stages[-1], f"stack_{stack}/block_{index}"
            prefix, stride = f"{name}/{stage}", 1 if index else first_stride
            before, inner = last.channels, last.channels * expansion
            channels = rounded_depth(full * _WIDTHS[size])
            steps: list[Module] = []
            if expansion > 1:
                steps.append(conv_block(f"{prefix}/expand_conv2d", before, inner, 1, style))
            steps += [
                depthwise_block(
                    f"{prefix}/depthwise_conv2d",
                    inner,
                    kernel,
                    style.but(penalty=None),
                    stride=stride,
                ),
                GatedProjection(prefix, inner, max(1, before // 4), channels, style),
            ]
            block: Module = Chain(steps)
            if stride == 1 and before == channels:
                rate = _LAST_DROP_RATE * (len(stages) - 1) / sum(counts)
                block = Residual(Chain([*steps, Dropout(prefix, rate, whole_samples=True)]))
            stages.append(Stage(stage, block, channels, last.stride * stride))
    # No detector runs the classifier, but existing checkpoints and losses include its weights.
    inner = rounded_depth(1280 * _WIDTHS[size])
    top = conv_block(f"{name}/top_conv2d", channels, inner, 1, style)
    dense = style.linear().but(initializer=variance_scaling(1 / 3, "fan_out", "uniform"))
    classifier = Chain([top, Dense(f"{name}/logits", inner, _IMAGENET_CLASSES, dense)])
    return Backbone([*stages, Stage("classifier", classifier, _IMAGENET_CLASSES, 32)], outputs)
