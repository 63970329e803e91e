"""Heatmaps: drawing objects as peaks on a grid, and finding the peaks again.

Maps are [B, h, w, c]. Points (y, x) and boxes are measured in cells. A cell is an integer (y, x).
"""

from __future__ import annotations

from typing import NamedTuple

import tensorflow as tf

from object_detection.ops.resize import spatial_size

GridSize = tuple[int | tf.Tensor, int | tf.Tensor]

_PEAK_TOLERANCE = 1e-6


def gaussian_radius(sizes: tf.Tensor, min_overlap: float) -> tf.Tensor:
    """CornerNet's radius (arXiv:1808.01244) for boxes of `sizes` [..., 2], as [...].

    The roots are divided by 2, not by 2a. That is CornerNet's own error, and existing models
    were trained with it.
    """
    height, width = tf.unstack(sizes, 2, axis=-1)
    span, area, m = height + width, height * width, min_overlap
    quadratics = (
        (1, -span, area * (1 - m) / (1 + m)),
        (4, -2 * span, area * (1 - m)),
        (4 * m, 2 * m * span, area * (m - 1)),
    )
    first, second, third = ((tf.sqrt(b * b - 4 * a * c) - b) / 2 for a, b, c in quadratics)
    return tf.minimum(tf.minimum(first, second), third)


def gaussian_sigma(sizes: tf.Tensor, min_overlap: float = 0.7) -> tf.Tensor:
    """The standard deviation [...] of the peak of a box of `sizes` [..., 2]."""
    return (2 * tf.maximum(tf.floor(gaussian_radius(sizes, min_overlap)), 0.0) + 1) / 6


def gaussians(
    points: tf.Tensor, sigmas: tf.Tensor, heights: tf.Tensor, size: GridSize
) -> tf.Tensor:
    """A map [..., h, w] for each of `points` [..., 2], exactly `heights` [...] high at its cell."""
    spread = 2 * tf.square(sigmas)[..., None]
    rows, columns = (
        tf.exp(-tf.square(coordinates(side) - center[..., None]) / spread)
        for side, center in zip(size, tf.unstack(tf.floor(points), 2, axis=-1), strict=True)
    )
    return (rows * heights[..., None])[..., :, None] * columns[..., None, :]


def coordinates(side: int | tf.Tensor) -> tf.Tensor:
    return tf.cast(tf.range(side), tf.float32)


class Labels(NamedTuple):
    """The M pairs of an object and a class in each image. All fields are [B, M]."""

    rows: tf.Tensor  # int32, the object
    classes: tf.Tensor  # int32
    strengths: tf.Tensor  # 0 for padding

    def of_objects(self, values: tf.Tensor) -> tf.Tensor:
        """[B, N, ...] to [B, M, ...]."""
        return tf.gather(values, self.rows, batch_dims=1)


