"""A backbone and a neck, with the pixel values that they expect."""

from __future__ import annotations

import dataclasses
from typing import Any, NamedTuple, Protocol

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone
from object_detection.nn.layers import Module
from object_detection.ops.resize import pad_to_multiple


class PixelAffine(NamedTuple):
    """Maps a pixel x to x @ matrix + bias. Exports fold it into one layer."""

    matrix: np.ndarray  # [channels in, channels out]
    bias: np.ndarray  # [channels out]

    @staticmethod
    def linear(matrix: np.ndarray) -> PixelAffine:
        return PixelAffine(matrix, np.zeros(matrix.shape[1]))

    def then(self, other: PixelAffine) -> PixelAffine:
        return PixelAffine(self.matrix @ other.matrix, self.bias @ other.matrix + other.bias)


class Normalization(Protocol):
    """From pixels in 0..255 to the values that a backbone was trained on."""

    def __call__(self, images: tf.Tensor) -> tf.Tensor: ...

    def affine(self, channels: int) -> PixelAffine:
        """The same as a matrix and a bias, for images of that many channels."""


@dataclasses.dataclass(frozen=True)
class Standardize:
    """Maps pixels x to (x - mean) / std. One value serves all channels."""

    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)

    def __call__(self, images: tf.Tensor) -> tf.Tensor:
        if len(self.mean) not in (1, images.shape[-1] or len(self.mean)):
            return images  # RGB statistics say nothing about other channels.
        images = images - self.mean
        return images if set(self.std) == {1.0} else images * [1 / std for std in self.std]

    def affine(self, channels: int) -> PixelAffine:
        if len(self.mean) not in (1, channels):
            return PixelAffine.linear(np.eye(channels))
        scale = np.ones(channels) / self.std
        return PixelAffine(np.diag(scale), -scale * self.mean)


@dataclasses.dataclass(frozen=True)
class ChannelStep:
    """Reverses the channels if asked to, then standardises them by the values that are given."""

    reverse: bool = False
    means: tuple[float, ...] = ()
    stds: tuple[float, ...] = ()

    def __call__(self, images: tf.Tensor) -> tf.Tensor:
        if self.reverse:
            images = tf.reverse(images, [-1])
        if not (self.means or self.stds):
            return images
        return self._standardize(images)

    def affine(self, channels: int) -> PixelAffine:
        order = np.eye(channels)[::-1] if self.reverse else np.eye(channels)
        return PixelAffine.linear(order).then(self._standardize.affine(channels))

    @property
    def _standardize(self) -> Standardize:
        return Standardize(self.means or (0.0,), self.stds or (1.0,))


@dataclasses.dataclass(frozen=True)
class Chain:
    first: Normalization
    second: Normalization

    def __call__(self, images: tf.Tensor) -> tf.Tensor:
        return self.second(self.first(images))

    def affine(self, channels: int) -> PixelAffine:
        return self.first.affine(channels).then(self.second.affine(channels))


MINUS_ONE_TO_ONE = Standardize((127.5,), (127.5,))
IMAGENET_CENTERED = Standardize((123.68, 116.779, 103.939))
IMAGENET_STANDARDIZED = Standardize((123.675, 116.28, 103.53), (58.395, 57.12, 57.375))


class Features(Protocol):
    """What a detector needs of a feature extractor, ours or a user's."""

    out_channels: list[int]

    def normalize(self, images: tf.Tensor) -> tf.Tensor: ...

    def affine(self, channels: int) -> PixelAffine | None:
        """`normalize` as a matrix and a bias, or None if it is a user's own function."""

    def __call__(self, images: tf.Tensor, mode: Mode, /) -> list[tf.Tensor]: ...


class Extractor(Module):
    def __init__(
        self,
        normalize: Normalization,
        backbone: Backbone,
        neck: Any,
        pad_multiple: int = 1,
    ) -> None:
        """`neck` has `out_channels` and is called with the backbone's maps and the mode."""
        self._normalize, self.backbone, self.neck = normalize, backbone, neck
        self.pad_multiple = pad_multiple
        self.out_channels: list[int] = neck.out_channels

    def normalize(self, images: tf.Tensor) -> tf.Tensor:
        return self._normalize(images)

    def affine(self, channels: int) -> PixelAffine:
        return self._normalize.affine(channels)

    def __call__(self, images: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        """Normalised [B, H, W, channels] to feature maps in `mode.dtype`, finest first."""
        images = pad_to_multiple(tf.cast(images, mode.dtype), self.pad_multiple)
        return self.neck(self.backbone(images, mode), mode)
