"""The categories and single annotations of a COCO file."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from object_detection.core.errors import InputError
from object_detection.data.annotations import attributes, limits, masks, values
from object_detection.data.annotations.tally import Tally
from object_detection.data.annotations.types import AnnotatedObject, Box, Keypoint, SurfacePoint

_DENSE_POSE_GRID = 256
_DENSE_POSE_KEYS = ("dp_y", "dp_x", "dp_I", "dp_U", "dp_V")
_OBJECT_KEYS = frozenset(
    {"id", "image_id", "category_id", "bbox", "bbox_mode", "segmentation", "area"}
    | {"keypoints", "num_keypoints", *_DENSE_POSE_KEYS}
)
_CATEGORY_KEYS = frozenset({"id", "name", "supercategory", "keypoints", "skeleton", "color"})


class Category(NamedTuple):
    number: int
    name: str
    keypoints: tuple[str, ...]
    supercategory: str


def identifier(value: object, key: str, place: str) -> str:
    """Returns an id in one spelling: tools mix 7, 7.0 and "7" within a file."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if not isinstance(value, (int, str)) or value == "":
        raise InputError(
            f"`{key}` is {values.shown(value)}.", place=place, fix="Write an id there."
        )
    return str(value).strip()


def pass_over_others(
    item: dict[str, object], known: frozenset[str], owner: str, tally: Tally
) -> None:
    for key, value in item.items():
        if key not in known and values.is_set(value):
            tally.pass_over(owner + key)


def categories(items: list[object], file: str, tally: Tally) -> dict[str, Category]:
    found: dict[str, Category] = {}
    for index, item in enumerate(items):
        place = f"{file}, categories[{index}]"
        if not isinstance(item, dict) or not (name := values.class_name(item.get("name"), place)):
            raise InputError("The category has no `name`.", place=place, fix="Give it one.")
        key = identifier(item.get("id"), "id", place)
        pass_over_others(item, _CATEGORY_KEYS, "categories.", tally)
        points = item.get("keypoints") if isinstance(item.get("keypoints"), list) else []
        number = int(key) if key.isdecimal() and len(key) < 10 else index + 1
        names = tuple(values.class_name(point, place) for point in points or ())
        category = Category(
            number, name, names, values.class_name(item.get("supercategory"), place)
        )
        if found.setdefault(key, category).name != name:
            problem = f"{found[key].name!r} and {name!r} have the same id, {key}."
            raise InputError(problem, place=place, fix="Give each category its own id.")
    return found


def numbering(known: dict[str, Category]) -> dict[int, str]:
    """Returns the classes by number, without the parent of them all that Roboflow puts at 0."""
    parents = {category.supercategory for category in known.values() if category.number}
    return {c.number: c.name for c in known.values() if c.number or c.name not in parents}


def read(
    row: dict[str, object], known: dict[str, Category], place: str, tally: Tally
) -> AnnotatedObject | None:
    """Returns one annotation in pixels, or None if it is marked to be ignored."""
    key = identifier(row.get("category_id"), "category_id", place)
    if key not in known:
        raise InputError(
            f"`category_id` is {key}, but no category has that id.",
            place=place,
            fix="Add it to `categories`, or check that both count from the same number.",
        )
    mask = _mask(row.get("segmentation"), place)
    box = _box(row.get("bbox"), row.get("bbox_mode"), mask, place)
    area = row.get("area")
    area = None if area in (None, "") else values.number(area, "`area`", place)
    item = AnnotatedObject(
        known[key].name,
        box,
        mask,
        _keypoints(row.get("keypoints"), known[key].keypoints, place),
        area=area if area and 0 < area < math.inf else None,
        surface_points=_surface_points(row, box, place) if "dp_I" in row else (),
    )
    others = {key: value for key, value in row.items() if key not in _OBJECT_KEYS}
    of_cvat = {}
    if isinstance(listed := others.get("attributes"), dict):
        of_cvat = dict(listed)
        del others["attributes"]
    item = attributes.rotated(item, of_cvat.pop("rotation", 0), place, tally)
    return attributes.apply(item, [*others.items(), *of_cvat.items()], place, tally)


def _numbers(value: object, key: str, place: str) -> list[float]:
    if not isinstance(value, list):
        problem = f"`{key}` is {values.shown(value)}, which is not a list."
        raise InputError(problem, place=place, fix="Write a list of numbers there.")
    what = f"A value in `{key}`"
    return [item if type(item) is float else values.number(item, what, place) for item in value]


