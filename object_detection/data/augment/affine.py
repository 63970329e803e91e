"""Resizes, zooms, shifts, turns and shears. Each resamples once, straight to the result's size."""

from __future__ import annotations

import dataclasses
import math

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment import frames, warps
from object_detection.data.augment.draws import Draws, only_if
from object_detection.data.augment.frames import size_of, to_float, to_size


@dataclasses.dataclass(frozen=True)
class Zoom:
    """How large a step draws an image, and on what."""

    size: tuple[int, int] | None  # Of the result. None keeps the image's.
    scales: tuple[float, float]
    keep_aspect_ratio: bool
    min_overlap: float  # Objects with less of their area in view are dropped.

    def result_size(self, sample: Sample) -> tf.Tensor:
        return size_of(sample) if self.size is None else tf.constant(self.size)

    def drawn_size(self, sample: Sample, result_size: tf.Tensor, draws: Draws) -> tf.Tensor:
        """float [2]: a random size for the whole image."""
        before = to_float(size_of(sample))
        factors = to_float(result_size) / before
        if self.keep_aspect_ratio:
            factors = tf.reduce_min(factors)
        return before * factors * draws.uniform(*self.scales)


def resize(sample: Sample, _: Draws, *, size: tuple[int, int], method: str) -> Sample:
    return frames.rescale(sample, tf.constant(size), method, align_corners=False)


def random_scale(sample: Sample, draws: Draws, *, scales: tuple[float, float]) -> Sample:
    return frames.rescale(sample, to_size(to_float(size_of(sample)) * draws.uniform(*scales)))


def downscale_to_pixels(sample: Sample, draws: Draws, *, pixels: tuple[int, int]) -> Sample:
    """Shrinks an image that has more than a random number of pixels to that many."""
    before = to_float(size_of(sample))
    factor = tf.sqrt(to_float(draws.integer(*pixels)) / tf.reduce_prod(before))
    return only_if(factor < 1, lambda: frames.rescale(sample, to_size(before * factor)), sample)


def random_affine(
    sample: Sample,
    draws: Draws,
    *,
    zoom: Zoom,
    max_translation: float,
    max_rotation: float,
    max_shear: float,
) -> Sample:
    """Angles are in degrees, and `max_translation` is a share of the result's size."""
    size = zoom.result_size(sample)
    drawn = zoom.drawn_size(sample, size, draws)
    centre = to_float(size) * (0.5 + draws.uniform(-max_translation, max_translation, [2]))
    if not max_rotation and not max_shear:
        return view(sample, centre - drawn / 2, drawn, size, zoom.min_overlap)
    turn = warps.rotation(draws.uniform(-max_rotation, max_rotation), size)[:, :2]
    slopes = tf.tan(draws.uniform(-max_shear, max_shear, [2, 1]) * math.pi / 180)
    before = to_float(size_of(sample))
    linear = turn @ (tf.eye(2) + slopes * (1 - tf.eye(2))) * (drawn / before)
    matrix = tf.concat([linear, centre[:, None] - linear @ before[:, None] / 2], axis=1)
    return warps.warp(sample, matrix, size, min_overlap=zoom.min_overlap, smooth=True)


def view(
    sample: Sample, corner: tf.Tensor, drawn: tf.Tensor, size: tf.Tensor, min_overlap: float
) -> Sample:
    """A grey canvas of `size`, with the image at `corner` in the size `drawn` (both float [2]).

    A crop, a resize and a pad in whole pixels are several times faster than a warp.
    """
    before = size_of(sample)
    factors = drawn / to_float(before)
    start, extent = _span(corner, corner + drawn, size)
    source = _span(
        (to_float(start) - corner) / factors, (to_float(start + extent) - corner) / factors, before
    )
    part = frames.resampled(frames.crop(sample, *source, min_overlap=min_overlap), extent)
    return frames.pad(part, start, size, warps.GREY)


def _span(low: tf.Tensor, high: tf.Tensor, size: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """The corner and size of the nearest window of at least one whole pixel inside `size`."""
    start = tf.clip_by_value(tf.cast(tf.round(low), tf.int32), 0, size - 1)
    return start, tf.clip_by_value(tf.cast(tf.round(high), tf.int32), start + 1, size) - start
