"""The tasks that find objects: their centres, their boxes and their masks."""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.detectors.centernet.grid import GridTruth, Outputs, Peaks, mean_loss
from object_detection.detectors.centernet.keypoints import KeypointSet
from object_detection.nn.losses import Loss
from object_detection.ops import boxes as box_ops
from object_detection.ops import heatmaps
from object_detection.ops import keypoints as keypoint_ops
from object_detection.ops.resize import spatial_size

CENTER, SCALE, OFFSET, MASK = "object_center", "box/scale", "box/offset", "segmentation/heatmap"

_MASK_WEIGHT_MARGIN = 1.05  # A mask's weight holds in its box, grown by this factor.


@dataclasses.dataclass(frozen=True)
class KeypointCenters:
    """Centres objects on a weighted mean of their keypoints, not on their boxes."""

    keypoints: KeypointSet
    weights: tuple[float, ...]

    def __call__(self, grid: GridTruth) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """Centres and sizes [B, N, 2], and [B, N]: 1 for the objects that have any."""
        points, weights = self.keypoints.of(grid)
        centers = keypoint_ops.weighted_center(points, weights * self.weights)
        _, sizes = box_ops.to_center_size(keypoint_ops.enclosing_boxes(points, weights > 0))
        return centers, sizes, tf.sign(tf.reduce_sum(weights * self.weights, axis=-1))


@dataclasses.dataclass(frozen=True)
class CenterTask:
    loss: Loss
    weight: float = 1.0
    min_overlap: float = 0.7
    max_detections: int = 100
    peak_window: int = 3
    labeled_classes_only: bool = False
    from_keypoints: KeypointCenters | None = None

    def targets(self, grid: GridTruth) -> tf.Tensor:
        """[B, h, w, C]. Each object is drawn once, whatever the number of classes."""
        centers, sizes, heights = grid.centers, grid.sizes, grid.truth.weights
        if self.from_keypoints is not None:
            centers, sizes, placed = self.from_keypoints(grid)
            heights *= placed
        labels = heatmaps.labels(grid.truth.classes)
        peaks = heatmaps.gaussians(
            labels.of_objects(centers),
            labels.of_objects(heatmaps.gaussian_sigma(sizes, self.min_overlap)),
            labels.of_objects(heights) * labels.strengths,
            grid.size,
        )
        return heatmaps.merge_by_class(peaks, labels.classes, grid.truth.classes.shape[-1])

    def losses(self, outputs: Outputs, grid: GridTruth) -> dict[str, tf.Tensor]:
        weights = grid.visible[..., None]
        if self.labeled_classes_only and grid.truth.labeled_classes is not None:
            weights *= grid.truth.labeled_classes[:, None, None]
        logits = [output.map for output in outputs[CENTER]]
        loss = mean_loss(self.loss, logits, self.targets(grid), weights, grid.object_count)
        return {CENTER: self.weight * loss}

    def decode(self, outputs: Outputs, true_sizes: tf.Tensor) -> tuple[Peaks, tf.Tensor]:
        """The peaks, and the scores of all classes at each, [B, D, C]."""
        scores = tf.sigmoid(outputs[CENTER][-1].map)
        # Existing exports compare cell indices with the size in pixels, so only far padding goes.
        scores *= heatmaps.within(true_sizes, spatial_size(scores))[..., None]
        only_peaks = heatmaps.max_pool_nms(scores, self.peak_window)
        peaks = Peaks(*heatmaps.top_k(only_peaks, self.max_detections))
        return peaks, heatmaps.at_cells(scores, peaks.cells)


