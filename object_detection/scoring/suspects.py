"""Labels that are likely wrong, as a good model confidently sees something else there."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from object_detection.scoring import curves, outcomes, overlap
from object_detection.scoring.outcomes import LEAST_OVERLAP, Matched
from object_detection.scoring.types import ImageResult

MISSING, WRONG_CLASS, MISPLACED = "missing", "wrong_class", "misplaced"

_NEAR = 0.15  # A box that overlaps an object less has nothing to do with it.
_WELL_PLACED = 0.65
_LEAST_EVIDENCE = 0.2
# A model often finds what was left unlabelled on purpose, such as an object that is cut off. Two
# boxes that agree in all but the class, or that have one size in two places, seldom meet by chance.
_WEIGHT_OF_MISSING = 0.6


class Suspect(NamedTuple):
    """A label with the detection that contradicts it. A missing one has only the detection."""

    score: float  # In 0..1. It ranks, and is no probability.
    image: int
    kind: str
    box: np.ndarray
    class_id: int
    found_box: np.ndarray
    found_class_id: int


def find(images: Sequence[ImageResult], threshold: float) -> list[Suspect]:
    """The likeliest first. `threshold` is the score from which the model's detections count."""
    usual = _usual_scores(images, threshold)
    found = [
        suspect
        for number, image in enumerate(images)
        for suspect in _in_image(number, outcomes.match(image), threshold, usual)
    ]
    return sorted(found, key=lambda suspect: -suspect.score)


def _usual_scores(images: Sequence[ImageResult], threshold: float) -> dict[int, float]:
    """By class, the score that one in ten of its right detections reaches."""
    scores = collections.defaultdict(list)
    for image in (outcomes.match(each).from_score(threshold) for each in images):
        for row in np.flatnonzero(image.outcomes == curves.HIT):
            scores[int(image.found.classes[row])].append(image.found.scores[row])
    return {id_: float(np.percentile(own, 90)) for id_, own in scores.items()}


def _in_image(
    number: int, image: Matched, threshold: float, usual: Mapping[int, float]
) -> Iterator[Suspect]:
    """Each detection accuses one label at most, and each label is accused once."""
    truth, found, overlaps = image.truth, image.found, image.overlaps
    is_own = found.classes[:, None] == truth.classes
    # How strongly the model agrees with each label.
    support = np.max(found.scores[:, None] * (is_own & (overlaps >= _WELL_PLACED)), 0, initial=0)
    is_open, told = np.ones(len(truth.classes), bool), np.zeros((0, 4))
    for row in np.flatnonzero((found.scores >= threshold / 2) & (image.outcomes != curves.IGNORED)):
        box, id_, score = found.boxes[row], int(found.classes[row]), float(found.scores[row])
        is_borne_out = (is_own[row] & (overlaps[row] >= _WELL_PLACED)).any()
        if is_borne_out or (overlap.iou(box[None], told) >= LEAST_OVERLAP).any():
            continue
        # A detection is only evidence as far as it outscores those that agree with the label.
        sureness = min(score / usual.get(id_, 1.0), 1.0) * np.maximum(1 - support / score, 0)
        swapped = sureness * overlaps[row] ** 0.25 * ~is_own[row] * (overlaps[row] >= LEAST_OVERLAP)
        moved = sureness * is_own[row] * (overlaps[row] >= _NEAR) * _alike_in_size(box, truth.boxes)
        moved *= np.minimum((1 - overlaps[row]) / (1 - LEAST_OVERLAP), 1) ** 2
        evidence = np.stack([swapped, moved]) * is_open
        strongest = float(evidence.max(initial=0))
        alone = _WEIGHT_OF_MISSING * min(score / usual.get(id_, 1.0), 1.0)
        alone *= max(1 - overlaps[row].max(initial=0) / LEAST_OVERLAP, 0) * (score >= threshold)
        if strongest > max(alone, _LEAST_EVIDENCE):
            kind, label = np.unravel_index(evidence.argmax(), evidence.shape)
            is_open[label], labelled = False, (truth.boxes[label], int(truth.classes[label]))
            yield Suspect(strongest, number, (WRONG_CLASS, MISPLACED)[kind], *labelled, box, id_)
        elif alone > _LEAST_EVIDENCE:
            yield Suspect(float(alone), number, MISSING, box, id_, box, id_)
        else:
            continue
        told = np.vstack([told, box])


def _alike_in_size(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[n]: 1 for the same height and width, and less the more they differ."""
    sides, other_sides = box[2:] - box[:2], others[:, 2:] - others[:, :2]
    ratios = overlap.share(np.minimum(sides, other_sides), np.maximum(sides, other_sides))
    return ratios.prod(axis=1) ** 0.5
