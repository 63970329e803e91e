"""Non-maximum suppression of one image's detections, before they are scored."""

from __future__ import annotations

import numpy as np

from object_detection.scoring import curves, masks, overlap
from object_detection.scoring.types import Found


def suppress(found: Found, threshold: float, most: int) -> Found:
    """Keeps the best `most` of each class that overlap no better one by more than `threshold`.

    Masks are compared where there are any, and boxes otherwise.
    """
    kept = np.zeros(len(found.classes), bool)
    for rows in curves.ranked_by_class(found.classes, found.scores).values():
        if threshold >= 1:
            kept[rows[:most]] = True
            continue
        for _ in range(most):
            if not len(rows):
                break
            kept[rows[0]] = True
            rows = rows[1:][_overlaps(found.take(rows[1:]), found.take(rows[:1])) <= threshold]
    return found.take(np.flatnonzero(kept))


def _overlaps(others: Found, best: Found) -> np.ndarray:
    if others.masks is None or best.masks is None:
        return overlap.iou(others.boxes, best.boxes)[:, 0]
    return masks.iou(others.masks, best.masks, np.zeros(1, bool))[:, 0]
