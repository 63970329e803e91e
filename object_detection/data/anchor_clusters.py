"""Finds anchor shapes that suit a set of objects, by k-means on their IoU (arXiv:1612.08242)."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from object_detection.core.errors import InputError

_MAX_OBJECTS = 5000
_STARTS = 5
_MAX_ROUNDS = 50


def cluster(sizes: ArrayLike, count: int, seed: int = 0) -> np.ndarray:
    """`count` shapes [count, 2] for objects of `sizes` [n, 2], in their unit, smallest first.

    Empty objects are left out. With fewer than `count` different sizes, shapes repeat.
    """
    objects = np.asarray(sizes, np.float64).reshape(-1, 2)
    objects = objects[np.all(np.isfinite(objects) & (objects > 0), axis=1)]
    if not len(objects):
        raise InputError("There is no object to fit anchors to.", fix="Use data that has boxes.")
    random = np.random.default_rng(seed)
    objects = random.permutation(objects)[:_MAX_OBJECTS]
    attempts = [_k_means(objects, _first_shapes(objects, count, random)) for _ in range(_STARTS)]
    best = max(attempts, key=lambda shapes: mean_iou(objects, shapes))
    return best[np.argsort(best.prod(axis=1), kind="stable")]


def mean_iou(sizes: ArrayLike, shapes: ArrayLike) -> float:
    """How well the best of `shapes` [k, 2] covers an object of `sizes` [n, 2], on average."""
    return float(_overlaps(np.asarray(sizes), np.asarray(shapes)).max(axis=1).mean())


def _overlaps(sizes: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    """[n, k]: the IoU of boxes that share their centre."""
    shared = np.minimum(sizes[:, :1], shapes[:, 0]) * np.minimum(sizes[:, 1:], shapes[:, 1])
    return shared / (sizes.prod(axis=1)[:, None] + shapes.prod(axis=1) - shared)


def _first_shapes(sizes: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Draws each next shape from the objects that the earlier ones cover worst (k-means++)."""
    shapes = random.choice(sizes, 1)
    while len(shapes) < count:
        need = np.square(1 - _overlaps(sizes, shapes).max(axis=1)) + 1e-12
        shapes = np.concatenate([shapes, random.choice(sizes, 1, p=need / need.sum())])
    return shapes


def _k_means(sizes: np.ndarray, shapes: np.ndarray) -> np.ndarray:
    for _ in range(_MAX_ROUNDS):
        nearest, moved = _overlaps(sizes, shapes).argmax(axis=1), shapes.copy()
        for index in np.unique(nearest):
            moved[index] = np.median(sizes[nearest == index], axis=0)
        if np.array_equal(moved, shapes):
            break
        shapes = moved
    return shapes
