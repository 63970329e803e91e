"""Logits to scores."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Mapping

import tensorflow as tf

Curve = tuple[tuple[float, float], ...]  # (x, y) points, in order of x


@dataclasses.dataclass(frozen=True)
class ScoreConverter:
    """Divides logits [..., C] by `logit_scale`, applies `activation`, then calibrates."""

    activation: Callable[[tf.Tensor], tf.Tensor] = tf.identity
    logit_scale: float = 1.0
    curve: Curve = ()
    curves_by_column: Mapping[int, Curve] = dataclasses.field(default_factory=dict)

    def __call__(self, logits: tf.Tensor) -> tf.Tensor:
        scores = self.activation(logits if self.logit_scale == 1 else logits / self.logit_scale)
        if self.curve:
            return interpolate(scores, self.curve)
        if not self.curves_by_column:
            return scores
        columns = [
            interpolate(column, curve) if (curve := self.curves_by_column.get(index)) else column
            for index, column in enumerate(tf.unstack(scores, axis=-1))
        ]
        return tf.stack(columns, axis=-1)


def interpolate(values: tf.Tensor, curve: Curve) -> tf.Tensor:
    """Reads `values` off the straight lines through the points of `curve`, level at both ends."""
    xs, ys = (tf.constant(axis, tf.float32) for axis in zip(*curve, strict=True))
    flat = tf.reshape(values, [-1])
    after = tf.searchsorted(xs, flat, side="right")
    left, right = tf.maximum(after - 1, 0), tf.minimum(after, len(curve) - 1)
    x0, x1, y0, y1 = (tf.gather(axis, end) for axis in (xs, ys) for end in (left, right))
    return tf.reshape(y0 + (y1 - y0) * tf.math.divide_no_nan(flat - x0, x1 - x0), tf.shape(values))