@dataclasses.dataclass(frozen=True)
class BoxTask:
    loss: Loss
    scale_weight: float = 0.1
    offset_weight: float = 1.0

    def losses(self, outputs: Outputs, grid: GridTruth) -> dict[str, tf.Tensor]:
        cells = heatmaps.cells_around(grid.centers, 0, grid.size)[0][:, :, 0]

        def loss(head: str, targets: tf.Tensor) -> tf.Tensor:
            values = [output.at(cells) for output in outputs[head]]
            return mean_loss(self.loss, values, targets, grid.truth.weights, grid.object_count)

        return {
            SCALE: self.scale_weight * loss(SCALE, grid.sizes),
            OFFSET: self.offset_weight * loss(OFFSET, grid.centers - tf.cast(cells, tf.float32)),
        }

    def decode(self, outputs: Outputs, peaks: Peaks) -> tf.Tensor:
        """[B, D, 4], cut to the grid."""
        centers = tf.cast(peaks.cells, tf.float32) + outputs[OFFSET][-1].at(peaks.cells)
        boxes = box_ops.from_center_size(centers, tf.nn.relu(outputs[SCALE][-1].at(peaks.cells)))
        limits = tf.cast(tf.stack(spatial_size(outputs[CENTER][-1].map) * 2), tf.float32)
        return tf.minimum(tf.nn.relu(boxes), limits)


@dataclasses.dataclass(frozen=True)
class MaskTask:
    """One segmentation map for each class, from which boxes cut their masks."""

    loss: Loss
    weight: float = 1.0
    mask_size: tuple[int, int] = (256, 256)
    threshold: float = 0.5

    def targets(self, grid: GridTruth) -> tf.Tensor:
        """[B, h, w, C]."""
        masks, classes = grid.truth.masks, grid.truth.classes
        if masks is None:
            raise RuntimeError("This model learns masks, but its ground truth has none.")
        if masks.dtype == tf.uint8:  # A GPU has no kernel that resizes those.
            masks = tf.cast(masks, tf.float16)
        planes = tf.reshape(masks, [-1, tf.shape(masks)[2], tf.shape(masks)[3], 1])
        filled = tf.minimum(tf.cast(tf.math.ceil(grid.extent), tf.int32), grid.size)
        small = tf.image.resize(planes, filled)
        small = tf.image.pad_to_bounding_box(small, 0, 0, *grid.size)
        labels = heatmaps.labels(classes)
        small = labels.of_objects(tf.reshape(small, [tf.shape(masks)[0], -1, *grid.size]))
        small *= labels.strengths[..., None, None]
        return heatmaps.merge_by_class(small, labels.classes, classes.shape[-1])

    def cell_weights(self, grid: GridTruth) -> tf.Tensor:
        """[B, h, w]: the highest mask weight of the boxes over a cell, or 0 if any of them is."""
        if grid.truth.mask_weights is None:
            return grid.visible
        grown = box_ops.from_center_size(grid.centers, grid.sizes * _MASK_WEIGHT_MARGIN)
        rows, columns = heatmaps.box_spans(grown, grid.size)
        weights = grid.truth.mask_weights[..., None]
        highest = tf.reduce_max((rows * weights)[..., None] * columns[:, :, None], axis=1)
        ignored = heatmaps.covered(grown, weights <= 0, grid.size)[..., 0]
        return tf.where(ignored, 0.0, grid.visible * tf.where(highest > 0, highest, 1.0))

    def losses(self, outputs: Outputs, grid: GridTruth) -> dict[str, tf.Tensor]:
        weights, logits = self.cell_weights(grid), [output.map for output in outputs[MASK]]
        targets, count = self.targets(grid), tf.reduce_sum(weights)
        return {
            MASK: self.weight * mean_loss(self.loss, logits, targets, weights[..., None], count)
        }

    def decode(self, outputs: Outputs, boxes: tf.Tensor, classes: tf.Tensor) -> tf.Tensor:
        """Masks of 0 and 1, [B, D, mh, mw], inside `boxes` [B, D, 4]."""
        scores = tf.sigmoid(outputs[MASK][-1].map)
        batch, size = tf.shape(scores)[0], spatial_size(scores)
        masks = tf.image.crop_and_resize(
            tf.reshape(tf.transpose(scores, [0, 3, 1, 2]), [-1, *size, 1]),
            tf.reshape(boxes, [-1, 4]) / tf.cast(tf.stack(size * 2), tf.float32),
            tf.reshape(classes + scores.shape[-1] * tf.range(batch)[:, None], [-1]),
            self.mask_size,
        )
        masks = tf.reshape(masks, [batch, classes.shape[1], *self.mask_size])
        return tf.cast(masks >= self.threshold, tf.float32)
