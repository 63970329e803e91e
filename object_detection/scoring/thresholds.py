"""Precision, recall and F1 at each score threshold, for boxes at an IoU of 0.5."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_detection.scoring import curves, overlap
from object_detection.scoring.outcomes import Matched

DEFAULT = 0.5
THRESHOLDS = np.arange(1, 100) / 100  # Finer steps would only fit the noise.


class OperatingPoint(NamedTuple):
    """What keeping the detections that score `threshold` or more gives."""

    threshold: float
    precision: float
    recall: float
    f1: float


class Sweep:
    """Counts as images come, in constant memory."""

    def __init__(self) -> None:
        self.objects = 0
        self._hits, self._kept = np.zeros(len(THRESHOLDS)), np.zeros(len(THRESHOLDS))

    def add(self, image: Matched) -> None:
        self.count(image.found.scores, image.outcomes, len(image.truth.classes))

    def count(self, scores: np.ndarray, outcomes: np.ndarray, objects: int) -> None:
        is_kept = scores[:, None] >= THRESHOLDS
        self.objects += objects
        self._hits += is_kept[outcomes == curves.HIT].sum(axis=0)
        self._kept += is_kept[outcomes != curves.IGNORED].sum(axis=0)

    @property
    def precisions(self) -> np.ndarray:
        return overlap.share(self._hits, self._kept)

    @property
    def recalls(self) -> np.ndarray:
        return self._hits / max(self.objects, 1)

    @property
    def f1s(self) -> np.ndarray:
        return overlap.share(2 * self._hits, self._kept + self.objects)

    @property
    def best(self) -> OperatingPoint | None:
        """Of equally good thresholds the middle one, as it is the safest. None without a hit."""
        if not self._hits.any():
            return None
        tied = np.flatnonzero(self.f1s == self.f1s.max())
        at = tied[(len(tied) - 1) // 2]
        columns = THRESHOLDS, self.precisions, self.recalls, self.f1s
        return OperatingPoint(*(float(column[at]) for column in columns))
