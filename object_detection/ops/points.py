"""Reading tokens by their numbers, and maps at points, with operations that every runtime has.

Numbers are int64 or float32 throughout, because a GPU leaves int32 to the host.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import tensorflow as tf


def gather_rows(table: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Each image's `rows` (int64 [B, ...]) of its `table` [B, n, c], as [B, ..., c]."""
    batch = table.shape[0] or tf.shape(table, tf.int64)[0]
    if table.shape[0] != 1:
        starts = tf.range(batch, dtype=tf.int64) * table.shape[1]
        rows += tf.reshape(starts, [-1] + [1] * (rows.shape.rank - 1))
    return tf.gather(tf.reshape(table, [-1, table.shape[2]]), rows)


def weighted_samples(
    cells: tf.Tensor,
    shapes: Sequence[tuple[int, int]],
    levels: Sequence[int],
    x: tf.Tensor,
    y: tf.Tensor,
    weights: tf.Tensor,
) -> tf.Tensor:
    """Sums bilinear samples of several maps, each head in its own share of the channels.

    Args:
      cells: [B, S, c], maps of these `shapes` row by row, one after the other.
      levels: for each of the P points, the map that it reads.
      x, y, weights: [B, Q, heads, P]. A map spans 0 to 1, and is surrounded by zeros.

    Returns:
      [B, Q, c].
    """
    _, queries, heads, points = weights.shape
    channels = cells.shape[2] // heads
    starts = np.cumsum([0, *(height * width for height, width in shapes)])[list(levels)]
    heights, widths = np.array(shapes, np.float32)[list(levels)].T
    # The table has a row for each head of each cell.
    first_rows = np.float32(starts * heads + np.arange(heads)[:, None])
    across = [(column * heads + first_rows, share) for column, share in _neighbours(x, widths)]
    down = [(row * (widths * heads), share * weights) for row, share in _neighbours(y, heights)]
    rows = tf.concat([row + column for row, _ in down for column, _ in across], axis=3)
    shares = tf.concat([first * second for _, first in down for _, second in across], axis=3)

    table = tf.reshape(cells, [-1, cells.shape[1] * heads, channels])
    rows = tf.reshape(tf.cast(rows, tf.int64), [-1, queries * heads * 4 * points])
    samples = tf.reshape(gather_rows(table, rows), [-1, 4 * points, channels])
    sums = tf.matmul(tf.reshape(tf.cast(shares, cells.dtype), [-1, 1, 4 * points]), samples)
    return tf.reshape(sums, [-1, queries, heads * channels])


def _neighbours(places: tf.Tensor, sides: np.ndarray) -> list[tuple[tf.Tensor, tf.Tensor]]:
    """Along one axis, the cell before each place and the one after, each with its share."""
    places = places * sides - 0.5
    before = tf.floor(tf.stop_gradient(places))
    passed, neighbours = places - before, []
    for cell, share in (before, 1 - passed), (before + 1, passed):
        inside = (cell >= 0) & (cell < sides)  # NaN is outside, so a diverged run can report it.
        neighbours.append((tf.where(inside, cell, 0.0), share * tf.cast(inside, tf.float32)))
    return neighbours
