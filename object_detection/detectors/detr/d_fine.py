"""D-FINE (arXiv:2410.13842): each layer refines a distribution for each edge of a box."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.detr import network
from object_detection.detectors.detr.denoising import Denoising
from object_detection.detectors.detr.distributions import EdgeBins
from object_detection.detectors.detr.network import BODY, CLASS_HEADS, Extent, Transformer
from object_detection.detectors.detr.types import DetrPredictions, Edges, Layers
from object_detection.nn.attention import TokenDense
from object_detection.nn.deformable import DeformableAttention
from object_detection.nn.layers import Module
from object_detection.nn.style import Style
from object_detection.nn.transformer import (
    ZEROS,
    Decoder,
    Memory,
    Perceptron,
    Queries,
    Stack,
    cells_of,
)
from object_detection.ops.points import gather_rows

_FAR = 40.0  # The logit of each side of a box that proposes nothing. Its sigmoid is 1.
_NEAR_AN_END = 1e-5
_MOST_POSITION = 10.0


@dataclasses.dataclass(frozen=True)
class QualitySizes:
    chances: int  # The highest of each edge's distribution.
    channels: int
    depth: int


class Quality(Module):
    """What to add to a query's logits, from how sharp its distributions are (arXiv:2011.12885)."""

    def __init__(self, name: str, sizes: QualitySizes) -> None:
        self.chances, hidden = sizes.chances, [sizes.channels] * (sizes.depth - 1)
        self.network = Perceptron(name, [4 * (sizes.chances + 1), *hidden, 1], last=ZEROS)

    def __call__(self, edges: tf.Tensor) -> tf.Tensor:
        """Logits [B, Q, 4, bins + 1] to [B, Q, 1]."""
        _, queries, _, bins = edges.shape
        chances = tf.nn.softmax(tf.reshape(edges, [-1, bins]))
        # The gradient of `top_k` itself would be worked out on the host.
        best = tf.cast(tf.math.top_k(tf.stop_gradient(chances), self.chances).indices, tf.int64)
        highest = tf.reshape(gather_rows(tf.expand_dims(chances, 2), best), [-1, self.chances])
        figures = tf.concat([highest, tf.reduce_mean(highest, 1, keepdims=True)], axis=1)
        return self.network(tf.reshape(figures, [-1, queries, 4 * (self.chances + 1)]))


class _Reading(NamedTuple):
    content: tf.Tensor  # [B, Q, c]
    edges: tf.Tensor  # [B, Q, 4, bins + 1]
    boxes: tf.Tensor  # [B, Q, 4]
    plain_boxes: tf.Tensor  # The first layer's guess, from which all edges are measured.


