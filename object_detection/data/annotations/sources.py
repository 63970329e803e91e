"""A file or folder of annotations: which format it is in, and its images one at a time."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Iterator
from types import ModuleType

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.data.annotations import (
    coco,
    copies,
    csv_tables,
    folders,
    label_studio,
    leftovers,
    mending,
    pictures,
    splits,
    voc,
    yolo,
)
from object_detection.data.annotations.image_finder import ImageFinder
from object_detection.data.annotations.reading import Entry, Reading
from object_detection.data.annotations.tally import Remark
from object_detection.data.annotations.types import AnnotatedImage

# Each has SUFFIXES, is_present(tree), has_split(reading) and read(reading). Among formats that
# all have a split, or all have none, the earlier is read: it can hold more.
FORMATS: dict[str, ModuleType] = {
    "coco": coco,
    "voc": voc,
    "yolo": yolo,
    "label_studio": label_studio,
    "csv": csv_tables,
}

_DEPTH_AROUND_A_FILE = 3
_SKIPPED = Remark("Images that were left out, as they are missing or damaged")
_TWICE = Remark("Annotation files that were left out, as their image has another one")
_OTHER_SUFFIX = Remark("Images that were found under another suffix", is_note=True)


@dataclasses.dataclass(frozen=True)
class Options:
    """`images` and `format` are found if they are None. See `convert` for the others."""

    images: files.PathLike | None = None
    format: str | None = None
    upright: bool = False
    skip_bad_images: bool = False


class Source:
    """Annotations that can be read any number of times, each in the same order."""

    def __init__(self, path: files.PathLike, options: Options) -> None:
        self.path, self.options = _local(path), options
        self.file = None if os.path.isdir(self.path) else self.path
        self.tree = (
            folders.Tree(os.path.dirname(self.path), _DEPTH_AROUND_A_FILE)
            if self.file
            else folders.Tree(self.path)
        )
        self.images_folder = None if options.images is None else _local(options.images)
        if self.images_folder and not os.path.isdir(self.images_folder):
            fix = "Give --images the folder that holds the images."
            raise InputError("This is not a folder.", place=self.images_folder, fix=fix)
        self.finder = ImageFinder(self.tree, self.images_folder)
        self.other_formats: list[str] = []
        self.format = options.format or self._find_format()
        if self.format not in FORMATS:
            fix = f"Use one of {', '.join(FORMATS)}."
            raise InputError(f"There is no format {self.format!r}.", fix=fix)

    def start(self) -> Reading:
        return Reading(self.tree, self.finder, self.file)

    def images(self, reading: Reading, *, decode: bool) -> Iterator[tuple[str, AnnotatedImage]]:
        """Yields each image with its part of the source (see `splits.roles`).

        Faults go to `reading.tally`. With `decode`, damage after an image's header is found too,
        and images get their `digest`.
        """
        return self.mended(FORMATS[self.format].read(reading), reading, decode=decode)

    def mended(
        self, entries: Iterable[Entry], reading: Reading, *, decode: bool
    ) -> Iterator[tuple[str, AnnotatedImage]]:
        tally, is_sidecar = reading.tally, self.format in ("voc", "yolo")
        seen: dict[str, set[str]] = {}
        parts: set[str] = set()
        with tally.catching():
            for entry in entries:
                if entry.image:
                    folder, name = os.path.split(entry.image)
                    if name.lower() in seen.setdefault(folder, set()) and is_sidecar:
                        tally.add(_TWICE, entry.place)
                        continue
                    seen[folder].add(name.lower())
                with tally.catching():
                    if image := self._image(entry, reading, decode):
                        parts.add(part := self._part(entry))
                        yield part, image
            if not self.file:
                leftovers.report(reading, seen, parts, is_sidecar=is_sidecar)

    def _image(self, entry: Entry, reading: Reading, decode: bool) -> AnnotatedImage | None:
        header, skip = None, self.options.skip_bad_images
        if entry.image:
            try:
                header = pictures.inspect(entry.image, decode=decode or skip)
                reading.deep_images.add(entry.image, header.levels)
                for remark in header.passed_over:
                    reading.tally.add(remark, entry.image)
            except InputError as error:
                if not skip:
                    reading.tally.fail(error)
            name, found = entry.name.lower(), entry.image.lower()
            if (
                folders.is_image(name)
                and not found.endswith(os.path.splitext(name)[1])
                and folders.stem(name) == folders.stem(found)
            ):
                reading.tally.add(_OTHER_SUFFIX, entry.image)
            way = [*self.finder.folders_to(entry.image), os.path.basename(entry.image)]
            entry.source_id = entry.source_id or "/".join(way)
            if splits.are_nested(way[:-1]):
                reading.tally.add(splits.NESTED, entry.image)
        if skip and not header:
            reading.tally.add(_SKIPPED, entry.image or entry.written or entry.name)
            return None
        if not entry.image:
            reading.missing_images[self._part(entry)].add(entry.written or entry.name)
        image = mending.mend(entry, header, reading.tally, prefer_upright=self.options.upright)
        if decode and entry.image and header:
            return dataclasses.replace(
                image, digest=copies.digest(entry.image), thumbnail=header.thumbnail
            )
        return image

    def _part(self, entry: Entry) -> str:
        return entry.split or splits.named_by(self.finder.folders_to(entry.image or ""))

    def _find_format(self) -> str:
        if self.file:
            present = _formats_of_file(self.file)
        else:
            present = [kind for kind in FORMATS if FORMATS[kind].is_present(self.tree)]
            present = present or self._formats_by_suffix()
        if not present:
            raise InputError(
                "No Pascal VOC, COCO, YOLO, Label Studio or CSV annotations were found.",
                place=self.path,
                fix="Give their folder, or a .xml, .json, .yaml, .txt or .csv file. Unpack an "
                "archive first, and save a spreadsheet as CSV.",
            )
        chosen = present[0]
        if len(present) > 1:
            chosen = next(filter(self._has_split, present), chosen)
        self.other_formats = [kind for kind in present if kind != chosen]
        return chosen

    def _formats_by_suffix(self) -> list[str]:
        """A lone file that nothing recognised is read all the same, to say what is wrong in it."""
        if any(map(yolo.describes, self.tree.files(*yolo.SUFFIXES))):
            return ["yolo"]
        lone = [*self.tree.files(*coco.SUFFIXES, *voc.SUFFIXES, *csv_tables.SUFFIXES)][:2]
        if len(lone) != 1:
            return []
        self.file = lone[0]
        return _formats_of_file(self.file)

    def _has_split(self, kind: str) -> bool:
        try:
            return FORMATS[kind].has_split(self.start())
        except InputError:
            return False


def _formats_of_file(path: str) -> list[str]:
    """One at most."""
    if path.lower().endswith(label_studio.SUFFIXES) and label_studio.holds_tasks(path):
        return ["label_studio"]
    return [kind for kind in FORMATS if path.lower().endswith(FORMATS[kind].SUFFIXES)][:1]


def recognises(path: files.PathLike) -> bool:
    """Whether `path` is an annotation file by its suffix, or a folder that holds annotations."""
    path = files.native(path)
    if not os.path.isdir(path):
        return any(path.lower().endswith(reader.SUFFIXES) for reader in FORMATS.values())
    tree = folders.Tree(path)
    return any(reader.is_present(tree) for reader in FORMATS.values()) or any(
        map(yolo.describes, tree.files(*yolo.SUFFIXES))
    )


def _local(path: files.PathLike) -> str:
    if files.is_url(path):
        problem = "Annotations and their images are read from local folders only."
        raise InputError(problem, place=os.fspath(path), fix="Copy them here first.")
    if not files.exists(path):
        raise files.missing(path)
    return os.path.abspath(files.native(path))
