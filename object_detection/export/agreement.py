"""Whether an export finds what its checkpoint finds."""

from __future__ import annotations

import dataclasses

import numpy as np

from object_detection.config.export_formats import Tolerance
from object_detection.scoring.types import Found

_CONFIDENT = 0.3
_FEWEST_PER_IMAGE = 3  # So that a weak model, or a drawn image, still gives something to compare.


@dataclasses.dataclass
class Share:
    found: int = 0
    sought: int = 0

    def add(self, hits: np.ndarray) -> None:
        self.found, self.sought = self.found + int(hits.sum()), self.sought + len(hits)

    @property
    def value(self) -> float:
        return self.found / self.sought if self.sought else 1.0


@dataclasses.dataclass
class Agreement:
    tolerance: Tolerance
    recall: Share = dataclasses.field(default_factory=Share)  # Of the checkpoint's detections.
    precision: Share = dataclasses.field(default_factory=Share)  # Of the export's.

    def add(self, checkpoint: Found, export: Found) -> None:
        self.recall.add(found_again(checkpoint, export, self.tolerance))
        self.precision.add(found_again(export, checkpoint, self.tolerance))

    @property
    def holds(self) -> bool:
        return min(self.recall.value, self.precision.value) >= self.tolerance.least_agreement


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
