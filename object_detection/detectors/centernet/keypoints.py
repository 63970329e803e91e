"""The task that finds the keypoints of one class."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.errors import InputError, InputRuntimeError
from object_detection.detectors.centernet.grid import GridTruth, Outputs, Peaks, mean_loss
from object_detection.detectors.centernet.snapping import Snapper
from object_detection.nn.losses import Loss
from object_detection.ops import heatmaps
from object_detection.ops import keypoints as keypoint_ops

HEATMAP, OFFSET, REGRESSION, DEPTH = "heatmap", "offset", "regression", "depth"

_LEAST_WEIGHT = 1e-3  # A keypoint that weighs less counts as unlabelled.


def head_name(task: str, part: str) -> str:
    return f"{task}/keypoint/{part}"


@dataclasses.dataclass(frozen=True)
class KeypointSet:
    """The K keypoints of one class, by their indices among all that the records hold."""

    class_id: int
    indices: tuple[int, ...]

    def of(self, grid: GridTruth) -> tuple[tf.Tensor, tf.Tensor]:
        """Points [B, N, K, 2] and weights [B, N, K], which are 0 for other classes."""
        truth = grid.truth
        points, labelled = keypoint_ops.labelled(self.select(truth.keypoints, "keypoints"))
        weights = truth.weights * truth.classes[..., self.class_id]
        return points * grid.extent, labelled * weights[..., None]

    def select(self, values: tf.Tensor | None, what: str) -> tf.Tensor:
        """This class's part of the ground truth [B, N, all keypoints, ...]."""
        if values is None:
            raise InputRuntimeError(
                f"This model learns {what}, but its ground truth has none.",
                fix="Set `num_keypoints` in the input reader, and for depths also "
                "`load_keypoint_depth_features: true`.",
            )
        given = values.shape[2]
        if given is not None and max(self.indices) >= given:
            raise InputError(
                f"It has the keypoint id {max(self.indices)}, but objects have {given} keypoints.",
                place="model.center_net.keypoint_label_map_path",
                fix="Number keypoints from 0, and check the reader's `num_keypoints`.",
            )
        return tf.gather(values, self.indices, axis=2)


class FoundKeypoints(NamedTuple):
    points: tf.Tensor  # [B, D, K, 2]
    scores: tf.Tensor  # [B, D, K]
    depths: tf.Tensor | None = None  # [B, D, K]


