"""Steps that enlarge the canvas."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TypeAlias

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment import frames
from object_detection.data.augment.draws import Draws
from object_detection.data.augment.frames import size_of, to_float, to_size

Size: TypeAlias = tuple[int, int] | tf.Tensor


def random_pad(
    sample: Sample,
    draws: Draws,
    *,
    min_size: Size | None = None,
    max_size: Size | None = None,
    colour: Sequence[float] = (),
) -> Sample:
    """Puts the image somewhere on a canvas of a random size, of `colour` or of its mean colour.

    By default the canvas is between once and twice the image's size. It is never smaller.
    """
    before = size_of(sample)
    most = 2 * before if max_size is None else tf.maximum(before, max_size)
    least = before if min_size is None else tf.minimum(tf.maximum(before, min_size), most)
    size = draws.integer(least, most, [2])
    fill = list(colour) or _mean_colour(sample.image)
    return frames.pad(sample, draws.integer(0, size - before, [2]), size, fill)


def random_absolute_pad(
    sample: Sample, draws: Draws, *, max_padding: tuple[int, int], colour: Sequence[float] = ()
) -> Sample:
    """Grows each axis by fewer than `max_padding` pixels."""
    return random_pad(sample, draws, max_size=size_of(sample) + max_padding, colour=colour)


def pad_to_aspect_ratio(
    sample: Sample,
    draws: Draws,
    *,
    aspect_ratio: float,
    min_ratios: tuple[float, float],
    max_ratios: tuple[float, float],
) -> Sample:
    """Adds black below and to the right, to reach that ratio at a random size.

    As far as the ratio allows, the result is `min_ratios` to `max_ratios` times the image's size.
    """
    before = to_float(size_of(sample))
    smallest = tf.maximum(before, tf.reverse(before, [0]) * [1 / aspect_ratio, aspect_ratio])
    most = tf.reduce_min(tf.maximum(before * max_ratios / smallest, 1.0))
    least = tf.reduce_max(tf.maximum(before * min_ratios / smallest, 1.0))
    size = to_size(tf.round(smallest * draws.uniform(tf.minimum(least, most), most)))
    return frames.pad(sample, tf.constant([0, 0]), size, None)


def self_concat(sample: Sample, _: Draws, *, axis: int) -> Sample:
    """Repeats the image and its objects below (`axis` 0) or to the right (1)."""
    step = size_of(sample) * [int(axis == 0), int(axis == 1)]
    halves = [
        frames.pad(sample, corner, size_of(sample) + step, None).instances
        for corner in (0 * step, step)
    ]
    found = frames.joined(halves)
    return sample._replace(image=tf.concat([sample.image] * 2, axis), instances=found)


def _mean_colour(image: tf.Tensor) -> tf.Tensor:
    # Summing whole rows first is many times faster than reducing to three numbers at once.
    return tf.reduce_mean(tf.reduce_mean(to_float(image), axis=0), axis=0)
