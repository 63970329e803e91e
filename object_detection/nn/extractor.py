"""A backbone and a neck, with the pixel values that they expect."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Backbone
from object_detection.nn.layers import Layer, Module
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


@dataclasses.dataclass(frozen=True)
class Standardize:
    """Maps pixels x to (x - mean) / std. One value serves all channels, and none leaves them."""

    mean: tuple[float, ...] = ()
    std: tuple[float, ...] = ()
    bgr: bool = False  # The channels are reversed first.
    then: Standardize | None = None  # A second step.

    def __call__(self, images: tf.Tensor) -> tf.Tensor:
        images = tf.reverse(images, [-1]) if self.bgr else images
        if self._suits(images.shape[-1] or len(self.mean)):
            images = images - self.mean if self.mean else images
            images = images * [1 / std for std in self.std] if self.std else images
        return self.then(images) if self.then else images

    def affine(self, channels: int) -> PixelAffine:
        """The same as a matrix and a bias, for images of that many channels."""
        affine = PixelAffine.linear(np.eye(channels)[::-1] if self.bgr else np.eye(channels))
        if self._suits(channels):
            scale = np.ones(channels) / (self.std or 1)
            affine = affine.then(PixelAffine(np.diag(scale), -scale * (self.mean or 0)))
        return affine.then(self.then.affine(channels)) if self.then else affine

    def _suits(self, channels: int) -> bool:
        """RGB statistics say nothing about other channels."""
        return len(self.mean) in (0, 1, channels)


class Features(Protocol):
    """What a detector needs of a feature extractor, ours or a user's."""

    out_channels: list[int]

    def normalize(self, images: tf.Tensor) -> tf.Tensor: ...

    def affine(self, channels: int) -> PixelAffine | None:
        """`normalize` as a matrix and a bias, or None if it is a user's own function."""

    def __call__(self, images: tf.Tensor, mode: Mode, /) -> list[tf.Tensor]: ...


class Neck(Protocol):
    """From a backbone's maps to those that the heads read, both finest first."""

    out_channels: list[int]

    def layers(self) -> list[Layer]: ...

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]: ...


class NoNeck(Module):
    """Passes the backbone's maps on."""

    def __init__(self, channels: Sequence[int]) -> None:
        self.out_channels = list(channels)

    def __call__(self, maps: Sequence[tf.Tensor], mode: Mode) -> list[tf.Tensor]:
        return list(maps)


class Extractor(Module):
    def __init__(
        self, normalize: Standardize, backbone: Backbone, neck: Neck, pad_multiple: int = 1
    ) -> None:
        self.normalize, self.affine = normalize, normalize.affine
        self.backbone, self.neck, self.pad_multiple = backbone, neck, pad_multiple
        self.out_channels = neck.out_channels

    def __call__(self, images: tf.Tensor, mode: Mode) -> list[tf.Tensor]:
        """Normalised [B, H, W, channels] to feature maps in `mode.dtype`, finest first."""
        images = pad_to_multiple(tf.cast(images, mode.dtype), self.pad_multiple)
        return self.neck(self.backbone(images, mode), mode)
