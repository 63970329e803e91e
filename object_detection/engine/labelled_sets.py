"""Annotations or records, as one stream of annotated images."""

from __future__ import annotations

import collections
import dataclasses
import os
from collections.abc import Callable, Iterator

from object_detection.config import label_map as label_maps
from object_detection.config.label_map import LabelMap
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.data import class_numbering
from object_detection.data.annotations import summary
from object_detection.data.annotations.deep_images import DeepImages
from object_detection.data.annotations.sources import Options, Source, recognises
from object_detection.data.annotations.summary import Counts, Scan
from object_detection.data.annotations.tally import Tally
from object_detection.data.annotations.types import AnnotatedImage
from object_detection.data.records import tfrecord
from object_detection.engine import file_checks

OnImage = Callable[[str, AnnotatedImage], object]  # Takes the part that the image is in.


class LabelledSet:
    """Each image's `name` has the folders that tell it from its namesakes."""

    def __init__(self, path: str, options: Options, label_map: str | None) -> None:
        self.path, self._map_path = files.native(path), label_map
        self._records, self._source = _record_files(self.path), None
        if not self._records:
            self._source = Source(path, options)
        elif options != Options():
            problem = "These are records, which take no flags for annotations."
            raise InputError(problem, place=path, fix="Leave those out.")
        elif label_map is None:
            folder = os.path.dirname(self._records[0]) or "."
            beside = file_checks.in_folder(folder, file_checks.LABEL_MAP)
            self._map_path = beside[0] if len(beside) == 1 else None

    def scan(self, on_image: OnImage, needs_images: bool = True) -> Scan:
        """Reads and checks everything."""
        if source := self._source:

            def named(part: str, image: AnnotatedImage) -> None:
                on_image(part, self._with_folders(image))

            return summary.scan(source, named, needs_images=needs_images)
        tally, parts = Tally(), collections.defaultdict[str, Counts](Counts)
        ids: dict[str, int] = {}
        for split, image in self._of_records(tally, ids):
            parts[split].add(image)
            on_image(split, image)
        survey = summary.summarise(file_checks.RECORDS, parts, tally.summary())
        return Scan(survey, {s: s for s in parts}, Counts.total(parts.values()), ids, DeepImages())

    def again(self) -> Iterator[tuple[str, AnnotatedImage]]:
        """The images of `scan`, without its checks."""
        if source := self._source:
            found = source.images(source.start(), decode=False)
            return ((part, self._with_folders(image)) for part, image in found)
        return self._of_records(Tally(), {})

    def label_map(self, scan: Scan, findings: Findings) -> LabelMap | None:
        """The one that was named, or that lies with the data."""
        path, source = self._map_path, self._source
        if path is None and source and not source.file:
            path = class_numbering.map_in_source(source.tree, scan.total.classes, findings)
        return label_maps.load(path, findings) if path else None

    def _with_folders(self, image: AnnotatedImage) -> AnnotatedImage:
        assert self._source
        way = self._source.finder.folders_to(str(image.content or ""))
        return dataclasses.replace(image, name="/".join([*way, image.name]))

    def _of_records(
        self, tally: Tally, ids: dict[str, int]
    ) -> Iterator[tuple[str, AnnotatedImage]]:
        from object_detection.data.records import reading_back

        names = label_maps.load(self._map_path, Findings()) if self._map_path else None
        return reading_back.images(self._records, names, tally, ids)


def _record_files(path: str) -> list[str]:
    """Annotations win over the records beside them."""
    if os.path.isdir(path):
        is_annotated = recognises(path)
        return [] if is_annotated else file_checks.in_folder(path, file_checks.RECORDS)
    return tfrecord.expand([path], "") if file_checks.kind_of(path) == file_checks.RECORDS else []
