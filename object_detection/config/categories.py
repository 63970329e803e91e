"""A label map as the plain dicts that evaluators and drawing functions take."""

from __future__ import annotations

from typing import Any

from object_detection.config.label_map import LabelMap
from object_detection.config.label_map_items import name_of
from object_detection.core.errors import InputError
from object_detection.protos import string_int_label_map_pb2 as protos

Category = dict[str, Any]

_FREQUENCY_LETTERS = {protos.FREQUENT: "f", protos.COMMON: "c", protos.RARE: "r"}


def from_label_map(
    proto: protos.StringIntLabelMap, max_id: int, use_display_name: bool = True
) -> list[Category]:
    """One category for each id from 1 to `max_id` that the map has, in the map's order."""
    by_id: dict[int, Category] = {}
    for item in proto.item:
        if 0 < item.id <= max_id and item.id not in by_id:
            by_id[item.id] = _category(item, use_display_name)
    return list(by_id.values())


def ids_by_name(
    proto: protos.StringIntLabelMap, use_display_name: bool, fill_gaps: bool
) -> dict[str, int]:
    ids = {name_of(item, use_display_name): item.id for item in proto.item}
    if fill_gaps:
        LabelMap(proto).require_trainable()
        used = set(ids.values())
        for id_ in range(max(used, default=0) + 1):
            if id_ not in used:
                ids.setdefault(str(id_) if id_ else "background", id_)  # A class keeps its name.
    return ids


def _category(item: protos.StringIntLabelMapItem, use_display_name: bool) -> Category:
    category: Category = {"id": item.id, "name": name_of(item, use_display_name)}
    if item.frequency in _FREQUENCY_LETTERS:
        category["frequency"] = _FREQUENCY_LETTERS[item.frequency]
    if item.HasField("instance_count"):
        category["instance_count"] = item.instance_count
    if item.keypoints:
        if len({point.id for point in item.keypoints}) < len(item.keypoints):
            raise InputError(
                f"Two keypoints of {item.name!r} share an id.", fix="Number its keypoints from 0."
            )
        category["keypoints"] = {point.label: point.id for point in item.keypoints}
    return category
