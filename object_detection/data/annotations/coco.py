"""COCO: JSON files with boxes, polygons, run-length masks, keypoints and crowds.

Files about the same images, such as `instances` and `person_keypoints`, are merged.
"""

from __future__ import annotations

import collections
import os
import re
from collections.abc import Iterator, Sequence
from typing import Any

from object_detection.core.errors import InputError
from object_detection.data.annotations import coco_objects, folders, json_files, splits, values
from object_detection.data.annotations.coco_objects import Category
from object_detection.data.annotations.gathering import (
    Gathering,
    Group,
    Part,
    check_one_image,
    gathering_of,
    merged,
)
from object_detection.data.annotations.reading import Entry, Reading
from object_detection.data.annotations.tally import Remark

SUFFIXES = (".json",)

# COCO's own download has these beside the files about objects.
_OTHER_TASKS = ("captions_", "image_info_", "panoptic_", "stuff_")
_FILE_KEYS = frozenset({"images", "annotations", "categories", "info", "licenses", "type"})
_IMAGE_KEYS = frozenset(
    {"id", "image_id", "file_name", "coco_url", "width", "height"}
    | {"license", "flickr_url", "date_captured", "upright"}
)
_PASSED_OVER = Remark("JSON files that are not COCO object annotations and were passed over")
_NO_IMAGE = Remark("Annotations that were dropped, as no image has their `image_id`")


class _Stored(int):
    """The offset of a JSON object that was put aside while its file was parsed."""

    __slots__ = ()


def is_present(tree: folders.Tree) -> bool:
    return any(map(_looks_like_coco, tree.files(*SUFFIXES)))


def has_split(reading: Reading) -> bool:
    paths = filter(_looks_like_coco, reading.tree.files(*SUFFIXES))
    return len({reading.table_split(path) for path in paths}) > 1


def read(reading: Reading) -> Iterator[Entry]:
    paths = [reading.file] if reading.file else list(_files_in_folder(reading))
    return read_files(reading, [Part(path, reading.table_split(path)) for path in paths])


def read_files(
    reading: Reading, parts: Sequence[Part], *, unlabelled: bool = False
) -> Iterator[Entry]:
    """With `unlabelled`, a file may list images without any annotations."""
    with gathering_of(reading, [part.file for part in parts]) as gathering:
        categories: dict[str, dict[str, Category]] = {}
        for part in parts:
            with reading.tally.catching():
                categories[part.file] = _gather(part, gathering, reading, unlabelled)
        for group in gathering.groups():
            with reading.tally.catching():
                yield _entry(group, categories, reading)


def _looks_like_coco(path: str) -> bool:
    start = folders.head(path, 2**20)
    return (
        not os.path.basename(path).lower().startswith(_OTHER_TASKS)
        and bool(re.search(rb'"(images|annotations)"\s*:\s*\[', start))
        and bool(re.search(rb'"(file_name|image_id|coco_url)"', start))
    )


def _files_in_folder(reading: Reading) -> Iterator[str]:
    for path in reading.tree.files(*SUFFIXES):
        reading.used_files.add(path)
        if _looks_like_coco(path):
            yield path
        elif reading.table_split(path) and not folders.stem(path).startswith(_OTHER_TASKS):
            reading.tally.add(_PASSED_OVER, path)
        else:
            reading.tally.add(_PASSED_OVER._replace(is_note=True), path)


def _parse(path: str, gathering: Gathering) -> Any:
    objects: collections.Counter[str] = collections.Counter()

    def put_aside(item: dict[str, object]) -> object:
        is_row = "image_id" in item or "file_name" in item or "coco_url" in item
        if not is_row or "images" in item:
            return item
        values.check_nesting(item, values.containers_in, path)
        if "category_id" in item:
            image = f"{path}, image {values.shown(item.get('image_id'))}"
            objects[image] += 1
            values.check_object_count(objects[image], image)
        return _Stored(gathering.store(item))

    return json_files.load(path, put_aside)


