"""Label maps: which class each id stands for, and which class a record's text means."""

from __future__ import annotations

import collections
import functools
import os
import re
import unicodedata
from collections.abc import Iterable, Mapping

from object_detection.config import label_map_items, limits
from object_detection.config.text import text_files, text_parser
from object_detection.core import files, wording
from object_detection.core.errors import InputError, raise_together
from object_detection.core.findings import Findings
from object_detection.protos.string_int_label_map_pb2 import (
    StringIntLabelMap,
    StringIntLabelMapItem,
)

MAX_BYTES = 8 * 2**20

_ITEM_LINE = re.compile(r"^[ \t]*item\b", re.MULTILINE)


class LabelMap:
    """A `StringIntLabelMap` with its look-ups. `place` is what messages call it."""

    def __init__(self, proto: StringIntLabelMap, place: str = "the label map") -> None:
        self.proto, self.place = proto, place

    @functools.cached_property
    def names(self) -> dict[int, str]:
        """The name to show for each class, by rising id: the display name, if there is one.

        The first item of an id names it. The background is not a class.
        """
        names: dict[int, str] = {}
        for item in self.proto.item:
            if item.id > 0:
                names.setdefault(item.id, item.display_name or item.name)
        return dict(sorted(names.items()))

    @property
    def max_id(self) -> int:
        return max(self.names, default=0)

    def require_trainable(self) -> None:
        """A map that only names detections may have any ids. A model has an output for each."""
        if self.max_id > limits.MAX_CLASSES:
            raise InputError(
                f"The id of {self.names[self.max_id]!r} is {self.max_id:,}. A model has an output "
                f"for every id up to the largest, and the limit is {limits.MAX_CLASSES:,}.",
                place=self.place,
                fix="Number the classes from 1 without gaps.",
            )

    @functools.cached_property
    def ids_by_text(self) -> dict[str, int]:
        """The id for each exact name and display name.

        Among items that share a name the last wins. A text that is one item's name and
        another's display name has the larger id.
        """
        ids = {item.name: item.id for item in self.proto.item}
        for text, id_ in {item.display_name: item.id for item in self.proto.item}.items():
            ids[text] = max(id_, ids.get(text, id_))
        ids.pop("", None)
        return ids

    @functools.cached_property
    def _ids_by_folded_text(self) -> dict[str, set[int]]:
        ids = collections.defaultdict(set)
        for text, id_ in self.ids_by_text.items():
            ids[_fold(text)].add(id_)
        return dict(ids)

    def match(self, text: str) -> int | None:
        """The id that `text` means. Case and outer spaces may differ where only one class fits."""
        if text in self.ids_by_text:
            return self.ids_by_text[text]
        ids = self._ids_by_folded_text.get(_fold(text), set())
        return next(iter(ids)) if len(ids) == 1 else None

    def nearest(self, text: str) -> str | None:
        """The map's name that is most like `text`, for a message about an unknown class."""
        return wording.nearest(text.strip(), self.ids_by_text, cutoff=0)

    def describe_unknown(self, counts: Mapping[str, int], limit: int = 8) -> str:
        """The commonest of some texts that fit no class, each with its count and nearest name."""
        common = collections.Counter(counts).most_common(limit)
        shown = [f"{text!r} ({count:,}; nearest: {self.nearest(text)!r})" for text, count in common]
        rest = len(counts) - len(shown)
        return ", ".join(shown) + (f" and {rest} more" if rest else "")

    def keypoints(self, class_name: str) -> dict[str, int]:
        """The index of each keypoint label of a class."""
        id_ = self.match(class_name)
        if id_ is None:
            raise InputError(
                f"There is no class {class_name!r}.",
                place=self.place,
                fix=f"Use one of its names: {wording.listed(map(repr, self.names.values()))}.",
            )
        items = [item for item in self.proto.item if item.id == id_]
        return {point.label: point.id for item in items for point in item.keypoints}


def load(path: files.PathLike, findings: Findings | None = None) -> LabelMap:
    """Reads a label map. A fault is raised; notes and warnings go to `findings`, or to the log."""
    return parse(files.read_text(path, MAX_BYTES), os.fspath(path), findings)


def parse(text: str, place: str = "the label map", findings: Findings | None = None) -> LabelMap:
    # The parser finds this too, but only after seconds.
    if (count := len(_ITEM_LINE.findall(text))) > text_parser.MAX_ENTRIES:
        problem = f"The label map has {count:,} items; the limit is {text_parser.MAX_ENTRIES:,}."
        raise InputError(problem, place=place, fix="List each class once.")
    proto = StringIntLabelMap()
    with text_files.collecting(findings) as collected:
        if "item" in text.lower():  # A list of names, or JSON, has no syntax error to mend.
            text_parser.merge(text, proto, place, collected)
        if not proto.item:
            fix = 'List each class as `item { id: 1 name: "cat" }`.'
            raise InputError("The label map has no items.", place=place, fix=fix)
        return validated(proto, place, collected)


def validated(
    proto: StringIntLabelMap, place: str = "the label map", findings: Findings | None = None
) -> LabelMap:
    """Raises if an id is impossible, and warns about items that may not mean what they seem to."""
    raise_together(list(label_map_items.errors(proto.item, place)))
    with text_files.collecting(findings) as collected:
        collected.warnings += [f"{place}: {text}" for text in label_map_items.warnings(proto.item)]
    return LabelMap(proto, place)


def from_names(names: Mapping[int, str] | Iterable[str]) -> LabelMap:
    """A map of `{id: name}`, or of names that are numbered from 1 in their order."""
    numbered = names.items() if isinstance(names, Mapping) else enumerate(names, 1)
    items = [StringIntLabelMapItem(id=id_, name=name) for id_, name in numbered]
    return LabelMap(StringIntLabelMap(item=items))


def save(label_map: LabelMap | StringIntLabelMap, path: files.PathLike) -> None:
    proto = label_map.proto if isinstance(label_map, LabelMap) else label_map
    files.write_text(path, text_files.to_text(proto))


def _fold(text: str) -> str:
    # macOS file names, which often become class names, spell accents as separate characters.
    return unicodedata.normalize("NFC", text.strip().casefold())
