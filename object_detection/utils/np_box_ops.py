"""Areas and overlaps of NumPy boxes [n, 4], each `[ymin, xmin, ymax, xmax]`."""

from __future__ import annotations

import numpy as np

from object_detection.core import arguments
from object_detection.scoring import overlap

__all__ = ["area", "intersection", "ioa", "iou"]


def area(boxes: np.ndarray) -> np.ndarray:
    """[n, 4] to [n]."""
    return overlap.area(_boxes(boxes, "boxes"))


def intersection(boxes1: np.ndarray, boxes2: np.ndarray) -> np.ndarray:
    """[n, m]: the area that each of `boxes1` shares with each of `boxes2`."""
    return overlap.intersection(_boxes(boxes1, "boxes1"), _boxes(boxes2, "boxes2"))


def iou(boxes1: np.ndarray, boxes2: np.ndarray) -> np.ndarray:
    """[n, m]: intersection over union, or 0 where both boxes are empty."""
    return overlap.iou(_boxes(boxes1, "boxes1"), _boxes(boxes2, "boxes2"))


def ioa(boxes1: np.ndarray, boxes2: np.ndarray) -> np.ndarray:
    """[n, m]: intersection over the area of `boxes2`, or 0 where that is empty."""
    return overlap.ioa(_boxes(boxes1, "boxes1"), _boxes(boxes2, "boxes2"))


def _boxes(boxes: np.ndarray, name: str) -> np.ndarray:
    array = np.asarray(boxes)
    if array.ndim != 2 or array.shape[1] < 4 or array.dtype.kind in "SU":
        arguments.refuse(boxes, name, "numbers of shape [n, 4]", "Pass one row for each box.")
    # A score may follow the corners. Unsigned differences would wrap around.
    return array[:, :4].astype(np.int64) if array.dtype.kind == "u" else array[:, :4]
