"""EfficientNet B0 to B7 (arXiv:1905.11946)."""

from __future__ import annotations

import dataclasses
import math

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.blocks import (
    Dropout,
    Residual,
    Sequential,
    Step,
    conv_block,
    depthwise_block,
    rounded_depth,
)
from object_detection.nn.cpu import pointwise
from object_detection.nn.layers import Conv, Dense, Module
from object_detection.nn.style import Activation, Norm, Regularizer, Style, swish, variance_scaling

STYLE = Style(
    variance_scaling(2.0, "fan_out"), Regularizer(l2=1e-5), Norm(), swish, regularize_bias=True
)

# Existing detectors read these blocks at every size, though from B1 on some stacks are longer.
_LEVELS = {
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
_B2_WIDEST = 2112  # Tells B2 from B1, which is as deep.


class SqueezeExciteProjection(Module):
    """Squeeze-and-excitation, then a 1x1 projection, into whose kernel a CPU folds the gates."""

    def __init__(
        self,
        name: str,
        channels: int,
        inner: int,
        after: int,
        style: Style,
        activations: tuple[Activation, Activation] = (swish, tf.sigmoid),
    ) -> None:
        """`activations` are those of the squeezed channels and of the gates."""
        self.activation, self.gate = activations
        self.reduce = Conv(f"{name}/se_reduce_conv2d", channels, inner, 1, style.linear())
        self.expand = Conv(f"{name}/se_expand_conv2d", inner, channels, 1, style.linear())
        plain = style.replace(activation=None)
        self.project = conv_block(f"{name}/project_conv2d", channels, after, 1, plain)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        conv, norm = self.project.conv, self.project.norm
        gates_the_kernel = x.dtype == tf.float32 and pointwise.matmul_is_faster(x, mode)
        if norm is None or conv.bias is not None or not gates_the_kernel:
            return self.project(x * self._gates(tf.reduce_mean(x, [1, 2], keepdims=True)), mode)
        # Unlike that of a mean, the gradient of a sum divides no whole map.
        gates = self._gates(tf.reduce_sum(x, [1, 2], keepdims=True) / x.shape[1:3].num_elements())
        return norm(pointwise.gated(x, gates, conv.kernel), mode)

    def _gates(self, means: tf.Tensor) -> tf.Tensor:
        return self.gate(self.expand(self.activation(self.reduce(means))))


class EfficientNet(Backbone):
    """B`variant`. Its stages are `stem`, `stack_<i>/block_<j>` and `classifier`."""

    def __init__(self, options: Options) -> None:
        name, width = f"{options.scope}/efficientnet-b{options.variant}", _WIDTHS[options.variant]
        style = dataclasses.replace(options, override=None).style(STYLE)
        if options.override is not None:  # Existing configs replace its regulariser only.
            style = style.replace(regularizer=options.override.regularizer)
        channels = rounded_depth(32 * width)
        stem = conv_block(f"{name}/stem_conv2d", options.in_channels, channels, 3, style, stride=2)
        stages, counts = [Stage("stem", stem, channels, 2)], _block_counts(options.variant)
        for stack, (full, _, kernel, first_stride, expansion) in enumerate(_STACKS):
            for index in range(counts[stack]):
                stage, stride = f"stack_{stack}/block_{index}", 1 if index else first_stride
                prefix, before, inner = f"{name}/{stage}", channels, channels * expansion
                channels = rounded_depth(full * width)
                steps: list[Step] = []
                if expansion > 1:
                    steps.append(conv_block(f"{prefix}/expand_conv2d", before, inner, 1, style))
                spatial = style.replace(regularizer=None)
                steps += [
                    depthwise_block(
                        f"{prefix}/depthwise_conv2d", inner, kernel, spatial, stride=stride
                    ),
                    SqueezeExciteProjection(prefix, inner, max(1, before // 4), channels, style),
                ]
                block: Step = Sequential(steps)
                if stride == 1 and before == channels:
                    rate = _LAST_DROP_RATE * (len(stages) - 1) / sum(counts)
                    block = Residual(Sequential([*steps, Dropout(prefix, rate, per_sample=True)]))
                stages.append(Stage(stage, block, channels, stages[-1].stride * stride))
        # No detector runs the classifier, but existing checkpoints and losses include its weights.
        inner = rounded_depth(1280 * width)
        top = conv_block(f"{name}/top_conv2d", channels, inner, 1, style)
        dense = style.linear().replace(initializer=variance_scaling(1 / 3, "fan_out", "uniform"))
        classifier = Sequential[Step](
            [top, Dense(f"{name}/logits", inner, _IMAGENET_CLASSES, dense)]
        )
        self.set_stages([*stages, Stage("classifier", classifier, _IMAGENET_CLASSES, 32)], _LEVELS)

    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        depthwise = kernels.depthwise_channels()  # A block has one such kernel.
        if not (depthwise and kernels.count(5, 5)):
            return None
        sizes = [n for n in range(len(_DEPTHS)) if sum(_block_counts(n)) == len(depthwise)]
        if sizes == [1, 2] and max(depthwise) == _B2_WIDEST:
            sizes = [2]
        return f"EfficientNet-B{sizes[0]}" if sizes else "EfficientNet"


def _block_counts(size: int) -> list[int]:
    return [math.ceil(count * _DEPTHS[size]) for _, count, *_ in _STACKS]
