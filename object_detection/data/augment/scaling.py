"""Steps that only resize."""

from __future__ import annotations

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment import frames
from object_detection.data.augment.draws import Draws, only_if
from object_detection.data.augment.frames import size_of, to_float, to_size


def resize(sample: Sample, _: Draws, *, size: tuple[int, int], method: str) -> Sample:
    return frames.rescale(sample, tf.constant(size), method, align_corners=False)


def random_scale(sample: Sample, draws: Draws, *, scales: tuple[float, float]) -> Sample:
    return frames.rescale(sample, to_size(to_float(size_of(sample)) * draws.uniform(*scales)))


def downscale_to_pixels(sample: Sample, draws: Draws, *, pixels: tuple[int, int]) -> Sample:
    """Shrinks an image that has more than a random number of pixels to that many."""
    before = to_float(size_of(sample))
    factor = tf.sqrt(to_float(draws.integer(*pixels)) / tf.reduce_prod(before))
    return only_if(factor < 1, lambda: frames.rescale(sample, to_size(before * factor)), sample)
