"""3x3 convolutions with a quarter of the multiplications: F(4x4, 3x3) of arXiv:1509.09308.

Tiles and kernels are evaluated at six points along each axis, multiplied there, and interpolated
back. cuDNN has this built in, and TensorFlow's CPU kernels do not.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import tensorflow as tf
from numpy.lib.stride_tricks import sliding_window_view

from object_detection.core.detector import Mode

_OUTPUTS, _TAPS = 4, 3
_INPUTS = _OUTPUTS + _TAPS - 1
# The points of evaluation. The sixth is infinity.
_POINTS = (0.0, 1.0, -1.0, 0.5, -2.0)
# Rough limits, below which the transforms cost more than the multiplications that they save.
_FEWEST_CHANNELS, _FEWEST_TILES = 128, 24


def _evaluation(terms: int) -> np.ndarray:
    """[6, terms]: takes the coefficients of a polynomial to its values."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


def _on_both_axes(matrix: np.ndarray) -> np.ndarray:
    return np.kron(matrix, matrix).astype(np.float32)


_FROM_KERNEL = _on_both_axes(_evaluation(_TAPS))
_FROM_TILES = _on_both_axes(np.linalg.inv(_evaluation(_INPUTS)).T)
_TO_OUTPUTS = _on_both_axes(_evaluation(_OUTPUTS).T)


def is_faster(x: tf.Tensor, kernel: tf.Tensor, mode: Mode) -> bool:
    return (
        mode.for_cpu
        and x.dtype == tf.float32  # The transforms would magnify the rounding of a shorter type.
        and min(kernel.shape[2:]) >= _FEWEST_CHANNELS
        and (x.shape[:3].num_elements() or 0) >= _FEWEST_TILES * _OUTPUTS**2
    )


@tf.custom_gradient
def convolve(x: tf.Tensor, kernel: tf.Tensor) -> tuple[tf.Tensor, Callable]:
    """`tf.nn.conv2d(x, kernel, 1, "SAME")` for a static [B, h, w, in] and [3, 3, in, out].

    A transformed kernel is four times the size, so none is kept, or made before it is needed.
    """

    def gradient(upstream: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        # The gradient of a crop, for one, has no static shape.
        upstream = tf.ensure_shape(upstream, [*x.shape[:3], kernel.shape[3]])
        with tf.control_dependencies([upstream]):
            of_x = _convolve(upstream, kernel, backward=True)
            tiles = _tiles(tf.identity(x), _FROM_TILES, margin=1)
        of_products = _tiles(upstream, _TO_OUTPUTS.T, margin=0)
        of_values = tf.matmul(tiles, of_products, transpose_a=True)
        return of_x, tf.reshape(_transformed(_FROM_KERNEL.T, of_values, 1), kernel.shape)

    with tf.control_dependencies([x]):
        return _convolve(x, kernel), gradient


def _convolve(x: tf.Tensor, kernel: tf.Tensor, backward: bool = False) -> tf.Tensor:
    """With `backward`, the kernel is rotated by 180 degrees, and maps `out` to `in`."""
    batch, height, width, _ = x.shape
    values = _transformed(_FROM_KERNEL[:, :: -1 if backward else 1], kernel, kernel.shape[3])
    products = tf.matmul(_tiles(x, _FROM_TILES, margin=1), values, transpose_b=backward)
    rows, columns, channels = -(-height // _OUTPUTS), -(-width // _OUTPUTS), products.shape[2]
    cells = _transformed(_TO_OUTPUTS, products, channels)
    cells = tf.reshape(cells, [_OUTPUTS, _OUTPUTS, batch * rows, columns, channels])
    shape = [batch, rows * _OUTPUTS, columns * _OUTPUTS, channels]
    whole = tf.reshape(tf.transpose(cells, [2, 0, 3, 1, 4]), shape)
    return tf.slice(whole, [0] * 4, [batch, height, width, channels])


def _tiles(x: tf.Tensor, matrix: np.ndarray, margin: int) -> tf.Tensor:
    """Cuts [B, h, w, c] into 4x4 tiles with a margin, and transforms each: [36, tiles, c]."""
    sides = [[margin, margin + -side % _OUTPUTS] for side in x.shape[1:3]]
    padded = tf.pad(x, [[0, 0], *sides, [0, 0]])
    numbers = np.arange(padded.shape[:3].num_elements(), dtype=np.int32).reshape(padded.shape[:3])
    windows = sliding_window_view(numbers, [_OUTPUTS + 2 * margin] * 2, axis=(1, 2))
    order = windows[:, ::_OUTPUTS, ::_OUTPUTS].transpose(3, 4, 0, 1, 2).ravel()
    return _transformed(matrix, tf.gather(tf.reshape(padded, [-1, x.shape[3]]), order), x.shape[3])


def _transformed(matrix: np.ndarray, values: tf.Tensor, channels: int) -> tf.Tensor:
    """Applies `matrix` [m, n] to the first n of `values` [n, ..., channels]: [m, ·, channels]."""
    flat = tf.matmul(matrix, tf.reshape(values, [matrix.shape[1], -1]))
    return tf.reshape(flat, [matrix.shape[0], -1, channels])
