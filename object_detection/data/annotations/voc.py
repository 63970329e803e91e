"""Pascal VOC: one XML file for each image, as labelImg, CVAT and Roboflow write it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, ParseError
from xml.parsers import expat

import defusedxml
import defusedxml.ElementTree

from object_detection.config import files
from object_detection.core.errors import InputError
from object_detection.data.annotations import folders, limits, splits, values
from object_detection.data.annotations.reading import Entry, Reading
from object_detection.data.annotations.tally import Remark
from object_detection.data.annotations.types import AnnotatedObject

SUFFIXES = (".xml",)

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
    try:
        root = defusedxml.ElementTree.fromstring(markup)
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
    values.check_nesting(root, iter, place)
    return root


def _entry(root: Element, path: str, reading: Reading) -> Entry:
    fields = _children(root)
    size = _children(fields.get("size"))
    written = _text(fields, "filename") or _text(fields, "path")
    objects = []
    for number, element in enumerate((e for e in root.iter() if _tag(e) == "object"), 1):
        with reading.tally.catching():
            objects += _objects(element, f"{path}, object {number}")
    image = reading.finder.beside(path, written)
    if image and written and folders.stem(image) != folders.stem(written):
        reading.tally.add(_OTHER_NAME, path)
    name = folders.base_name(written) or os.path.splitext(os.path.basename(path))[0]
    width, height = values.side(_text(size, "width")), values.side(_text(size, "height"))
    return Entry(name, path, image, splits.UNNAMED, objects, width, height)


def _objects(element: Element, place: str) -> list[AnnotatedObject]:
    """Some sets put all boxes of a class under one <object>."""
    boxes = [_children(child) for child in element if _tag(child) == "bndbox"]
    if not boxes:
        raise InputError("The object has no <bndbox>.", place=place, fix="Add one, or remove it.")
    fields = _children(element)
    return [_object(fields, corners, place) for corners in boxes]


def _object(fields: dict[str, Element], corners: dict[str, Element], place: str) -> AnnotatedObject:
    ymin, xmin, ymax, xmax = (
        values.number(_text(corners, edge), f"<{edge}>", place)
        for edge in ("ymin", "xmin", "ymax", "xmax")
    )
    return AnnotatedObject(
        values.class_name(_text(fields, "name"), place),
        (ymin, xmin, ymax, xmax),
        difficult=values.flag(_text(fields, "difficult")),
        truncated=values.flag(_text(fields, "truncated")),
        pose=_text(fields, "pose"),
    )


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
        by_folder.setdefault(owner if rest else reading.tree.root, []).append((split, path))
    return {
        folder: splits.Lists(by_folder[folder], reading.tally)
        for folder in sorted(by_folder, key=len, reverse=True)
    }


def _split(path: str, entry: Entry, lists: dict[str, splits.Lists], reading: Reading) -> str:
    by_folder = splits.named_by(reading.tree.folders_to(path))
    for folder, listed in lists.items():
        if folders.is_inside(path, folder):
            rest = splits.UNLISTED if splits.TRAIN in listed.splits else splits.UNNAMED
            return listed.split_of(path) or listed.split_of(entry.image or "") or by_folder or rest
    return by_folder
