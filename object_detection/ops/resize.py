"""The rules by which images reach a network's input size."""

from __future__ import annotations

import abc
import dataclasses
import functools
from collections.abc import Callable
from typing import TypeAlias

import tensorflow as tf

from object_detection.core.types import Inputs
from object_detection.ops import antialiasing

GREY_WEIGHTS = (0.2989, 0.587, 0.114)
RESIZE_OPS = {
    "bilinear": tf.raw_ops.ResizeBilinear,
    "nearest": tf.raw_ops.ResizeNearestNeighbor,
    "bicubic": tf.raw_ops.ResizeBicubic,
    "area": tf.raw_ops.ResizeArea,
    "centered_bilinear": functools.partial(tf.raw_ops.ResizeBilinear, half_pixel_centers=True),
    "antialiased_bilinear": antialiasing.resize,
    "portable_antialiased_bilinear": functools.partial(antialiasing.resize, portable=True),
}
Size: TypeAlias = "tf.Tensor | tuple[int, int]"


def resize(images: tf.Tensor, size: Size, method: str = "bilinear") -> tf.Tensor:
    """Resizes [B, h, w, c] by one of `RESIZE_OPS`. The first four have no half-pixel centres."""
    if isinstance(size, tuple) and images.shape[1:3].as_list() == list(size):
        return images
    return RESIZE_OPS[method](images=images, size=size)


def to_grey(images: tf.Tensor) -> tf.Tensor:
    """[..., 3] to [..., 1]."""
    return tf.reduce_sum(images * GREY_WEIGHTS, axis=-1, keepdims=True)


def pad_to_multiple(images: tf.Tensor, multiple: int) -> tf.Tensor:
    """Adds zeros below and to the right of [B, h, w, c]."""
    if multiple == 1:
        return images
    # Not `-side % multiple`: in an ONNX file, the remainder of a negative number is negative.
    bottom, right = ((multiple - side % multiple) % multiple for side in spatial_size(images))
    return tf.pad(images, [[0, 0], [0, bottom], [0, right], [0, 0]])


def spatial_size(images: tf.Tensor) -> tuple[int | tf.Tensor, int | tf.Tensor]:
    """The height and width of [B, h, w, c], as numbers where they are static."""
    height, width = images.shape[1:3]
    return height or tf.shape(images)[1], width or tf.shape(images)[2]


@dataclasses.dataclass(frozen=True, kw_only=True)
class Resizer(abc.ABC):
    """Scales images, then pads them below and to the right."""

    method: str = "bilinear"
    grayscale: bool = False

    @property
    def static_size(self) -> tuple[int, int] | None:
        """The padded height and width, if they are the same for every image."""
        return None

    @abc.abstractmethod
    def scaled_size(self, size: tf.Tensor) -> Size:
        """The height and width, before padding, that an image of `size` (int32 [2]) gets."""

    def pad(self, images: tf.Tensor) -> tf.Tensor:
        return images

    def __call__(
        self, images: tf.Tensor, before_padding: Callable[[tf.Tensor], tf.Tensor] = lambda x: x
    ) -> Inputs:
        """Resizes float `images` [B, h, w, c]."""
        size = self.scaled_size(tf.shape(images)[1:3])
        images = self.pad(before_padding(self.scale(images, size)))
        if self.grayscale:
            images = to_grey(images)
        true_shape = tf.concat([size, tf.shape(images)[3:]], axis=0)
        return Inputs(images, tf.tile(true_shape[None], [tf.shape(images)[0], 1]))

    def scale(self, images: tf.Tensor, size: Size) -> tf.Tensor:
        return resize(images, size, self.method)


def portable(resizer: Resizer) -> Resizer:
    """The same, by operations that ONNX has."""
    method = f"portable_{resizer.method}"
    return dataclasses.replace(resizer, method=method) if method in RESIZE_OPS else resizer


