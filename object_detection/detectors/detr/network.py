"""What the three transformers share: their interface, padding, class heads and proposals."""

from __future__ import annotations

import abc
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.detr.types import DetrPredictions
from object_detection.nn.attention import LayerNorm, TokenDense
from object_detection.nn.detector import ClassLayer
from object_detection.nn.layers import Module
from object_detection.nn.transformer import LINEAR, ZEROS, Perceptron
from object_detection.ops.points import gather_rows

# The name of each layer after the backbone starts with one of these, and makes its checkpoint key.
NECK, BODY, CLASS_HEADS = "FeatureExtractor/neck", "Transformer", "ClassHeads"

FIRST_BOX_SIDE = 0.05  # Of a cell of the finest map, as a share of the image.
MARGIN = 0.01  # A cell whose box is this near an end of its range proposes nothing.
RARE = -4.6  # The logit of 0.01.


class Extent(NamedTuple):
    """In pixels, as float32 (height, width)."""

    filled: tf.Tensor  # [B, 2], each image without its padding
    whole: tf.Tensor  # [2], what the backbone saw

    def valid_cells(
        self, height: int | tf.Tensor, width: int | tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Of a map: its rows [B, h], columns [B, w] and cells (bool [B, h * w]) in the image."""
        rows, columns = self._valid_lines(0, height), self._valid_lines(1, width)
        cells = tf.reshape(rows[:, :, None] * columns[:, None] > 0, [-1, height * width])
        return rows, columns, cells

    def _valid_lines(self, axis: int, count: int | tf.Tensor) -> tf.Tensor:
        """[B, count]: 1 for each row (axis 0) or column of a map that starts within the image."""
        numbers = tf.cast(tf.range(count), tf.float32)
        starts = tf.floor(numbers * (self.whole[axis] / tf.cast(count, tf.float32)))
        return tf.cast(starts < self.filled[:, axis, None], tf.float32)


class Transformer(Module, abc.ABC):
    """From the extractor's maps to what each layer predicts for each query."""

    # If so, it is blind to padding, and its boxes are relative to the image without it.
    masks_padding: ClassVar[bool]
    # If so, a softmax scores the classes, after a first column for "no object". Else sigmoids do.
    has_no_object: ClassVar[bool] = False

    @abc.abstractmethod
    def __call__(
        self, maps: Sequence[tf.Tensor], extent: Extent, mode: Mode, truth: GroundTruth | None
    ) -> DetrPredictions: ...

    def groups(self, mode: Mode) -> int:
        """The equal runs of queries that each find every object. The first gives the detections."""
        return 1

    def class_layers(self) -> list[ClassLayer]:
        heads = (layer for layer in self.layers() if layer.name.startswith(CLASS_HEADS))
        return [
            ClassLayer(head, lead=self.has_no_object, softmax=self.has_no_object)
            for head in heads
            if isinstance(head, TokenDense)
        ]


def sigmoid_head(name: str, channels: int, num_classes: int) -> TokenDense:
    """At first it finds hardly any object."""
    head = TokenDense(f"{CLASS_HEADS}/{name}", channels, num_classes, LINEAR)
    head.weights["bias"].assign(np.full(num_classes, RARE, np.float32))
    return head


def box_head(name: str, channels: int, outputs: int = 4) -> Perceptron:
    """At first it changes no box."""
    return Perceptron(f"{BODY}/{name}", [channels] * 3 + [outputs], last=ZEROS)


class Proposed(NamedTuple):
    cells: tf.Tensor  # int64 [B, Q], best first
    features: tf.Tensor  # [B, Q, c]
    logits: tf.Tensor  # [B, Q, C]
    changes: tf.Tensor  # [B, Q, 4], to each cell's own box


class Proposals(Module):
    """Chooses the cells that are most like an object."""

    def __init__(self, number: int, channels: int, num_classes: int) -> None:
        name = f"proposals/{number}"
        self.dense = TokenDense(f"{BODY}/{name}/dense", channels, channels, LINEAR)
        self.norm = LayerNorm(f"{BODY}/{name}/norm", channels)
        self.classes = sigmoid_head(name, channels, num_classes)
        self.boxes = box_head(f"{name}/boxes", channels)

    def __call__(
        self, tokens: tf.Tensor, count: int, mode: Mode, eligible: tf.Tensor | None = None
    ) -> Proposed:
        """`count` of `tokens` [B, S, c]. Those that are `eligible` (bool [B, S]) come first."""
        scores = tf.reduce_max(self._scored(tokens, mode)[1], axis=2)
        if eligible is not None:
            scores = tf.where(eligible, scores, tf.reduce_min(scores) - 1)
        cells = tf.cast(tf.math.top_k(tf.stop_gradient(scores), count).indices, tf.int64)
        # Scoring these few again spares the backward pass all the others.
        features, logits = self._scored(gather_rows(tokens, cells), mode)
        return Proposed(cells, features, logits, self.boxes(features))

    def _scored(self, tokens: tf.Tensor, mode: Mode) -> tuple[tf.Tensor, tf.Tensor]:
        features = self.norm(self.dense(tokens, mode), mode)
        return features, self.classes(tf.cast(features, tf.float32))
