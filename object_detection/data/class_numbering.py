"""The label map of a conversion: the id of each class, and the place of each keypoint."""

from __future__ import annotations

import copy
import dataclasses
from collections.abc import Collection, Iterable, Mapping

from object_detection.config import label_map
from object_detection.config.label_map import LabelMap
from object_detection.config.text import text_files
from object_detection.core import files, wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.data.annotations import folders
from object_detection.data.annotations.summary import Scan
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject, Keypoint

_MARK = "# Made by `object-detection convert`, which replaces this file when it runs again.\n"


def is_from_conversion(path: files.PathLike) -> bool:
    return _MARK.strip().lower().encode() in folders.head(str(path))


def own_ids(used: Collection[str], numbered: Mapping[str, int]) -> dict[str, int]:
    """Keeps the source's numbers, counted from 1, and gives other classes the next ones by name."""
    if not numbered and all(name.isascii() and name.isdecimal() for name in used):
        numbered = {name: int(name) for name in used if name == str(int(name))}
    ordered = sorted(numbered, key=numbered.__getitem__)
    shift = 1 if 0 in numbered.values() else 0
    # A model has an output for every id up to the largest, so wide gaps are closed.
    is_dense = max(numbered.values(), default=0) <= 2 * len(numbered) + 10
    ids = {name: numbered[name] + shift if is_dense else n for n, name in enumerate(ordered, 1)}
    others = sorted(set(used) - set(ids), key=lambda name: (name.casefold(), name))
    return ids | {name: n for n, name in enumerate(others, max(ids.values(), default=0) + 1)}


def continued(earlier: LabelMap, scan: Scan, findings: Findings) -> LabelMap | None:
    """`earlier` with the new classes after its own, so that no id ever means another class.

    None if the two have no class in common.
    """
    ids = own_ids(scan.total.classes, scan.numbered_classes)
    new = [name for name in sorted(ids, key=ids.__getitem__) if name not in earlier.ids_by_text]
    if len(new) == len(ids):
        findings.warnings.append(
            f"This data has no class of the earlier {earlier.place}, so its ids start anew. "
            "Models that were trained on the earlier records do not fit these."
        )
        return None
    used = {earlier.ids_by_text.get(name) for name in ids}
    gone = [name for id_, name in earlier.names.items() if id_ not in used]
    if new or gone or not ids.items() <= earlier.ids_by_text.items():
        changes = {"New classes, with the next ids": new, "Classes that are no longer used": gone}
        said = (f" {what}: {wording.listed(names)}." for what, names in changes.items() if names)
        findings.notes.append(
            f"The classes keep their ids from {earlier.place}.{''.join(said)} "
            "To number them anew, delete that file."
        )
    return with_classes(earlier, new)


def with_classes(known: LabelMap, new: Iterable[str]) -> LabelMap:
    """A copy, with the `new` names after its own."""
    proto = copy.deepcopy(known.proto)
    for id_, name in enumerate(new, known.max_id + 1):
        proto.item.add(id=id_, name=name)
    return LabelMap(proto, known.place)


def extended(known: LabelMap, names: Iterable[str]) -> LabelMap:
    """A copy, with those of `names` that mean none of its classes after them."""
    return with_classes(known, [name for name in dict.fromkeys(names) if not known.match(name)])


def merged(known: LabelMap, other: LabelMap) -> LabelMap:
    """A copy that also understands every name of `other`, whose new classes get the next ids."""
    proto, ids = copy.deepcopy(known.proto), dict[int, int]()
    for item in sorted((item for item in other.proto.item if item.id > 0), key=lambda i: i.id):
        shown, next_id = other.names[item.id], max([known.max_id, *ids.values()]) + 1
        ids.setdefault(item.id, known.match(shown) or known.match(item.name) or next_id)
        if not known.match(item.name or shown):
            proto.item.append(item)
            proto.item[-1].id = ids[item.id]
    return LabelMap(proto, other.place)


def report_renumbering(earlier: LabelMap, given: LabelMap, findings: Findings) -> None:
    if moved := [name for id_, name in earlier.names.items() if given.names.get(id_) != name]:
        findings.warnings.append(
            f"{given.place} changes the ids of the earlier records, for {wording.listed(moved)}. "
            "Models that were trained on those do not fit the new ones."
        )


