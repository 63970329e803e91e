"""Finds the items of a label map that cannot work, or may not mean what they seem to."""

from __future__ import annotations

import collections
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence

from object_detection.config import limits
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.protos.string_int_label_map_pb2 import StringIntLabelMapItem

Items = Sequence[StringIntLabelMapItem]

_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u200b\ufeff]")
_MANY_UNUSED_IDS = 1000


def errors(items: Items, place: str) -> Iterator[InputError]:
    if negative := [item for item in items if item.id < 0]:
        problem = f"The id of {_describe(negative)} is negative."
        yield InputError(problem, place=place, fix="Number the classes from 1.")
    zeros = [i for i in items if i.id == 0 and "background" not in (i.name, i.display_name)]
    if unnumbered := [item for item in zeros if not item.HasField("id")]:
        problem = f"The item {_describe(unnumbered)} has no id."
        yield InputError(problem, place=place, fix="Give each item an `id`, from 1 up.")
    if from_zero := [item for item in zeros if item.HasField("id")]:
        yield InputError(
            f"The item {_describe(from_zero)} has id 0, which is kept for the background.",
            place=place,
            fix="Number the classes from 1: add 1 to every id here, and to the labels of records "
            'that hold no class text. If this item is the background, name it "background".',
        )
    slots = range(limits.MAX_KEYPOINTS)
    if odd := [item for item in items if any(point.id not in slots for point in item.keypoints)]:
        problem = f"A keypoint of {_describe(odd)} has an id outside 0 to {slots[-1]:,}."
        yield InputError(problem, place=place, fix="Number each item's keypoints from 0.")


def warnings(items: Items) -> Iterator[str]:
    yield from _shared_ids_and_names(items)
    yield from _confusable_names(items)
    if muddled := [item for item in items if item.keypoints and _repeats_a_keypoint(item)]:
        yield (
            f"keypoints of {_describe(muddled)} share an id or a label, so one hides another. "
            "Give each its own."
        )
    ids = {item.id for item in items} - {0}
    if max(ids, default=0) > 2 * len(ids) + _MANY_UNUSED_IDS:
        yield (
            f"the largest id is {max(ids):,}, for only {wording.counted(len(ids), 'class')}. A "
            "model spends memory and time on every id up to the largest. For training, number "
            "the classes from 1 without gaps."
        )


def _shared_ids_and_names(items: Items) -> Iterator[str]:
    by_id = collections.defaultdict(list)
    for item in items:
        by_id[item.id].append(item)
    shared_ids = [f"{_describe(same)} (id {id_})" for id_, same in by_id.items() if len(same) > 1]
    if shared_ids:
        yield (
            f"items share an id: {wording.listed(shared_ids)}. They count as one class, "
            "under the first name."
        )
    if shared := _with_several_ids(items, name_of):
        yield f"items share a name: {shared}. Objects of that name get the last id."
    if nameless := [item.id for item in items if not name_of(item).strip()]:
        yield f"the item with id {wording.listed(nameless)} has no name, so no class text fits it."


def _confusable_names(items: Items) -> Iterator[str]:
    twice_named = [item for item in items if item.name and item.display_name]
    if shared := _with_several_ids(twice_named, lambda item: item.display_name):
        yield (
            f"items share a display name: {shared}. Reports cannot tell them apart, and objects "
            "with that text get the last id."
        )
    ids = {name_of(item): item.id for item in items}
    crossed = [
        f"{item.display_name!r} (ids {ids[item.display_name]}, {item.id})"
        for item in twice_named
        if ids.get(item.display_name, item.id) != item.id
    ]
    if crossed:
        yield (
            f"one item's name is another's display name: {wording.listed(crossed)}. Objects with "
            "that text get the larger id."
        )
    by_look = collections.defaultdict(list)
    for name in ids:
        by_look[unicodedata.normalize("NFC", " ".join(name.split()))].append(name)
    alike = [same for same in by_look.values() if len({ids[name] for name in same}) > 1]
    if alike:
        listed = wording.listed(" and ".join(map(ascii, same[:3])) for same in alike)
        yield f"names look alike, but are different classes: {listed}."
    texts = (text for item in items for text in (item.name, item.display_name))
    if hidden := [repr(text) for text in texts if _INVISIBLE.search(text.strip())]:
        yield (
            f"names hold an invisible character: {wording.listed(hidden)}. Remove it, or write a "
            "backslash as two."
        )


def _with_several_ids(items: Items, text_of: Callable[[StringIntLabelMapItem], str]) -> str:
    by_text = collections.defaultdict(list)
    for item in items:
        by_text[text_of(item)].append(item.id)
    return wording.listed(
        f"{text!r} (ids {wording.listed(ids)})"
        for text, ids in by_text.items()
        if text and len({*ids}) > 1
    )


def _repeats_a_keypoint(item: StringIntLabelMapItem) -> bool:
    ids, labels = zip(*((point.id, point.label) for point in item.keypoints), strict=True)
    return min(len({*ids}), len({*labels})) < len(item.keypoints)


def name_of(item: StringIntLabelMapItem, use_display_name: bool = False) -> str:
    """An item that lacks the one kind of name goes by the other, so that no class is lost."""
    return (use_display_name and item.display_name) or item.name or item.display_name


def _describe(items: Iterable[StringIntLabelMapItem]) -> str:
    return wording.listed(repr(name_of(item)) for item in items)
