"""Counts objects that cross a line or enter a zone, by their centres. Points are (x, y)."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Hashable, Iterable, Sequence

import numpy as np
from PIL import Image, ImageDraw

from object_detection.core.errors import InputError
from object_detection.drawing import shapes
from object_detection.inference.results import Result

FORWARD, BACKWARD = "forward", "backward"

_MARGIN = 0.2  # Of a box's size. A centre must get this far past the line, so jitter never counts.


def points_of(text: str, flag: str) -> np.ndarray:
    """[n, 2]: the two ends of `--count_line`, or the corners of a zone."""
    is_line = flag == "--count_line"
    try:
        points = np.array([float(word) for word in text.split(",")]).reshape(-1, 2)
    except ValueError:
        points = np.zeros((0, 2))
    different = len(np.unique(points, axis=0)) if np.isfinite(points).all() else 0
    if (different, len(points)) == (2, 2) if is_line else different >= 3:
        return points
    wanted = "X1,Y1,X2,Y2" if is_line else "X,Y of three corners or more"
    example = "0,240,640,240" if is_line else "0,0,320,0,320,480"
    raise InputError(f"It is {text!r}.", place=flag, fix=f"Give {wanted}, in pixels: {example}.")


@dataclasses.dataclass
class _Track:
    votes: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    crossings: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    last_clear: np.ndarray | None = None  # Where its side of the line was last certain.
    was_in_zone: bool = False

    @property
    def class_name(self) -> str:
        """What it was most often taken for, as a class can flicker."""
        return self.votes.most_common(1)[0][0]


class Counter:
    def __init__(self, line: np.ndarray | None, zone: np.ndarray | None) -> None:
        self._line, self._zone = line, zone
        self._tracks: dict[Hashable, _Track] = collections.defaultdict(_Track)
        self._counted: dict[tuple[Hashable, int], _Track] = {}

    def add(self, source: Hashable, result: Result) -> None:
        """Without tracks, as in a photo, each detection is an object of its own."""
        ids = range(len(result)) if result.track_ids is None else result.track_ids.tolist()
        for id_, name, box in zip(ids, result.class_names, result.xyxy, strict=True):
            track, centre = self._tracks[source, id_], (box[:2] + box[2:]) / 2
            track.votes[name] += 1
            if self._zone is not None:
                track.was_in_zone = track.was_in_zone or _is_inside(centre, self._zone)
            if self._line is not None:
                _follow(track, centre, box[2:] - box[:2], self._line)
            if track.was_in_zone or track.crossings:
                self._counted[source, id_] = track

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        """Under `line` the crossings, and under `zone` the objects, by class."""
        return self._counts(self._counted.values())

    def _counts(self, tracks: Iterable[_Track]) -> dict[str, dict[str, int]]:
        line, zone = collections.Counter[str](), collections.Counter[str]()
        for track in tracks:
            line[track.class_name] += track.crossings.total()
            zone[track.class_name] += track.was_in_zone
        given = {"line": (self._line, line), "zone": (self._zone, zone)}
        return {k: dict((+n).most_common()) for k, (shape, n) in given.items() if shape is not None}

    @property
    def directions(self) -> dict[str, dict[str, int]]:
        """The crossings by class. Forward is down over a line that is drawn from left to right."""
        found = {way: collections.Counter[str]() for way in (FORWARD, BACKWARD)}
        for track in self._counted.values():
            for way, count in track.crossings.items():
                found[way][track.class_name] += count
        return {way: dict(by_class) for way, by_class in found.items()}

    def is_outside(self, height: int, width: int) -> bool:
        """Whether the line or the zone cannot be meant for a picture of this size."""
        return any(
            (points.min(axis=0) > (width, height)).any() or points.max() <= 1
            for points in (self._line, self._zone)
            if points is not None
        )

    def draw(self, source: Hashable, picture: Image.Image) -> None:
        """With the counts of this source alone."""
        counts = self._counts(track for key, track in self._counted.items() if key[0] == source)
        thickness = max(2, max(picture.size) // 300)
        for kind, points in (("line", self._line), ("zone", self._zone)):
            if points is not None:
                near = np.clip(points, -4 * max(picture.size), 4 * max(picture.size))
                corners = [*map(tuple, near.tolist())]
                ImageDraw.Draw(picture).line([*corners, corners[0]], "white", thickness)
                totals = ", ".join(f"{name} {n}" for name, n in counts[kind].items()) or "0"
                (x, y), side = np.clip(points[0], 0, picture.size), max(picture.size)
                place = np.array([y, x, y, x + side])
                shapes.draw_labels(picture, place, "white", [f"{kind}: {totals}"])


def _follow(track: _Track, centre: np.ndarray, size: np.ndarray, line: np.ndarray) -> None:
    start, end = line
    offset, last = _cross(end - start, centre - start), track.last_clear
    # The offset is a distance times the line's length, and so is the box's reach across it.
    is_clear = abs(offset) > _MARGIN * np.abs((end - start)[::-1]) @ size
    if last is None or is_clear:
        track.last_clear = centre
    if last is not None and is_clear and offset * _cross(end - start, last - start) <= 0:
        ends = [_cross(centre - last, point - last) for point in line]
        if ends[0] * ends[1] <= 0:  # It has not gone round the line.
            track.crossings[FORWARD if offset > 0 else BACKWARD] += 1


def _cross(first: Sequence[float] | np.ndarray, second: Sequence[float] | np.ndarray) -> float:
    return first[0] * second[1] - first[1] * second[0]


def _is_inside(point: np.ndarray, corners: np.ndarray) -> bool:
    """A ray from a point inside meets an odd number of edges."""
    edges = zip(corners - point, np.roll(corners, -1, axis=0) - point, strict=True)
    met = [(a[1] > 0) != (b[1] > 0) and (_cross(a, b) > 0) == (b[1] > 0) for a, b in edges]
    return bool(sum(met) % 2)
