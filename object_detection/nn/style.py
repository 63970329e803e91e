"""How layers are initialised, regularised, normalised and activated: a config's hyperparams."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf
import tf_keras

Activation = Callable[[tf.Tensor], tf.Tensor]
# Makes a fresh Keras initializer: an unseeded one repeats its values when it is reused.
Initializer = Callable[[], Callable[..., tf.Tensor]]


def truncated_normal(stddev: float, mean: float = 0.0) -> Initializer:
    return functools.partial(tf_keras.initializers.TruncatedNormal, mean, stddev)


def variance_scaling(
    scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal"
) -> Initializer:
    return functools.partial(tf_keras.initializers.VarianceScaling, scale, mode, distribution)


def swish(x: tf.Tensor) -> tf.Tensor:
    """Unlike `tf.nn.silu` it has no custom gradient, which is slow to trace and to export."""
    return x * tf.sigmoid(x)


GLOROT_UNIFORM = variance_scaling(1.0, "fan_avg", "uniform")


@dataclasses.dataclass(frozen=True)
class Regularizer:
    """Adds `l1`·Σ|w| + `l2`·Σw²/2 to the loss."""

    l1: float = 0.0
    l2: float = 0.0

    def __call__(self, weights: list[tf.Variable]) -> tf.Tensor:
        terms = []
        if self.l1:
            terms.append(self.l1 * tf.add_n([tf.reduce_sum(tf.abs(w)) for w in weights]))
        if self.l2:
            terms.append(self.l2 * tf.add_n([tf.nn.l2_loss(w) for w in weights]))
        return tf.add_n(terms) if terms else tf.zeros([])


@dataclasses.dataclass(frozen=True)
class Norm:
    """Batch norm settings. A `frozen` one always uses its stored statistics."""

    momentum: float = 0.99
    epsilon: float = 1e-3
    center: bool = True
    scale: bool = True
    frozen: bool = False
    synchronized: bool = False


@dataclasses.dataclass(frozen=True)
class Style:
    initializer: Initializer = GLOROT_UNIFORM
    regularizer: Regularizer | None = None
    norm: Norm | None = None
    activation: Activation | None = None
    # None gives a convolution a bias unless a centring batch norm follows it.
    bias: bool | None = None
    regularize_bias: bool = False

    @property
    def has_bias(self) -> bool:
        if self.bias is not None:
            return self.bias
        return self.norm is None or not self.norm.center

    def replace(self, **changes: Any) -> Style:
        return dataclasses.replace(self, **changes)

    def linear(self) -> Style:
        """For a layer whose output is used as it is: a bias, and no norm or activation."""
        return self.replace(norm=None, activation=None, bias=True)

    def with_default_kernels(self) -> Style:
        """For the kernels of depthwise and separable convolutions that configs do not reach."""
        return self.replace(initializer=GLOROT_UNIFORM, regularizer=None)
