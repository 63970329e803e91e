"""Polygons and run lengths: the compact forms in which annotations give masks."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence

import numpy as np
from PIL import Image

from object_detection.core.errors import InputError
from object_detection.data.annotations import limits
from object_detection.data.annotations.types import Box


@dataclasses.dataclass(frozen=True)
class Polygons:
    """Each part is `x, y, x, y...` on an image of `height` by `width`."""

    parts: tuple[Sequence[float], ...]
    height: float = 1
    width: float = 1

    def box(self) -> Box:
        xs = [x for part in self.parts for x in part[::2]]
        ys = [y for part in self.parts for y in part[1::2]]
        return min(ys), min(xs), max(ys), max(xs)

    def draw(self, height: int, width: int) -> np.ndarray:
        from pycocotools import mask as coco_mask

        parts = [part.ravel().tolist() for part in self.in_pixels(height, width)]
        encoded = coco_mask.frPyObjects(parts, height, width)
        counts = _decompress(coco_mask.merge(encoded)["counts"].decode())
        return RunLengths(tuple(counts), height, width).draw(height, width)

    def check_length(self, height: int, width: int, place: str) -> None:
        """Refuses an outline that would take too much memory to draw at this size."""
        longest_edge = 3 * max(height, width)
        if sum(map(len, self.parts)) // 2 * longest_edge <= limits.MAX_OUTLINE:
            return
        edges = (abs(part - np.roll(part, 1, 0)) for part in self.in_pixels(height, width))
        if sum(steps.max(1).sum() for steps in edges) > limits.MAX_OUTLINE:
            problem = f"An outline is longer than the limit of {limits.MAX_OUTLINE:,} pixels."
            raise InputError(problem, place=place, fix="Check the order of its points.")

    def in_pixels(self, height: int, width: int) -> list[np.ndarray]:
        """Returns `[points, 2]` for each part."""
        size = np.array([width, height])
        scale = size / (self.width, self.height)
        # Drawing visits every step along an edge, so a stray point must not be far away.
        return [(np.reshape(p, (-1, 2)) * scale).clip(-size, 2 * size) for p in self.parts]


@dataclasses.dataclass(frozen=True)
class RunLengths:
    """The lengths of runs down the columns, of background and object in turn."""

    counts: tuple[int, ...]
    height: int
    width: int

    def box(self) -> Box:
        lengths, ends = np.array(self.counts)[1::2], np.cumsum(self.counts)[1::2]
        lengths, ends = lengths[lengths > 0], ends[lengths > 0]
        if not ends.size:
            return 0, 0, 0, 0
        left, top = np.divmod(ends - lengths, self.height)
        right, bottom = np.divmod(ends - 1, self.height)
        # A run that goes on in the next column touches the top and the bottom.
        rows = (0, self.height) if (left != right).any() else (top.min(), bottom.max() + 1)
        return float(rows[0]), float(left[0]), float(rows[1]), float(right[-1] + 1)

    def draw(self, height: int, width: int) -> np.ndarray:
        turns = (np.arange(len(self.counts)) % 2).astype(np.uint8)
        mask = np.repeat(turns, self.counts).reshape(self.width, self.height).T
        if mask.shape == (height, width):
            return mask
        return np.asarray(Image.fromarray(mask).resize((width, height), Image.Resampling.NEAREST))


def run_lengths(counts: str | list[float], height: int, width: int, place: str) -> RunLengths:
    """Reads either of COCO's two forms. pycocotools would turn a damaged one into noise."""
    fix = "Export the annotations again."
    if height * width > limits.MAX_PIXELS:
        problem = f"The mask has more than {limits.MAX_PIXELS:,} pixels, which is the limit."
        raise InputError(problem, place=place, fix="Cut the image into tiles.")
    runs = _decompress(counts) if isinstance(counts, str) else counts
    if not runs or sum(runs) != height * width or any(run < 0 or run % 1 for run in runs):
        problem = f"The mask's run lengths do not add up to its size of {width}x{height}."
        raise InputError(problem, place=place, fix=fix)
    return RunLengths(tuple(map(int, runs)), height, width)


def _decompress(text: str) -> list[int]:
    """Each letter holds five bits of a signed number, and a sixth that says whether more follow.

    From the fourth on, the numbers are differences from the run two before.
    """
    runs: list[int] = []
    value = shift = 0
    for letter in text:
        bits = ord(letter) - ord("0")
        if not 0 <= bits < 64 or shift > 40:
            return []
        value |= (bits & 31) << shift
        shift += 5
        if not bits & 32:
            value -= (1 << shift) if bits & 16 else 0
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return runs
