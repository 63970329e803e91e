"""The layers of detection transformers. Tokens are [B, n, channels].

A box is (centre x, centre y, width, height), from 0 to 1, as in the published weights.
"""

from __future__ import annotations

import dataclasses
import itertools
import math
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.attention import MLP, Attention, LayerNorm, TokenDense, sizes
from object_detection.nn.blocks import Dropout
from object_detection.nn.layers import Layer, Module
from object_detection.nn.style import Activation, Style

LINEAR = Style()
ZEROS = Style(lambda: tf.zeros)
TEMPERATURE = 10_000.0  # The ratio of the longest wave in a position's code to the shortest.

_Reading = TypeVar("_Reading")


@dataclasses.dataclass(frozen=True)
class Stack:
    """The sizes of an encoder or a decoder."""

    channels: int
    depth: int
    heads: int
    feedforward: int
    activation: Activation = tf.nn.relu
    dropout: float = 0.0
    attention_dropout: float = 0.0
    activation_dropout: float = 0.0

    def attention(self, name: str) -> Attention:
        return Attention(name, self.channels, self.heads, LINEAR, dropout=self.attention_dropout)

    def mlp(self, name: str) -> MLP:
        widths, dropout = (self.channels, self.feedforward), self.activation_dropout
        return MLP(name, *widths, LINEAR, activation=self.activation, dropout=dropout)


class Memory(NamedTuple):
    """The cells of one or more maps, row by row, as tokens."""

    tokens: tf.Tensor  # [B, S, c]
    shapes: Sequence[tuple[int, int]] = ()  # Of the maps, for attention that samples them.
    positioned: tf.Tensor | None = None  # `tokens` plus their positions, for other attention.
    valid: tf.Tensor | None = None  # bool [B, S], false in padding.


class Queries(NamedTuple):
    content: tf.Tensor  # [B, Q, c]
    position: tf.Tensor  # [B or 1, Q, c]
    boxes: tf.Tensor | None = None  # [B, Q, 4], where each looks.
    visible: tf.Tensor | None = None  # bool [1, Q, Q]: whether a row may attend to a column.
    groups: int = 1  # Equal runs of queries, which do not see each other.


def cells_of(x: tf.Tensor) -> tf.Tensor:
    """[B, h, w, c] to [B, h * w, c]."""
    _, height, width, channels = sizes(x)
    return tf.reshape(x, [-1, height * width, channels])