class DFineTransformer(Transformer):
    masks_padding = False

    def __init__(
        self,
        *,
        num_classes: int,
        num_queries: int,
        decoder: Stack,
        points: Sequence[int],
        reach: float,
        bins: EdgeBins,
        quality: QualitySizes,
        denoising: Denoising | None,
    ) -> None:
        channels, layers = decoder.channels, range(decoder.depth)
        self.num_queries, self.bins, self.denoising = num_queries, bins, denoising
        self.proposals = network.Proposals(0, channels, num_classes)
        self.positions = Perceptron(f"{BODY}/positions", [4, 2 * channels, channels])
        attention = functools.partial(
            DeformableAttention,
            channels=channels,
            heads=decoder.heads,
            points=points,
            reach=reach,
            projected=False,
        )
        self.decoder = Decoder(f"{BODY}/decoder", decoder, attention, gated=True)
        self.plain_boxes = network.box_head("boxes", channels)
        self.edges = [
            network.box_head(f"edges/{n}", channels, 4 * (bins.count + 1)) for n in layers
        ]
        self.quality = [Quality(f"{BODY}/quality/{n}", quality) for n in layers]
        self.classes = [network.sigmoid_head(f"decoder/{n}", channels, num_classes) for n in layers]
        # Its kernel has each class's denoising query as a column, so it moves as a head's does.
        name, table = f"{CLASS_HEADS}/denoising", Style(bias=False)
        self.labels = TokenDense(name, channels, num_classes, table) if denoising else None

    def __call__(
        self, maps: Sequence[tf.Tensor], extent: Extent, mode: Mode, truth: GroundTruth | None
    ) -> DetrPredictions:
        shapes = [(x.shape[1], x.shape[2]) for x in maps]
        memory = Memory(tf.concat([cells_of(x) for x in maps], axis=1), shapes)
        content, proposals = self._proposed(memory, mode)
        content, boxes = tf.stop_gradient(content), tf.stop_gradient(proposals.boxes[:, 0])
        noisy = visible = None
        if mode.training and truth is not None and self.denoising and self.labels:
            noisy = self.denoising(truth, content.shape[1], mode)
            one_hot = tf.one_hot(noisy.classes, self.labels.out_channels)
            labels = tf.tensordot(one_hot, self.labels.kernel, axes=[[2], [1]])
            content = tf.concat([tf.cast(labels, content.dtype), content], axis=1)
            boxes, visible = tf.concat([noisy.boxes, boxes], axis=1), noisy.visible[None]

        queries = Queries(content, self._position(boxes, mode), boxes, visible)
        readings = self.decoder(queries, memory, mode, functools.partial(self._read, mode=mode))
        decoded = self._layers(readings, mode)
        if noisy is None:
            return DetrPredictions(decoded, proposals)
        denoised, own = _split(decoded, noisy.boxes.shape[1])
        return DetrPredictions(own, proposals, denoised, noisy)

    def _proposed(self, memory: Memory, mode: Mode) -> tuple[tf.Tensor, Layers]:
        anchors, usable = _anchors(memory.shapes)
        tokens = memory.tokens
        if not usable.all():
            tokens *= tf.cast(np.float32(usable), tokens.dtype)
        found = self.proposals(tokens, min(self.num_queries, len(anchors)), mode)
        boxes = tf.sigmoid(tf.gather(anchors, found.cells) + found.changes)
        return found.features, Layers(found.logits[:, None], boxes[:, None])

    def _position(self, boxes: tf.Tensor, mode: Mode) -> tf.Tensor:
        position = tf.clip_by_value(self.positions(boxes), -_MOST_POSITION, _MOST_POSITION)
        return tf.cast(position, mode.dtype)

    def _read(
        self, queries: Queries, earlier: Sequence[_Reading], mode: Mode
    ) -> tuple[_Reading, Queries]:
        content, head = tf.cast(queries.content, tf.float32), self.edges[len(earlier)]
        shape = [-1, content.shape[1], 4, self.bins.count + 1]
        if earlier:
            last = earlier[-1]
            edges = last.edges + tf.reshape(head(content + tf.stop_gradient(last.content)), shape)
            plain = last.plain_boxes
        else:
            edges = tf.reshape(head(content), shape)
            plain = tf.sigmoid(self.plain_boxes(content) + _logit(queries.boxes))
        boxes = self.bins.decode(edges, tf.stop_gradient(plain))
        fixed = tf.stop_gradient(boxes)
        moved = queries._replace(position=self._position(fixed, mode), boxes=fixed)
        return _Reading(content, edges, boxes, plain), moved

    def _layers(self, readings: Sequence[_Reading], mode: Mode) -> Layers:
        """Only training scores the layers before the last."""
        if not mode.training:
            last = readings[-1]
            scores = self.classes[-1](last.content) + self.quality[-1](last.edges)
            return Layers(scores[:, None], last.boxes[:, None])
        plain = [head(each.content) for head, each in zip(self.classes, readings, strict=True)]
        quality = [head(each.edges) for head, each in zip(self.quality, readings, strict=True)]
        first = readings[0].plain_boxes
        return Layers(
            tf.stack([plain[0], *map(tf.add, plain, quality)], axis=1),
            tf.stack([first, *(each.boxes for each in readings)], axis=1),
            Edges(tf.stack([each.edges for each in readings], axis=1), tf.stop_gradient(first)),
        )


def _anchors(shapes: Sequence[tuple[int, int]]) -> tuple[np.ndarray, np.ndarray]:
    """The logits [S, 4] of each cell's box, and whether it can be used (bool [S, 1])."""
    levels = []
    for level, (height, width) in enumerate(shapes):
        rows, columns = np.indices((height, width), np.float32).reshape(2, -1) + 0.5
        side = np.full_like(rows, network.FIRST_BOX_SIDE * 2**level)
        levels.append(np.stack([columns / width, rows / height, side, side], axis=1))
    boxes = np.concatenate(levels)
    inside = (boxes > network.MARGIN) & (boxes < 1 - network.MARGIN)
    usable = np.reshape(inside.all(axis=1), (-1, 1))
    return np.where(usable, np.log(boxes / (1 - boxes)), _FAR).astype(np.float32), usable


def _logit(shares: tf.Tensor) -> tf.Tensor:
    return tf.math.log(tf.maximum(shares, _NEAR_AN_END) / tf.maximum(1 - shares, _NEAR_AN_END))


def _split(layers: Layers, count: int) -> tuple[Layers, Layers]:
    """The first `count` queries, and the rest."""
    assert layers.edges is not None
    sizes = [count, layers.boxes.shape[2] - count]
    logits, boxes, edges = (tf.split(x, sizes, axis=2) for x in (*layers[:2], layers.edges.logits))
    references = tf.split(layers.edges.references, sizes, axis=1)
    first, rest = map(Layers, logits, boxes, map(Edges, edges, references))
    return first, rest