@dataclasses.dataclass(frozen=True)
class KeypointTask:
    """Regresses each keypoint from the object's centre, then snaps it to a peak of its heatmap."""

    name: str
    keypoints: KeypointSet
    widths: tuple[float, ...]  # Of each keypoint's peak, relative to that of its object.
    heatmap_loss: Loss
    point_loss: Loss
    weights: dict[str, float]  # For each of its heads.
    snap: Snapper
    radius: int = 0  # Offsets, depths and regression train at the cells this near their point.
    clips: bool = False
    rescoring_threshold: float | None = None

    def targets(self, grid: GridTruth) -> tuple[tf.Tensor, tf.Tensor]:
        """The heatmaps, and the weights of their cells. Both are [B, h, w, K]."""
        points, weights = self.keypoints.of(grid)
        sigmas = heatmaps.gaussian_sigma(grid.sizes)[..., None] * self.widths
        peaks = heatmaps.gaussians(points, sigmas, weights, grid.size)
        maps = tf.transpose(tf.reduce_max(peaks, axis=1), [0, 2, 3, 1])
        # A keypoint may be anywhere in a box that lacks its label.
        unsure = heatmaps.covered(grid.boxes, weights < _LEAST_WEIGHT, grid.size)
        return maps, grid.visible[..., None] * tf.cast(~unsure, tf.float32)

    def losses(self, outputs: Outputs, grid: GridTruth) -> dict[str, tf.Tensor]:
        points, weights = self.keypoints.of(grid)
        logits = [output.map for output in outputs[head_name(self.name, HEATMAP)]]
        count = tf.reduce_sum(tf.floor(tf.reduce_sum(weights, axis=1)))
        losses = {
            HEATMAP: mean_loss(self.heatmap_loss, logits, *self.targets(grid), count),
            **self._losses_near_points(outputs, grid, points, weights),
            REGRESSION: self._regression_loss(outputs, grid, points, weights),
        }
        return {head_name(self.name, part): w * losses[part] for part, w in self.weights.items()}

    def _losses_near_points(
        self, outputs: Outputs, grid: GridTruth, points: tf.Tensor, weights: tf.Tensor
    ) -> dict[str, tf.Tensor]:
        def by_keypoint(values: tf.Tensor) -> tf.Tensor:
            """[B, N, K, R, c] to [B, K, N * R, c]."""
            shape = [tf.shape(values)[0], len(self.widths), -1, values.shape[-1]]
            return tf.reshape(tf.transpose(values, [0, 2, 1, 3, 4]), shape)

        def loss(part: str, targets: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
            values = [
                heatmaps.at_own_cells(output.map, by_keypoint(cells), targets.shape[-1])
                for output in outputs[head_name(self.name, part)]
            ]
            weights = by_keypoint(weights[..., None])[..., 0]
            count = tf.reduce_sum(weights)
            return mean_loss(self.point_loss, values, by_keypoint(targets), weights, count)

        cells, on_grid = heatmaps.cells_around(points, self.radius, grid.size)
        weights = weights[..., None] * on_grid
        losses = {OFFSET: loss(OFFSET, points[..., None, :] - tf.cast(cells, tf.float32), weights)}
        if DEPTH in self.weights:
            depths = self.keypoints.select(grid.truth.keypoint_depths, "keypoint depths")
            depths, known = keypoint_ops.labelled(depths[..., None])
            if grid.truth.keypoint_depth_weights is not None:
                known *= self.keypoints.select(grid.truth.keypoint_depth_weights, "depths")
            targets = (depths * tf.ones_like(on_grid))[..., None]
            losses[DEPTH] = loss(DEPTH, targets, weights * known[..., None])
        return losses

    def _regression_loss(
        self, outputs: Outputs, grid: GridTruth, points: tf.Tensor, weights: tf.Tensor
    ) -> tf.Tensor:
        cells, on_grid = heatmaps.cells_around(grid.centers, self.radius, grid.size)
        targets = points[:, :, None] - tf.cast(cells, tf.float32)[:, :, :, None]  # [B, N, R, K, 2]
        weights = weights[:, :, None] * on_grid[..., None]
        batch = tf.shape(cells)[0]
        values = [
            tf.reshape(output.at(tf.reshape(cells, [batch, -1, 2])), [batch, -1, 2])
            for output in outputs[head_name(self.name, REGRESSION)]
        ]
        return mean_loss(self.point_loss, values, targets, weights, tf.reduce_sum(weights))

    def decode(self, outputs: Outputs, peaks: Peaks, boxes: tf.Tensor | None) -> FoundKeypoints:
        """The keypoints that every one of `peaks` would have if it were of this class."""
        last = {part: outputs[head_name(self.name, part)][-1] for part in self.weights}
        shape = [-1, peaks.cells.shape[1], len(self.widths), 2]
        reaches = tf.reshape(last[REGRESSION].at(peaks.cells), shape)
        guesses = tf.cast(peaks.cells, tf.float32)[:, :, None] + reaches
        snapped = self.snap(
            _swapped(guesses), boxes, tf.sigmoid(last[HEATMAP].map), last[OFFSET].map
        )
        found = FoundKeypoints(_swapped(snapped.points), _swapped(snapped.scores))
        if DEPTH not in last:
            return found
        depths = heatmaps.at_own_cells(last[DEPTH].map, snapped.cells, 1)[..., 0]
        return found._replace(depths=_swapped(tf.where(snapped.matched, depths, 0.0)))

    def rescored(self, scores: tf.Tensor, classes: tf.Tensor, own_scores: tf.Tensor) -> tf.Tensor:
        """Multiplies this class's `scores` [B, D] by the mean of its keypoints' [B, D, K]."""
        counted = tf.cast(own_scores > self.rescoring_threshold, tf.float32)
        mean = tf.reduce_sum(own_scores * counted, -1) / tf.maximum(tf.reduce_sum(counted, -1), 1.0)
        return tf.where(classes == self.keypoints.class_id, scores * mean, scores)


def _swapped(values: tf.Tensor) -> tf.Tensor:
    """[B, D, K, ...] to [B, K, D, ...], and back."""
    return tf.transpose(values, [0, 2, 1, *range(3, values.shape.rank)])
