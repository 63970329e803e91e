"""Steps that change every pixel's colour. Additional channels keep their values."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence

import tensorflow as tf

from object_detection.core.errors import InputError
from object_detection.core.types import Sample
from object_detection.data.augment.draws import Draws
from object_detection.data.augment.frames import to_float
from object_detection.ops.resize import to_grey

Range = tuple[float, float]

_MID_GREY = 128.0


def with_rgb(sample: Sample, change: Callable[[tf.Tensor], tf.Tensor]) -> Sample:
    """Applies `change` to the image's first three channels."""
    if sample.image.shape[2] == 3:
        return sample._replace(image=change(sample.image))
    changed = change(sample.image[..., :3])
    others = tf.saturate_cast(sample.image[..., 3:], changed.dtype)
    return sample._replace(image=tf.concat([changed, others], axis=2))


def recolouring(change: Callable[..., tf.Tensor]) -> Callable[..., Sample]:
    """Makes a step of `change(float RGB, draws, **settings)`, and clips its result to 0..255."""

    @functools.wraps(change)
    def step(sample: Sample, draws: Draws, **settings: object) -> Sample:
        return with_rgb(
            sample,
            lambda rgb: tf.clip_by_value(change(to_float(rgb), draws, **settings), 0.0, 255.0),
        )

    return step


@recolouring
def brightness(rgb: tf.Tensor, draws: Draws, *, max_delta: float) -> tf.Tensor:
    return rgb + 255 * draws.uniform(-max_delta, max_delta)


@recolouring
def contrast(rgb: tf.Tensor, draws: Draws, *, factors: Range) -> tf.Tensor:
    return tf.raw_ops.AdjustContrastv2(images=rgb, contrast_factor=draws.uniform(*factors))


@recolouring
def saturation(rgb: tf.Tensor, draws: Draws, *, factors: Range) -> tf.Tensor:
    return tf.raw_ops.AdjustSaturation(images=rgb, scale=draws.uniform(*factors))


@recolouring
def hue(rgb: tf.Tensor, draws: Draws, *, max_delta: float) -> tf.Tensor:
    return tf.raw_ops.AdjustHue(images=rgb, delta=draws.uniform(-max_delta, max_delta))


@recolouring
def scale_each_value(rgb: tf.Tensor, draws: Draws, *, factors: Range) -> tf.Tensor:
    return rgb * draws.uniform(*factors, tf.shape(rgb))


@recolouring
def adjust_gamma(rgb: tf.Tensor, _: Draws, *, gamma: float, gain: float) -> tf.Tensor:
    return 255 * gain * (tf.maximum(rgb, 0.0) / 255) ** gamma


@recolouring
def grey(rgb: tf.Tensor, _: Draws) -> tf.Tensor:
    """Three equal channels."""
    return tf.tile(to_grey(rgb), [1, 1, 3])


@recolouring
def jitter(rgb: tf.Tensor, draws: Draws, *, limits: tuple[float, float, float, float]) -> tf.Tensor:
    """Changes brightness, contrast, saturation and hue by up to `limits`, with one matrix."""
    changes = draws.uniform(-1.0, 1.0, [4]) * limits
    brightness, contrast, saturation = tf.unstack(1 + changes[:3])
    # Greys stay, and the rest of a colour turns about them and grows.
    to_mean, angle = tf.fill([3, 3], 1 / 3), 2 * math.pi * changes[3]
    quarter_turn = tf.constant([[0.0, 1, -1], [-1, 0, 1], [1, -1, 0]]) / math.sqrt(3)
    turn = tf.cos(angle) * (tf.eye(3) - to_mean) + tf.sin(angle) * quarter_turn
    matrix = brightness * contrast * (to_mean + saturation * turn)
    changed = tf.reshape(tf.reshape(rgb, [-1, 3]) @ matrix, tf.shape(rgb))
    return tf.ensure_shape(changed, rgb.shape) + brightness * (1 - contrast) * _MID_GREY


def distort(sample: Sample, draws: Draws, *, contrast_last: bool) -> Sample:
    """Changes brightness, saturation, hue and contrast, by Inception's amounts."""
    sample = brightness(sample, draws, max_delta=32 / 255)
    if not contrast_last:
        sample = contrast(sample, draws, factors=(0.5, 1.5))
    sample = hue(saturation(sample, draws, factors=(0.5, 1.5)), draws, max_delta=0.2)
    return contrast(sample, draws, factors=(0.5, 1.5)) if contrast_last else sample


def normalise(sample: Sample, _: Draws, *, source: Range, target: Range) -> Sample:
    """Maps the values of every channel from the range `source` to `target`."""
    factor = (target[1] - target[0]) / (source[1] - source[0])
    return sample._replace(image=(to_float(sample.image) - source[0]) * factor + target[0])


def subtract_means(sample: Sample, _: Draws, *, means: Sequence[float]) -> Sample:
    if len(means) != sample.image.shape[2]:
        raise InputError(
            f"There are {len(means)} means for {sample.image.shape[2]} channels.",
            place="train_config.data_augmentation_options.subtract_channel_mean",
            fix="Give one mean for each channel.",
        )
    return sample._replace(image=to_float(sample.image) - list(means))