def nearest_size(size: tf.Tensor, short_limit: int, long_limit: int) -> tf.Tensor:
    """`size` (int32 [2]), scaled until its short side or its long side reaches its limit."""
    size = tf.cast(size, tf.float32)
    short, long = _short_and_long(size)
    return _scaled(size, tf.minimum(short_limit / short, long_limit / long))


# The next two round as `transformers` does, which depends on float64 and on the order of the steps.


def size_with_long_side_down(size: tf.Tensor, short_limit: int, long_limit: int) -> tf.Tensor:
    size = tf.cast(size, tf.float64)
    short, long = _short_and_long(size)
    is_cut = long / short * short_limit > long_limit
    exact = tf.where(is_cut, long_limit * short / long, tf.constant(short_limit, tf.float64))
    scaled = tf.where(tf.equal(size, short), tf.round(exact), exact * long / short)
    return tf.maximum(
        tf.cast(tf.where(tf.equal(tf.round(exact), short), size, scaled), tf.int32), 1
    )


def size_with_both_down(size: tf.Tensor, short_limit: int, long_limit: int) -> tf.Tensor:
    size = tf.cast(size, tf.float64)
    short, long = _short_and_long(size)
    factor = tf.minimum(short_limit / short, long_limit / long)
    return tf.maximum(tf.cast(size * factor, tf.int32), 1)


def _short_and_long(size: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    # Not by reducing: OpenVINO 2026 computes `number / reduce_min(size)` upside down.
    return tf.minimum(size[0], size[1]), tf.maximum(size[0], size[1])


def _scaled(size: tf.Tensor, factor: tf.Tensor) -> tf.Tensor:
    return tf.maximum(tf.cast(tf.round(size * factor), tf.int32), 1)


@dataclasses.dataclass(frozen=True)
class FixedShape(Resizer):
    height: int
    width: int

    @property
    def static_size(self) -> tuple[int, int]:
        return self.height, self.width

    def scaled_size(self, size: tf.Tensor) -> Size:
        return self.static_size


@dataclasses.dataclass(frozen=True)
class KeepAspectRatio(Resizer):
    min_dimension: int
    max_dimension: int
    pad_to_square: bool = False
    pad_values: tuple[float, ...] = ()
    rounded_size: Callable[[tf.Tensor, int, int], tf.Tensor] = nearest_size

    @property
    def static_size(self) -> tuple[int, int] | None:
        return (self.max_dimension, self.max_dimension) if self.pad_to_square else None

    def scaled_size(self, size: tf.Tensor) -> Size:
        size = self.rounded_size(size, self.min_dimension, self.max_dimension)
        return tf.minimum(size, self.max_dimension) if self.pad_to_square else size

    def pad(self, images: tf.Tensor) -> tf.Tensor:
        if not self.pad_to_square:
            return images
        side = self.max_dimension
        if not any(self.pad_values):
            return tf.image.pad_to_bounding_box(images, 0, 0, side, side)
        fill = tf.constant(self.pad_values)
        return tf.image.pad_to_bounding_box(images - fill, 0, 0, side, side) + fill


@dataclasses.dataclass(frozen=True)
class LimitSize(Resizer):
    """Shrinks the long side to `threshold`, or with `grow` enlarges the short side to it."""

    threshold: int
    grow: bool = False

    def scaled_size(self, size: tf.Tensor) -> Size:
        size = tf.cast(size, tf.float32)
        short, long = _short_and_long(size)
        if self.grow:
            return _scaled(size, tf.maximum(self.threshold / short, 1.0))
        return _scaled(size, tf.minimum(self.threshold / long, 1.0))


@dataclasses.dataclass(frozen=True)
class PadToMultiple(Resizer):
    """Only pads. With a multiple of 1 it changes nothing."""

    multiple: int = 1

    def scaled_size(self, size: tf.Tensor) -> Size:
        return size

    def scale(self, images: tf.Tensor, size: Size) -> tf.Tensor:
        return images

    def pad(self, images: tf.Tensor) -> tf.Tensor:
        return pad_to_multiple(images, self.multiple)
