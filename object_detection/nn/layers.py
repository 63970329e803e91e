"""The layers that hold variables.

They are thin over `tf.nn`, not Keras layers, for three reasons: variables exist as soon as a
layer does; a layer computes in the type of its input, with no global policy; and stored batch
norm statistics can be folded into the kernel before them.
"""

from __future__ import annotations

import abc
import collections
import copy
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

import tensorflow as tf

from object_detection.core.detector import INFERENCE, Mode
from object_detection.nn.cpu import pointwise, winograd
from object_detection.nn.style import Norm, Regularizer, Style

# A scale and a shift for each channel.
Affine = tuple[tf.Tensor, tf.Tensor]
_Kind = TypeVar("_Kind", bound="Module")


class Module:
    """A part of a network. It finds its layers among its attributes, in their order."""

    def layers(self) -> list[Layer]:
        return list(dict.fromkeys(found_in(vars(self).values(), Layer)))

    def checkpoint_order(self) -> list[Layer]:
        """Its layers as a backbone's checkpoint numbers them.

        Keras sorted them by their distance from the output, so parallel branches override this.
        """
        return self.layers()

    @property
    def variables(self) -> list[tf.Variable]:
        return [variable for layer in self.layers() for variable in layer.weights.values()]

    def regularization_losses(self) -> list[tf.Tensor]:
        groups = collections.defaultdict(list)
        for layer in self.layers():
            for regularizer, variable in layer.regularized:
                groups[regularizer].append(variable)
        own = [regularizer(variables) for regularizer, variables in groups.items()]
        return own + [loss for layer in self.layers() for loss in layer.extra_losses()]


def found_in(values: Iterable[object], kind: type[_Kind]) -> Iterator[_Kind]:
    """The modules of one `kind` among `values`, their items and their parts, in order."""
    for value in values:
        if isinstance(value, kind):
            yield value
        elif isinstance(value, Module) and not isinstance(value, Layer):
            yield from found_in(vars(value).values(), kind)
        elif isinstance(value, list | tuple):
            yield from found_in(value, kind)
        elif isinstance(value, dict):
            yield from found_in(value.values(), kind)


class Layer(Module):
    """A module that owns variables. `weights` has them under their names in checkpoints."""

    # If False, neither the variables nor a batch norm's statistics change.
    trainable = True

    def __init__(self, name: str) -> None:
        self.name = name
        self.weights: dict[str, tf.Variable] = {}
        self.regularized: list[tuple[Regularizer, tf.Variable]] = []

    def layers(self) -> list[Layer]:
        return [self]

    def trainable_weights(self) -> list[tf.Variable]:
        return [weight for weight in self.weights.values() if self.trainable and weight.trainable]

    def extra_losses(self) -> list[tf.Tensor]:
        """Regularisation terms other than `regularized`."""
        return []

    def trackable(self) -> tf.Module | None:
        """The object that checkpoints should hold, for a layer that wraps a user's own."""
        return None

    def add_weight(self, key: str, value: tf.Tensor, **options: object) -> tf.Variable:
        self.weights[key] = tf.Variable(value, name=f"{self.name}/{key}", **options)
        return self.weights[key]

    def add_kernel(self, key: str, shape: Sequence[int], style: Style) -> tf.Variable:
        kernel = self.add_weight(key, style.initializer()(shape, tf.float32))
        if style.regularizer is not None:
            self.regularized.append((style.regularizer, kernel))
        return kernel


