"""From what a model returns, relative to an image's size, to that image's pixels."""

from __future__ import annotations

import numpy as np

from object_detection.scoring.masks import paste
from object_detection.scoring.types import Found


def in_pixels(
    size: tuple[int, int],
    boxes: np.ndarray,
    scores: np.ndarray,
    classes: np.ndarray,
    masks: np.ndarray | None = None,
    keypoints: np.ndarray | None = None,
    keypoint_scores: np.ndarray | None = None,
) -> Found:
    """One row a detection. `classes` count from 0, and `masks` [d, h, w] span their boxes."""
    # Broken weights give NaN, which can be neither ranked nor drawn.
    rows = np.isfinite(boxes).all(axis=1) & np.isfinite(scores)
    return Found(
        boxes=boxes[rows] * np.tile(size, 2),
        classes=classes[rows].astype(int) + 1,
        scores=scores[rows],
        masks=None if masks is None else paste(masks[rows], boxes[rows], size),
        keypoints=None if keypoints is None else keypoints[rows] * size,
        keypoint_scores=None if keypoint_scores is None else keypoint_scores[rows],
    )
