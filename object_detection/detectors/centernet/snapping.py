"""Moves regressed keypoints to the places that their heatmaps prefer.

A snapper takes guesses [B, K, D, 2], the objects' boxes [B, D, 4] or None, heatmap scores
[B, h, w, K] and offsets [B, h, w, 2 or 2K].
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

from object_detection.ops import boxes as box_ops
from object_detection.ops import heatmaps
from object_detection.ops import keypoints as keypoint_ops
from object_detection.ops.resize import spatial_size

_FAR = 1e5  # The distance to a peak that is too low to be a candidate.


class Snapped(NamedTuple):
    points: tf.Tensor  # [B, K, D, 2]
    scores: tf.Tensor  # [B, K, D]
    cells: tf.Tensor  # int32 [B, K, D, 2], of the best candidate
    matched: tf.Tensor  # bool [B, K, D]: whether the point moved there


Snapper = Callable[[tf.Tensor, tf.Tensor | None, tf.Tensor, tf.Tensor], Snapped]
# Takes M candidates' scores [B, K, 1, M], their distances [B, K, D, M] and the boxes' sizes
# [B, 1, D, 2] or None. The highest result [B, K, D, M] wins.
Ranking = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], tf.Tensor]


def nearest(scores: tf.Tensor, distances: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
    return -distances


@dataclasses.dataclass(frozen=True)
class ScoreOverDistance:
    offset: float
    relative: bool = False  # The offset is a share of the box's longer side, not a count of cells.

    def __call__(self, scores: tf.Tensor, distances: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
        unit = tf.reduce_max(sizes, axis=-1, keepdims=True) if self.relative else 1.0
        return scores / (distances + self.offset * unit)


@dataclasses.dataclass(frozen=True)
class GaussianWeighted:
    widths: tuple[float, ...]  # For each keypoint, relative to the peak of its object.

    def __call__(self, scores: tf.Tensor, distances: tf.Tensor, sizes: tf.Tensor) -> tf.Tensor:
        sigmas = heatmaps.gaussian_sigma(sizes) * tf.constant(self.widths)[:, None]
        return scores * tf.exp(-tf.square(distances) / (2 * tf.square(sigmas[..., None])))


@dataclasses.dataclass(frozen=True)
class SnapToPeaks:
    """Takes the best-ranked peak, unless it is too low, outside the grown box or too far away."""

    rank: Ranking = nearest
    threshold: float = 0.1
    candidates: int = 100
    peak_window: int = 3
    unmatched_score: float = 0.1
    box_scale: float = 1.2
    search_scale: float = 0.3

    def __call__(
        self, guesses: tf.Tensor, boxes: tf.Tensor | None, maps: tf.Tensor, offsets: tf.Tensor
    ) -> Snapped:
        peaks = heatmaps.max_pool_nms(maps, self.peak_window)
        scores, cells = heatmaps.top_k_by_channel(peaks, self.candidates)
        points = _refined(cells, offsets)
        distances = keypoint_ops.pairwise_distances(guesses, points)
        distances = tf.where(scores[:, :, None] >= self.threshold, distances, _FAR)
        centers, sizes = (None, None) if boxes is None else box_ops.to_center_size(boxes[:, None])
        ranks = self.rank(scores[:, :, None], distances, sizes)
        best = tf.argmax(ranks, axis=-1, output_type=tf.int32)
        points, scores, cells = (tf.gather(x, best, batch_dims=2) for x in (points, scores, cells))
        if isinstance(self.rank, GaussianWeighted):
            scores = tf.reduce_max(ranks, axis=-1)

        accepted = scores >= self.threshold
        if sizes is not None:
            grown = sizes * self.box_scale
            accepted &= keypoint_ops.inside(points, box_ops.from_center_size(centers, grown))
            accepted &= tf.reduce_min(distances, -1) <= tf.reduce_max(grown, -1) * self.search_scale
        points = tf.where(accepted[..., None], points, guesses)
        return Snapped(points, tf.where(accepted, scores, self.unmatched_score), cells, accepted)


@dataclasses.dataclass(frozen=True)
class SnapToMaximum:
    """Takes the highest cell in the box, once the heatmap is faded with distance from the guess."""

    spread: float = 0.1  # Twice the Gaussian's variance, as a share of the grid's shorter side.

    def __call__(
        self, guesses: tf.Tensor, boxes: tf.Tensor | None, maps: tf.Tensor, offsets: tf.Tensor
    ) -> Snapped:
        height, width = spatial_size(maps)
        spread = self.spread * tf.cast(tf.minimum(height, width), tf.float32)
        in_box = heatmaps.box_spans(tf.expand_dims(boxes, 1), (height, width))
        rows, columns = (
            span * tf.exp(-tf.square(heatmaps.coordinates(side) - guess) / spread)
            for span, side, guess in zip(
                in_box, (height, width), tf.split(guesses, 2, -1), strict=True
            )
        )
        planes = tf.transpose(maps, [0, 3, 1, 2])[:, :, None]
        faded = planes * rows[..., None] * columns[..., None, :]
        faded = tf.reshape(faded, [-1, *guesses.shape[1:3], height * width])
        places = tf.argmax(faded, axis=-1, output_type=tf.int32)
        cells = tf.stack([places // width, places % width], axis=-1)
        # Objects that take the same cell all get the score of the one that it suits best.
        scores = tf.gather(tf.reduce_max(faded, axis=2), places, batch_dims=2)
        return Snapped(_refined(cells, offsets), scores, cells, scores > 0)


def _refined(cells: tf.Tensor, offsets: tf.Tensor) -> tf.Tensor:
    return tf.cast(cells, tf.float32) + heatmaps.at_own_cells(offsets, cells, 2)
