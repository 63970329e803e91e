"""YOLO: one text file for each image, in the Darknet or the `data.yaml` layout.

The labels refer to the upright photo: the tools that write and read them obey EXIF orientations.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import os
import re
from collections.abc import Iterator

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.data.annotations import folders, limits, splits, yolo_description, yolo_lines
from object_detection.data.annotations.folders import IMAGE_FOLDERS, LABEL_FOLDERS, Tree
from object_detection.data.annotations.reading import Entry, Reading
from object_detection.data.annotations.tally import Remark, Tally
from object_detection.data.annotations.values import fold
from object_detection.data.annotations.yolo_description import Description, is_name_list

SUFFIXES = (".txt", ".yaml", ".yml", ".data", ".names", ".labels")

_HELD_OUT = (splits.VAL, splits.TEST)
_EMPTY_OR_NUMBERS = re.compile(rb"\s*($|-?\d[\d.]*[ \t,;]+[-+.\dn])")
_LABEL_LINE = re.compile(rb"\s*(#[^\r\n]*[\r\n]\s*)*\d+([.,]0*)?([ \t,;]+[-+.\d][-+.,\de]*){4}")
_WORD_AND_BOX = re.compile(rb"(^|[\r\n])\w+([ \t]+-?[.\d]+){4}")
_NO_NAMES = Remark(
    "Folders of labels without class names",
    "Their classes are called by their numbers. Put a `classes.txt` or `data.yaml` beside them.",
)
_BACKGROUND = Remark("Images without a label file, which were taken to hold no object")
_OTHER_NAMES = Remark("Lists of class names that were not used, and differ from those that were")
_NO_LABELS = Remark("Splits that were left out, as they have no label file at all")


def is_present(tree: Tree) -> bool:
    return any(map(_looks_like_labels, tree.files(".txt")))


def has_split(reading: Reading) -> bool:
    layout = _Layout(Reading(reading.tree, reading.finder))
    named = {splits.named_by(reading.tree.folders_to(path)) for path in layout.label_files()}
    return len(named | {split for split, _ in layout.places}) > 1


def read(reading: Reading) -> Iterator[Entry]:
    layout = _Layout(reading)
    reading.declare(layout.description.names)
    labelled: dict[str, set[str]] = {}
    splits_with_labels, watch = set(), yolo_lines.PoseWatch()
    for path in layout.label_files():
        with reading.tally.catching():
            image = reading.finder.beside(path)
            if not (image or reading.file == path or may_be_labels(path)):
                continue
            if image:
                labelled.setdefault(os.path.dirname(image), set()).add(folders.stem(image))
            text = files.read_text(path, limits.MAX_SIDECAR_BYTES)
            description = layout.description_for(os.path.dirname(path))
            objects = yolo_lines.read(text, description, path, reading.tally, watch)
            split = layout.split_of(image, path)
            splits_with_labels.add(split)
            name = os.path.splitext(os.path.basename(path))[0]
            written = "/".join([*folders.telling(reading.tree.folders_to(path)), name])
            yield Entry(
                name, path, image, split, objects, relative=True, upright=True, written=written
            )
    for image in layout.background_images(labelled):
        if (split := layout.split_of(image, image)) in splits_with_labels:
            reading.tally.add(_BACKGROUND, image)
            name = os.path.basename(image)
            yield Entry(name, image, image, split, [], relative=True, upright=True)
    with_labels = {place for split, place in layout.places if split in splits_with_labels}
    for _, place in layout.places:
        if place not in with_labels:
            reading.tally.add(_NO_LABELS, place)
    layout.lists.report_unused(reading.tally)
    layout.report_other_names()
    watch.report(reading.tally)


def _looks_like_labels(path: str) -> bool:
    return bool(_LABEL_LINE.match(folders.head(path, 512)))


def may_be_labels(path: str) -> bool:
    """Tells a label file, even a faulty one, from notes, licences and the like."""
    start = folders.head(path, 512)
    return bool(
        _EMPTY_OR_NUMBERS.match(start) or _LABEL_LINE.match(start) or _WORD_AND_BOX.search(start)
    )


def describes(path: str) -> bool:
    return is_name_list(path) or yolo_description.is_settings(path)


class _Layout:
    """Where the labels, their class names and the splits of one set are."""

    def __init__(self, reading: Reading) -> None:
        self._reading, self._tree = reading, reading.tree
        file = reading.file
        is_label = file and file.lower().endswith(".txt") and not is_name_list(file)
        self._one_label = file if is_label else None
        if file and not is_label:
            self.description = yolo_description.load(file, reading.tally)
        else:
            self.description = self._find_settings()
        self.places = self.description.places
        if not self.places and not self._one_label:
            self.places = [p for p in splits.list_files(self._tree) if not may_be_labels(p[1])]
        self._list_files = [(split, p) for split, p in self.places if not os.path.isdir(p)]
        known = reading.finder.known_ways if self._list_files else frozenset()
        self.lists = splits.Lists(self._list_files, known, reading.tally)
        reading.used_files.update(self.description.sources, (path for _, path in self._list_files))
        self._split_folders: dict[str, str] = {}
        for split, place in sorted(self.places, key=lambda item: splits.PRIORITY.index(item[0])):
            if os.path.isdir(place):
                if self._split_folders.setdefault(place, split) != split:
                    reading.tally.add(splits.SHARED, f"all of {place}")
                for twin in self._tree.twins(place, IMAGE_FOLDERS, LABEL_FOLDERS):
                    self._split_folders.setdefault(twin, split)
        self._is_train_declared = any(split == splits.TRAIN for split, _ in self.places)
        self.description_for = functools.cache(self._description_for)
        self._names_in = functools.cache(self._find_names_in)

    def label_files(self) -> Iterator[str]:
        if self._one_label:
            yield self._one_label
            return
        others, seen = {os.path.normcase(path) for _, path in self._list_files}, set()
        for tree in self._label_trees():
            for folder, names in tree.listing.items():
                texts = [name for name in names if name.lower().endswith(".txt")]
                if folder not in seen and self._holds_labels(folder, texts):
                    paths = (os.path.join(folder, name) for name in texts)
                    yield from (
                        p
                        for p in paths
                        if not is_name_list(p) and os.path.normcase(p) not in others
                    )
                seen.add(folder)

    def split_of(self, image: str | None, label: str) -> str:
        if listed := self.lists.split_of(image or label):
            return listed
        above = (folder for path in (label, image or label) for folder in folders.upwards(path))
        if self._split_folders and (inside := [f for f in above if f in self._split_folders]):
            return self._split_folders[max(inside, key=len)]
        named = splits.named_by(self._tree.folders_to(label))
        return splits.UNLISTED if self._is_train_declared and named not in _HELD_OUT else named

    def report_other_names(self) -> None:
        """A list that agrees with the settings counts as used."""
        if self._reading.file or not self.description.names:
            return
        for path in filter(is_name_list, self._tree.files(*SUFFIXES)):
            if path not in self._reading.used_files:
                with contextlib.suppress(InputError):  # It is then named among the leftovers.
                    if yolo_description.load(path, Tally()).names != self.description.names:
                        self._reading.tally.add(_OTHER_NAMES, path)
                    self._reading.used_files.add(path)

    def background_images(self, labelled: dict[str, set[str]]) -> Iterator[str]:
        """Images without a label file count where they are listed, or kept apart from labels.

        Among images and labels in one folder, they are more likely not labelled yet.
        """
        if self._one_label:
            return
        declared = {f for place in self._split_folders for f in Tree(place).listing}
        for folder in sorted(declared | set(labelled)):
            is_apart = bool(self._tree.twins(folder, IMAGE_FOLDERS, LABEL_FOLDERS))
            for path in Tree(folder, depth=0).files(*folders.IMAGE_SUFFIXES):
                if folders.stem(path) not in labelled.get(folder, ()) and (
                    folder in declared or is_apart or self.lists.split_of(path)
                ):
                    yield path

    def _holds_labels(self, folder: str, texts: list[str]) -> bool:
        way = fold(folder).split(os.sep)[-2:]
        if "imagesets" in way:
            return False
        paths = (os.path.join(folder, name) for name in texts if not is_name_list(name))
        return "labels" in way or any(
            _looks_like_labels(path) or (may_be_labels(path) and self._reading.finder.beside(path))
            for path in paths
        )

    def _label_trees(self) -> list[Tree]:
        listed = {
            os.path.normpath(os.path.join(os.path.dirname(path), os.path.dirname(name)))
            for _, path in self._list_files
            for name in splits.listed_names(path)
            if "/" in name
        }
        mirrors = [t for f in listed for t in self._tree.twins(f, IMAGE_FOLDERS, LABEL_FOLDERS)]
        train_first = list(self._split_folders)[::-1]
        declared = [Tree(folder) for folder in sorted(train_first, key=len)]
        declared += [Tree(folder, depth=0) for folder in sorted({*listed, *mirrors})]
        if self._reading.file and self._split_folders and not self._list_files:
            return declared
        return [
            self._tree,
            *(t for t in declared if not folders.is_inside(t.root, self._tree.root)),
        ]

    def _folders_upwards(self, folder: str) -> Iterator[str]:
        """From `folder` to the top of the set, which may be above the folder that was named."""
        while True:
            yield folder
            parent, name = os.path.split(folder)
            is_part = fold(name) in LABEL_FOLDERS | IMAGE_FOLDERS or splits.named_by([name])
            is_below_root = folders.is_inside(parent, self._tree.root)
            if parent == folder or not (is_below_root or is_part or name.startswith("obj")):
                return
            folder = parent

    def _find_settings(self) -> Description:
        def among(tree: Tree) -> list[str]:
            return list(filter(yolo_description.is_settings, tree.files(*SUFFIXES)))

        if not self._one_label and (inside := among(self._tree)):
            return yolo_description.choose(inside, self._reading.tally)
        upwards = (among(Tree(f, depth=0)) for f in self._folders_upwards(self._tree.root))
        above = yolo_description.choose(next(filter(None, upwards), []), self._reading.tally)
        above.places = []  # Only a part of that set was asked for.
        return above

    def _description_for(self, folder: str) -> Description:
        """Without names in the settings, the nearest list counts: labelImg keeps one a folder."""
        if self.description.names:
            return self.description
        places = [*self._folders_upwards(folder), *([] if self._one_label else [None])]
        if nearest := next(filter(None, map(self._names_in, places)), None):
            return nearest
        self._reading.tally.add(_NO_NAMES, folder)
        return self.description

    def _find_names_in(self, folder: str | None) -> Description | None:
        """The settings with the names that `folder` lists. None stands for the whole set."""
        tree = self._tree if folder is None else Tree(folder, depth=0)
        lists = filter(is_name_list, tree.files(*SUFFIXES))
        found = yolo_description.choose(lists, self._reading.tally)
        if not found.names:
            return None
        self._reading.declare(found.names)
        self._reading.used_files.update(found.sources)
        return dataclasses.replace(self.description, file=found.file, names=found.names)
