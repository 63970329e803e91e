"""The lines of a YOLO label file: a class, then a box, a polygon, or a box with keypoints."""

from __future__ import annotations

import itertools
import math

from object_detection.core.errors import InputError
from object_detection.data.annotations import limits, values
from object_detection.data.annotations.coco_objects import named_keypoints
from object_detection.data.annotations.masks import Polygons
from object_detection.data.annotations.tally import Remark, Tally
from object_detection.data.annotations.types import AnnotatedObject, Box
from object_detection.data.annotations.yolo_description import Description

_SIXTH_VALUE = Remark("Lines whose sixth value, a score, track or angle, was ignored", is_note=True)
_TITLE = Remark("Label files whose first line, a title or header, was passed over", is_note=True)


class PoseWatch:
    """Notices a set whose polygons could all be boxes with keypoints, as the lines look alike."""

    def __init__(self) -> None:
        self._first, self._length, self._all_fit = "", 0, True

    def see(self, numbers: list[float], place: str) -> None:
        if not self._first:
            self._first, self._length = place, len(numbers)
        self._all_fit = self._all_fit and len(numbers) == self._length and _may_be_pose(numbers)

    def report(self, tally: Tally) -> None:
        if self._first and self._all_fit:
            tally.findings.warnings.append(
                f"Lines such as {self._first} were read as polygons, but each could be a box with "
                "keypoints. If they are, set `kpt_shape` in data.yaml."
            )


def read(
    text: str, description: Description, path: str, tally: Tally, watch: PoseWatch
) -> list[AnnotatedObject]:
    """Returns the objects, in fractions of the image. Faulty lines go to `tally`."""
    numbered = ((n, _words(line)) for n, line in enumerate(values.lines(text), 1))
    lines = list(itertools.islice((line for line in numbered if line[1]), limits.MAX_OBJECTS + 2))
    if len(lines) > 1 and not any(map(_is_number, lines[0][1])):
        tally.add(_TITLE, path)
        del lines[0]
    values.check_object_count(len(lines), path)
    objects = []
    for number, words in lines:
        with tally.catching():
            objects.append(_object(words, description, f"{path}:{number}", tally, watch))
    return objects


def _words(line: str) -> list[str]:
    words = line.partition("#")[0].replace(";", " ").replace("\ufeff", "").split()
    if len(words) == 1:
        return words[0].strip(",").split(",")
    return [word.rstrip(",") for word in words]


def _is_number(word: str) -> bool:
    return word.lstrip("+-.")[:1].isdigit()


def _object(
    words: list[str], about: Description, place: str, tally: Tally, watch: PoseWatch
) -> AnnotatedObject:
    index, name = _class(words[0], about, place)
    numbers = [values.number(word, "A coordinate", place) for word in words[1:]]
    count, size = about.keypoint_shape or (0, 0)
    if count and len(numbers) == 4 + count * size:
        points = [numbers[start : start + size] for start in range(4, len(numbers), size)]
        triples = [(x, y, seen[0] if seen else 2 * (x > 0 or y > 0)) for x, y, *seen in points]
        _check_fractions([value for x, y, seen in triples if seen > 0 for value in (x, y)], place)
        keypoints = named_keypoints(triples, about.keypoint_names.get(index, ()), place)
        return AnnotatedObject(name, _box(numbers, place), keypoints=keypoints)
    if len(numbers) in (4, 5):
        if len(numbers) == 5:
            tally.add(_SIXTH_VALUE, place)
        return AnnotatedObject(name, _box(numbers, place))
    if not count and len(numbers) > 5 and (about.keypoint_key or 2 in _visibilities(numbers)):
        sign = f"{about.file} has `{about.keypoint_key}`" if about.keypoint_key else "visibilities"
        raise InputError(
            f"The line looks like a box with keypoints ({sign}), but `kpt_shape` is not set.",
            place=place,
            fix="Add `kpt_shape: [number of keypoints, 2 or 3]` to data.yaml.",
        )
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
    watch.see(numbers, place)
    polygon = Polygons((numbers,))
    return AnnotatedObject(name, polygon.box(), polygon)


def _visibilities(numbers: list[float]) -> list[float]:
    """Every third number after a box, if all of them are 0, 1 or 2."""
    thirds = numbers[6::3]
    return thirds if len(numbers) % 3 == 1 and set(thirds) <= {0, 1, 2} else []


def _may_be_pose(numbers: list[float]) -> bool:
    """Whether the numbers make a box within the image, and then points that are near it."""
    x, y, width, height = numbers[:4]
    points = zip(numbers[4::2], numbers[5::2], strict=True)
    labelled = [(px, py) for px, py in points if px > 0 or py > 0]
    is_box = abs(x - 0.5) + width / 2 < 0.52 and abs(y - 0.5) + height / 2 < 0.52
    are_near = all(
        abs(px - x) <= width * 0.6 and abs(py - y) <= height * 0.6 for px, py in labelled
    )
    return is_box and (are_near or bool(_visibilities(numbers)))


def _class(word: str, about: Description, place: str) -> tuple[int, str]:
    number = values.number(word, "The class", place)
    if number < 0 or not number.is_integer() or number >= 1e9:
        problem = f"The class is {values.shown(word)}, which is not a whole number from 0 up."
        raise InputError(problem, place=place, fix="Start each line with the class's number.")
    index = int(number)
    if about.names and index not in about.names:
        raise InputError(
            f"Class {index} has no name in {about.file}, whose {len(about.names)} names go from "
            f"{about.name_range}.",
            place=place,
            fix="Add its name there, remove any blank line between names, or correct the number.",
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
