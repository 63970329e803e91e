"""Sampling and hard example mining: which anchors or proposals count in a loss.

Arithmetic on a value for each anchor is in int64 or floats: a GPU leaves int32's to the host.
"""

from __future__ import annotations

import dataclasses

import tensorflow as tf

from object_detection.ops.matching import Matches


def count(chosen: tf.Tensor) -> tf.Tensor:
    """bool [B, A] to int32 [B, 1]."""
    return tf.math.count_nonzero(chosen, axis=1, keepdims=True, dtype=tf.int32)


def random_subset(
    candidates: tf.Tensor, sizes: tf.Tensor, seed: tf.Tensor, limit: int | None = None
) -> tf.Tensor:
    """Keeps `sizes` (int32 [B, 1]) of the `candidates` (bool [B, A]), or all if there are fewer.

    `limit`, the largest possible size, saves sorting whole rows.
    """
    keys = tf.where(candidates, tf.random.stateless_uniform(tf.shape(candidates), seed), -1.0)
    length = tf.shape(keys)[1]
    length = length if limit is None else tf.minimum(length, limit)
    order = tf.math.top_k(keys, length).indices
    return candidates & _mark(order, _first(sizes, length), tf.shape(keys)[1])


def _first(sizes: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    """bool [B, length], true for the first `sizes` (int32 [B, 1]) of each row."""
    return tf.range(length, dtype=tf.int64) < tf.cast(sizes, tf.int64)


def _mark(columns: tf.Tensor, chosen: tf.Tensor, width: tf.Tensor) -> tf.Tensor:
    """bool [B, width], true at the `columns` (int32 [B, k]) that are `chosen` (bool [B, k])."""
    columns = tf.cast(columns, tf.int64)
    batch = tf.shape(columns)[0]
    slots = columns + tf.cast(tf.range(batch)[:, None] * width, tf.int64)
    chosen = tf.broadcast_to(tf.cast(chosen, tf.float32), tf.shape(columns))
    return tf.reshape(tf.math.unsorted_segment_sum(chosen, slots, batch * width), [batch, -1]) > 0


def balanced_sample(
    positive: tf.Tensor, negative: tf.Tensor, size: int, fraction: float, seed: tf.Tensor
) -> tf.Tensor:
    """Draws up to `fraction`·`size` positives and fills `size` with negatives: bool [B, A]."""
    first, second = tf.unstack(tf.random.split(seed))
    positive = random_subset(positive, tf.constant(int(fraction * size)), first, size)
    return positive | random_subset(negative, size - count(positive), second, size)


@dataclasses.dataclass(frozen=True)
class HardExampleMiner:
    """Keeps the examples with the highest loss, less those that overlap a harder one."""

    max_examples: int | None = 64
    iou_threshold: float = 0.7
    # How much each loss counts in the ranking.
    class_weight: float = 1.0
    box_weight: float = 1.0
    max_negatives_per_positive: float | None = None
    min_negatives: int = 0

    def __call__(
        self, class_losses: tf.Tensor, box_losses: tf.Tensor, boxes: tf.Tensor, matches: Matches
    ) -> tf.Tensor:
        """Losses [B, A] and predicted `boxes` [B, A, 4] to the examples to keep, bool [B, A]."""
        hardness = self.class_weight * class_losses + self.box_weight * box_losses
        width = tf.shape(hardness)[1]
        size = width if self.max_examples is None else tf.minimum(width, self.max_examples)

        def hardest(image: tuple[tf.Tensor, tf.Tensor]) -> tuple[tf.Tensor, tf.Tensor]:
            return tuple(
                tf.raw_ops.NonMaxSuppressionV4(
                    boxes=image[0],
                    scores=image[1],
                    max_output_size=size,
                    iou_threshold=self.iou_threshold,
                    score_threshold=float("-inf"),
                    pad_to_max_output_size=True,
                )
            )

        images = (tf.stop_gradient(boxes), tf.stop_gradient(hardness))
        order, found = tf.map_fn(hardest, images, fn_output_signature=(tf.int32, tf.int32))
        keep = _first(found[:, None], size)
        if self.max_negatives_per_positive is not None:
            positive = keep & tf.gather(matches.positive, order, batch_dims=1)
            negative = keep & tf.gather(matches.negative, order, batch_dims=1)
            share = self.max_negatives_per_positive * tf.cast(count(positive), tf.float32)
            allowed = tf.maximum(tf.floor(share), self.min_negatives)
            keep = positive | negative & (tf.cumsum(tf.cast(negative, tf.float32), 1) <= allowed)
        return _mark(order, keep, width)
