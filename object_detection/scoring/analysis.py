"""Where a detector goes wrong: curves, score thresholds, confusions and mistakes by image.

Everything here compares boxes at an IoU of 0.5. Crowds are neither found nor missed.
"""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from object_detection.scoring import curves, error_costs, outcomes, thresholds
from object_detection.scoring.outcomes import LEAST_OVERLAP, Matched
from object_detection.scoring.thresholds import OperatingPoint, Sweep
from object_detection.scoring.types import ImageResult

NOTHING = 0  # In a confusion: the class of a missed object's detection, or a false one's object.
# Counted as right in every image when they are ranked, so that one slip does not make the worst.
_CREDIT = 2

Confusions = collections.Counter[tuple[int, int]]  # By true class, then detected class.


class Curve(NamedTuple):
    objects: int
    precisions: np.ndarray  # At `curves.COCO_RECALLS`. Their mean is the AP.
    best: OperatingPoint | None  # By F1, if anything was found.


@dataclasses.dataclass(frozen=True)
class Diagnosis:
    curves: Mapping[int, Curve]  # For the classes that have objects.
    sweep: Sweep  # With one threshold for all classes.
    threshold: float  # The one at which confusions are counted.
    confusions_by_image: list[Confusions]
    costs: Mapping[str, float]

    @property
    def best(self) -> OperatingPoint | None:
        return self.sweep.best

    @property
    def confusions(self) -> Confusions:
        total: Confusions = collections.Counter()
        for confusions in self.confusions_by_image:
            total.update(confusions)
        return total

    def worst_images(self, limit: int) -> list[int]:
        """The numbers of the images with mistakes, by their share and not by their number."""
        each = self.confusions_by_image
        shares = np.array([mistakes(pairs).total() / (pairs.total() + _CREDIT) for pairs in each])
        return [int(i) for i in np.argsort(-shares, kind="stable")[:limit] if shares[i]]


def mistakes(confusions: Confusions) -> Confusions:
    return collections.Counter({pair: n for pair, n in confusions.items() if pair[0] != pair[1]})


class Analysis:
    """Keeps each image's boxes, as the best threshold is known only at the end."""

    def __init__(self) -> None:
        self.images: list[ImageResult] = []

    def add(self, image: ImageResult) -> None:
        self.images.append(outcomes.boxes_of(image))

    def diagnosis(self) -> Diagnosis:
        objects: collections.Counter[int] = collections.Counter()
        sweep, rows = Sweep(), []
        for image in map(outcomes.match, self.images):
            sweep.add(image)
            objects.update(image.truth.classes.tolist())
            rows.append((image.found.classes, image.found.scores, image.outcomes))
        classes, scores, results = map(np.concatenate, zip(*rows, strict=True))
        ranked, by_class = curves.ranked_by_class(classes, scores), {}
        for id_, count in sorted(objects.items()):
            own, own_sweep = ranked.get(id_, np.zeros(0, int)), Sweep()
            own_sweep.count(scores[own], results[own], count)
            precisions = curves.at_coco_recalls(*curves.precision_recall(results[own], count))
            by_class[id_] = Curve(count, precisions, own_sweep.best)
        threshold = sweep.best.threshold if sweep.best else thresholds.DEFAULT
        confusions = [_confusions(outcomes.match(i).from_score(threshold)) for i in self.images]
        costs = error_costs.costs(map(outcomes.match, self.images))
        return Diagnosis(by_class, sweep, threshold, confusions, costs)


def _confusions(image: Matched) -> Confusions:
    """Detections of the right class have chosen, so a stray one cannot take their object."""
    truth, missed = image.truth.classes, image.missed
    pairs = [(id_, id_) for id_ in truth[~missed].tolist()]
    for row in np.flatnonzero(image.outcomes == curves.FALSE_ALARM):
        choices, true_class = image.overlaps[row] * missed, NOTHING
        if choices.max(initial=0) >= LEAST_OVERLAP:
            true_class, missed[choices.argmax()] = int(truth[choices.argmax()]), False
        pairs.append((true_class, int(image.found.classes[row])))
    return collections.Counter(pairs + [(id_, NOTHING) for id_ in truth[missed].tolist()])
