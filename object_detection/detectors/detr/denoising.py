"""Contrastive denoising (arXiv:2203.03605): extra queries that start from disturbed objects.

With M objects in the batch's fullest image, a group is M queries that stay close to their objects
and should find them, then M that lie further off and should find nothing. As many groups are made
as fit. The number of queries is static, so the last few may be idle.
"""

from __future__ import annotations

import dataclasses
import zlib

import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.detr import types
from object_detection.ops import boxes as box_ops

_CLASS_DRAW = zlib.crc32(b"detr/denoising/classes")
_BOX_DRAW = zlib.crc32(b"detr/denoising/boxes")
_MARGIN = 1e-5  # Keeps the logit of a box finite.


@dataclasses.dataclass(frozen=True)
class Denoising:
    count: int = 100  # Of each kind of query. Only the first `count` objects of an image are used.
    label_noise: float = 0.5  # Half of this share of the queries get a random class.
    box_noise: float = 1.0  # A close query's edges move by up to half of this share of its side.

    def __call__(self, truth: GroundTruth, num_queries: int, mode: Mode) -> types.NoisyQueries:
        """2 * `count` queries, to go before the decoder's own `num_queries`."""
        counts = tf.cast(truth.count, tf.int64)[:, None]
        fullest = tf.minimum(tf.reduce_max(counts), self.count)
        width = tf.maximum(fullest, 1)
        groups = self.count // width
        slots = tf.range(2 * self.count, dtype=tf.int64)
        row, group, is_far = slots % width, slots // (2 * width), slots // width % 2 > 0
        in_use = (group < groups) & (fullest > 0)
        is_copy = in_use & (row < counts)

        sources = types.targets_of(truth, tf.where(is_copy, row, -1)[:, None])
        targets = types.targets_of(truth, tf.where(is_copy & ~is_far, row, -1)[:, None])
        background = targets.background_weights * sources.weights * tf.cast(in_use, tf.float32)
        return types.NoisyQueries(
            classes=self._classes(sources.classes[:, 0], is_copy, mode),
            boxes=self._boxes(sources.boxes[:, 0], is_far, mode),
            visible=_visible(group, num_queries),
            targets=targets._replace(background_weights=background),
            groups=tf.cast(groups, tf.float32),
        )

    def _classes(self, classes: tf.Tensor, is_copy: tf.Tensor, mode: Mode) -> tf.Tensor:
        """int64 [B, D], from one-hot `classes` [B, D, C]."""
        num_classes, shape = classes.shape[2], [2, tf.shape(classes)[0], 2 * self.count]
        chance, choice = tf.unstack(
            tf.random.stateless_uniform(shape, mode.seed_for(_CLASS_DRAW)), 2
        )
        drawn = tf.cast(choice * num_classes, tf.int64)
        labels = tf.where(chance < self.label_noise / 2, drawn, tf.argmax(classes, axis=2))
        return tf.where(is_copy, labels, num_classes)

    def _boxes(self, boxes: tf.Tensor, is_far: tf.Tensor, mode: Mode) -> tf.Tensor:
        """Moves each edge of `boxes` [B, D, 4] in or out."""
        moves = tf.random.stateless_uniform(tf.shape(boxes), mode.seed_for(_BOX_DRAW), -1.0, 1.0)
        moves += tf.where(moves < 0, -1.0, 1.0) * tf.cast(is_far, tf.float32)[:, None]
        corners = types.to_corners(boxes)
        corners += box_ops.scale(moves, box_ops.to_center_size(corners)[1] * (self.box_noise / 2))
        moved = types.from_corners(tf.clip_by_value(corners, 0.0, 1.0))
        return tf.clip_by_value(moved, _MARGIN, 1 - _MARGIN)


def _visible(group: tf.Tensor, num_queries: int) -> tf.Tensor:
    """Every query sees the decoder's own. A group, which knows the answers, is seen by no other."""
    group = tf.pad(group, [[0, num_queries]], constant_values=-1)
    return tf.equal(group[:, None], group) | (group < 0)
