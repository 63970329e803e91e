"""Areas and overlaps of NumPy boxes, each `[ymin, xmin, ymax, xmax]`."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np


def area(boxes: np.ndarray) -> np.ndarray:
    """[n, 4] to [n]."""
    return (boxes[:, 2] - boxes[:, 0]) * (boxes[:, 3] - boxes[:, 1])


def intersection(boxes1: np.ndarray, boxes2: np.ndarray) -> np.ndarray:
    """[n, m]: the area that each of `boxes1` shares with each of `boxes2`."""
    starts = np.maximum(boxes1[:, None, :2], boxes2[None, :, :2])
    ends = np.minimum(boxes1[:, None, 2:], boxes2[None, :, 2:])
    return np.maximum(ends - starts, 0.0).prod(axis=-1)


def iou(boxes1: np.ndarray, boxes2: np.ndarray) -> np.ndarray:
    """[n, m]: intersection over union, or 0 where both boxes are empty."""
    shared = intersection(boxes1, boxes2)
    return share(shared, area(boxes1)[:, None] + area(boxes2) - shared)


def ioa(boxes1: np.ndarray, boxes2: np.ndarray) -> np.ndarray:
    """[n, m]: intersection over the area of `boxes2`, or 0 where that is empty."""
    return share(intersection(boxes1, boxes2), area(boxes2))


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """`part / whole`, or 0 where there is no whole."""
    return np.divide(part, whole, out=np.zeros(np.shape(part)), where=whole > 0)


def survivors(boxes: np.ndarray, groups: np.ndarray, most_iou: float) -> Iterator[int]:
    """The rows of `boxes`, which come best first, that no kept one of their group overlaps more."""
    left = np.arange(len(boxes))
    while len(left):
        best, left = left[0], left[1:]
        yield best
        left = left[
            (iou(boxes[[best]], boxes[left])[0] <= most_iou) | (groups[left] != groups[best])
        ]


def suppress(boxes: np.ndarray, groups: np.ndarray, most_iou: float) -> np.ndarray:
    return np.fromiter(survivors(boxes, groups, most_iou), int)
