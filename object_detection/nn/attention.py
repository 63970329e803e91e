"""The parts that all transformers share (arXiv:1706.03762). Tokens are [B, n, channels]."""

from __future__ import annotations

import math

import tensorflow as tf

from object_detection.core.detector import INFERENCE, Mode
from object_detection.nn.blocks import Dropout
from object_detection.nn.layers import Dense, Layer, Module
from object_detection.nn.style import Activation, Style

# Added to the score of a masked key. It is finite, so a query that sees no key gives no NaN.
_MASKED = -1e9


def gelu(x: tf.Tensor) -> tf.Tensor:
    """The exact one. TFLite has no erf, and finds its own GELU by this order of operations."""
    return (x * 0.5) * (tf.math.erf(x * math.sqrt(0.5)) + 1.0)


def sizes(x: tf.Tensor) -> list[int | tf.Tensor]:
    """The shape of `x`, with numbers where it is static."""
    return [tf.shape(x)[axis] if size is None else size for axis, size in enumerate(x.shape)]


def _rows(x: tf.Tensor) -> tf.Tensor:
    """[..., c] to [n, c]."""
    return x if x.shape.rank == 2 else tf.reshape(x, [-1, x.shape[-1]])


def _arranged_like(rows: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    return rows if x.shape.rank == 2 else tf.reshape(rows, [*sizes(x)[:-1], rows.shape[-1]])


class TokenDense(Dense):
    """[..., in] to [..., out], as one matrix product."""

    def apply(
        self, x: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor | None, mode: Mode
    ) -> tf.Tensor:
        return _arranged_like(super().apply(_rows(x), kernel, bias, mode), x)


class LayerNorm(Layer):
    """Normalises each token or cell [..., c] by its own moments, in float32 (arXiv:1607.06450)."""

    def __init__(self, name: str, channels: int, epsilon: float = 1e-5) -> None:
        super().__init__(name)
        self.epsilon = epsilon
        self.gamma = self.add_weight("gamma", tf.ones([channels]))
        self.beta = self.add_weight("beta", tf.zeros([channels]))

    def __call__(self, x: tf.Tensor, mode: Mode = INFERENCE) -> tf.Tensor:
        rows = tf.cast(_rows(x), tf.float32)
        centred = rows - tf.reduce_mean(rows, -1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centred), -1, keepdims=True)
        rows = centred * tf.math.rsqrt(variance + self.epsilon) * self.gamma + self.beta
        return _arranged_like(tf.cast(rows, x.dtype), x)


class MLP(Module):
    """Two dense layers on [..., channels], with `activation` and `dropout` between them."""

    def __init__(
        self,
        name: str,
        channels: int,
        hidden: int,
        style: Style,
        *,
        activation: Activation = gelu,
        dropout: float = 0.0,
    ) -> None:
        self.expand = TokenDense(f"{name}/fc1", channels, hidden, style.linear())
        self.project = TokenDense(f"{name}/fc2", hidden, channels, style.linear())
        self.activation, self.dropout = activation, Dropout(name, dropout)

    def __call__(self, x: tf.Tensor, mode: Mode) -> tf.Tensor:
        hidden = self.dropout(self.activation(self.expand(_rows(x), mode)), mode)
        return _arranged_like(self.project(hidden, mode), x)


class Attention(Module):
    """Multi-head attention. `dropout` drops weights, and `bias` is for all but the output."""

    def __init__(
        self,
        name: str,
        channels: int,
        heads: int,
        style: Style,
        *,
        dropout: float = 0.0,
        bias: bool = True,
    ) -> None:
        inputs = style.linear().replace(bias=bias)
        self.query = TokenDense(f"{name}/query", channels, channels, inputs)
        self.key = TokenDense(f"{name}/key", channels, channels, inputs)
        self.value = TokenDense(f"{name}/value", channels, channels, inputs)
        self.output = TokenDense(f"{name}/output", channels, channels, style.linear())
        self.heads, self.head_channels = heads, channels // heads
        self.dropout = Dropout(name, dropout)

    def __call__(
        self,
        query: tf.Tensor,
        key: tf.Tensor,
        value: tf.Tensor,
        mode: Mode,
        mask: tf.Tensor | None = None,
    ) -> tf.Tensor:
        """`query` [B, Q, c] reads `value` [B, K, c] by its likeness to `key` [B, K, c].

        `mask` is bool [B or 1, Q or 1, K], and true where a query may see a key.
        """
        queries = self._by_head(self.query, query, mode) * self.head_channels**-0.5
        scores = tf.matmul(queries, self._by_head(self.key, key, mode), transpose_b=True)
        scores = tf.cast(scores, tf.float32)
        if mask is not None:
            scores += tf.expand_dims((1 - tf.cast(mask, tf.float32)) * _MASKED, 1)
        weights = self.dropout(tf.cast(tf.nn.softmax(scores), query.dtype), mode)
        read = tf.matmul(weights, self._by_head(self.value, value, mode))
        rows = tf.reshape(tf.transpose(read, [0, 2, 1, 3]), [-1, query.shape[-1]])
        return _arranged_like(self.output(rows, mode), query)

    def _by_head(self, layer: TokenDense, tokens: tf.Tensor, mode: Mode) -> tf.Tensor:
        """What `layer` makes of [B, n, c], as [B, heads, n, c / heads]."""
        # In one step from rows: with ONNX, two reshapes in a row can lose a size that is dynamic.
        shape = [*sizes(tokens)[:2], self.heads, self.head_channels]
        return tf.transpose(tf.reshape(layer(_rows(tokens), mode), shape), [0, 2, 1, 3])
