"""Label Studio's own JSON: a list of tasks with rectangles or polygons, in per cent of the image.

A browser shows the upright photo, so that is what they refer to.
"""

from __future__ import annotations

import math
import re
import urllib.parse
from collections.abc import Iterator
from typing import Any

from object_detection.core.errors import InputError
from object_detection.data.annotations import folders, json_files, values
from object_detection.data.annotations.masks import Polygons
from object_detection.data.annotations.reading import Entry, Reading
from object_detection.data.annotations.tally import Remark
from object_detection.data.annotations.types import AnnotatedObject, Box

SUFFIXES = (".json",)

_UPLOAD = re.compile(r"/data/upload/\d+/(.*)")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Its own copy has it, and the user's does not.
_GEOMETRY = {"x", "points", "rle", "sequence", "vertices"}
_EXPORT_AGAIN = "Export the project again, in Label Studio's format JSON."
_PREDICTED = Remark(
    "Tasks that are model-labelled, as they have a prediction and no annotation",
    "Correct them in Label Studio before you trust them.",
)
_UNLABELLED = Remark("Tasks that were left out, as they were skipped or are not labelled yet")
_SEVERAL = Remark("Tasks with several annotations, of which the last was used", is_note=True)
_TWICE = Remark("Tasks that were left out, as an earlier one has their image")
_OTHER_SHAPE = Remark(
    "Regions that were left out, as they are no rectangles or polygons with a class",
    "Their objects count as background. Draw them again as such.",
)
_ROTATED = Remark("Boxes with a rotation, which became the box around them", is_note=True)


def is_present(tree: folders.Tree) -> bool:
    return any(map(holds_tasks, tree.files(*SUFFIXES)))


def has_split(reading: Reading) -> bool:
    paths = filter(holds_tasks, reading.tree.files(*SUFFIXES))
    return len({reading.table_split(path) for path in paths}) > 1


def holds_tasks(path: str) -> bool:
    start = folders.head(path, 2**20)
    marks = rb"\A\s*\[\s*\{", rb'"(annotations|predictions)"\s*:\s*\[', rb'"result"\s*:\s*\['
    return all(re.search(mark, start) for mark in marks)


def read(reading: Reading) -> Iterator[Entry]:
    tables = reading.tree.files(*SUFFIXES)
    paths = [reading.file] if reading.file else list(filter(holds_tasks, tables))
    table_names, seen = reading.finder.names_of_tables(paths), set()
    for path in paths:
        reading.used_files.add(path)
        tasks, split = json_files.load(path), reading.table_split(path)
        if not isinstance(tasks, list):
            raise InputError("This is no list of tasks.", place=path, fix=_EXPORT_AGAIN)
        for number, task in enumerate(tasks, 1):
            place = f"{path}, task {number}"
            with reading.tally.catching():
                try:
                    written, objects = _image_of(task, place), _objects(task, place, reading)
                except (LookupError, TypeError, AttributeError):
                    problem = "It lacks a part of a task, such as `data`, `result` or `value`."
                    raise InputError(problem, place=place, fix=_EXPORT_AGAIN) from None
                image = reading.finder.named(written, path, split, table_names)
                if not image and _UPLOAD_PREFIX.match(written):
                    written = _UPLOAD_PREFIX.sub("", written)
                    image = reading.finder.named(written, path, split, table_names)
                if objects is None or (image and image in seen):
                    reading.tally.add(_UNLABELLED if objects is None else _TWICE, place)
                    continue
                seen.add(image)
                name = folders.base_name(written)
                yield Entry(
                    name, place, image, split, objects, relative=True, upright=True, written=written
                )


def _image_of(task: Any, place: str) -> str:
    texts = [text for text in task["data"].values() if isinstance(text, str)]
    for address in [task["data"]["image"]] if "image" in task["data"] else texts:
        if upload := _UPLOAD.match(address):
            address = urllib.parse.unquote(upload[1])
        elif "?d=" in address:
            address = "/" + urllib.parse.unquote(
                address.partition("?d=")[2], errors="surrogateescape"
            )
        elif "://" in address:
            address = address.partition("?")[0]
        if folders.is_image(address):
            return values.checked_path(address, place)
    raise InputError("Its `data` names no image.", place=place, fix=_EXPORT_AGAIN)


def _objects(task: Any, place: str, reading: Reading) -> list[AnnotatedObject] | None:
    """None if nobody has labelled it."""
    annotations = task.get("annotations") or []
    done = [each for each in annotations if not each.get("was_cancelled")]
    if len(done) > 1:
        reading.tally.add(_SEVERAL, place)
    # An export gives only the ids of predictions.
    predictions = [each for each in task.get("predictions") or [] if not isinstance(each, int)]
    if not annotations and (done := predictions):
        reading.tally.add(_PREDICTED, place)
    if not done:
        return None
    values.check_object_count(len(regions := done[-1]["result"]), place)
    objects, labelled = [], {region.get("id") for region in filter(_has_class, regions)} - {None}
    for region in regions:
        kind, value, mask = region["type"], region.get("value") or {}, None
        if not _has_class(region):
            if _GEOMETRY.isdisjoint(value):
                reading.tally.pass_over(str(kind))
            elif region.get("id") not in labelled:  # Or it is a further entry on one shape.
                reading.tally.add(_OTHER_SHAPE, f"{place}, {kind}")
            continue
        if "points" in region["value"]:
            points = [values.number(n, "A point", place) / 100 for p in value["points"] for n in p]
            if len(points) < 6 or len(points) % 2 or not math.isfinite(sum(points)):
                problem = "A polygon is not made of three points or more."
                raise InputError(problem, place=place, fix="Draw it again, or remove it.")
            mask = Polygons((points,))
        box = mask.box() if mask else _box(region, place, reading)
        names = value[kind] or [""]
        objects += [AnnotatedObject(values.class_name(name, place), box, mask) for name in names]
    return objects


def _has_class(region: Any) -> bool:
    """With <Labels> apart from <Rectangle> or <Polygon>, its entry repeats the shape."""
    if region["type"] == "labels":
        return "height" in region["value"] or "points" in region["value"]
    return region["type"] in ("rectanglelabels", "polygonlabels")


def _box(region: Any, place: str, reading: Reading) -> Box:
    """A rectangle turns clockwise about its top left corner."""
    value = region["value"]
    keys = ("x", "y", "width", "height")
    x, y, width, height = (values.number(value[key], f"`{key}`", place) / 100 for key in keys)
    turn = math.radians(values.number(value.get("rotation") or 0, "`rotation`", place))
    if not turn:
        return y, x, y + height, x + width
    sides = [values.side(region[f"original_{side}"]) for side in ("width", "height")]
    if not (all(sides) and math.isfinite(turn)):
        return math.nan, math.nan, math.nan, math.nan
    reading.tally.add(_ROTATED, place)
    aspect, cos, sin = sides[0] / sides[1], math.cos(turn), math.sin(turn)
    corners = [(across, down) for across in (0, width) for down in (0, height)]
    xs = [x + across * cos - down * sin / aspect for across, down in corners]
    ys = [y + across * sin * aspect + down * cos for across, down in corners]
    return min(ys), min(xs), max(ys), max(xs)
