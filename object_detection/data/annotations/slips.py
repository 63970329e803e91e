"""Slips of the hand in labels: an object that is boxed twice, and a misspelled class."""

from __future__ import annotations

import itertools
import re
from collections.abc import Mapping
from pathlib import Path

from object_detection.core import wording
from object_detection.data.annotations import values
from object_detection.data.annotations.tally import Remark, Tally
from object_detection.data.annotations.types import AnnotatedImage, Box

_SAME_PLACE = 0.9  # In IoU.
_MOST_NEIGHBOURS = 100  # That a box is compared with.
_TIMES_RARER, _MOST_RARE_NAMES = 4, 200
_SHORTEST_NAME, _LEAST_LIKENESS = 4, 0.8

_DOUBLED = Remark(
    "Boxes that double another of their class", "A model is taught to find both. Remove one."
)
_TWO_CLASSES = Remark(
    "Boxes that lie on one of another class", "Unless an object is meant to have both, remove one."
)


def report_doubled_boxes(image: AnnotatedImage, tally: Tally) -> None:
    objects = sorted((item for item in image.objects if not item.is_crowd), key=lambda o: o.box)
    for number, item in enumerate(objects):
        lowest_top = item.box[0] + (1 - _SAME_PLACE) * (item.box[2] - item.box[0])
        for other in objects[number + 1 : number + 1 + _MOST_NEIGHBOURS]:
            if other.box[0] > lowest_top:
                break
            if _iou(item.box, other.box) >= _SAME_PLACE:
                names = " and ".join(dict.fromkeys(sorted([item.name, other.name])))
                remark = _DOUBLED if item.name == other.name else _TWO_CLASSES
                place = image.content if isinstance(image.content, Path) else image.name
                tally.add(remark, f"{names} in {place}")
                break


def _iou(first: Box, second: Box) -> float:
    height = min(first[2], second[2]) - max(first[0], second[0])
    width = min(first[3], second[3]) - max(first[1], second[1])
    shared = max(height, 0) * max(width, 0)
    union = sum((box[2] - box[0]) * (box[3] - box[1]) for box in (first, second)) - shared
    return shared / union if union > 0 else 0.0


def misspelled_classes(counts: Mapping[str, int]) -> list[str]:
    """A warning, if a rare class has nearly the name of a common one."""
    pairs, most = [], max(counts.values(), default=0)
    rare = sorted((n for n in counts if _TIMES_RARER * counts[n] <= most), key=counts.__getitem__)
    for name in itertools.islice(rare, _MOST_RARE_NAMES):
        common = [other for other, n in counts.items() if n >= _TIMES_RARER * counts[name]]
        meant = wording.nearest(name, common, cutoff=0.6)
        if meant and _is_misspelling(values.fold(name), values.fold(meant)):
            pairs.append(f"{name!r} ({counts[name]:,}) and {meant!r} ({counts[meant]:,})")
    if not pairs:
        return []
    return [
        f"Rare classes whose name is nearly another's: {wording.listed(pairs, 5)}. If that is a "
        "slip, correct it in the annotations."
    ]


def _is_misspelling(name: str, meant: str) -> bool:
    """Names that differ in a number are meant to. Those that differ in case get another warning."""
    letters = [re.sub(r"[\d\W_]", "", text) for text in (name, meant)]
    if letters[0] == letters[1] or len(letters[1]) < _SHORTEST_NAME - 1:
        return False
    if sorted(name) == sorted(meant):
        return True
    is_near = wording.nearest(name, [meant], _LEAST_LIKENESS) and abs(len(name) - len(meant)) <= 1
    return bool(is_near) and max(map(len, letters)) >= _SHORTEST_NAME