def _box(
    bbox: object, mode: object, mask: masks.Polygons | masks.RunLengths | None, place: str
) -> Box:
    """`mode` is Detectron2's `bbox_mode`: 0 for two corners, and 1 for COCO's own form."""
    if not bbox and mask:
        return mask.box()
    if not isinstance(bbox, list) or len(bbox) != 4:
        problem = f"`bbox` is {values.shown(bbox) if bbox else 'missing'}."
        raise InputError(problem, place=place, fix="Write it as [x, y, width, height] in pixels.")
    x, y, width, height = _numbers([math.nan if v is None else v for v in bbox], "bbox", place)
    if mode not in (None, 0, 1):
        problem = f"`bbox_mode` is {values.shown(mode)}."
        raise InputError(problem, place=place, fix="Remove it, and write [x, y, width, height].")
    return (y, x, height, width) if mode == 0 else (y, x, y + height, x + width)


def _mask(value: object, place: str) -> masks.Polygons | masks.RunLengths | None:
    if not value:
        return None
    if isinstance(value, dict):
        size, counts = _numbers(value.get("size"), "size", place), value.get("counts")
        sides = [values.side(length) for length in size]
        if len(sides) != 2 or not all(sides):
            raise InputError(f"The mask's `size` is {size}.", place=place, fix="Give [h, w].")
        runs = counts if isinstance(counts, str) else _numbers(counts, "counts", place)
        return masks.run_lengths(runs, sides[0], sides[1], place)
    polygons = value if isinstance(value, list) and isinstance(value[0], list) else [value]
    parts = [_numbers(polygon, "segmentation", place) for polygon in polygons]
    if any(len(part) % 2 or not math.isfinite(sum(part)) for part in parts):
        problem = "A polygon is not made of pairs of finite numbers."
        raise InputError(problem, place=place, fix="Write each as [x, y, x, y, ...].")
    if all(len(part) == 2 for part in parts):  # One polygon, written as points.
        parts = [[coordinate for point in parts for coordinate in point]]
    with_area = tuple(part for part in parts if len(part) >= 6)
    return masks.Polygons(with_area) if with_area else None


def _keypoints(value: object, names: tuple[str, ...], place: str) -> tuple[Keypoint, ...]:
    if not value:
        return ()
    flat = _numbers(value, "keypoints", place)
    count = len(names) or len(flat) // 3
    if len(flat) != 3 * count:
        problem = f"`keypoints` has {len(flat)} values, for {count} keypoints."
        raise InputError(problem, place=place, fix="Give x, y and visibility for each.")
    return named_keypoints(list(zip(flat[::3], flat[1::3], flat[2::3], strict=True)), names, place)


def named_keypoints(
    points: Sequence[tuple[float, float, float]], names: Sequence[str], place: str
) -> tuple[Keypoint, ...]:
    """Takes `(x, y, visibility)`. Points are numbered unless each has a name of its own."""
    if len(points) > limits.MAX_KEYPOINTS:
        problem = f"The object has more than {limits.MAX_KEYPOINTS:,} keypoints, the limit."
        raise InputError(problem, place=place, fix="Check that it is the right file.")
    if len(names) != len(points) or len(set(names) - {""}) != len(points):
        names = [f"keypoint_{index}" for index in range(len(points))]
    return tuple(
        Keypoint(y, x, 0 if not seen > 0 else 1 if seen <= 1 else 2, name)
        if math.isfinite(x + y)
        else Keypoint(0.0, 0.0, 0, name)
        for (x, y, seen), name in zip(points, names, strict=False)
    )


def _surface_points(row: dict[str, object], box: Box, place: str) -> tuple[SurfacePoint, ...]:
    """DensePose gives its points on a grid over the box, and counts body parts from 1."""
    lists = [_numbers(row.get(key), key, place) for key in _DENSE_POSE_KEYS]
    if len(set(map(len, lists))) > 1 or not all(1 <= part <= 24 for part in lists[2]):
        problem = "The DensePose lists differ in length, or `dp_I` is outside 1 to 24."
        raise InputError(problem, place=place, fix="Export the annotations again.")
    ymin, xmin, ymax, xmax = box
    cell_y, cell_x = (ymax - ymin) / _DENSE_POSE_GRID, (xmax - xmin) / _DENSE_POSE_GRID
    return tuple(
        SurfacePoint(ymin + y * cell_y, xmin + x * cell_x, int(part) - 1, u, v)
        for y, x, part, u, v in zip(*lists, strict=True)
    )
