"""How much mAP@.50 each kind of error costs: what mending only it would gain (arXiv:2008.08115)."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from object_detection.scoring import curves
from object_detection.scoring.outcomes import LEAST_OVERLAP, NO_OBJECT, Matched

WRONG_CLASS, MISPLACED, DOUBLED, FALSE, MISSED = KINDS = (
    "Wrong class",
    "Badly placed",
    "Found twice",
    "False",
    "Never found",
)
_NEAR = 0.1  # A box that overlaps an object less has nothing to do with it.
_NO_ERROR = -1


class _Errors(NamedTuple):
    """Every field but the last two has a row for each detection."""

    scores: np.ndarray
    classes: np.ndarray
    outcomes: np.ndarray
    kinds: np.ndarray  # Places in `KINDS`.
    mended_classes: np.ndarray  # Of the object that it would find if it were mended, or 0.
    objects: np.ndarray  # The class of each object,
    unseen: np.ndarray  # and of each that not even a mended detection would find.


def costs(images: Iterable[Matched]) -> dict[str, float]:
    """By kind. They do not add up to the whole loss, as errors hide each other."""
    errors = _Errors(*map(np.concatenate, zip(*map(_errors_in, images), strict=True)))
    objects = collections.Counter(errors.objects.tolist())
    actual = _mean_ap(errors.scores, errors.classes, errors.outcomes, objects)
    mended = {}
    for number, kind in enumerate(KINDS):
        is_of_kind = errors.kinds == number
        finds = is_of_kind & (errors.mended_classes > 0)
        outcomes = np.where(is_of_kind, curves.IGNORED, errors.outcomes)
        outcomes[finds] = curves.HIT
        classes = np.where(finds, errors.mended_classes, errors.classes)
        left = objects.copy()
        left.subtract(errors.unseen.tolist() if kind == MISSED else ())
        mended[kind] = _mean_ap(errors.scores, classes, outcomes, left)
    return {kind: max(value - actual, 0.0) for kind, value in mended.items()}


def _errors_in(image: Matched) -> _Errors:
    found, truth, free = image.found, image.truth, image.missed
    kinds, mended = np.full(len(found.scores), _NO_ERROR), np.zeros(len(found.scores), int)
    for row in np.flatnonzero(image.outcomes == curves.FALSE_ALARM):
        kind, meant = _kind_of(image.overlaps[row], truth.classes == found.classes[row])
        kinds[row] = KINDS.index(kind)
        if meant != NO_OBJECT and free[meant]:
            mended[row], free[meant] = truth.classes[meant], False
    every, unseen = truth.classes, truth.classes[free]
    return _Errors(found.scores, found.classes, image.outcomes, kinds, mended, every, unseen)


def _kind_of(overlaps: np.ndarray, is_own_class: np.ndarray) -> tuple[str, int]:
    """Of a detection that has found nothing, with the object that it was meant for."""
    own, others = overlaps * is_own_class, overlaps * ~is_own_class
    if _NEAR <= own.max(initial=0) < LEAST_OVERLAP:
        return MISPLACED, int(own.argmax())
    if others.max(initial=0) >= LEAST_OVERLAP:
        return WRONG_CLASS, int(others.argmax())
    return DOUBLED if own.max(initial=0) >= LEAST_OVERLAP else FALSE, NO_OBJECT


def _mean_ap(
    scores: np.ndarray, classes: np.ndarray, outcomes: np.ndarray, objects: collections.Counter[int]
) -> float:
    """A class whose objects have all been taken away counts as perfect."""
    ranked = curves.ranked_by_class(classes, scores)
    each = [
        curves.coco_ap(outcomes[ranked.get(id_, np.zeros(0, int))], count) if count else 1.0
        for id_, count in objects.items()
    ]
    return float(np.mean(each)) if each else 0.0
