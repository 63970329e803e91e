"""1x1 convolutions as matrix products, with squeeze-and-excitation or a batch norm folded in."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode

# Rough limits, past which the covariance costs more than the batch norm that it saves.
_LEAST_WIDENING, _MOST_IN_CHANNELS, _FEWEST_OUTPUTS = 4, 128, 1 << 21
_FEWEST_CELLS = 700  # On a smaller map, the ops that reshape it cost what `as_matmul` saves.


def matmul_is_faster(x: tf.Tensor, mode: Mode) -> bool:
    """Only in training: oneDNN's convolution gradients copy the maps to another layout."""
    return mode.for_cpu and mode.training and (x.shape[:3].num_elements() or 0) >= _FEWEST_CELLS


def as_matmul(
    x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None, stride: int = 1
) -> tf.Tensor:
    """Convolves a static [B, h, w, in] with [1, 1, in, out]."""
    x = x if stride == 1 else _subsampled(x, stride)
    rows = tf.matmul(tf.reshape(x, [-1, x.shape[3]]), tf.reshape(kernel, kernel.shape[2:]))
    rows = rows if bias is None else tf.nn.bias_add(rows, bias)
    return tf.reshape(rows, [*x.shape[:3], kernel.shape[3]])


def _subsampled(x: tf.Tensor, stride: int) -> tf.Tensor:
    """`x[:, ::stride, ::stride]`. A slice copies value by value, and a gather whole cells."""
    numbers = np.arange(x.shape[:3].num_elements(), dtype=np.int32).reshape(x.shape[:3])
    kept, channels = numbers[:, ::stride, ::stride], x.shape[3]
    sources = np.zeros_like(numbers)  # The cells that were skipped read row 0, which is zeros.
    sources.flat[kept.ravel()] = 1 + np.arange(kept.size)

    def gradient(upstream: tf.Tensor) -> tf.Tensor:
        rows = [tf.zeros([1, channels], x.dtype), tf.reshape(upstream, [-1, channels])]
        return tf.gather(tf.concat(rows, axis=0), sources)

    take = tf.custom_gradient(lambda x: (tf.gather(tf.reshape(x, [-1, channels]), kept), gradient))
    return take(x)


def gated(x: tf.Tensor, gates: tf.Tensor, kernel: tf.Tensor) -> tf.Tensor:
    """Convolves a static [B, h, w, in] times `gates` [B, 1, 1, in] with [1, 1, in, out].

    Each image gets a kernel of its own, so the gated map is never made.
    """
    batch, height, width, before = x.shape
    kernels = tf.reshape(gates, [batch, before, 1]) * tf.reshape(kernel, kernel.shape[2:])
    rows = tf.matmul(tf.reshape(x, [batch, -1, before]), kernels)
    return tf.reshape(rows, [batch, height, width, kernel.shape[3]])


def moments_are_faster(x: tf.Tensor, out_channels: int) -> bool:
    """Whether `output_moments` is cheaper than a pass over the output."""
    channels, cells = x.shape[-1], x.shape[:-1].num_elements() or 0
    return (
        x.dtype == tf.float32
        and channels <= min(_MOST_IN_CHANNELS, out_channels // _LEAST_WIDENING)
        and cells * out_channels >= _FEWEST_OUTPUTS
    )


def output_moments(x: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The mean and the variance [out] of `x` [B, h, w, in] times `kernel` [1, 1, in, out].

    They follow from the input's mean and covariance. So a batch norm can be folded into the
    kernel while it trains, and the wide map before it is never made or kept.
    """
    kernel = tf.reshape(kernel, kernel.shape[2:])
    mean, covariance = _mean_and_covariance(tf.reshape(x, [-1, x.shape[-1]]))
    variance = tf.reduce_sum(kernel * tf.matmul(covariance, kernel), axis=0)
    return tf.reshape(tf.matmul(mean, kernel), [-1]), tf.nn.relu(variance)


@tf.custom_gradient
def _mean_and_covariance(rows: tf.Tensor) -> tuple[tuple[tf.Tensor, tf.Tensor], Callable]:
    """[n, c] to [1, c] and [c, c]."""
    share = 1 / rows.shape[0]
    mean = tf.reduce_mean(rows, axis=0, keepdims=True)
    centred = rows - mean

    def gradient(of_mean: tf.Tensor, of_covariance: tf.Tensor) -> tf.Tensor:
        slopes = (of_covariance + tf.transpose(of_covariance)) * share
        offsets = of_mean * share - tf.matmul(mean, slopes)
        return tf.nn.bias_add(tf.matmul(rows, slopes), tf.reshape(offsets, [-1]))

    return (mean, tf.matmul(centred, centred, transpose_a=True) * share), gradient
