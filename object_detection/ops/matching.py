"""Matchers: which ground-truth box, if any, each anchor should predict.

Row numbers are compared and reshaped as floats: for int32, a GPU leaves that to the host.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import tensorflow as tf

_LOWEST = tf.float32.min


class Matches(NamedTuple):
    """An anchor that is neither positive nor negative is ignored."""

    indices: tf.Tensor  # int32 [B, A], a row of the ground truth; it counts only where positive
    positive: tf.Tensor  # bool [B, A]
    negative: tf.Tensor  # bool [B, A]

    def gather(self, values: tf.Tensor, otherwise: tf.Tensor | None = None) -> tf.Tensor:
        """The positives' rows of `values` [B, N, ...], else `otherwise` or zeros: [B, A, ...]."""
        filler = tf.zeros_like(values[:, :1])
        rows = tf.concat([values, filler if otherwise is None else filler + otherwise], axis=1)
        places = tf.where(self.positive, self.indices, tf.shape(values)[1])
        return tf.gather(rows, places, batch_dims=1)


# Takes similarities [B, N, A] (N is at least 1), the rows that are not padding (bool [B, N]),
# and the rows that may be force-matched to their best anchor (bool [B, N]).
Matcher = Callable[[tf.Tensor, tf.Tensor, tf.Tensor], Matches]


@dataclasses.dataclass(frozen=True)
class ArgMaxMatcher:
    """Gives each anchor its most similar box. Ties go to the lowest index."""

    matched_threshold: float = 0.5
    unmatched_threshold: float = 0.5
    negatives_are_lowest: bool = True  # Otherwise they lie between the two thresholds.
    force_match: bool = False  # Force-matches each box to its best anchor.

    def __call__(self, similarity: tf.Tensor, valid: tf.Tensor, wanted: tf.Tensor) -> Matches:
        similarity = tf.where(valid[:, :, None], similarity, _LOWEST)
        best = tf.reduce_max(similarity, axis=1)
        indices = tf.argmax(similarity, axis=1, output_type=tf.int32)
        empty = ~tf.reduce_any(valid, axis=1, keepdims=True)
        positive = (best >= self.matched_threshold) & ~empty
        low = best < self.unmatched_threshold
        negative = (low if self.negatives_are_lowest else ~low) | empty
        if self.force_match:
            claims, claimed = _best_anchor_of_each_box(similarity, valid & wanted)
            indices, positive = tf.where(claimed, claims, indices), positive | claimed
        return Matches(indices, positive, negative & ~positive)


def _best_anchor_of_each_box(
    similarity: tf.Tensor, wanted: tf.Tensor
) -> tuple[tf.Tensor, tf.Tensor]:
    """For each anchor [B, A]: the first box whose best anchor it is, and whether there is one."""
    batch, rows, anchors = tf.unstack(tf.shape(similarity))
    best = tf.argmax(similarity, axis=2, output_type=tf.int32)
    slots = best + tf.range(batch)[:, None] * anchors
    no_box = tf.cast(rows, tf.float32)
    claims = tf.math.unsorted_segment_min(
        tf.where(wanted, tf.range(no_box), no_box), slots, batch * anchors
    )
    claims = tf.minimum(tf.reshape(claims, [batch, anchors]), no_box)
    return tf.cast(claims, tf.int32), claims < no_box


def greedy_bipartite_match(similarity: tf.Tensor, valid: tf.Tensor, wanted: tf.Tensor) -> Matches:
    """Greedy bipartite matching: the most similar box and anchor, then those of the rest."""
    batch, rows, anchors = tf.unstack(tf.shape(similarity))

    def pair_next(free: tf.Tensor, indices: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        flat = tf.reshape(free, [batch, -1])
        best = tf.argmax(flat, axis=1, output_type=tf.int32)[:, None]
        row, found = best // anchors, tf.reduce_max(flat, axis=1, keepdims=True) > _LOWEST
        taken = tf.one_hot(best[:, 0] % anchors, anchors, True, False) & found
        gone = tf.one_hot(row, rows, True, False, axis=1) | taken[:, None]
        free = tf.ensure_shape(tf.where(gone, _LOWEST, free), free.shape)
        paired = tf.where(taken, tf.cast(row, tf.float32), indices)
        return free, tf.ensure_shape(paired, indices.shape)

    start = tf.where((valid & wanted)[:, :, None], similarity, _LOWEST)
    unmatched = tf.zeros_like(similarity[:, 0]) - 1
    _, indices = tf.while_loop(
        lambda *_: True, pair_next, (start, unmatched), maximum_iterations=rows
    )
    return Matches(tf.cast(tf.nn.relu(indices), tf.int32), indices >= 0, indices < 0)
