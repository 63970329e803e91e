"""What record files hold and what is wrong with them, counted in bounded memory."""

from __future__ import annotations

import collections
import itertools
import math
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from object_detection.config.label_map import LabelMap
from object_detection.core.errors import InputError
from object_detection.data.annotations import pictures
from object_detection.data.annotations.tally import Examples
from object_detection.data.pixel_range import PixelRange
from object_detection.data.records import examples, tfrecord
from object_detection.data.records.examples import Example
from object_detection.data.records.tfrecord import Location, Record
from object_detection.ops.tiles import Tiling
from object_detection.protos.input_reader_pb2 import InputReader

# Kinds of things that are mended or dropped, not refused. verdicts.py words them.
SWAPPED, CLIPPED, EMPTY, NOT_A_NUMBER = "swapped", "clipped", "empty", "NaN"
CLASSLESS, TURNED, UNDECIDED, OTHER_SHAPE = "classless", "turned", "undecided", "other shape"
REPEATED_ID, NO_ID, LABEL_0, NO_KEYPOINTS = "repeated id", "no id", "label 0", "no keypoints"
MORE_FRAMES, DEEP_CHANNELS = "more frames", "deep channels"

_RECORDS_PER_VISIT = 32
_MAX_FAULTS = 10
_MAX_NAMES = 50_000
_MAX_SOURCE_IDS = 200_000
_OTHER_NAMES = "(other names)"


@dataclass
class Survey:
    """Counts over the records that were read.

    `classes` counts every object by name. `kept` counts those that would be trained on by id, which
    is 0 for a text with no map to look it up in. `kept_per_image` counts images by their objects.
    With `tiling`, that and `most_of_a_class` are of each image's fullest tile.
    """

    paths: Sequence[str]
    label_map: LabelMap | None = None
    tiling: Tiling | None = None
    complete: bool = True
    images: int = 0
    objects: int = 0
    classes: Counter[str] = field(default_factory=Counter)
    kept: Counter[int] = field(default_factory=Counter)
    kept_per_image: Counter[int] = field(default_factory=Counter)
    most_of_a_class: int = 0  # In one image.
    unknown_texts: Counter[str] = field(default_factory=Counter)
    mended_texts: Counter[str] = field(default_factory=Counter)
    overruled_labels: Counter[str] = field(default_factory=Counter)
    mask_types: set[str] = field(default_factory=set)
    num_keypoints: int = 0
    # For each image that is or was deep: its place, its usual levels, and its conversion's range.
    deep_images: list[tuple[str, tuple[float, float], PixelRange | None]] = field(
        default_factory=list
    )
    empty_files: list[str] = field(default_factory=list)
    tallies: dict[str, Examples] = field(default_factory=lambda: collections.defaultdict(Examples))
    # The first fault of each kind, and the number of records that have it.
    faults: dict[str, tuple[InputError, int]] = field(default_factory=dict)
    places_by_image: dict[int, str] = field(default_factory=dict)  # By `Example.image_hash`.
    _source_ids: set[int] = field(default_factory=set)

    def add_fault(self, kind: str, error: InputError) -> None:
        first, count = self.faults.get(kind, (error, 0))
        if count or len(self.faults) < _MAX_FAULTS:
            self.faults[kind] = first, count + 1

    def add(self, example: Example, location: Location) -> None:
        place = f"record {location.number}"
        if len(self.paths) > 1:
            place += f" of {location.path}"
        if example.name:
            place += f" ({example.name!r})"
        self.images += 1
        self.objects += len(example.boxes)
        self._add_image(example, place)
        kept: dict[int, list[Sequence[float]]] = collections.defaultdict(list)
        by_text = bool("".join(example.texts).strip())
        for row, box in enumerate(example.boxes):
            class_id = self._add_class(example, row, by_text, place)
            flaws = _flaws(box)
            for flaw in flaws:
                self.tallies[flaw].add(place)
            if class_id is not None and not {EMPTY, NOT_A_NUMBER} & set(flaws):
                kept[class_id].append(box)
        if len(self.kept) < _MAX_NAMES:
            self.kept.update({class_id: len(boxes) for class_id, boxes in kept.items()})
        self.kept_per_image[self._at_once(example, [*itertools.chain(*kept.values())])] += 1
        of_a_class = (self._at_once(example, boxes) for boxes in kept.values())
        self.most_of_a_class = max(self.most_of_a_class, *of_a_class, 0)

    def _at_once(self, example: Example, boxes: Sequence[Sequence[float]]) -> int:
        """The most of `boxes` that a detector sees in one input."""
        if self.tiling is None or not boxes:
            return len(boxes)
        width, height = example.header[:2]
        size = (width, height) if _orientation_kind(example) == TURNED else (height, width)
        corners = np.sort(np.reshape(boxes, (-1, 2, 2)), axis=1) * size
        return self.tiling.most_objects(corners.reshape(-1, 4), size)

    def _add_image(self, example: Example, place: str) -> None:
        if kind := _orientation_kind(example):
            self.tallies[kind].add(place)
        if pictures.MORE_FRAMES in example.header.passed_over:
            self.tallies[MORE_FRAMES].add(place)
        if example.has_deep_channels:
            self.tallies[DEEP_CHANNELS].add(place)
        if example.levels and len(self.deep_images) < _MAX_SOURCE_IDS:
            self.deep_images.append((place, example.levels, example.scaled_from))
        if len(self.places_by_image) < _MAX_SOURCE_IDS:
            self.places_by_image.setdefault(example.image_hash, place)
        if not example.source_id:
            self.tallies[NO_ID].add(place)
        elif hash(example.source_id) in self._source_ids:
            self.tallies[REPEATED_ID].add(place)
        elif len(self._source_ids) < _MAX_SOURCE_IDS:
            self._source_ids.add(hash(example.source_id))
        self.num_keypoints = max(self.num_keypoints, example.num_keypoints)
        if example.mask_type:
            self.mask_types.add(example.mask_type)
        if example.boxes and not example.num_keypoints:
            self.tallies[NO_KEYPOINTS].add(place)

    def _add_class(self, example: Example, row: int, by_text: bool, place: str) -> int | None:
        """Counts one object's class. Returns its id, or None if the object is dropped."""
        text = example.texts[row] if example.texts else ""
        label = example.labels[row] if example.labels else None
        label_map, class_id = self.label_map, label
        name = text if text.strip() else ""
        if label_map is None:
            class_id = max(label or 0, 0) if name else label
        elif by_text:
            class_id = label_map.match(text)
            if name:
                self._add_text(label_map, text, label, class_id)
        if not name and (class_id is None or class_id < 1):
            self.tallies[LABEL_0 if label == 0 and not example.texts else CLASSLESS].add(place)
            return None
        if label_map is not None and class_id is not None:
            name = label_map.names.get(class_id, name)
        _count(self.classes, name or str(class_id))
        return class_id if label_map is None or class_id else None

    def _add_text(self, label_map: LabelMap, text: str, label: int | None, id_: int | None) -> None:
        if id_ is None:
            _count(self.unknown_texts, text)
            return
        if text not in label_map.ids_by_text:
            _count(self.mended_texts, text)
        if label is not None and label != id_:
            _count(self.overruled_labels, f"{text!r} has label {label} but id {id_} in the map")


