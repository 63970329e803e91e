"""Pascal VOC: one XML file for each image, as labelImg, CVAT and Roboflow write it."""

from __future__ import annotations

import dataclasses
import math
import os
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError, TreeBuilder
from xml.parsers import expat

import defusedxml
import defusedxml.ElementTree

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.data.annotations import attributes, folders, limits, splits, values
from object_detection.data.annotations.reading import Entry, Reading
from object_detection.data.annotations.tally import Remark, Tally
from object_detection.data.annotations.types import AnnotatedObject, Box

SUFFIXES = (".xml",)

_FILE_TAGS = frozenset(
    {"object", "objects", "filename", "path", "folder", "size", "source", "owner", "upright"}
)
_EDGES = ("ymin", "xmin", "ymax", "xmax")
_OTHER_XML = Remark("XML files that are not Pascal VOC and were passed over")
_OTHER_NAME = Remark(
    "XML files whose `filename` is not that of their image",
    "The image with the XML file's own name was used.",
    is_note=True,
)


def is_present(tree: folders.Tree) -> bool:
    return any(re.search(rb"<annotation[\s>]", folders.head(p)) for p in tree.files(*SUFFIXES))


def has_split(reading: Reading) -> bool:
    tree = reading.tree
    named = {splits.named_by(tree.folders_to(path)) for path in tree.files(*SUFFIXES)}
    return len(named | {split for split, _ in _list_files(reading)}) > 1


def read(reading: Reading) -> Iterator[Entry]:
    lists = _lists_by_folder(reading)
    for path in [reading.file] if reading.file else reading.tree.files(*SUFFIXES):
        with reading.tally.catching():
            root = parse_xml(files.read_text(path, limits.MAX_SIDECAR_BYTES), path)
            if _tag(root) == "annotation":
                entry = _entry(root, path, reading)
                entry.split = _split(path, entry, lists, reading)
                yield entry
            elif reading.file:
                raise InputError(
                    f"The root element is <{root.tag}>, where Pascal VOC has <annotation>.",
                    place=path,
                    fix="Export the set as Pascal VOC, COCO or YOLO.",
                )
            else:
                reading.tally.add(_OTHER_XML, path)
    for listed in lists.values():
        listed.report_unused(reading.tally)


def parse_xml(text: str, place: str) -> Element:
    markup = text.lstrip()
    parser = defusedxml.ElementTree.XMLParser(target=_LimitedBuilder(place))
    try:
        parser.feed(markup)
        return parser.close()
    except ParseError as error:
        line = error.position[0] + text[: len(text) - len(markup)].count("\n")
        raise InputError(
            f"The XML is broken: {expat.ErrorString(error.code) if markup else 'it is empty'}.",
            place=f"{place}:{line}",
            fix="Correct it (`&` is written `&amp;`), or save it again from the labelling tool.",
        ) from None
    except defusedxml.DefusedXmlException:
        problem = "The file defines XML entities, which are never expanded."
        raise InputError(problem, place=place, fix="Remove its <!DOCTYPE> block.") from None


class _LimitedBuilder(TreeBuilder):
    """Stops at a limit while parsing, and not after the whole file."""

    def __init__(self, place: str) -> None:
        super().__init__()
        self._place, self._depth, self._objects = place, 0, 0

    def start(self, tag: str, attrs: dict[str, str], /) -> Element:
        self._depth += 1
        if self._depth > limits.MAX_NESTING:
            raise values.too_deep(self._place)
        if tag == "object":
            self._objects += 1
            values.check_object_count(self._objects, self._place)
        return super().start(tag, attrs)

    def end(self, tag: str, /) -> Element:
        self._depth -= 1
        return super().end(tag)


def _entry(root: Element, path: str, reading: Reading) -> Entry:
    fields = _children(root)
    size = _children(fields.get("size"))
    written = _text(fields, "filename") or _text(fields, "path")
    for tag, element in fields.items():
        if tag not in _FILE_TAGS and values.is_set(_value(element)):
            reading.tally.pass_over(tag)
    objects = []
    for number, element in enumerate((e for e in root.iter() if _tag(e) == "object"), 1):
        with reading.tally.catching():
            objects += _objects(element, f"{path}, object {number}", reading.tally)
    way = (
        folders.way_to(written)
        or folders.way_to(_text(fields, "path"))
        or [_text(fields, "folder")]
    )
    image = reading.finder.beside(path, values.checked_path(written, path), way[-1])
    if image and written and folders.stem(image) != folders.stem(written):
        reading.tally.add(_OTHER_NAME, path)
    name = folders.base_name(written) or os.path.splitext(os.path.basename(path))[0]
    width, height = values.side(_text(size, "width")), values.side(_text(size, "height"))
    upright = _text(fields, "upright") == "1"
    return Entry(name, path, image, splits.UNNAMED, objects, width, height, upright=upright)


