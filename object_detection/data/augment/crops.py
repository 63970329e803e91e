"""Random crops."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment import frames, pads
from object_detection.data.augment.draws import Draws, only_if
from object_detection.data.augment.frames import size_of, to_float, to_size

_ATTEMPTS = 100

Range = tuple[float, float]


@dataclasses.dataclass(frozen=True)
class Crop:
    """How a window is drawn, and which objects it keeps."""

    min_covered: float  # The window holds this share of at least one box.
    aspect_ratios: Range  # Width over height.
    areas: Range  # As shares of the image.
    min_overlap: float  # Objects with less of their area inside are dropped.
    clip: bool = True
    skip_probability: float = 0.0


def random_crop(sample: Sample, draws: Draws, *, choices: Sequence[Crop]) -> Sample:
    """Crops by one of `choices`."""
    choice = draws.integer(0, len(choices))

    def chosen(name: str) -> tf.Tensor:
        return tf.gather([getattr(crop, name) for crop in choices], choice)

    def window(aspect_ratios: Range, areas: Range) -> tuple[tf.Tensor, tf.Tensor]:
        corner, size, _ = tf.raw_ops.StatelessSampleDistortedBoundingBox(
            image_size=tf.shape(sample.image),
            bounding_boxes=tf.clip_by_value(sample.instances.boxes, 0.0, 1.0)[None],
            min_object_covered=chosen("min_covered"),
            seed=draws.seed(),
            aspect_ratio_range=aspect_ratios,
            area_range=areas,
            max_attempts=_ATTEMPTS,
            use_image_if_no_bounding_boxes=True,
        )
        return corner[:2], size[:2]

    # Only these two settings are fixed when the operation is traced, and choices mostly share them.
    ranges = [(crop.aspect_ratios, crop.areas) for crop in choices]
    distinct = list(dict.fromkeys(ranges))
    branch = tf.gather([distinct.index(pair) for pair in ranges], choice)
    windows = [functools.partial(window, *pair) for pair in distinct]
    corner, size = windows[0]() if len(windows) == 1 else tf.switch_case(branch, windows)

    def cropped() -> Sample:
        overlap, clip = chosen("min_overlap"), chosen("clip")
        return frames.crop(sample, corner, size, min_overlap=overlap, clip=clip)

    if not any(crop.skip_probability for crop in choices):
        return cropped()
    return only_if(~draws.chance(chosen("skip_probability")), cropped, sample)


def crop_and_pad(
    sample: Sample,
    draws: Draws,
    *,
    choices: Sequence[Crop],
    min_ratios: Range,
    max_ratios: Range,
    colour: Sequence[float] = (),
) -> Sample:
    """Crops, then pads to between `min_ratios` and `max_ratios` times the size before the crop."""
    size = to_float(size_of(sample))
    least, most = to_size(size * min_ratios), to_size(size * max_ratios)
    sample = random_crop(sample, draws, choices=choices)
    return pads.random_pad(sample, draws, min_size=least, max_size=most, colour=colour)


def crop_to_aspect_ratio(
    sample: Sample, draws: Draws, *, aspect_ratio: float, min_overlap: float, clip: bool
) -> Sample:
    """Takes a window of that ratio, as large as fits, from a random place."""
    before = size_of(sample)
    fitting = tf.round(to_float(tf.reverse(before, [0])) * [1 / aspect_ratio, aspect_ratio])
    size = tf.minimum(before, to_size(fitting))
    corner = draws.integer(0, before - size + 1, [2])
    return frames.crop(sample, corner, size, min_overlap=min_overlap, clip=clip)


def square_crop_by_scale(
    sample: Sample, draws: Draws, *, max_border: int, scales: Sequence[float]
) -> Sample:
    """Takes a square of one of `scales` times the long side. It is black outside the image."""
    before = size_of(sample)
    side = to_size(
        tf.gather(scales, draws.integer(0, len(scales))) * to_float(tf.reduce_max(before))
    )
    # The centre keeps a distance from the edges, which is halved until both edges leave room.
    borders = tf.constant([max_border >> halvings for halvings in range(32)])
    border = tf.reduce_max(tf.where(2 * borders <= before[:, None], borders, 0), axis=1)
    corner = draws.integer(border, before - border + 1, [2]) - side // 2
    low = tf.clip_by_value(corner, 0, before - 1)
    size = tf.maximum(tf.minimum(corner + side, before) - low, 1)
    sample = frames.crop(sample, low, size)
    return frames.pad(sample, tf.maximum(low - corner, 0), tf.stack([side, side]), None)


def scale_crop_and_pad(sample: Sample, draws: Draws, *, side: int, scales: Range) -> Sample:
    """Scales the long side to a random multiple of `side`, then crops or pads to that square."""
    before = to_float(size_of(sample))
    scaled = to_size(before * (draws.uniform(*scales) * side / tf.reduce_max(before)))
    corner = draws.integer(0, scaled - side, [2])
    sample = frames.crop(frames.rescale(sample, scaled), corner, tf.minimum(scaled, side))
    return frames.pad(sample, tf.constant([0, 0]), tf.constant([side, side]), None)