def sine_code(values: tf.Tensor, channels: int) -> tf.Tensor:
    """[...] in 0..1 to [..., channels]: a sine and a cosine of each of ever longer waves."""
    frequencies = 2 * math.pi / TEMPERATURE ** (np.arange(channels) // 2 * 2 / channels)
    phases = np.arange(channels) % 2 * (math.pi / 2)
    return tf.sin(tf.expand_dims(values, -1) * np.float32(frequencies) + np.float32(phases))


class Embedding(Layer):
    """A learned `table` [rows, channels]."""

    def __init__(self, name: str, rows: int, channels: int, style: Style) -> None:
        super().__init__(name)
        self.table = self.add_kernel("embeddings", (rows, channels), style)


class Perceptron(Module):
    """Dense layers of these `widths`, the input's first, with ReLU between them, in float32."""

    def __init__(self, name: str, widths: Sequence[int], last: Style = LINEAR) -> None:
        pairs = list(itertools.pairwise(widths))
        self.steps = [
            TokenDense(f"{name}/{index}", *pair, last if index == len(pairs) - 1 else LINEAR)
            for index, pair in enumerate(pairs)
        ]

    def __call__(self, x: tf.Tensor) -> tf.Tensor:
        rows = tf.reshape(tf.cast(x, tf.float32), [-1, x.shape[-1]])
        for step in self.steps[:-1]:
            rows = tf.nn.relu(step(rows))
        return tf.reshape(self.steps[-1](rows), [*sizes(x)[:-1], self.steps[-1].out_channels])


class Merge(Module):
    """Adds a branch's result to its input, and normalises the sum.

    If it is `gated`, the two first decide together how much of each is taken.
    """

    def __init__(self, name: str, stack: Stack, gated: bool = False) -> None:
        both = 2 * stack.channels
        self.dropout = Dropout(f"{name}_merge", stack.dropout)
        self.gate = TokenDense(f"{name}_gate", both, both, ZEROS) if gated else None
        self.norm = LayerNorm(f"{name}_norm", stack.channels)

    def __call__(self, x: tf.Tensor, result: tf.Tensor, mode: Mode) -> tf.Tensor:
        result = self.dropout(result, mode)
        if self.gate is not None:
            kept, taken = tf.split(tf.sigmoid(self.gate(tf.concat([x, result], -1), mode)), 2, -1)
            x, result = x * kept, result * taken
        return self.norm(x + result, mode)


class Encoder(Module):
    """Each token attends to all that are not padding."""

    def __init__(self, name: str, stack: Stack) -> None:
        self.steps = [_EncoderLayer(f"{name}/{index}", stack) for index in range(stack.depth)]

    def __call__(
        self, x: tf.Tensor, position: tf.Tensor, mode: Mode, valid: tf.Tensor | None = None
    ) -> tf.Tensor:
        mask = None if valid is None else tf.expand_dims(valid, 1)
        for step in self.steps:
            x = step(x, position, mask, mode)
        return x


class _EncoderLayer(Module):
    def __init__(self, name: str, stack: Stack) -> None:
        self.attention = stack.attention(f"{name}/self_attention")
        self.after_attention = Merge(f"{name}/self_attention", stack)
        self.mlp, self.after_mlp = stack.mlp(f"{name}/mlp"), Merge(f"{name}/mlp", stack)

    def __call__(
        self, x: tf.Tensor, position: tf.Tensor, mask: tf.Tensor | None, mode: Mode
    ) -> tf.Tensor:
        positioned = x + position
        x = self.after_attention(x, self.attention(positioned, positioned, x, mode, mask), mode)
        return self.after_mlp(x, self.mlp(x, mode), mode)


# What queries [B, Q, c], with their positions added and with their boxes, read in the memory.
CrossAttention = Callable[[tf.Tensor, "tf.Tensor | None", Memory, Mode], tf.Tensor]


class GlobalAttention(Module):
    """Cross-attention to every cell that is not padding."""

    def __init__(self, name: str, stack: Stack) -> None:
        self.attention = stack.attention(name)

    def __call__(
        self, query: tf.Tensor, boxes: tf.Tensor | None, memory: Memory, mode: Mode
    ) -> tf.Tensor:
        mask = None if memory.valid is None else tf.expand_dims(memory.valid, 1)
        return self.attention(query, memory.positioned, memory.tokens, mode, mask)


class Decoder(Module):
    """In each layer the queries attend to each other, and then to the memory."""

    def __init__(
        self,
        name: str,
        stack: Stack,
        make_cross_attention: Callable[[str], CrossAttention],
        gated: bool = False,
    ) -> None:
        self.steps = [
            _DecoderLayer(f"{name}/{index}", stack, make_cross_attention, gated)
            for index in range(stack.depth)
        ]

    def __call__(
        self,
        queries: Queries,
        memory: Memory,
        mode: Mode,
        read: Callable[[Queries, Sequence[_Reading]], tuple[_Reading, Queries]],
    ) -> list[_Reading]:
        """What `read` makes of each layer's queries and of the earlier readings.

        It also gives the queries for the next layer.
        """
        readings: list[_Reading] = []
        for step in self.steps:
            reading, queries = read(queries._replace(content=step(queries, memory, mode)), readings)
            readings.append(reading)
        return readings


class _DecoderLayer(Module):
    def __init__(
        self, name: str, stack: Stack, make_cross: Callable[[str], CrossAttention], gated: bool
    ) -> None:
        self.attention = stack.attention(f"{name}/self_attention")
        self.after_attention = Merge(f"{name}/self_attention", stack)
        self.cross_attention = make_cross(f"{name}/cross_attention")
        self.after_cross_attention = Merge(f"{name}/cross_attention", stack, gated)
        self.mlp, self.after_mlp = stack.mlp(f"{name}/mlp"), Merge(f"{name}/mlp", stack)

    def __call__(self, queries: Queries, memory: Memory, mode: Mode) -> tf.Tensor:
        x, position = queries.content, queries.position
        _, count, channels = x.shape
        by_group = [-1, count // queries.groups, channels]
        positioned, values = tf.reshape(x + position, by_group), tf.reshape(x, by_group)
        read = self.attention(positioned, positioned, values, mode, queries.visible)
        x = self.after_attention(x, tf.reshape(read, [-1, count, channels]), mode)
        read = self.cross_attention(x + position, queries.boxes, memory, mode)
        x = self.after_cross_attention(x, read, mode)
        return self.after_mlp(x, self.mlp(x, mode), mode)
