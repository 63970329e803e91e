"""RF-DETR (arXiv:2511.09554): learned queries start from the best cells of one map."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.detr import network
from object_detection.detectors.detr.network import BODY, Extent, Transformer
from object_detection.detectors.detr.types import DetrPredictions, Layers
from object_detection.nn import transformer
from object_detection.nn.attention import LayerNorm, sizes
from object_detection.nn.deformable import DeformableAttention
from object_detection.nn.style import Style, truncated_normal
from object_detection.nn.transformer import ZEROS, Embedding, Memory, Queries, Stack, cells_of
from object_detection.ops.points import gather_rows


class RfDetrTransformer(Transformer):
    """Training runs several groups of queries, which share the decoder (arXiv:2207.13085)."""

    masks_padding = True

    def __init__(
        self,
        *,
        num_classes: int,
        num_queries: int,
        groups: int,
        decoder: Stack,
        sampling_heads: int,
        points: int,
    ) -> None:
        channels, rows, self.num_queries = decoder.channels, groups * num_queries, num_queries
        self.proposals = [network.Proposals(n, channels, num_classes) for n in range(groups)]
        self.queries = Embedding(f"{BODY}/queries", rows, channels, Style(truncated_normal(0.02)))
        self.query_boxes = Embedding(f"{BODY}/query_boxes", rows, 4, ZEROS)
        widths = [2 * channels, channels, channels]
        self.positions = transformer.Perceptron(f"{BODY}/positions", widths)
        attention = functools.partial(
            DeformableAttention, channels=channels, heads=sampling_heads, points=[points]
        )
        self.decoder = transformer.Decoder(f"{BODY}/decoder", decoder, attention)
        self.norm = LayerNorm(f"{BODY}/decoder_norm", channels)
        self.boxes = network.box_head("boxes", channels)
        self.classes = network.sigmoid_head("decoder/0", channels, num_classes)

    def groups(self, mode: Mode) -> int:
        return len(self.proposals) if mode.training else 1

    def __call__(
        self, maps: Sequence[tf.Tensor], extent: Extent, mode: Mode, truth: GroundTruth | None
    ) -> DetrPredictions:
        _, height, width, _ = maps[0].shape
        rows, columns, valid = extent.valid_cells(height, width)
        memory = Memory(cells_of(maps[0]), [(height, width)], valid=valid)
        filled = tf.stack([tf.reduce_sum(columns, 1), tf.reduce_sum(rows, 1)], axis=1)[:, None]

        groups, count = self.groups(mode), min(self.num_queries, height * width)
        proposals = self._proposed(memory, filled, count, mode)
        content, changes = (self._rows(x, groups, count) for x in (self.queries, self.query_boxes))
        boxes = _changed(tf.stop_gradient(proposals.boxes[:, 0]), changes)
        on_map = boxes * tf.tile(filled / np.array([width, height], np.float32), [1, 1, 2])
        content = tf.tile(tf.cast(content, mode.dtype), [sizes(boxes)[0], 1, 1])
        queries = Queries(content, self._position(on_map, mode), on_map, groups=groups)

        readings = self.decoder(queries, memory, mode, lambda each, _: (each.content, each))
        scored = tf.stack(readings if mode.training else readings[-1:], axis=1)
        results = self.norm(tf.cast(scored, tf.float32))
        decoded = Layers(self.classes(results), _changed(boxes[:, None], self.boxes(results)))
        return DetrPredictions(decoded, proposals)

    def _proposed(self, memory: Memory, filled: tf.Tensor, count: int, mode: Mode) -> Layers:
        """`filled` [B, 1, 2] counts the columns and the rows that are not padding."""
        centers = np.float32(np.indices(memory.shapes[0]).reshape(2, -1)[::-1].T + 0.5) / filled
        usable = (centers > network.MARGIN) & (centers < 1 - network.MARGIN)
        kept = tf.reduce_min(tf.cast(usable, tf.float32), axis=2, keepdims=True)
        sides = tf.ones_like(centers) * network.FIRST_BOX_SIDE
        anchors = tf.concat([centers, sides], axis=2) * kept
        tokens, eligible = memory.tokens * tf.cast(kept, mode.dtype), kept[:, :, 0] > 0
        found = [
            each(tokens, count, mode, eligible) for each in self.proposals[: self.groups(mode)]
        ]
        cells, _, logits, changes = (tf.concat(field, 1) for field in zip(*found, strict=True))
        return Layers(logits[:, None], _changed(gather_rows(anchors, cells), changes)[:, None])

    def _rows(self, learned: Embedding, groups: int, count: int) -> tf.Tensor:
        """[1, groups * count, c]: the first `count` rows of each of the first `groups`."""
        channels = learned.table.shape[1]
        by_group = tf.reshape(learned.table, [-1, self.num_queries, channels])
        return tf.reshape(by_group[:groups, :count], [1, groups * count, channels])

    def _position(self, boxes: tf.Tensor, mode: Mode) -> tf.Tensor:
        x, y, width, height = tf.unstack(boxes, 4, axis=2)
        half = self.queries.table.shape[1] // 2
        codes = [transformer.sine_code(values, half) for values in (y, x, width, height)]
        return tf.cast(self.positions(tf.concat(codes, axis=2)), mode.dtype)


def _changed(boxes: tf.Tensor, changes: tf.Tensor) -> tf.Tensor:
    """`changes` [..., 4] are the moves as shares of the sides, and the logarithms of the growth."""
    (centers, sides), (moves, growth) = (tf.split(x, 2, axis=-1) for x in (boxes, changes))
    return tf.concat([centers + moves * sides, sides * tf.exp(growth)], axis=-1)
