"""Mirror images and quarter turns."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment.draws import Draws

_PER_KEYPOINT = ("keypoints", "keypoint_visibilities", "keypoint_depths", "keypoint_depth_weights")


def flip(sample: Sample, _: Draws, *, axis: int, permutation: Sequence[int]) -> Sample:
    """Mirrors y (`axis` 0) or x (1).

    Keypoint `permutation[k]` becomes keypoint k, as a left eye becomes a right one. Without a
    permutation, keypoints keep their numbers.
    """
    mirrored = tf.constant([axis == 0, axis == 1])
    found = sample.instances.mapped(
        boxes=lambda boxes: tf.where(tf.tile(mirrored, [2]), 1 - tf.roll(boxes, 2, axis=1), boxes),
        masks=lambda masks: tf.reverse(masks, [axis + 1]),
        keypoints=lambda points: tf.where(mirrored, 1 - points, points),
    )
    if permutation:
        renumber = functools.partial(tf.gather, indices=list(permutation), axis=1)
        found = found.mapped(**dict.fromkeys(_PER_KEYPOINT, renumber))
    return sample._replace(image=tf.reverse(sample.image, [axis]), instances=found)


def quarter_turn(sample: Sample, draws: Draws, *, permutation: Sequence[int]) -> Sample:
    """Turns anticlockwise: swaps the axes, then mirrors y."""
    found = sample.instances.mapped(
        boxes=lambda boxes: tf.gather(boxes, [1, 0, 3, 2], axis=1),
        masks=lambda masks: tf.transpose(masks, [0, 2, 1]),
        keypoints=lambda points: tf.reverse(points, [2]),
    )
    swapped = sample._replace(image=tf.transpose(sample.image, [1, 0, 2]), instances=found)
    return flip(swapped, draws, axis=0, permutation=permutation)
