"""MobileNet v3 (arXiv:1905.02244) as timm lays it out, so that its ImageNet weights fit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone, Kernels, Options, Stage
from object_detection.nn.backbones.efficientnet import SqueezeExciteProjection
from object_detection.nn.blocks import (
    Block,
    Residual,
    Sequential,
    Step,
    conv_block,
    depthwise_block,
    rounded_depth,
)
from object_detection.nn.layers import Layer, found_in
from object_detection.nn.style import Norm, Style, variance_scaling


def hard_sigmoid(x: tf.Tensor) -> tf.Tensor:
    return tf.nn.relu6(x + 3.0) * (1 / 6)


def hard_swish(x: tf.Tensor) -> tf.Tensor:
    """TFLite finds its own operation by this order."""
    return x * tf.nn.relu6(x + 3.0) * (1 / 6)


STYLE = Style(variance_scaling(2.0, "fan_out"), None, Norm(momentum=0.9, epsilon=1e-5), hard_swish)


class _Stack(NamedTuple):
    """Blocks with the same output channels. The first has the stride."""

    channels: int
    inner: tuple[int, ...]  # The expanded channels of each block.
    size: int
    stride: int
    gated: bool = False  # With squeeze-and-excitation.
    relu: bool = False  # In place of hard swish.


_STEM_CHANNELS, _TOP_WIDENING = 16, 6
_SMALL = (
    _Stack(16, (16,), 3, 2, gated=True, relu=True),
    _Stack(24, (72, 88), 3, 2, relu=True),
    _Stack(40, (96, 240, 240), 5, 2, gated=True),
    _Stack(48, (120, 144), 5, 1, gated=True),
    _Stack(96, (288, 576, 576), 5, 2, gated=True),
)
_LARGE = (
    _Stack(16, (16,), 3, 1, relu=True),
    _Stack(24, (64, 72), 3, 2, relu=True),
    _Stack(40, (72, 120, 120), 5, 2, gated=True, relu=True),
    _Stack(80, (240, 200, 184, 184), 3, 2),
    _Stack(112, (480, 672), 3, 1, gated=True),
    _Stack(160, (672, 960, 960), 5, 2, gated=True),
)
_SIZES = (("Small", _SMALL), ("Large", _LARGE))
_USUAL_DEVIATIONS = 4


class MobileNetV3(Backbone):
    """`variant` is 0 for Small and 1 for Large.

    Its stages are `stem`, `blocks/<stack>/<index>` and `top`.
    """

    spare_keys = r"(conv_head|classifier)\..*"

    def __init__(self, options: Options) -> None:
        self._scope = name = f"{options.scope}/MobilenetV3"
        self._published: dict[str, str] = {}
        style, (_, stacks) = options.style(STYLE), _SIZES[options.variant]
        self._has_usual_style = options.override is None
        channels, before = _STEM_CHANNELS, options.in_channels
        stem = conv_block(f"{name}/stem", before, channels, 3, style, stride=2, padding="EXPLICIT")
        self._publish(stem, "conv_stem", "bn1")
        stages = [Stage("stem", stem, channels, 2)]
        for number, stack in enumerate(stacks):
            for index, inner in enumerate(stack.inner):
                stage, stride = f"blocks/{number}/{index}", 1 if index else stack.stride
                block = self._block(stage, channels, inner, stack._replace(stride=stride), style)
                channels = stack.channels
                stages.append(Stage(stage, block, channels, stages[-1].stride * stride))
        top = conv_block(f"{name}/top", channels, channels * _TOP_WIDENING, 1, style)
        self._publish(top, f"blocks.{len(stacks)}.0.conv", f"blocks.{len(stacks)}.0.bn1")
        self.set_stages([*stages, Stage("top", top, top.out_channels, 32)])

    def _block(self, stage: str, before: int, inner: int, stack: _Stack, style: Style) -> Step:
        name, published = f"{self._scope}/{stage}", stage.replace("/", ".")
        if stack.relu and style.activation is hard_swish:
            style = style.replace(activation=tf.nn.relu)
        convs: dict[str, Block] = {}  # By timm's names.
        if inner != before:
            convs["conv_pw"] = conv_block(f"{name}/expand", before, inner, 1, style)
        convs["conv_dw"] = depthwise_block(
            f"{name}/depthwise", inner, stack.size, style, stride=stack.stride, padding="EXPLICIT"
        )
        steps: list[Step] = list(convs.values())
        if stack.gated:
            squeezed, functions = rounded_depth(inner / 4), (tf.nn.relu, hard_sigmoid)
            gated = SqueezeExciteProjection(name, inner, squeezed, stack.channels, style, functions)
            self._published[gated.reduce.name] = f"{published}.se.conv_reduce"
            self._published[gated.expand.name] = f"{published}.se.conv_expand"
            steps.append(gated)
            project = gated.project
        else:
            plain = style.replace(activation=None)
            project = conv_block(f"{name}/project_conv2d", inner, stack.channels, 1, plain)
            steps.append(project)
        convs["conv_pwl" if inner != before else "conv_pw"] = project
        for number, (conv, block) in enumerate(convs.items(), 1):
            self._publish(block, f"{published}.{conv}", f"{published}.bn{number}")
        keeps_shape = stack.stride == 1 and before == stack.channels
        return Residual(Sequential(steps)) if keeps_shape else Sequential(steps)

    def stage_maps(self, x: tf.Tensor, mode: Mode) -> Iterator[tuple[str, tf.Tensor]]:
        stem, *others = self.used_stages()
        if not (mode.for_int8 and others and self._has_usual_style):
            yield from super().stage_maps(x, mode)
            return
        start, x = _evenly_ranged_start(stem.module, others[0].module, x, mode)
        yield from ((stem.name, start), (others[0].name, x))
        for stage in others[1:]:
            x = stage.module(x, mode)
            yield stage.name, x

    def _publish(self, block: Block, conv: str, norm: str) -> None:
        names = (layer.name for layer in block.layers())
        self._published.update(zip(names, (conv, norm), strict=False))

    def published_name(self, layer: Layer) -> str | None:
        return self._published.get(layer.name)

    @staticmethod
    def identify(kernels: Kernels) -> str | None:
        found = set(kernels.depthwise_channels())
        for title, (first, second, *_) in _SIZES:
            if found >= {*first.inner, *second.inner}:
                return f"MobileNet v3 {title}"
        return None


def _evenly_ranged_start(
    stem: Step, first: Step, images: tf.Tensor, mode: Mode
) -> tuple[tf.Tensor, tf.Tensor]:
    """The maps of the stem and of the first block, with the stem's channels brought to one range.

    int8 has one scale for a whole map. In the published stem, one channel spans dozens of times
    as much as another, which the depthwise convolution then magnifies, with its rounding errors.
    """
    (entry,), (depthwise, *_) = (list(found_in([step], Block)) for step in (stem, first))
    assert entry.norm and depthwise.norm and depthwise.activation
    spans = tf.abs(entry.norm.beta) + _USUAL_DEVIATIONS * tf.abs(entry.norm.gamma) + 1e-3
    scale, shift = entry.norm.stored_affine()
    # Hard swish is a product, of which only one factor can be scaled.
    narrowed = entry.conv(images, mode, then=(scale / spans / 6, shift / spans / 6))
    narrowed *= tf.nn.relu6(entry.conv(images, mode, then=(scale, shift + 3)))
    # Unlike a product, a convolution gives each channel's factor a scale of its own.
    start = tf.nn.depthwise_conv2d(narrowed, spans[None, None, :, None], [1] * 4, "VALID")

    scale, shift = depthwise.norm.stored_affine()
    x = depthwise.activation(depthwise.conv(narrowed, mode, then=(scale * spans, shift)))
    branch = first.branch if isinstance(first, Residual) else first
    assert isinstance(branch, Sequential)
    x = Sequential(branch.steps[1:])(x, mode)
    return start, x if branch is first else start + x
