"""Whether an export finds what its checkpoint finds."""

from __future__ import annotations

import numpy as np

from object_detection.config.export_formats import Tolerance
from object_detection.scoring.types import Found

_CONFIDENT = 0.3
_FEWEST_PER_IMAGE = 3  # So that a weak model, or a drawn image, still gives something to compare.


class Agreement:
    def __init__(self, tolerance: Tolerance) -> None:
        self._tolerance = tolerance
        # For each detection of the checkpoint, whether the export has it, and the reverse.
        self.in_export: list[bool] = []
        self.in_checkpoint: list[bool] = []

    def add(self, checkpoint: Found, export: Found) -> None:
        self.in_export += found_again(checkpoint, export, self._tolerance).tolist()
        self.in_checkpoint += found_again(export, checkpoint, self._tolerance).tolist()

    @property
    def holds(self) -> bool:
        worst = min(share(self.in_export), share(self.in_checkpoint))
        return worst >= self._tolerance.least_agreement


def share(hits: list[bool]) -> float:
    return sum(hits) / len(hits) if hits else 1.0


def found_again(sought: Found, among: Found, tolerance: Tolerance) -> np.ndarray:
    """bool [n]: which of the confident or best few detections of `sought` are in `among`."""
    count = max(int((sought.scores >= _CONFIDENT).sum()), _FEWEST_PER_IMAGE)
    sought = sought.best_first()
    sought = sought.take(np.arange(min(count, len(sought.scores))))
    longer_sides = (sought.boxes[:, 2:] - sought.boxes[:, :2]).max(axis=1)
    reach = (longer_sides * tolerance.corner_share + tolerance.corner_pixels)[:, None]
    same = (
        (sought.classes[:, None] == among.classes)
        & (np.abs(sought.scores[:, None] - among.scores) <= tolerance.score)
        & (np.abs(sought.boxes[:, None] - among.boxes).max(axis=2) <= reach)
    )
    if sought.keypoints is not None and among.keypoints is not None:
        distances = np.abs(sought.keypoints[:, None] - among.keypoints).max(axis=3)
        same &= distances.mean(axis=2) <= reach
    # Only a list that is cut off can lose a tie: one that is no shorter than the part compared.
    is_tied = np.abs(sought.scores - among.scores.min(initial=np.inf)) <= tolerance.tie
    return same.any(axis=1) | (is_tied & (len(among.scores) > len(sought.scores)))