def _gather(
    part: Part, gathering: Gathering, reading: Reading, unlabelled: bool
) -> dict[str, Category]:
    """Files each image and annotation of one file under its image. Returns the categories."""
    document = _parse(part.file, gathering)
    if unlabelled and isinstance(document, dict):
        document = {"annotations": [], "categories": [], **document}
    is_held_back = part.split == splits.TEST and not reading.file
    if is_held_back and isinstance(document, dict) and "annotations" not in document:
        reading.tally.add(_PASSED_OVER, part.file)  # Contests publish test images unlabelled.
        return {}
    for key in ("images", "annotations", "categories"):
        if not isinstance(document, dict) or not isinstance(document.get(key), list):
            raise InputError(
                f"There is no list `{key}`, so this is not a COCO annotation file.",
                place=part.file,
                fix="Export the set as COCO, with `images`, `annotations` and `categories`.",
            )

    def rows(key: str) -> Iterator[tuple[int, dict[str, object], str]]:
        for index, item in enumerate(document[key]):
            place = f"{part.file}, {key}[{index}]"
            if isinstance(item, _Stored):
                yield item, gathering.load(item), place
            else:
                needed = "file_name" if key == "images" else "image_id"
                reading.tally.fail(
                    InputError(f"`{needed}` is missing.", place=place, fix="Add it.")
                )

    categories = coco_objects.categories(document["categories"], part.file, reading.tally)
    coco_objects.pass_over_others(document, _FILE_KEYS, "", reading.tally)
    reading.declare(coco_objects.numbering(categories))
    for category in categories.values():
        reading.keypoint_names = max(reading.keypoint_names, category.keypoints, key=len)
    keys: dict[str, str] = {}
    for offset, image, place in rows("images"):
        with reading.tally.catching():
            image_id = coco_objects.identifier(image.get("id", image.get("image_id")), "id", place)
            coco_objects.pass_over_others(image, _IMAGE_KEYS, "images.", reading.tally)
            key = gathering.image_key(_file_name(image, place), part)
            if keys.setdefault(image_id, key) != key:
                problem = f"Two images have the id {image_id}."
                raise InputError(problem, place=place, fix="Give each image its own id.")
            gathering.add(key, part._replace(kind="image"), offset)
    for offset, annotation, place in rows("annotations"):
        with reading.tally.catching():
            image_id = coco_objects.identifier(annotation.get("image_id"), "image_id", place)
            if image_id in keys:
                gathering.add(keys[image_id], part, offset)
            else:
                reading.tally.add(_NO_IMAGE, place)
    return categories


def _file_name(image: dict[str, object], place: str) -> str:
    name = image.get("file_name") or image.get("coco_url")
    if not isinstance(name, str):
        problem = f"`file_name` is {values.shown(name)}."
        raise InputError(problem, place=place, fix="Write the image's file name there.")
    return values.checked_path(name, place)


def _entry(group: Group, categories: dict[str, dict[str, Category]], reading: Reading) -> Entry:
    images = [(part, row) for part, row in group.rows if part.kind == "image"]
    check_one_image(group, [(part, _file_name(row, part.file)) for part, row in images])
    (file, *_), image = images[0]
    name = folders.base_name(_file_name(image, file))
    objects = []
    for part, row in group.rows:
        if part.kind != "image":
            with reading.tally.catching():
                place = f"{part.file}, annotation {row.get('id', '')} of {name}"
                if item := coco_objects.read(row, categories[part.file], place, reading.tally):
                    objects.append((part.file, item))
    return Entry(
        name,
        f"{file}, {name}",
        group.image,
        group.split,
        merged(objects),
        values.side(image.get("width")),
        values.side(image.get("height")),
        source_id=coco_objects.identifier(image.get("id", image.get("image_id")), "id", file),
        upright=image.get("upright") is True,
        written=_file_name(image, file),
    )
