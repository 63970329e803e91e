"""Steps that hide or degrade pixels, and leave the objects as they are."""

from __future__ import annotations

import tensorflow as tf

from object_detection.core.types import Sample
from object_detection.data.augment.colours import recolouring, with_rgb
from object_detection.data.augment.draws import Draws
from object_detection.data.augment.frames import size_of, to_float


def covered(size: tf.Tensor, lows: tf.Tensor, highs: tf.Tensor) -> tf.Tensor:
    """bool [height, width, 1]: the pixels inside any rectangle. Corners are int32 [m, 2]."""

    def spans(axis: int) -> tf.Tensor:
        pixels = tf.range(size[axis])[:, None]
        return to_float((pixels >= lows[:, axis]) & (pixels < highs[:, axis]))

    return tf.matmul(spans(0), spans(1), transpose_b=True)[..., None] > 0


def black_patches(
    sample: Sample, draws: Draws, *, attempts: int, probability: float, side_ratio: float
) -> Sample:
    """Each attempt may black out a square of `side_ratio` times the short side."""
    size = size_of(sample)
    side = tf.cast(to_float(tf.reduce_min(size)) * side_ratio, tf.int32)
    lows = tf.cast(draws.uniform(0.0, 1 - side_ratio, [attempts, 2]) * to_float(size), tf.int32)
    sides = tf.where(draws.chance(probability, [attempts, 1]), side, 0)
    hidden = covered(size, lows, lows + sides)
    return with_rgb(sample, lambda rgb: rgb * tf.cast(~hidden, rgb.dtype))


@recolouring
def gaussian_patch(
    rgb: tf.Tensor, draws: Draws, *, sides: tuple[int, int], deviations: tuple[float, float]
) -> tf.Tensor:
    """Adds noise inside one square, whose centre is anywhere in the image."""
    size = tf.shape(rgb)[:2]
    side = draws.integer(*sides)
    corner = draws.integer(0, size, [2]) - side // 2
    low, high = tf.maximum(corner, 0), tf.minimum(corner + side, size)
    noise = draws.normal(tf.concat([high - low, [3]], 0)) * (255 * draws.uniform(*deviations))
    margins = tf.pad(tf.stack([low, size - high], axis=1), [[0, 1], [0, 0]])
    return rgb + tf.pad(noise, margins)


def jpeg_quality(sample: Sample, draws: Draws, *, qualities: tuple[int, int]) -> Sample:
    """Saves and loads the image as a JPEG of a random quality."""

    def degrade(rgb: tf.Tensor) -> tf.Tensor:
        encoded = tf.raw_ops.EncodeJpegVariableQuality(
            images=tf.saturate_cast(rgb, tf.uint8), quality=draws.integer(*qualities)
        )
        return tf.cast(tf.io.decode_jpeg(encoded, channels=3), rgb.dtype)

    return with_rgb(sample, degrade)
