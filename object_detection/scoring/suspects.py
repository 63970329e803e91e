"""Labels that are likely wrong, as a good model confidently sees something else there."""

from __future__ import annotations

import collections
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from object_detection.scoring import curves, outcomes, overlap
from object_detection.scoring.outcomes import LEAST_OVERLAP
from object_detection.scoring.types import ImageResult

MISSING, WRONG_CLASS, MISPLACED = "missing", "wrong_class", "misplaced"

_NEAR = 0.15  # A box that overlaps an object less has nothing to do with it.
_WELL_PLACED = 0.65
_LEAST_EVIDENCE = 0.2
_DOUBTFUL_PRECISION = 0.5
_BORDER = 0.005  # Of the image.


class Suspect(NamedTuple):
    """A label with the detection that contradicts it. A missing one has only the detection."""

    score: float  # In 0..1. It ranks, and is no probability.
    image: int
    kind: str
    box: np.ndarray
    class_id: int
    found_box: np.ndarray
    found_class_id: int


class _Habit(NamedTuple):
    """How the model's detections of one class usually fare."""

    high_score: float  # That one in ten of the right ones reaches.
    precision: float


def find(images: Sequence[ImageResult], threshold: float) -> list[Suspect]:
    """The likeliest first. `threshold` is the score from which the model's detections count."""
    habits = _habits(images, threshold)
    found = [
        suspect
        for number, image in enumerate(images)
        for suspect in _in_image(number, image, threshold, habits)
    ]
    return sorted(found, key=lambda suspect: -suspect.score)


def _habits(images: Sequence[ImageResult], threshold: float) -> Mapping[int, _Habit]:
    right, false = collections.defaultdict(list), collections.Counter[int]()
    for image in (outcomes.match(each).from_score(threshold) for each in images):
        false.update(image.found.classes[image.outcomes == curves.FALSE_ALARM].tolist())
        for row in np.flatnonzero(image.outcomes == curves.HIT):
            right[int(image.found.classes[row])].append(image.found.scores[row])
    habits = collections.defaultdict[int, _Habit](lambda: _Habit(1.0, _DOUBTFUL_PRECISION))
    for id_, scores in right.items():
        precision = max(len(scores) / (len(scores) + false[id_]), _DOUBTFUL_PRECISION)
        habits[id_] = _Habit(float(np.percentile(scores, 90)), precision)
    return habits


def _in_image(
    number: int, result: ImageResult, threshold: float, habits: Mapping[int, _Habit]
) -> Iterator[Suspect]:
    """Each detection accuses one label at most, and each label is accused once."""
    image, size = outcomes.match(result), np.array(result.size)
    truth, found, overlaps = image.truth, image.found, image.overlaps
    is_own = found.classes[:, None] == truth.classes
    agrees = is_own & (overlaps >= _WELL_PLACED)
    support = np.max(found.scores[:, None] * agrees, axis=0, initial=0)  # For each label.
    is_open, accusers = np.ones(len(truth.classes), bool), np.zeros((0, 4))
    are_heard = (found.scores >= threshold / 2) & (image.outcomes != curves.IGNORED)
    for row in np.flatnonzero(are_heard & ~agrees.any(axis=1)):
        box, id_, score = found.boxes[row], int(found.classes[row]), float(found.scores[row])
        if (overlap.iou(box[None], accusers) >= LEAST_OVERLAP).any():
            continue
        habit, ious = habits[id_], overlaps[row]
        sureness = score / max(habit.high_score, score)
        # It is only evidence as far as it outscores the detections that agree with the label.
        against = np.sqrt(sureness) * np.maximum(1 - support / score, 0) * is_open
        swapped = against * ~is_own[row] * (ious >= LEAST_OVERLAP) * ious**0.25
        moved = against * is_own[row] * (ious >= _NEAR) * _alike_in_size(box, truth.boxes)
        evidence = np.stack([swapped, moved * np.minimum((1 - ious) / (1 - LEAST_OVERLAP), 1) ** 2])
        # No label is more likely meant if many of the class lack one, or if the object is cut off.
        is_cut_off = min(*box[:2], *(size - box[2:])) < _BORDER * max(size)
        alone = sureness * habit.precision ** (3 if is_cut_off else 1.5) * (score >= threshold)
        alone *= max(1 - ious.max(initial=0) / LEAST_OVERLAP, 0)
        if (strongest := float(evidence.max(initial=0))) > max(alone, _LEAST_EVIDENCE):
            kind, label = np.unravel_index(evidence.argmax(), evidence.shape)
            is_open[label], labelled = False, (truth.boxes[label], int(truth.classes[label]))
            yield Suspect(strongest, number, (WRONG_CLASS, MISPLACED)[kind], *labelled, box, id_)
        elif alone > _LEAST_EVIDENCE:
            yield Suspect(float(alone), number, MISSING, box, id_, box, id_)
        else:
            continue
        accusers = np.vstack([accusers, box])


def _alike_in_size(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """[n]: 1 for the same height and width, and less the more they differ."""
    sides, other_sides = box[2:] - box[:2], others[:, 2:] - others[:, :2]
    ratios = overlap.share(np.minimum(sides, other_sides), np.maximum(sides, other_sides))
    return ratios.prod(axis=1)
