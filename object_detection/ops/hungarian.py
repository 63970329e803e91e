"""The cheapest one-to-one assignment of rows to columns, for many problems at once.

It is the method of shortest augmenting paths (Jonker and Volgenant, 1987). Every column has a
price, which is 0 while it is free, and every placed row holds the column that is cheapest for it
with the price added. A new row gets in by the cheapest chain of moves that ends at a free column.
Prices then rise just enough to keep every row content.

All P problems advance together, so the loops run as long as the hardest one needs. Indices are
int64, because a GPU leaves most work on int32 to the host.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import tensorflow as tf

_WORST = 1e30  # Stands for NaN and infinity. Sums of many stay finite.
# What a taken column costs at least. If all costs are equal, a search then ends at once.
_LEAST_PRICE = 1e-30


class _Assignment(NamedTuple):
    columns: tf.Tensor  # [P, N], or -1
    prices: tf.Tensor  # [P, Q]


class _Search(NamedTuple):
    """Dijkstra's search over the columns."""

    distances: tf.Tensor  # [P, Q], the cost of the cheapest known chain to each column
    movers: tf.Tensor  # [P, Q], the row that moves to the column in that chain
    settled: tf.Tensor  # bool [P, Q]
    nearest: tf.Tensor  # [P], of the columns that are not settled
    holder: tf.Tensor  # [P], the row that holds it, or -1 if the search is over


def match(costs: tf.Tensor, counts: tf.Tensor) -> tf.Tensor:
    """The column of each row, as int64 [P, N], such that the sum of their `costs` is least.

    `costs` are float32 [P, N, Q] with a static Q. The first `counts` [P] rows of each problem take
    part. The others get -1, as do those that are best left out if there are too few columns. A
    cost that is NaN or infinite is chosen only if there is no other way.
    """
    costs = tf.stop_gradient(costs)
    real_columns = costs.shape[2]
    wanted = tf.range(tf.shape(costs, tf.int64)[1]) < tf.cast(counts, tf.int64)[:, None]

    costs = tf.where(tf.abs(costs) < _WORST, costs, _WORST)
    # One spare column for each row too many.
    spare = tf.where(wanted[:, None, real_columns:], 0.0, math.inf)
    costs = tf.concat([costs, spare + tf.zeros_like(costs[..., :1])], axis=2)
    costs -= tf.reduce_min(costs, axis=2, keepdims=True)

    def waiting(assignment: _Assignment) -> tf.Tensor:
        return wanted & (assignment.columns < 0)

    (solved,) = tf.while_loop(
        lambda assignment: tf.reduce_any(waiting(assignment)),
        lambda assignment: [_place(costs, assignment, _first(waiting(assignment)))],
        [_Assignment(_uncontested(costs, wanted), tf.zeros_like(costs[:, 0]))],
    )
    return tf.where(solved.columns < real_columns, solved.columns, -1)


def _uncontested(costs: tf.Tensor, wanted: tf.Tensor) -> tf.Tensor:
    """[P, N]: each row's cheapest column, unless an earlier row wants it. It places most rows."""
    cheapest = tf.argmin(costs, axis=2)
    rows = tf.range(tf.shape(costs, tf.int64)[1])
    rivals = tf.equal(cheapest[:, :, None], cheapest[:, None]) & (rows < rows[:, None])
    return tf.where(wanted & ~tf.reduce_any(rivals, axis=2), cheapest, -1)


def _place(costs: tf.Tensor, assignment: _Assignment, newcomer: tf.Tensor) -> _Assignment:
    """Adds the row `newcomer` [P] to each assignment, or nothing for -1."""
    search = _search(costs, assignment, newcomer)
    savings = _at(search.distances, search.nearest)[:, None] - search.distances
    prices = assignment.prices + tf.where(search.settled, savings, 0.0)
    free_column = tf.where(newcomer >= 0, search.nearest, -1)
    prices += tf.one_hot(free_column, tf.shape(prices)[1], _LEAST_PRICE)

    def move(columns: tf.Tensor, vacant: tf.Tensor) -> list[tf.Tensor]:
        """The chain is followed backwards. It ends at the newcomer, which vacates -1."""
        mover = tf.where(vacant >= 0, _at(search.movers, vacant), -1)
        moves = tf.one_hot(mover, tf.shape(columns)[1], True, False)
        vacated = tf.where(vacant >= 0, _at(columns, mover), -1)
        return [tf.where(moves, vacant[:, None], columns), vacated]

    start = [assignment.columns, free_column]
    columns, _ = tf.while_loop(lambda _, vacant: tf.reduce_any(vacant >= 0), move, start)
    return _Assignment(columns, prices)


def _search(costs: tf.Tensor, assignment: _Assignment, newcomer: tf.Tensor) -> _Search:
    """Goes on until the nearest column is free. Each step settles a taken one, so it ends."""

    def offers_to(row: tf.Tensor) -> tf.Tensor:
        return _at(costs, row) + assignment.prices

    def with_nearest(distances: tf.Tensor, movers: tf.Tensor, settled: tf.Tensor) -> _Search:
        nearest = tf.argmin(tf.where(settled, math.inf, distances), axis=1)
        holds = tf.equal(assignment.columns, nearest[:, None]) & (newcomer[:, None] >= 0)
        return _Search(distances, movers, settled, nearest, _first(holds))

    def step(search: _Search) -> list[_Search]:
        distances, movers, settled, nearest, holder = search
        settled |= tf.one_hot(tf.where(holder >= 0, nearest, -1), tf.shape(costs)[2], True, False)
        offers = offers_to(holder)
        so_far = tf.where(holder >= 0, _at(distances, nearest) - _at(offers, nearest), math.inf)
        by_holder = offers + so_far[:, None]
        shorter = (by_holder < distances) & ~settled
        distances = tf.where(shorter, by_holder, distances)
        movers = tf.where(shorter, holder[:, None], movers)
        return [with_nearest(distances, movers, settled)]

    direct = offers_to(newcomer)
    movers = newcomer[:, None] + tf.zeros_like(direct, tf.int64)
    start = with_nearest(direct, movers, tf.zeros_like(direct, tf.bool))
    return tf.while_loop(lambda search: tf.reduce_any(search.holder >= 0), step, [start])[0]


def _at(values: tf.Tensor, index: tf.Tensor) -> tf.Tensor:
    """Each problem's entry `index` [P] of `values` [P, n, ...], or its first for -1."""
    return tf.gather(values, tf.maximum(index, 0), batch_dims=1)


def _first(flags: tf.Tensor) -> tf.Tensor:
    """[P]: where `flags` [P, n] first hold, or -1."""
    return tf.where(tf.reduce_any(flags, axis=1), tf.argmax(tf.cast(flags, tf.float32), 1), -1)
