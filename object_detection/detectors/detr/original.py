"""DETR (arXiv:2005.12872): learned queries attend to every cell of one map."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.detr.network import BODY, CLASS_HEADS, Extent, Transformer
from object_detection.detectors.detr.types import DetrPredictions, Layers
from object_detection.nn import transformer
from object_detection.nn.attention import LayerNorm, TokenDense, sizes
from object_detection.nn.blocks import Dropout
from object_detection.nn.style import Style, truncated_normal
from object_detection.nn.transformer import LINEAR, Memory, Queries, Stack, cells_of


class OriginalTransformer(Transformer):
    masks_padding = has_no_object = True

    def __init__(
        self,
        *,
        num_classes: int,
        num_queries: int,
        encoder: Stack,
        decoder: Stack,
        norm_between_layers: bool,
    ) -> None:
        channels, self.norm_between_layers = decoder.channels, norm_between_layers
        self.dropout = Dropout(f"{BODY}/input", encoder.dropout)
        self.encoder = transformer.Encoder(f"{BODY}/encoder", encoder)
        spread = Style(truncated_normal(1.0))
        self.queries = transformer.Embedding(f"{BODY}/queries", num_queries, channels, spread)
        attention = functools.partial(transformer.GlobalAttention, stack=decoder)
        self.decoder = transformer.Decoder(f"{BODY}/decoder", decoder, attention)
        self.norm = LayerNorm(f"{BODY}/decoder_norm", channels)
        self.boxes = transformer.Perceptron(f"{BODY}/boxes", [channels] * 3 + [4])
        self.classes = TokenDense(f"{CLASS_HEADS}/decoder/0", channels, 1 + num_classes, LINEAR)

    def __call__(
        self, maps: Sequence[tf.Tensor], extent: Extent, mode: Mode, truth: GroundTruth | None
    ) -> DetrPredictions:
        memory = self._encoded(maps[0], extent, mode)
        position = tf.expand_dims(tf.cast(self.queries.table, mode.dtype), 0)
        content = tf.zeros([sizes(maps[0])[0], *position.shape[1:]], mode.dtype)

        def read(queries: Queries, _: Sequence[tf.Tensor]) -> tuple[tf.Tensor, Queries]:
            normed = self.norm(queries.content, mode)
            return normed, queries._replace(content=normed) if self.norm_between_layers else queries

        *earlier, last = self.decoder(Queries(content, position), memory, mode, read)
        last = self.norm(last, mode) if self.norm_between_layers else last
        results = tf.cast(tf.stack([*earlier, last], axis=1), tf.float32)
        return DetrPredictions(Layers(self.classes(results), tf.sigmoid(self.boxes(results))))

    def _encoded(self, x: tf.Tensor, extent: Extent, mode: Mode) -> Memory:
        _, height, width, channels = sizes(x)
        rows, columns, valid = extent.valid_cells(height, width)
        down = tf.pad(_axis_code(rows, channels // 2), [[0, 0], [0, 0], [0, channels // 2]])
        across = tf.pad(_axis_code(columns, channels // 2), [[0, 0], [0, 0], [channels // 2, 0]])
        position = tf.cast(cells_of(down[:, :, None] + across[:, None]), x.dtype)
        tokens = self.encoder(self.dropout(cells_of(x), mode), position, mode, valid)
        return Memory(tokens, positioned=tokens + position, valid=valid)


def _axis_code(valid: tf.Tensor, channels: int) -> tf.Tensor:
    """[B, n] to [B, n, channels]. The last valid cell is at 1."""
    numbers = tf.cast(tf.range(sizes(valid)[1]), tf.float32) + 1
    return transformer.sine_code(numbers / tf.reduce_sum(valid, 1, keepdims=True), channels)
