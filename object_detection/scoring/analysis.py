"""Where a detector goes wrong: curves, score thresholds, confusions and mistakes by image.

Everything here compares boxes at an IoU of 0.5. Crowds are neither found nor missed.
"""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from object_detection.scoring import coco_matching, curves, overlap
from object_detection.scoring.types import Found, ImageResult, Objects

NOTHING = 0  # In a confusion: the class of a missed object's detection, or a false one's object.
_MIN_OVERLAP = coco_matching.THRESHOLDS[0]
_DEFAULT_THRESHOLD = 0.5

Confusions = collections.Counter[tuple[int, int]]  # By true class, then detected class.


class OperatingPoint(NamedTuple):
    """What keeping only the detections that score above `threshold` gives."""

    threshold: float
    precision: float
    recall: float
    f1: float


class Curve(NamedTuple):
    objects: int
    precisions: np.ndarray  # At `curves.COCO_RECALLS`. Their mean is the AP.
    best: OperatingPoint | None  # By F1, if anything was found.


@dataclasses.dataclass(frozen=True)
class Diagnosis:
    curves: Mapping[int, Curve]  # For the classes that have objects.
    best: OperatingPoint | None  # With one threshold for all classes.
    threshold: float  # The one at which confusions are counted.
    confusions_by_image: list[Confusions]

    @property
    def confusions(self) -> Confusions:
        total: Confusions = collections.Counter()
        for confusions in self.confusions_by_image:
            total.update(confusions)
        return total

    def worst_images(self, limit: int) -> list[int]:
        """The numbers of the images with mistakes, most first."""
        counts = np.array([mistakes(each).total() for each in self.confusions_by_image], int)
        return [int(i) for i in np.argsort(-counts, kind="stable")[:limit] if counts[i]]


def mistakes(confusions: Confusions) -> Confusions:
    return collections.Counter({pair: n for pair, n in confusions.items() if pair[0] != pair[1]})


class Analysis:
    """Keeps each image's boxes, as the best threshold is known only at the end."""

    def __init__(self) -> None:
        self._images: list[tuple[Objects, Found, np.ndarray]] = []

    def add(self, image: ImageResult) -> None:
        truth = Objects(image.truth.boxes, image.truth.classes, image.truth.is_crowd)
        found = Found(*image.found[:3]).best_first()
        outcomes = coco_matching.Boxes().match(truth, found).outcomes[0, 0].copy()
        self._images.append((truth, found, outcomes))

    def diagnosis(self) -> Diagnosis:
        truths, founds, outcomes_by_image = zip(*self._images, strict=True)
        objects = collections.Counter(
            np.concatenate([truth.classes[~truth.flag("is_crowd")] for truth in truths]).tolist()
        )
        scores = np.concatenate([found.scores for found in founds])
        outcomes = np.concatenate(outcomes_by_image)
        ranked = curves.ranked_by_class(np.concatenate([found.classes for found in founds]), scores)
        by_class = {}
        for id_, count in sorted(objects.items()):
            rows = ranked.get(id_, np.zeros(0, int))
            precisions = curves.at_coco_recalls(*curves.precision_recall(outcomes[rows], count))
            by_class[id_] = Curve(count, precisions, _best(scores[rows], outcomes[rows], count))
        order = np.argsort(-scores, kind="stable")
        best = _best(scores[order], outcomes[order], objects.total())
        threshold = best.threshold if best else _DEFAULT_THRESHOLD
        confusions = [_confusions(*image, threshold) for image in self._images]
        return Diagnosis(by_class, best, threshold, confusions)


def _best(scores: np.ndarray, outcomes: np.ndarray, objects: int) -> OperatingPoint | None:
    """The cut of a ranked list that has the highest F1."""
    if not (outcomes == curves.HIT).any():
        return None
    precision, recall = curves.precision_recall(outcomes, objects)
    next_scores = np.append(scores[1:], min(0, scores[-1] - 1e-3))
    # No threshold can part equal scores.
    f1 = overlap.share(2 * precision * recall, precision + recall) * (scores > next_scores)
    last = int(f1.argmax())
    threshold = _roundest(float(next_scores[last]), float(scores[last]))
    return OperatingPoint(threshold, float(precision[last]), float(recall[last]), float(f1[last]))


def _roundest(low: float, high: float) -> float:
    """A number between the two that is short enough to be typed as it is shown."""
    middle = (low + high) / 2
    return next((r for digits in range(2, 9) if low < (r := round(middle, digits)) < high), middle)


def _confusions(truth: Objects, found: Found, outcomes: np.ndarray, threshold: float) -> Confusions:
    kept = np.flatnonzero((found.scores > threshold) & (outcomes != curves.IGNORED))
    found, truth = found.take(kept), truth.take(np.flatnonzero(~truth.flag("is_crowd")))
    overlaps = overlap.iou(found.boxes, truth.boxes)
    same_class = found.classes[:, None] == truth.classes
    true_classes = np.full(len(kept), NOTHING)
    missed = np.ones(len(truth.classes), bool)
    # Detections of the right class choose first, so that a stray one cannot take their object.
    for allowed in (same_class, ~same_class):
        for row in np.flatnonzero(true_classes == NOTHING):
            choices = overlaps[row] * (allowed[row] & missed)
            if choices.max(initial=0) >= _MIN_OVERLAP:
                true_classes[row] = truth.classes[choices.argmax()]
                missed[choices.argmax()] = False
    pairs = [*zip(true_classes.tolist(), found.classes.tolist(), strict=True)]
    return collections.Counter(pairs + [(id_, NOTHING) for id_ in truth.classes[missed].tolist()])
