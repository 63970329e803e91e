"""Detections as the entries of a results file of COCO."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterator

import numpy as np

from object_detection.scoring.coco_matching import Shape
from object_detection.scoring.dict_evaluator import Repeat
from object_detection.scoring.types import Found

_DIGITS = 4


def entries(
    image_id: Hashable, found: Found, classes: Collection[int], shape: Shape
) -> Iterator[dict[str, object]]:
    """One for each detection of one of `classes`, in types that JSON has."""
    key = _plain(image_id.key if isinstance(image_id, Repeat) else image_id)
    found = found.take(np.flatnonzero(np.isin(found.classes, list(classes))))
    described = zip(found.classes, found.scores, shape.annotations(found), strict=True)
    for class_id, score, annotation in described:
        entry = {"category_id": class_id, **annotation, "score": score}
        yield {"image_id": key} | {name: _plain(value) for name, value in entry.items()}


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_plain, value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return round(value, _DIGITS) if isinstance(value, float) else value
