"""The grid of overlapping tiles that covers an image. Plain NumPy, in pixels, y first."""

from __future__ import annotations

import dataclasses
import itertools
import math

import numpy as np

from object_detection.core.errors import InputError
from object_detection.core.wording import width_by_height

SMALLEST_SIDE = 16
_SIDES_PER_OVERLAP = 5


@dataclasses.dataclass(frozen=True)
class Tiling:
    """Tiles of one size. Neighbours share at least `overlap` pixels."""

    height: int
    width: int
    overlap: int
    batch_size: int = 8

    def __post_init__(self) -> None:
        side = min(self.size)
        if side < SMALLEST_SIDE:
            size = width_by_height(width=self.width, height=self.height)
            raise InputError(
                f"A tile of {size} pixels is too small.",
                fix=f"Give it sides of {SMALLEST_SIDE} or more.",
            )
        if not 1 <= self.overlap <= side // 2:
            raise InputError(
                f"The overlap is {self.overlap} pixels.",
                fix=f"Set it from 1 to {side // 2}, which is half a tile.",
            )

    @classmethod
    def of(cls, height: int, width: int) -> Tiling:
        """With the default overlap."""
        return cls(height, width, min(height, width) // _SIDES_PER_OVERLAP)

    @property
    def size(self) -> tuple[int, int]:
        return self.height, self.width

    def spans(self, axis: int, length: int) -> np.ndarray:
        """int [n, 2]: where tiles start and end along `axis`, spread evenly over `length`."""
        side = min(self.size[axis], length)
        gaps = math.ceil((length - side) / (self.size[axis] - self.overlap))
        starts = np.arange(gaps + 1) * (length - side) // max(gaps, 1)
        return np.stack([starts, starts + side], axis=1)

    def windows(self, size: tuple[int, int]) -> np.ndarray:
        """int32 [t, 4]: the tiles of an image of `size` as boxes inside it, row by row."""
        pairs = itertools.product(self.spans(0, size[0]), self.spans(1, size[1]))
        return np.array([(y[0], x[0], y[1], x[1]) for y, x in pairs], np.int32)

    def most_objects(self, boxes: np.ndarray, size: tuple[int, int]) -> int:
        """How many of `boxes` [n, 4] reach into the fullest tile of an image of `size`."""

        def reach(axis: int) -> np.ndarray:
            starts, ends = self.spans(axis, size[axis]).T[..., None]
            return ((boxes[:, axis] < ends) & (boxes[:, axis + 2] > starts)).astype(int)

        return int((reach(0) @ reach(1).T).max())