def map_in_source(tree: folders.Tree, used: Collection[str], findings: Findings) -> str | None:
    """Returns the user's own label map, if the source has one that names every class."""
    fitting: dict[str, dict[str, int]] = {}
    for path in tree.files(".pbtxt"):
        if is_from_conversion(path):
            continue
        try:
            found = label_map.load(path, Findings())
        except InputError as error:
            findings.notes.append(f"{path} was not used: {error.problem}")
            continue
        if lacking := [name for name in used if not found.match(name)]:
            findings.notes.append(f"{path} was not used, as it lacks {lacking[0]!r}.")
        else:
            fitting[path] = found.ids_by_text
    first = next(iter(fitting), None)
    if first and any(ids != fitting[first] for ids in fitting.values()):
        findings.warnings.append(
            f"The label maps {' and '.join(fitting)} differ, so none was used. "
            "Choose one with --label_map."
        )
        return None
    return first


class Numbering:
    """Fits objects to a label map, which is made from the scan unless one is `given`."""

    def __init__(self, scan: Scan, given: LabelMap | None, findings: Findings) -> None:
        counts = scan.total.classes
        own = {id_: name for name, id_ in own_ids(counts, scan.numbered_classes).items()}
        self._map = given or label_map.from_names(dict(sorted(own.items())))
        self._texts = {
            name: name if name in self._map.ids_by_text else self._map.names[id_]
            for name in counts
            if (id_ := self._map.match(name))
        }
        self.ids = {text: self._map.ids_by_text[text] for text in self._texts.values()}
        self._report_unknown({n: counts[n] for n in counts if n not in self._texts}, findings)
        self._slots = self._place_keypoints(scan.total.keypoints)
        self.num_keypoints = max(self._slots.values(), default=-1) + 1
        names = {slot: name for name, slot in self._slots.items()}
        self._unlabelled = [Keypoint(0, 0, 0, names.get(i, "")) for i in range(self.num_keypoints)]

    def text(self) -> str:
        header, _, items = text_files.to_text(self._map.proto).partition("\n")
        return f"{header}\n{_MARK}{items}"

    def fit(self, image: AnnotatedImage) -> AnnotatedImage:
        known = (item for item in image.objects if item.name in self._texts)
        return dataclasses.replace(image, objects=tuple(map(self._fit_object, known)))

    @property
    def names(self) -> dict[int, str]:
        return self._map.names

    def fit_shown(self, image: AnnotatedImage) -> AnnotatedImage:
        """As `fit`, with each class under the one name of `names`."""
        objects = self.fit(image).objects
        shown = (dataclasses.replace(o, name=self.names[self.ids[o.name]]) for o in objects)
        return dataclasses.replace(image, objects=tuple(shown))

    def _fit_object(self, item: AnnotatedObject) -> AnnotatedObject:
        points = self._unlabelled.copy()
        for point in item.keypoints:
            points[self._slots[point.name]] = point
        return dataclasses.replace(item, name=self._texts[item.name], keypoints=tuple(points))

    def _report_unknown(self, unknown: Mapping[str, int], findings: Findings) -> None:
        listed = self._map.describe_unknown(unknown)
        if unknown and not self._texts:
            fix = "Give the label map of this set, or none."
            problem = f"The label map has none of the classes: {listed}."
            findings.errors.append(InputError(problem, place=self._map.place, fix=fix))
        elif unknown:
            findings.warnings.append(
                f"Objects of {len(unknown)} classes that {self._map.place} lacks were dropped: "
                f"{listed}."
            )
        elif not self._map.names:
            fix = "Label some objects, or give the classes with --label_map."
            findings.errors.append(InputError("The set has no object and no class.", fix=fix))

    def _place_keypoints(self, by_class: Mapping[str, Collection[str]]) -> dict[str, int]:
        """Every object has a slot for every keypoint name. A given map's own places are kept."""
        items = self._map.proto.item
        slots = {point.label: point.id for item in items for point in item.keypoints}
        names_by_id = {self.ids[self._texts[n]]: by_class[n] for n in by_class if n in self._texts}
        for item in items:
            listed = {point.label for point in item.keypoints}
            for name in names_by_id.get(item.id, ()):
                slot = slots.setdefault(name, max(slots.values(), default=-1) + 1)
                if name not in listed:
                    item.keypoints.add(id=slot, label=name)
        return slots if names_by_id else {}
