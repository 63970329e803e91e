"""Small combinations of layers that backbones, necks and heads share."""

from __future__ import annotations

import contextlib
import functools
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Generic, TypeVar

import tensorflow as tf

from object_detection.core import tf_internals
from object_detection.core.detector import Mode
from object_detection.nn.cpu import lean_swish
from object_detection.nn.layers import (
    Affine,
    BatchNorm,
    Conv,
    DepthwiseConv,
    Layer,
    Linear,
    Module,
    SeparableConv,
    found_in,
)
from object_detection.nn.style import Style, swish
from object_detection.ops.resize import spatial_size

# A module, or a function without variables, from one map to the next.
Step = Callable[[tf.Tensor, Mode], tf.Tensor]
_Step = TypeVar("_Step", bound=Step, covariant=True)


class Block(Module):
    """A convolution or a dense layer, then the norm and the activation of `style`."""

    def __init__(self, conv: Linear, style: Style, norm_name: str | None = None) -> None:
        self.conv = conv
        self.norm = None
        if style.norm is not None:
            name = norm_name or f"{conv.name}/BatchNorm"
            self.norm = BatchNorm(name, conv.out_channels, style.norm)
        self.activation = style.activation

    @property
    def out_channels(self) -> int:
        return self.conv.out_channels

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        folded = self._folded_norm(x, mode)
        x = self.conv(x, mode, then=folded)
        if self.norm is not None and folded is None:
            x = self.norm(x, mode)
        if mode.for_cpu and self.activation is swish and lean_swish.is_faster(x):
            return lean_swish.swish(x)
        return x if self.activation is None else self.activation(x)

    def _folded_norm(self, x: tf.Tensor, mode: Mode) -> Affine | None:
        """What the norm does to the convolution's output, if that is known beforehand."""
        if self.norm is None:
            return None
        if not self.norm.uses_batch(mode):
            return self.norm.stored_affine()
        if not mode.for_cpu or self.norm.spans_replicas():
            return None
        moments = self.conv.cheap_moments(x)
        return moments and self.norm.batch_affine(*moments, x.shape[:-1].num_elements())


@contextlib.contextmanager
def batch_norms_folded(model: object) -> Iterator[None]:
    """Folds each batch norm of `model` into its convolution, and undoes that on leaving."""
    parts = {block: (block.conv, block.norm) for block in found_in([model], Block)}
    try:
        for block, (conv, norm) in parts.items():
            if norm is not None:
                block.conv, block.norm = conv.followed_by(norm.stored_affine()), None
        yield
    finally:
        for block, (conv, norm) in parts.items():
            block.conv, block.norm = conv, norm


def conv_block(
    name: str,
    in_channels: int,
    out_channels: int,
    size: int | tuple[int, int],
    style: Style,
    *,
    separable: bool = False,
    stride: int = 1,
    dilation: int = 1,
    padding: str = "SAME",
    bias_init: float = 0.0,
) -> Block:
    """A separable one's 1x1 kernel has the default style."""
    make = functools.partial(SeparableConv, depthwise_style=style) if separable else Conv
    conv = make(
        name,
        in_channels,
        out_channels,
        size,
        style.with_default_kernels() if separable else style,
        stride=stride,
        dilation=dilation,
        padding=padding,
        bias_init=bias_init,
    )
    return Block(conv, style)


def depthwise_block(
    name: str, channels: int, size: int, style: Style, *, stride: int = 1, padding: str = "SAME"
) -> Block:
    conv = DepthwiseConv(name, channels, channels, size, style, stride=stride, padding=padding)
    return Block(conv, style)


class Dropout(Module):
    """Stateless dropout. With `per_sample` it is stochastic depth (drop-connect)."""

    def __init__(self, name: str, rate: float, per_sample: bool = False) -> None:
        self.rate, self.per_sample = rate, per_sample
        self._purpose = zlib.crc32(name.encode())

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        if not mode.training or self.rate == 0:
            return x
        shape = [tf.shape(x)[0]] + [1] * (x.shape.rank - 1) if self.per_sample else tf.shape(x)
        kept = tf.random.stateless_uniform(shape, mode.seed_for(self._purpose)) >= self.rate
        return x * (tf.cast(kept, x.dtype) / (1 - self.rate))


class Sequential(Module, Generic[_Step]):
    """Runs modules one after the other."""

    def __init__(self, steps: Iterable[_Step]) -> None:
        self.steps = list(steps)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        for step in self.steps:
            x = step(x, mode)
        return x

    def checkpoint_order(self) -> list[Layer]:
        layers: list[Layer] = []
        for step in self.steps:
            if isinstance(step, Module):
                layers += step.checkpoint_order()
        return layers


class Residual(Module):
    """Adds a branch to its input."""

    def __init__(self, branch: Sequential[Step]) -> None:
        self.branch = branch

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        return x + self.branch(x, mode)


def upsample(x: tf.Tensor, factor: int = 2) -> tf.Tensor:
    """Repeats each cell of [B, h, w, c] `factor` times along both axes."""
    if tf_internals.is_tracing_for_xla():  # XLA lacks the resize op's gradient.
        return tf.nn.depth_to_space(tf.tile(x, [1, 1, 1, factor * factor]), factor)
    height, width = spatial_size(x)
    return tf.raw_ops.ResizeNearestNeighbor(images=x, size=[height * factor, width * factor])


def upsample_like(x: tf.Tensor, target: tf.Tensor) -> tf.Tensor:
    """Doubles [B, h, w, c], less the last row or column where `target` has an odd size."""
    x = upsample(x)
    if x.shape[1:3].is_fully_defined() and x.shape[1:3] == target.shape[1:3]:
        return x
    height, width = spatial_size(target)
    return x[:, :height, :width]


def scaled_depth(depth: float, multiplier: float, min_depth: int) -> int:
    return max(int(depth * multiplier), min_depth)


def rounded_depth(depth: float, divisor: int = 8) -> int:
    """MobileNet's `make_divisible`: the nearest multiple that is at most a tenth below."""
    rounded = max(divisor, int(depth + divisor / 2) // divisor * divisor)
    return rounded + divisor if rounded < 0.9 * depth else rounded
