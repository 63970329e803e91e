"""How much COCO's mAP for boxes depends on the choice of images, by drawing them again."""

from __future__ import annotations

import collections
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from object_detection.scoring import coco_matching, curves, overlap
from object_detection.scoring.types import ImageResult

RESAMPLES = 400
_PERCENTILES = (2.5, 97.5)
_MOST_OF_A_CLASS = 100  # In an image, as in COCO's figures.


class Estimate(NamedTuple):
    """A figure, and the interval that holds it in 95% of the draws."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, figures: np.ndarray) -> Estimate:
        """The first of `figures` is of the images as they are, and the others of draws."""
        return cls(float(figures[0]), *np.nanpercentile(figures[1:], _PERCENTILES).tolist())


def draws(images: int) -> np.ndarray:
    """[1 + RESAMPLES, images]: how often each image is taken. The first row takes each once."""
    drawn = np.random.default_rng(0).multinomial(images, np.full(images, 1 / images), RESAMPLES)
    return np.vstack([np.ones(images, int), drawn])


def mean_aps(images: Sequence[ImageResult], ids: Collection[int], taken: np.ndarray) -> np.ndarray:
    """[2, rows of `taken`]: the mAP and the mAP@.50 over the classes `ids`, or NaN without any."""
    sources, outcomes, ranked = _matched(images)
    totals, present = np.zeros((len(coco_matching.THRESHOLDS), len(taken))), np.zeros(len(taken))
    for id_ in ids:
        counts = [np.sum((i.truth.classes == id_) & ~i.truth.flag("is_crowd")) for i in images]
        objects, own = taken @ counts, ranked.get(id_, np.zeros(0, int))
        present += objects > 0
        for draw in np.flatnonzero(objects):
            repeated = np.repeat(own, taken[draw, sources[own]])
            totals[:, draw] += [curves.coco_ap(row, objects[draw]) for row in outcomes[:, repeated]]
    means = np.where(present > 0, overlap.share(totals, present), np.nan)
    return np.stack([means.mean(axis=0), means[0]])


def class_aps(images: Sequence[ImageResult]) -> dict[int, float]:
    """The AP of each class that has objects, on the images as they are."""
    _, outcomes, ranked = _matched(images)
    classes = np.concatenate([i.truth.classes[~i.truth.flag("is_crowd")] for i in images])
    aps = {}
    for id_, objects in sorted(collections.Counter(classes.tolist()).items()):
        own = outcomes[:, ranked.get(id_, np.zeros(0, int))]
        aps[id_] = float(np.mean([curves.coco_ap(row, objects) for row in own]))
    return aps


def _matched(images: Sequence[ImageResult]) -> tuple[np.ndarray, np.ndarray, dict[int, np.ndarray]]:
    """Each detection's image [d] and outcomes [T, d], and each class's rows, best first."""
    rows = [_rows_of(image, number) for number, image in enumerate(images)]
    sources, classes, scores, outcomes = (np.concatenate(c, -1) for c in zip(*rows, strict=True))
    return sources, outcomes, curves.ranked_by_class(classes, scores)


def _rows_of(image: ImageResult, number: int) -> tuple[np.ndarray, ...]:
    """For each detection: the image's number, its class and score, and its outcomes [T, d]."""
    ranked = curves.ranked_by_class(image.found.classes, image.found.scores).values()
    kept = np.concatenate([np.zeros(0, int), *(rows[:_MOST_OF_A_CLASS] for rows in ranked)])
    found = image.found.take(kept).best_first()
    outcomes = coco_matching.Boxes().match(image.truth, found).outcomes[0]
    return np.full(len(kept), number), found.classes, found.scores, outcomes
