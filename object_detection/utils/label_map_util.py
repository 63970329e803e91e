"""Reads label maps. A category is a dict with at least `id` and `name`."""

from __future__ import annotations

import numbers
from collections.abc import Iterable

from object_detection.config import categories as _categories
from object_detection.config import label_map as _label_map
from object_detection.config.categories import Category
from object_detection.config.limits import MAX_CLASSES
from object_detection.core import arguments
from object_detection.core.errors import InputError
from object_detection.core.files import PathLike
from object_detection.protos import string_int_label_map_pb2
from object_detection.protos.string_int_label_map_pb2 import StringIntLabelMap


def load_labelmap(path: PathLike) -> string_int_label_map_pb2.StringIntLabelMap:
    """Raises `ValueError` for a negative id, or an id 0 that is not named `background`."""
    arguments.require_path(path, "path")
    return _label_map.load(path).proto


def get_label_map_dict(
    label_map_path_or_proto: PathLike | StringIntLabelMap,
    use_display_name: bool = False,
    fill_in_gaps_and_background: bool = False,
) -> dict[str, int]:
    """`{name: id}`. Filling adds `background` for 0, and the number as text for an unused id."""
    if isinstance(label_map_path_or_proto, StringIntLabelMap):
        proto = _label_map.validated(label_map_path_or_proto).proto
    else:
        arguments.require_path(label_map_path_or_proto, "label_map_path_or_proto")
        proto = load_labelmap(label_map_path_or_proto)
    return _categories.ids_by_name(proto, use_display_name, fill_in_gaps_and_background)


def convert_label_map_to_categories(
    label_map: StringIntLabelMap | None, max_num_classes: int, use_display_name: bool = True
) -> list[Category]:
    """The categories with ids from 1 to `max_num_classes`. The first item of an id wins.

    They also hold `keypoints`, `frequency` and `instance_count` where the map has them.
    """
    fix = "Pass the largest id that you want."
    arguments.require(max_num_classes, numbers.Real, "max_num_classes", "a number", fix)
    if not label_map:
        if max_num_classes > MAX_CLASSES:
            problem = f"`max_num_classes` is {max_num_classes:,}; the limit is {MAX_CLASSES:,}."
            raise InputError(problem, fix="Lower it, or pass a label map.")
        return [{"id": id_, "name": f"category_{id_}"} for id_ in range(1, max_num_classes + 1)]
    _require_proto(label_map)
    return _categories.from_label_map(label_map, max_num_classes, use_display_name)


def create_categories_from_labelmap(
    label_map_path: PathLike, use_display_name: bool = True
) -> list[Category]:
    arguments.require_path(label_map_path, "label_map_path")
    proto = load_labelmap(label_map_path)
    return convert_label_map_to_categories(proto, get_max_label_map_index(proto), use_display_name)


def create_category_index_from_labelmap(
    label_map_path: PathLike, use_display_name: bool = True
) -> dict[int, Category]:
    return create_category_index(create_categories_from_labelmap(label_map_path, use_display_name))


def create_category_index(categories: Iterable[Category]) -> dict[int, Category]:
    return {category["id"]: category for category in arguments.categories(categories)}


def get_max_label_map_index(label_map: StringIntLabelMap) -> int:
    _require_proto(label_map)
    return max(item.id for item in label_map.item)


def create_class_agnostic_category_index() -> dict[int, Category]:
    return {1: {"id": 1, "name": "object"}}


def _require_proto(label_map: object) -> None:
    fix = "Pass what `load_labelmap(path)` returns."
    arguments.require(label_map, StringIntLabelMap, "label_map", "a StringIntLabelMap", fix)
