"""The lines of a YOLO label file: a class, then a box, a polygon, or a box with keypoints."""

from __future__ import annotations

import math

from object_detection.core.errors import InputError
from object_detection.data.annotations import limits, values
from object_detection.data.annotations.coco_objects import named_keypoints
from object_detection.data.annotations.masks import Polygons
from object_detection.data.annotations.tally import Remark, Tally
from object_detection.data.annotations.types import AnnotatedObject, Box
from object_detection.data.annotations.yolo_description import Description

_SIXTH_VALUE = Remark("Lines whose sixth value, a score or a track, was ignored", is_note=True)
_TITLE = Remark("Label files whose first line, a title or header, was passed over", is_note=True)


def read(text: str, description: Description, path: str, tally: Tally) -> list[AnnotatedObject]:
    """Returns the objects, in fractions of the image. Faulty lines go to `tally`."""
    objects = []
    title, _, below = text.strip().replace("\r", "\n").partition("\n")
    has_title = bool(below and _words(title)) and not any(map(_is_number, _words(title)))
    for number, line in enumerate(values.lines(text), 1):
        if (words := _words(line)) and has_title:
            has_title = False
            tally.add(_TITLE, path)
        elif words:
            with tally.catching():
                objects.append(_object(words, description, f"{path}:{number}", tally))
        if len(objects) > limits.MAX_OBJECTS:
            break
    return objects


def _words(line: str) -> list[str]:
    words = line.partition("#")[0].replace(";", " ").replace("\ufeff", "").split()
    if len(words) == 1:
        return words[0].strip(",").split(",")
    return [word.rstrip(",") for word in words]


def _is_number(word: str) -> bool:
    return word.lstrip("+-.")[:1].isdigit()


def _object(words: list[str], about: Description, place: str, tally: Tally) -> AnnotatedObject:
    index, name = _class(words[0], about, place)
    numbers = [values.number(word, "A coordinate", place) for word in words[1:]]
    count, size = about.keypoint_shape or (0, 0)
    if count and len(numbers) == 4 + count * size:
        points = [numbers[start : start + size] for start in range(4, len(numbers), size)]
        triples = [(x, y, seen[0] if seen else 2 * (x > 0 or y > 0)) for x, y, *seen in points]
        keypoints = named_keypoints(triples, about.keypoint_names.get(index, ()), place)
        return AnnotatedObject(name, _box(numbers, place), keypoints=keypoints)
    if len(numbers) in (4, 5):
        if len(numbers) == 5:
            tally.add(_SIXTH_VALUE, place)
        return AnnotatedObject(name, _box(numbers, place))
    if count or len(numbers) < 6 or len(numbers) % 2:
        raise InputError(
            f"The line has {len(words)} values, which is no box, polygon or set of keypoints.",
            place=place,
            fix="Write `class x_center y_center width height` or `class x y x y x y ...`. "
            "Keypoints need a matching `kpt_shape` in data.yaml.",
        )
    _check_fractions(numbers, place)
    if not math.isfinite(sum(numbers)):
        return AnnotatedObject(name, (math.nan,) * 4)
    polygon = Polygons((numbers,))
    return AnnotatedObject(name, polygon.box(), polygon)


def _class(word: str, about: Description, place: str) -> tuple[int, str]:
    number = values.number(word, "The class", place)
    if number < 0 or not number.is_integer() or number >= 1e9:
        problem = f"The class is {values.shown(word)}, which is not a whole number from 0 up."
        raise InputError(problem, place=place, fix="Start each line with the class's number.")
    index = int(number)
    if about.names and index not in about.names:
        raise InputError(
            f"Class {index} has no name in {about.file}, whose {len(about.names)} names go from "
            f"{min(about.names)} to {max(about.names)}.",
            place=place,
            fix="Add its name there, or correct the number.",
        )
    return index, about.names.get(index, str(index))


def _box(numbers: list[float], place: str) -> Box:
    _check_fractions(numbers[:4], place)
    x, y, width, height = numbers[:4]
    return y - height / 2, x - width / 2, y + height / 2, x + width / 2


def _check_fractions(numbers: list[float], place: str) -> None:
    for value in numbers:
        if limits.MAX_FRACTION < abs(value) < math.inf:
            raise InputError(
                f"The coordinate {value:g} looks like pixels, but YOLO labels are from 0 to 1.",
                place=place,
                fix="Normalise them: divide x by the image's width, and y by its height.",
            )
