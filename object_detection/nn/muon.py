"""Muon's step (arXiv:2502.16982): a kernel's momentum, with all its directions made equally long.

A few directions make up most of a gradient, and Adam needs many steps to learn the others.
"""

from __future__ import annotations

import math

import tensorflow as tf

# Of the odd polynomial that, applied five times, takes singular values to between 0.68 and 1.21.
_LINEAR, _CUBIC, _QUINTIC, _ROUNDS = 3.4445, -4.775, 2.0315, 5
_STEP_SIZE = 0.5  # The root mean square of a step, as a share of the learning rate.


def step(momentum: tf.Tensor) -> tf.Tensor:
    """[..., out] to the same shape: what to take off the kernel at a learning rate of 1."""
    matrix = tf.reshape(momentum, [-1, momentum.shape[-1]])
    scale = _STEP_SIZE * math.sqrt(max(matrix.shape))
    return tf.reshape(_orthogonalized(matrix) * scale, momentum.shape)


def _orthogonalized(matrix: tf.Tensor) -> tf.Tensor:
    """Newton-Schulz rounds, which cost far less than a singular value decomposition."""
    if matrix.shape[0] < matrix.shape[1]:
        return tf.transpose(_orthogonalized(tf.transpose(matrix)))
    matrix /= tf.norm(matrix) + 1e-12
    linear = _LINEAR * tf.eye(matrix.shape[1], dtype=matrix.dtype)
    for _ in range(_ROUNDS):
        gram = tf.matmul(matrix, matrix, transpose_a=True)
        matrix @= linear + _CUBIC * gram + _QUINTIC * (gram @ gram)
    return matrix
