"""Which object each detection has found, by COCO's rule for boxes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from object_detection.scoring import curves, overlap
from object_detection.scoring.types import Found, ImageResult, Objects

LEAST_OVERLAP = 0.5
NO_OBJECT = -1


class Matched(NamedTuple):
    """One image's n objects, without its crowds, and its d detections, best first."""

    truth: Objects
    found: Found
    overlaps: np.ndarray  # [d, n], IoUs
    outcomes: np.ndarray  # [d], as in `curves`
    objects: np.ndarray  # int [d]: the object that each has found, or `NO_OBJECT`

    def from_score(self, threshold: float) -> Matched:
        """Without the detections that score less. They chose last, so the others are as before."""
        rows = np.flatnonzero(self.found.scores >= threshold)
        kept = (field[rows] for field in (self.overlaps, self.outcomes, self.objects))
        return Matched(self.truth, self.found.take(rows), *kept)

    @property
    def missed(self) -> np.ndarray:
        """bool [n]."""
        return ~np.isin(np.arange(len(self.truth.classes)), self.objects)


def boxes_of(image: ImageResult) -> ImageResult:
    """Only what matching needs, so that many images can be kept."""
    truth = Objects(image.truth.boxes, image.truth.classes, image.truth.is_crowd)
    return ImageResult(truth, Found(*image.found[:3]), image.size, image.name)


def match(image: ImageResult, least_overlap: float = LEAST_OVERLAP) -> Matched:
    """Each detection in turn takes the free object of its class that it overlaps most."""
    found, is_crowd = image.found.best_first(), image.truth.flag("is_crowd")
    truth, crowds = (image.truth.take(np.flatnonzero(rows)) for rows in (~is_crowd, is_crowd))
    overlaps = overlap.iou(found.boxes, truth.boxes)
    choices = overlaps * (found.classes[:, None] == truth.classes)
    objects = np.full(len(found.scores), NO_OBJECT)
    for row in np.flatnonzero((choices >= least_overlap).any(axis=1)):
        if choices[row].max() >= least_overlap:
            objects[row] = choices[row].argmax()
            choices[:, objects[row]] = 0
    inside = overlap.ioa(crowds.boxes, found.boxes) * (crowds.classes[:, None] == found.classes)
    others = np.where((inside >= least_overlap).any(axis=0), curves.IGNORED, curves.FALSE_ALARM)
    outcomes = np.where(objects == NO_OBJECT, others, curves.HIT).astype(np.int8)
    return Matched(truth, found, overlaps, outcomes, objects)