def survey(
    paths: Sequence[str],
    label_map: LabelMap | None = None,
    reader: InputReader | None = None,
    *,
    seconds: float | None = None,
    progress: Callable[[], object] | None = None,
    tiling: Tiling | None = None,
) -> Survey:
    """Reads records, and raises for none of their faults.

    With `seconds`, it takes a few records from each file in turn until the time is up, and decodes
    only the images that look cut short. It does not give up before it has met a usable object, so
    that none means none at all. Without `seconds` it reads and decodes everything. `progress` is
    called after each record.
    """
    result = Survey(paths, label_map, tiling)
    deadline = math.inf if seconds is None else time.monotonic() + seconds
    for record in _in_turns(result, in_order=seconds is None):
        if time.monotonic() > deadline and (result.kept or result.faults):
            result.complete = False
            break
        try:
            result.add(examples.examine(record, reader, seconds is None), record.location)
        except InputError as error:
            result.images += 1
            result.add_fault(_kind_of(error), error)
        if progress:
            progress()
    return result


def first_fault(paths: Sequence[str], reader: InputReader | None = None) -> InputError | None:
    """The first fault in `paths` that stops a run, however far in it is."""
    try:
        tfrecord.count(paths)  # A cut file shows at once.
        for path in paths:
            for record in tfrecord.read(path):
                examples.examine(record, reader, decode=True)
    except InputError as error:
        return error
    return None


def _in_turns(result: Survey, in_order: bool) -> Iterator[Record]:
    """The records of all files, with one open at a time. Notes empty and damaged files."""
    starts = collections.deque(Location(path, 1, 0) for path in dict.fromkeys(result.paths))
    while starts:
        start = starts.popleft()
        taken = 0
        try:
            for taken, record in enumerate(tfrecord.read(start.path, start), 1):
                yield record
                # The first round is short, so that even a thousand shards are all opened.
                if not in_order and taken == (_RECORDS_PER_VISIT if start.offset else 1):
                    starts.append(tfrecord.after(record))
                    break
        except InputError as error:
            result.add_fault(start.path, error)
            continue
        if not taken and not start.offset:
            result.empty_files.append(start.path)


def _kind_of(error: InputError) -> str:
    """What faults of one kind share. The rest of a message holds one record's own values."""
    return " ".join([*re.sub(r"\d", "", error.problem).split()[:3], error.fix])


def _count(counter: Counter[str], name: str) -> None:
    """Names are capped, as a faulty script can write a new one for every object."""
    counter[name if name in counter or len(counter) < _MAX_NAMES else _OTHER_NAMES] += 1


def _flaws(box: Sequence[float]) -> list[str]:
    ymin, xmin, ymax, xmax = box
    if 0 <= ymin < ymax <= 1 and 0 <= xmin < xmax <= 1:
        return []
    if any(map(math.isnan, box)):
        return [NOT_A_NUMBER]
    top, left, bottom, right = clipped = [min(max(value, 0.0), 1.0) for value in box]
    if top == bottom or left == right:
        return [EMPTY]
    swapped = ymin > ymax or xmin > xmax
    return [SWAPPED] * swapped + [CLIPPED] * (clipped != list(box))


def _orientation_kind(example: Example) -> str | None:
    width, height, orientation = example.header[:3]
    annotated = example.annotated_size
    if orientation >= 5 and width != height and annotated in ((width, height), (height, width)):
        return TURNED if annotated == (height, width) else None
    if orientation != 1:
        return UNDECIDED
    if annotated and not math.isclose(annotated[0] / annotated[1], width / height, rel_tol=0.05):
        return OTHER_SHAPE
    return None
