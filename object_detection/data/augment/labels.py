"""Steps that change the objects and leave the image as it is."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment.draws import Draws
from object_detection.data.augment.frames import size_of, to_float

Tied = Literal["none", "opposite", "all"]


def jitter_boxes(
    sample: Sample,
    draws: Draws,
    *,
    changes: tuple[float, float],
    tied: Tied = "none",
) -> Sample:
    """Multiplies each edge's distance from the box's centre by 1 plus a random change.

    Edges that are `tied` share their change, and all stop when one of them meets the border.
    """
    low, high = tf.split(sample.instances.boxes, 2, axis=1)
    centre, reach = (low + high) / 2, (high - low) / 2
    columns = {"none": 4, "opposite": 2, "all": 1}[tied]
    factors = 1 + draws.uniform(*changes, [tf.shape(centre)[0], columns])
    if tied != "none":
        room = tf.abs(tf.minimum(centre, 1 - centre)) / reach
        room = tf.reduce_min(room, axis=1, keepdims=True) if tied == "all" else room
        factors = tf.tile(tf.minimum(factors, room), [1, 4 // columns])
    boxes = tf.tile(centre, [1, 2]) + tf.concat([-reach, reach], axis=1) * factors
    found = sample.instances._replace(boxes=tf.clip_by_value(boxes, 0.0, 1.0))
    return sample._replace(instances=found)


def drop_class(sample: Sample, draws: Draws, *, dropped: int, probability: float) -> Sample:
    classes = sample.instances.classes
    gone = (classes == dropped) & draws.chance(probability, tf.shape(classes))
    return sample._replace(instances=sample.instances.select(~gone))


def remap_classes(sample: Sample, _: Draws, *, old: Sequence[int], new: int) -> Sample:
    found = sample.instances
    listed = tf.reduce_any(found.classes[:, None] == tf.constant(old, tf.int32), axis=1)
    return sample._replace(instances=found._replace(classes=tf.where(listed, new, found.classes)))


def soften_scores(sample: Sample, _: Draws, *, temperature: float) -> Sample:
    """Takes the recorded class scores for logits."""
    found = sample.instances.mapped(class_scores=lambda logits: tf.nn.softmax(logits / temperature))
    return sample._replace(instances=found)


def to_pixels(sample: Sample, _: Draws) -> Sample:
    """Gives boxes and keypoints in pixels, for a user's own model that wants them so."""
    size = to_float(size_of(sample))
    found = sample.instances._replace(boxes=sample.instances.boxes * tf.tile(size, [2]))
    return sample._replace(instances=found.mapped(keypoints=lambda points: points * size))
