"""Mirror images and quarter turns."""

from __future__ import annotations

from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.types import Instances, Sample
from object_detection.data.augment.draws import Draws

_PER_KEYPOINT = ("keypoints", "keypoint_visibilities", "keypoint_depths", "keypoint_depth_weights")


def flip(sample: Sample, _: Draws, *, axis: int, permutation: Sequence[int]) -> Sample:
    """Mirrors y (`axis` 0) or x (1).

    Keypoint `permutation[k]` becomes keypoint k, as a left eye becomes a right one. Without a
    permutation, keypoints keep their numbers.
    """
    found = sample.instances
    mirrored = tf.constant([axis == 0, axis == 1])
    opposite_edges = 1 - tf.roll(found.boxes, 2, axis=1)
    found = found._replace(boxes=tf.where(tf.tile(mirrored, [2]), opposite_edges, found.boxes))
    if found.masks is not None:
        found = found._replace(masks=tf.reverse(found.masks, [axis + 1]))
    if found.keypoints is not None:
        found = found._replace(keypoints=tf.where(mirrored, 1 - found.keypoints, found.keypoints))
        found = _renamed(found, permutation)
    return sample._replace(image=tf.reverse(sample.image, [axis]), instances=found)


def quarter_turn(sample: Sample, draws: Draws, *, permutation: Sequence[int]) -> Sample:
    """Turns anticlockwise: swaps the axes, then mirrors y."""
    found = sample.instances
    found = found._replace(boxes=tf.gather(found.boxes, [1, 0, 3, 2], axis=1))
    if found.masks is not None:
        found = found._replace(masks=tf.transpose(found.masks, [0, 2, 1]))
    if found.keypoints is not None:
        found = found._replace(keypoints=tf.reverse(found.keypoints, [2]))
    swapped = sample._replace(image=tf.transpose(sample.image, [1, 0, 2]), instances=found)
    return flip(swapped, draws, axis=0, permutation=permutation)


def _renamed(found: Instances, permutation: Sequence[int]) -> Instances:
    if not permutation:
        return found
    fields = {name: getattr(found, name) for name in _PER_KEYPOINT}
    return found._replace(
        **{
            name: tf.gather(field, list(permutation), axis=1)
            for name, field in fields.items()
            if field is not None
        }
    )
