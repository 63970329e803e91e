"""Deformable attention (arXiv:2010.04159): a query reads a few points around its box."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.attention import TokenDense
from object_detection.nn.layers import Layer, Module
from object_detection.nn.transformer import LINEAR, ZEROS, Memory
from object_detection.ops.points import weighted_samples


class PointScales(Layer):
    """A constant factor for each point's offset, which D-FINE keeps among its weights."""

    def __init__(self, name: str, values: np.ndarray) -> None:
        super().__init__(name)
        self.values = self.add_weight("point_scales", tf.constant(values), trainable=False)


class DeformableAttention(Module):
    """Each head samples `points[level]` points of each level, within `reach` of the box's sides.

    If it is `projected`, a dense layer comes before the samples, and another after them.
    """

    def __init__(
        self,
        name: str,
        *,
        channels: int,
        heads: int,
        points: Sequence[int],
        reach: float = 0.5,
        projected: bool = True,
    ) -> None:
        self.heads, self.reach, count = heads, reach, heads * sum(points)
        self.levels = [level for level, number in enumerate(points) for _ in range(number)]
        self.offsets = TokenDense(f"{name}/offsets", channels, 2 * count, ZEROS)
        self.offsets.weights["bias"].assign(_rays(heads, points).ravel())
        self.shares = TokenDense(f"{name}/shares", channels, count, ZEROS)
        self.scales = 1 / np.array(points, np.float32)[self.levels]
        self.stored = self.value = self.output = None
        if projected:
            self.value = TokenDense(f"{name}/value", channels, channels, LINEAR)
            self.output = TokenDense(f"{name}/output", channels, channels, LINEAR)
        else:
            self.stored = PointScales(f"{name}/constants", self.scales)

    def __call__(
        self, query: tf.Tensor, boxes: tf.Tensor | None, memory: Memory, mode: Mode
    ) -> tf.Tensor:
        """`query` [B, Q, c] and its `boxes` [B, Q, 4] to [B, Q, c]."""
        cells = memory.tokens if self.value is None else self.value(memory.tokens, mode)
        if memory.valid is not None:
            cells *= tf.expand_dims(tf.cast(memory.valid, cells.dtype), 2)

        exact = tf.cast(query, tf.float32)  # Half precision would move the points.
        by_point = [-1, query.shape[1], self.heads, len(self.levels)]
        scales = self.reach * (self.scales if self.stored is None else self.stored.values)
        offsets = tf.split(tf.reshape(self.offsets(exact), [-1, 2]), 2, axis=1)
        right, down = (tf.reshape(offset, by_point) * scales for offset in offsets)
        x, y, width, height = tf.split(tf.expand_dims(boxes, 2), 4, axis=3)
        weights = tf.nn.softmax(tf.reshape(self.shares(exact), by_point))
        read = weighted_samples(
            cells, memory.shapes, self.levels, x + right * width, y + down * height, weights
        )
        return read if self.output is None else self.output(read, mode)


def _rays(heads: int, points: Sequence[int]) -> np.ndarray:
    """The first offsets [heads, P, 2]: each head looks along a ray of its own."""
    angles = np.arange(heads) * 2 * np.pi / heads
    directions = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    directions /= np.abs(directions).max(axis=1, keepdims=True)
    steps = np.concatenate([np.arange(1, number + 1) for number in points])
    return (directions[:, None] * steps[:, None]).astype(np.float32)
