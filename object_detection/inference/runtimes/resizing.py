"""The methods of `ops.resize` without TensorFlow, for exports of one input size."""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np
from PIL import Image

from object_detection.core.rounding import ANTIALIASED_HALF

_Taps = tuple[np.ndarray, np.ndarray]  # [k, new length] each: the old places, and their weights.

_ROWS_AT_A_TIME = 32  # What fits in the cache is several times as fast.
_CUBIC_SLOPE, _CUBIC_STEPS = -0.75, 1024  # TensorFlow reads the weights from a table.


def resize(image: np.ndarray, size: tuple[int, int], method: str) -> np.ndarray:
    """uint8 [h, w, 3] to float32 [*size, 3]."""
    if image.shape[:2] == size:
        return image.astype(np.float32)
    if method == "antialiased_bilinear":
        return np.stack([_antialiased(plane, size) for plane in np.moveaxis(image, 2, 0)], axis=2)
    rows, row_weights = _taps(method, image.shape[0], size[0], 1)
    columns, column_weights = _taps(method, image.shape[1], size[1], 3)
    flat, result = image.reshape(len(image), -1), np.empty((size[0], size[1] * 3), np.float32)
    for first in range(0, size[0], _ROWS_AT_A_TIME):
        part = slice(first, first + _ROWS_AT_A_TIME)
        mixed = np.einsum(
            "krx,kr->rx", flat[rows[:, part]].astype(np.float32), row_weights[:, part]
        )
        np.einsum("rkx,kx->rx", mixed.take(columns, axis=1), column_weights, out=result[part])
    return result.reshape(*size, 3)


def _antialiased(plane: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """In floats, as Pillow's bytes round some means otherwise than the checkpoint's resizer."""
    for step in (size[1], len(plane)), size[::-1]:
        picture = Image.fromarray(plane.astype(np.float32)).resize(step, Image.Resampling.BILINEAR)
        plane = np.floor(np.asarray(picture) + np.float32(ANTIALIASED_HALF))
    return plane


@functools.lru_cache(maxsize=64)
def _taps(method: str, old: int, new: int, channels: int) -> _Taps:
    """For an axis on which each place has `channels` values."""
    places, weights = _METHODS[method](np.arange(new, dtype=np.float32), np.float32(old / new))
    places = places.clip(0, old - 1).astype(np.intp)[..., None] * channels + np.arange(channels)
    return places.reshape(len(places), -1), weights.astype(np.float32).repeat(channels, axis=1)


def _linear(positions: np.ndarray) -> _Taps:
    low = np.floor(positions)
    return np.stack([low, low + 1]), np.stack([low + 1 - positions, positions - low])


def _cubic(positions: np.ndarray) -> _Taps:
    low, offsets = np.floor(positions), np.arange(-1, 3)[:, None]
    x = np.abs(np.rint((positions - low) * _CUBIC_STEPS) / _CUBIC_STEPS - offsets)
    near = ((_CUBIC_SLOPE + 2) * x - (_CUBIC_SLOPE + 3)) * x * x + 1
    return low + offsets, np.where(x <= 1, near, _CUBIC_SLOPE * (((x - 5) * x + 8) * x - 4))


def _area(numbers: np.ndarray, scale: np.float32) -> _Taps:
    starts, ends = numbers * scale, (numbers + 1) * scale
    places = np.floor(starts) + np.arange(np.ceil(scale) + 1)[:, None]
    return places, (np.minimum(places + 1, ends) - np.maximum(places, starts)).clip(0) / scale


_METHODS: dict[str, Callable[[np.ndarray, np.float32], _Taps]] = {
    "bilinear": lambda numbers, scale: _linear(numbers * scale),
    "centered_bilinear": lambda numbers, scale: _linear((numbers + 0.5) * scale - 0.5),
    "nearest": lambda numbers, scale: (np.floor(numbers * scale)[None], np.ones((1, len(numbers)))),
    "bicubic": lambda numbers, scale: _cubic(numbers * scale),
    "area": _area,
}
METHODS = (*_METHODS, "antialiased_bilinear")