def labels(classes: tf.Tensor) -> Labels:
    """The entries above 0 of one-hot, multi-hot or soft `classes` [B, N, C].

    A graph with a static N keeps static shapes, so it takes the N strongest of each image.
    """
    batch, objects, num_classes = tf.shape(classes)[0], classes.shape[1], classes.shape[2]
    entries = tf.reshape(classes, [batch, -1])
    if objects is None or tf.executing_eagerly():
        objects = tf.maximum(tf.reduce_max(tf.math.count_nonzero(entries, 1, dtype=tf.int32)), 1)
    strengths, places = tf.math.top_k(entries, objects)
    return Labels(places // num_classes, places % num_classes, strengths)


def merge_by_class(maps: tf.Tensor, classes: tf.Tensor, num_classes: int) -> tf.Tensor:
    """The highest of the `maps` [B, M, h, w] of each of `classes` [B, M], as [B, h, w, C]."""
    batch = tf.shape(maps)[0]
    segments = classes + num_classes * tf.range(batch)[:, None]
    merged = tf.math.unsorted_segment_max(maps, segments, batch * num_classes)
    merged = tf.reshape(tf.nn.relu(merged), [batch, num_classes, *tf.unstack(tf.shape(maps)[2:])])
    return tf.transpose(merged, [0, 2, 3, 1])


def box_spans(boxes: tf.Tensor, size: GridSize) -> tuple[tf.Tensor, tf.Tensor]:
    """1 for the rows [..., h] and the columns [..., w] in `boxes` [..., 4], up to their ends."""
    top, left, bottom, right = tf.split(boxes, 4, axis=-1)
    y, x = map(coordinates, size)
    rows, columns = (y >= top) & (y < bottom), (x >= left) & (x < right)
    return tf.cast(rows, tf.float32), tf.cast(columns, tf.float32)


def covered(boxes: tf.Tensor, chosen: tf.Tensor, size: GridSize) -> tf.Tensor:
    """bool [B, h, w, c]: the cells in any of `boxes` [B, N, 4] with `chosen` (bool [B, N, c])."""
    rows, columns = box_spans(boxes, size)
    columns = columns[..., None] * tf.cast(chosen, tf.float32)[:, :, None]
    return tf.einsum("bny,bnxc->byxc", rows, columns) > 0


def within(extents: tf.Tensor, size: GridSize) -> tf.Tensor:
    """[B, h, w]: 1 for the cells above and to the left of `extents` [B, 2]."""
    rows = tf.cast(coordinates(size[0]) < extents[:, :1], tf.float32)
    columns = tf.cast(coordinates(size[1]) < extents[:, 1:], tf.float32)
    return rows[:, :, None] * columns[:, None, :]


def cells_around(points: tf.Tensor, radius: int, size: GridSize) -> tuple[tf.Tensor, tf.Tensor]:
    """The R cells within `radius` of the cell of each of `points` [..., 2], as [..., R, 2].

    Also returns [..., R]: 1 for those on the grid. The others are moved onto it. The cells are
    int64, as they can be millions, and a GPU leaves arithmetic on int32 to the host.
    """
    reach = range(-radius, radius + 1)
    disc = [(y, x) for y in reach for x in reach if y * y + x * x <= radius * radius]
    cells = tf.cast(tf.floor(points), tf.int64)[..., None, :] + tf.constant(disc, tf.int64)
    on_grid = tf.maximum(tf.minimum(cells, tf.cast(tf.stack(size) - 1, tf.int64)), 0)
    return on_grid, tf.cast(tf.reduce_all(cells == on_grid, axis=-1), tf.float32)


def at_cells(maps: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
    """The values of `maps` at `cells` [B, ..., 2], as [B, ..., c]."""
    return tf.gather(tf.reshape(maps, [-1, maps.shape[-1]]), _flat_indices(maps, cells))


def at_own_cells(maps: tf.Tensor, cells: tf.Tensor, width: int) -> tf.Tensor:
    """Reads `width` values at each of `cells` [B, K, M, 2], as [B, K, M, width].

    `maps` holds `width` channels for each of the K rows, or `width` that all of them share.
    """
    groups = maps.shape[-1] // width
    indices = _flat_indices(maps, cells) * groups + tf.range(groups, dtype=cells.dtype)[:, None]
    return tf.gather(tf.reshape(maps, [-1, width]), indices)


def _flat_indices(maps: tf.Tensor, cells: tf.Tensor) -> tf.Tensor:
    batch = tf.cast(tf.shape(maps)[0], cells.dtype)
    height, width = (tf.cast(side, cells.dtype) for side in spatial_size(maps))
    y, x = cells[..., 0], cells[..., 1]
    images = tf.reshape(tf.range(batch), [-1] + [1] * (y.shape.rank - 1))
    return (images * height + y) * width + x


def max_pool_nms(scores: tf.Tensor, window: int) -> tf.Tensor:
    """Max-pool NMS: zeroes each score that is not the highest in the `window` around it."""
    if window <= 1:
        return scores
    highest = tf.nn.max_pool2d(scores, window, 1, "SAME")
    return scores * tf.cast(highest - scores < _PEAK_TOLERANCE, scores.dtype)


def top_k(scores: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
    """The `count` highest over all channels: scores [B, count], cells and channels, best first."""
    # They lie in the `count` best cells, and sorting those costs no more with more channels.
    _, cells = top_k_by_channel(tf.reduce_max(scores, axis=3, keepdims=True), count)
    cells, channels = cells[:, 0], scores.shape[-1]
    height, width = spatial_size(scores)
    is_real = tf.cast(tf.range(count) < height * width, scores.dtype)[:, None]
    candidates = tf.reshape(at_cells(scores, cells) * is_real, [-1, count * channels])
    best, places = tf.math.top_k(candidates, count)
    return best, tf.gather(cells, places // channels, batch_dims=1), places % channels


def top_k_by_channel(scores: tf.Tensor, count: int) -> tuple[tf.Tensor, tf.Tensor]:
    """The `count` highest of each channel: scores [B, c, count] and cells [B, c, count, 2].

    A grid with fewer cells is filled up with scores of 0.
    """
    height, width = spatial_size(scores)
    size = height * width
    flat = tf.transpose(tf.reshape(scores, [-1, size, scores.shape[-1]]), [0, 2, 1])
    if tf.is_tensor(size) or size < count:
        flat = tf.pad(flat, [[0, 0], [0, 0], [0, tf.maximum(count - size, 0)]])
    best, places = tf.math.top_k(flat, count)
    places = tf.minimum(places, size - 1)
    return best, tf.stack([places // width, places % width], axis=-1)
