"""Steps that change every pixel's colour. Additional channels keep their values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from object_detection.core.errors import InputError
from object_detection.core.types import Sample
from object_detection.data.augment.draws import Draws
from object_detection.data.augment.frames import real
from object_detection.ops.resize import to_grey

Range = tuple[float, float]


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
    def step(sample: Sample, draws: Draws, **settings: Any) -> Sample:
        return with_rgb(
            sample, lambda rgb: tf.clip_by_value(change(real(rgb), draws, **settings), 0.0, 255.0)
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
    return sample._replace(image=(real(sample.image) - source[0]) * factor + target[0])


def subtract_means(sample: Sample, _: Draws, *, means: Sequence[float]) -> Sample:
    if len(means) != sample.image.shape[2]:
        raise InputError(
            f"there are {len(means)} means for {sample.image.shape[2]} channels",
            place="train_config.data_augmentation_options.subtract_channel_mean",
            fix="give one mean for each channel",
        )
    return sample._replace(image=real(sample.image) - list(means))