class Linear(Layer, abc.ABC):
    """A convolution or a dense layer, with an optional bias."""

    kernel: tf.Variable  # The kernel that produces the output channels.

    def __init__(self, name: str, out_channels: int) -> None:
        super().__init__(name)
        self.out_channels = out_channels
        self.bias: tf.Variable | None = None

    def add_bias(self, style: Style, value: float) -> None:
        if style.has_bias:
            self.bias = self.add_weight("bias", tf.fill([self.out_channels], float(value)))
            if style.regularize_bias and style.regularizer is not None:
                self.regularized.append((style.regularizer, self.bias))

    @abc.abstractmethod
    def multiply(self, x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor: ...

    def apply(
        self, x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None, mode: Mode
    ) -> tf.Tensor:
        return _add_bias(self.multiply(x, kernel), bias)

    def cheap_moments(self, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor] | None:
        """The mean and variance of each output channel, if they follow cheaply from `x`."""
        return None

    def scaled_kernel(self, scale: tf.Tensor) -> tf.Tensor:
        return self.kernel * scale

    def _weights_with(self, scale: tf.Tensor, shift: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        return self.scaled_kernel(scale), shift if self.bias is None else self.bias * scale + shift

    def followed_by(self, then: Affine) -> Linear:
        """A copy for inference, with `then` in a new kernel and bias."""
        folded, (kernel, bias) = copy.copy(self), self._weights_with(*then)
        folded.weights = dict(self.weights)
        folded.kernel = folded.add_weight("folded_kernel", kernel, trainable=False)
        folded.bias = folded.add_weight("folded_bias", bias, trainable=False)
        return folded

    def __call__(
        self, x: tf.Tensor, mode: Mode = INFERENCE, then: Affine | None = None
    ) -> tf.Tensor:
        """Applies the layer, with the scale and shift `then` folded into its weights."""
        kernel, bias = (self.kernel, self.bias) if then is None else self._weights_with(*then)
        bias = None if bias is None else _cast_like(bias, x)
        return self.apply(x, _cast_like(kernel, x), bias, mode)


def _add_bias(x: tf.Tensor, bias: tf.Tensor | None) -> tf.Tensor:
    return x if bias is None else tf.nn.bias_add(x, bias)


def _cast_like(weight: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    weight = tf.convert_to_tensor(weight)
    return weight if weight.dtype == x.dtype else tf.cast(weight, x.dtype)


class Dense(Linear):
    """[n, in] to [n, out]."""

    def __init__(self, name: str, in_channels: int, out_channels: int, style: Style) -> None:
        super().__init__(name, out_channels)
        self.kernel = self.add_kernel("kernel", (in_channels, out_channels), style)
        self.add_bias(style, 0.0)

    def multiply(self, x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        return tf.matmul(x, kernel)


class Conv(Linear):
    """[B, h, w, in] to [B, h / stride, w / stride, out].

    `padding` is "SAME", "VALID" or "EXPLICIT". The last pads by half the kernel on every side,
    whatever the input's size.
    """

    def __init__(
        self,
        name: str,
        in_channels: int,
        out_channels: int,
        size: int | tuple[int, int],
        style: Style,
        *,
        stride: int = 1,
        dilation: int = 1,
        padding: str = "SAME",
        bias_init: float = 0.0,
    ) -> None:
        super().__init__(name, out_channels)
        self.size = (size, size) if isinstance(size, int) else size
        self.stride, self.dilation, self.padding = stride, dilation, padding
        self.add_kernels(in_channels, style)
        self.add_bias(style, bias_init)

    def add_kernels(self, in_channels: int, style: Style) -> None:
        shape = (*self.size, in_channels, self.out_channels)
        self.kernel = self.add_kernel("kernel", shape, style)

    def padded(self, x: tf.Tensor) -> tuple[tf.Tensor, str]:
        """The input and the padding argument for a convolution op."""
        if self.padding != "EXPLICIT":
            return x, self.padding
        if self.stride == 1 or self.size == (1, 1):
            return x, "SAME"
        totals = [(side - 1) * self.dilation for side in self.size]
        return tf.pad(x, [[0, 0], *([t // 2, t - t // 2] for t in totals), [0, 0]]), "VALID"

    def multiply(self, x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        x, padding = self.padded(x)
        if self.dilation > 1:  # Unlike conv2d, this has a gradient on every CPU.
            return tf.nn.atrous_conv2d(x, kernel, self.dilation, padding)
        return tf.nn.conv2d(x, kernel, self.stride, padding)

    def _is_plain(self, side: int) -> bool:
        """Whether it is an ordinary `side` x `side` convolution: not depthwise or separable."""
        return type(self) is Conv and self.size == (side, side) and self.dilation == 1

    def apply(
        self, x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None, mode: Mode
    ) -> tf.Tensor:
        if self._is_plain(1) and pointwise.matmul_is_faster(x, mode):
            return pointwise.as_matmul(x, kernel, bias, self.stride)
        keeps_size = self.stride == 1 and self.padding != "VALID"
        if self._is_plain(3) and keeps_size and winograd.is_faster(x, kernel, mode):
            return _add_bias(winograd.convolve(x, kernel), bias)
        return super().apply(x, kernel, bias, mode)

    def cheap_moments(self, x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor] | None:
        is_pointwise = self._is_plain(1) and self.stride == 1
        if is_pointwise and pointwise.moments_are_faster(x, self.out_channels):
            mean, variance = pointwise.output_moments(x, self.kernel)
            return mean if self.bias is None else mean + self.bias, variance
        return None

    def multiply_depthwise(self, x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        x, padding = self.padded(x)
        strides = [1, self.stride, self.stride, 1]
        if self.dilation > 1:
            return tf.nn.depthwise_conv2d(x, kernel, strides, padding, None, [self.dilation] * 2)
        return tf.raw_ops.DepthwiseConv2dNative(
            input=x, filter=kernel, strides=strides, padding=padding
        )


class DepthwiseConv(Conv):
    """Filters each channel by itself, so `out_channels` equals `in_channels`."""

    def add_kernels(self, in_channels: int, style: Style) -> None:
        shape = (*self.size, in_channels, 1)
        self.kernel = self.add_kernel("depthwise_kernel", shape, style)

    def scaled_kernel(self, scale: tf.Tensor) -> tf.Tensor:
        return self.kernel * tf.expand_dims(scale, 1)

    def multiply(self, x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        return self.multiply_depthwise(x, kernel)


class SeparableConv(Conv):
    """A depthwise convolution, then a 1x1 one. `depthwise_style` defaults to `style`."""

    def __init__(self, *args: Any, depthwise_style: Style | None = None, **options: Any) -> None:
        self._depthwise_style = depthwise_style
        super().__init__(*args, **options)

    def add_kernels(self, in_channels: int, style: Style) -> None:
        shape, first = (*self.size, in_channels, 1), self._depthwise_style or style
        self.depthwise_kernel = self.add_kernel("depthwise_kernel", shape, first)
        shape = (1, 1, in_channels, self.out_channels)
        self.kernel = self.add_kernel("pointwise_kernel", shape, style)

    def multiply(self, x: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
        x = self.multiply_depthwise(x, _cast_like(self.depthwise_kernel, x))
        return tf.nn.conv2d(x, kernel, 1, "VALID")

    def apply(
        self, x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None, mode: Mode
    ) -> tf.Tensor:
        if not pointwise.matmul_is_faster(x, mode):
            return super().apply(x, kernel, bias, mode)
        x = self.multiply_depthwise(x, _cast_like(self.depthwise_kernel, x))
        return pointwise.as_matmul(x, kernel, bias)


class BatchNorm(Layer):
    """Normalises the last axis of [B, h, w, c] or [n, c]."""

    def __init__(self, name: str, channels: int, norm: Norm) -> None:
        super().__init__(name)
        self.momentum, self.epsilon = norm.momentum, norm.epsilon
        self.frozen, self.synchronized = norm.frozen, norm.synchronized
        ones, zeros = tf.ones([channels]), tf.zeros([channels])
        self.gamma = self.add_weight("gamma", ones) if norm.scale else ones
        self.beta = self.add_weight("beta", zeros) if norm.center else zeros
        # Each replica keeps its own statistics, and checkpoints hold their mean.
        statistic = {
            "trainable": False,
            "synchronization": tf.VariableSynchronization.ON_READ,
            "aggregation": tf.VariableAggregation.MEAN,
        }
        self.mean = self.add_weight("moving_mean", zeros, **statistic)
        self.variance = self.add_weight("moving_variance", ones, **statistic)

    def uses_batch(self, mode: Mode) -> bool:
        return mode.training and self.trainable and not self.frozen

    def spans_replicas(self) -> bool:
        replicas = tf.distribute.get_replica_context()
        return self.synchronized and replicas is not None and replicas.num_replicas_in_sync > 1

    def stored_affine(self) -> Affine:
        return self._affine(self.mean, self.variance)

    def batch_affine(self, mean: tf.Tensor, variance: tf.Tensor, count: int | tf.Tensor) -> Affine:
        """For a batch of `count` cells with these moments. It updates the moving ones too."""
        unbiased = variance * (count / tf.maximum(count - 1.0, 1.0))
        for stored, seen in (self.mean, mean), (self.variance, unbiased):
            change = tf.stop_gradient(stored - seen) * (1 - self.momentum)
            stored.assign_sub(change, read_value=False)
        return self._affine(mean, variance)

    def _affine(self, mean: tf.Tensor, variance: tf.Tensor) -> Affine:
        scale = self.gamma * tf.math.rsqrt(variance + self.epsilon)
        return scale, self.beta - mean * scale

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        if not self.uses_batch(mode):
            scale, shift = self.stored_affine()
            return x * _cast_like(scale, x) + _cast_like(shift, x)
        if self.spans_replicas():
            return self._synchronized(x)
        if x.shape.rank == 2:
            return self(x[:, None, None], mode)[:, 0, 0]
        if mode.for_cpu or any((side or 1) > 1 for side in x.shape[:-1]):
            return self._fused(x)
        # cuDNN's unbiased variance of one value is 0 / 0. Two copies of it have the same moments.
        copies = tf.where(tf.size(x) == x.shape[-1], 2, 1)
        normalized = self._fused(tf.tile(x, [copies, 1, 1, 1]))
        return tf.ensure_shape(tf.slice(normalized, [0, 0, 0, 0], tf.shape(x)), x.shape)

    def _fused(self, x: tf.Tensor) -> tf.Tensor:
        x, mean, variance, *_ = tf.raw_ops.FusedBatchNormV3(
            x=x,
            scale=self.gamma,
            offset=self.beta,
            mean=self.mean,
            variance=self.variance,
            epsilon=self.epsilon,
            exponential_avg_factor=1 - self.momentum,
        )
        self.mean.assign(mean, read_value=False)
        self.variance.assign(variance, read_value=False)
        return x

    def _synchronized(self, x: tf.Tensor) -> tf.Tensor:
        replicas = tf.distribute.get_replica_context()
        rows = tf.reshape(tf.cast(x, tf.float32), [-1, x.shape[-1]])
        local = [tf.ones_like(rows), rows, tf.square(rows)]
        count, total, squares = tf.unstack(
            replicas.all_reduce("SUM", tf.stack([tf.reduce_sum(part, 0) for part in local]))
        )
        mean = total / count
        variance = tf.maximum(squares / count - tf.square(mean), 0.0)
        scale, shift = self.batch_affine(mean, variance, count)
        return tf.cast(tf.reshape(rows * scale + shift, tf.shape(x)), x.dtype)


def wrapped_objects(model: object) -> list[tf.Module]:
    """The Keras layers or modules of a user's own that the layers of `model` wrap."""
    wrapped = (layer.trackable() for layer in found_in([model], Layer))
    return [each for each in wrapped if each is not None]


def synchronize_batch_norms(model: object) -> int:
    """Makes the batch norms of `model` use the statistics of all replicas, and counts them."""
    norms = list(dict.fromkeys(found_in([model], BatchNorm)))
    for norm in norms:
        norm.synchronized = True
    return len(norms)