def _objects(element: Element, place: str, tally: Tally) -> list[AnnotatedObject]:
    """Some sets put all boxes of a class under one <object>."""
    fields = _children(element)
    kind = "bndbox" if "bndbox" in fields else "robndbox"
    if kind not in fields:
        raise InputError("The object has no <bndbox>.", place=place, fix="Add one, or remove it.")
    name, pose = values.class_name(_text(fields, "name"), place), _text(fields, "pose")
    others = _attributes(fields, used=("name", "pose", "object", kind))
    rotation = others.pop("attributes.rotation", 0)
    named = [(tag.removeprefix("attributes."), value) for tag, value in others.items()]
    named += [*element.items(), *fields[kind].items()]  # As in `<object difficult="1">`.
    flagged = attributes.apply(AnnotatedObject(name, (0, 0, 0, 0), pose=pose), named, place, tally)
    if flagged is None:
        return []
    objects = []
    for child in element:
        if _tag(child) == kind:
            box, turn = _box(_children(child), kind, place, tally)
            item = dataclasses.replace(flagged, box=box)
            objects.append(attributes.rotated(item, turn or rotation, place, tally))
    return objects


def _attributes(fields: dict[str, Element], used: tuple[str, ...]) -> dict[str, object]:
    """An object's other tags, and CVAT's pairs of name and value as `attributes.NAME`."""
    found = {tag: _value(element) for tag, element in fields.items() if tag not in used}
    if "attributes" in fields:
        del found["attributes"]
        for element in fields["attributes"]:
            pair = _children(element)
            name = _text(pair, "name") or _tag(element)
            found[f"attributes.{name}"] = _value(pair.get("value", element))
    return found


def _box(fields: dict[str, Element], kind: str, place: str, tally: Tally) -> tuple[Box, float]:
    """Returns the box and the degrees that turn it. roLabelImg's <robndbox> has radians."""
    tags = _EDGES if kind == "bndbox" else ("cy", "cx", "h", "w", "angle")
    a, b, c, d, *angle = (values.number(_text(fields, tag), f"<{tag}>", place) for tag in tags)
    for tag, element in fields.items():
        if tag not in tags and values.is_set(_value(element)):
            tally.pass_over(f"{kind}.{tag}")
    if not angle:
        return (a, b, c, d), 0
    return (a - c / 2, b - d / 2, a + c / 2, b + d / 2), math.degrees(angle[0])


def _value(element: Element) -> object:
    """The text or, for an element with others inside, whether any of them says something."""
    if len(element):
        return any(map(values.is_set, element.itertext()))
    return (element.text or "").strip()


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2].lower()


def _children(element: Element | None) -> dict[str, Element]:
    return {} if element is None else {_tag(child): child for child in reversed(element)}


def _text(fields: dict[str, Element], tag: str) -> str:
    return (fields[tag].text or "").strip() if tag in fields else ""


def _list_files(reading: Reading) -> list[tuple[str, str]]:
    if reading.file:
        return []
    root = reading.tree.root
    if values.fold(os.path.basename(root)) in folders.LABEL_FOLDERS:
        return splits.list_files(folders.Tree(os.path.join(os.path.dirname(root), "ImageSets")))
    return splits.list_files(reading.tree)


def _lists_by_folder(reading: Reading) -> dict[str, splits.Lists]:
    """`ImageSets` speaks for its own folder alone: VOCdevkit has one for each year."""
    by_folder: dict[str, list[tuple[str, str]]] = {}
    for split, path in _list_files(reading):
        owner, *rest = re.split(r"(?i)[\\/]imagesets[\\/]", path)
        reading.used_files.add(path)
        by_folder.setdefault(owner if rest else reading.tree.root, []).append((split, path))
    known = reading.finder.known_ways if by_folder else frozenset()
    return {
        folder: splits.Lists(paths, known, reading.tally) for folder, paths in by_folder.items()
    }


def _split(path: str, entry: Entry, lists: dict[str, splits.Lists], reading: Reading) -> str:
    by_folder = splits.named_by(reading.tree.folders_to(path))
    for folder in folders.upwards(path) if lists else ():
        if listed := lists.get(folder):
            rest = splits.UNLISTED if splits.TRAIN in listed.splits else splits.UNNAMED
            return listed.split_of(path, entry.image) or by_folder or rest
    return by_folder
