"""How images of more than 8 bits become the 0..255 that models see. Nothing imports TensorFlow.

Such images are called deep: 10, 12 or 16 bits, thermal counts, floats.
"""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from object_detection.core.errors import InputError
from object_detection.protos.model_pb2 import DetectionModel

# In a record: the range of its data set, and for an image that was scaled, `Levels.usual` before.
RANGE_KEY, LEVELS_KEY = "image/pixel_range", "image/pixel_levels"
FIELD = "model.pixel_range"
FEW_GREYS = 32

_PIXELS_PER_STRAY = 5000
_VALUES_AT_ONCE = 1 << 20
_LARGEST_VALUE = 1e30  # Beyond this are only marks for "no data".
_INTEGER_WHITES, _FLOAT_WHITES = (255, 1023, 4095, 16383, 65535), (1, 255, 65535)


class PixelRange(NamedTuple):
    """The values that become 0 and 255. Between them lie 256 equal steps."""

    black: float
    white: float

    @classmethod
    def checked(cls, black: float, white: float, place: str) -> PixelRange:
        if max(abs(black), abs(white)) <= _LARGEST_VALUE and np.float32(black) < np.float32(white):
            # Records and configs hold float32.
            return cls(*np.array([black, white], np.float32).tolist())
        raise InputError(
            f"Black is {black:g} and white is {white:g}, which is not a range.",
            place=place,
            fix="Give two finite values, with black below white.",
        )

    @classmethod
    def of_model(cls, model: DetectionModel) -> PixelRange | None:
        if not model.HasField("pixel_range"):
            return None
        return cls.checked(model.pixel_range.black, model.pixel_range.white, FIELD)

    @classmethod
    def spanning(cls, ranges: Iterable[PixelRange]) -> PixelRange:
        blacks, whites = zip(*ranges, strict=True)
        return cls(min(blacks), max(whites))

    def scale(self, values: np.ndarray) -> np.ndarray:
        """uint8 of the same shape, with NaN as black. `images.scaled` does the same in graphs."""
        flat, scaled = values.ravel(), np.empty(values.size, np.uint8)
        with np.errstate(over="ignore", invalid="ignore"):
            for start in range(0, values.size, _VALUES_AT_ONCE):
                part = slice(start, start + _VALUES_AT_ONCE)
                steps = (flat[part].astype(float) - self.black) * 256 / (self.white - self.black)
                scaled[part] = np.nan_to_num(steps).clip(0, 255)
        return scaled.reshape(values.shape)

    def flattens(self, usual: tuple[float, float]) -> bool:
        """Whether an image with these `Levels.usual` loses its contrast."""
        darkest, brightest = self.scale(np.array(usual)).tolist()
        return usual[0] < usual[1] and brightest - darkest < FEW_GREYS

    def __str__(self) -> str:
        return f"{self.black:g} (black) to {self.white:g} (white)"


TOP_BYTE = PixelRange(0, 65535)


def default(is_float: bool) -> PixelRange:
    """Where no range is known, integers keep their top byte and floats their whole part."""
    return PixelRange(0, 256) if is_float else TOP_BYTE


class Levels(NamedTuple):
    """The lowest and highest value of a deep image: of all pixels, and without a few strays."""

    extreme: tuple[float, float]
    usual: tuple[float, float]
    is_float: bool

    @classmethod
    def of(cls, values: np.ndarray) -> Levels | None:
        """None if no pixel has a value."""
        values, is_float = values.ravel(), values.dtype.kind == "f"
        if is_float:
            values = values[np.abs(values) <= np.float32(_LARGEST_VALUE)]
        if not values.size:
            return None
        strays = min(4 + values.size // _PIXELS_PER_STRAY, (values.size - 1) // 2)
        ranks = [0, strays, values.size - 1 - strays, values.size - 1]
        least, low, high, most = np.partition(values, ranks)[ranks].astype(float).tolist()
        if not is_float and least >= 0 and 257 <= most <= 65535 and not (values % 257).any():
            return cls(TOP_BYTE, TOP_BYTE, is_float)  # 8 bits that were saved as 16.
        return cls((least, most), (low, high) if low < high else (least, most), is_float)


def fitting(images: Iterable[Levels]) -> PixelRange | None:
    """One range for a data set, so that a value means the same in every image."""
    images = list(images)
    if not images:
        return None
    black, white = PixelRange.spanning(PixelRange(*levels.extreme) for levels in images)
    usual = PixelRange.spanning(PixelRange(*levels.usual) for levels in images)
    if 0 < 4 * (usual.white - usual.black) < white - black:  # Dead or hot pixels.
        black, white = usual
    # A sensor's whole range leaves room for later images, where it costs little contrast.
    is_float = any(levels.is_float for levels in images)
    full = next(
        (w for w in (_FLOAT_WHITES if is_float else _INTEGER_WHITES) if white <= w), math.inf
    )
    if black >= 0 and 2 * (white - black) >= full:
        return PixelRange(0, full)
    black, white = np.array([black, white], np.float32).tolist()
    return PixelRange(black, white if black < white else black + max(1, abs(black)))
