"""Rows about many images, in any order and from several files, brought together by image.

The rows of large tables wait in a temporary file, so that memory holds a few numbers for each.
"""

from __future__ import annotations

import array
import collections
import contextlib
import dataclasses
import errno
import json
import os
import tempfile
from collections.abc import Iterator, Sequence
from typing import IO, Any, NamedTuple

from object_detection.core.errors import InputError, RunError
from object_detection.data.annotations import folders, splits, values
from object_detection.data.annotations.reading import Reading
from object_detection.data.annotations.tally import Remark
from object_detection.data.annotations.types import AnnotatedObject, Box

_BYTES_IN_MEMORY = 4 * 2**20
_OUTRANKED = Remark(
    "Images whose annotations in a file of no split were not used, as a split's file has them too",
    is_note=True,
)
_ELSEWHERE = Remark(
    "Images that were taken from a folder of another name than the written one",
    "If they are other photos, name the right folder with --images.",
)


class Part(NamedTuple):
    """The rows of one kind that one file has for one split."""

    file: str
    split: str
    kind: str = ""


class Group(NamedTuple):
    image: str | None
    split: str
    rows: list[tuple[Part, Any]]


class Gathering:
    def __init__(self, reading: Reading, scratch: IO[bytes], tables: Sequence[str]) -> None:
        self._table_names = reading.finder.names_of_tables(tables)
        self._reading, self._scratch = reading, scratch
        self._pending, self._end = bytearray(), 0
        self._parts: dict[Part, int] = {}
        # By image: pairs of a part's number and a row's offset.
        self._rows: dict[str, array.array[int]] = {}

    def store(self, row: object) -> int:
        """Puts a row aside and returns its offset."""
        offset = self._end + len(self._pending)
        self._pending += json.dumps(row, separators=(",", ":")).encode() + b"\n"
        if len(self._pending) > 2**16:
            self._flush()
        return offset

    def load(self, offset: int) -> Any:
        if self._pending:
            self._flush()
        self._scratch.seek(offset)
        return json.loads(self._scratch.readline())

    def image_key(self, written: str, part: Part) -> str:
        """Returns the image's path or, if it is missing, a key that no path can equal."""
        found, finder = None, self._reading.finder
        with self._reading.tally.catching():
            found = finder.named(written, part.file, part.split, self._table_names)
        if found and finder.is_elsewhere(found, written, part.file, part.split):
            self._reading.tally.add(_ELSEWHERE, f"{found} for {written}")
        return found or f"\0{part.split}\0{os.path.dirname(part.file)}\0{values.portable(written)}"

    def add(self, image_key: str, part: Part, offset: int) -> None:
        number = self._parts.setdefault(part, len(self._parts))
        self._rows.setdefault(image_key, array.array("q")).extend((number, offset))

    def groups(self) -> Iterator[Group]:
        """Yields each image once, with the rows of only one split."""
        parts = list(self._parts)
        for key, pairs in self._rows.items():
            rows = [(parts[n], offset) for n, offset in zip(pairs[::2], pairs[1::2], strict=True)]
            claims = {part.split for part, _ in rows}
            split = splits.first(claims)
            if len(claims - {splits.UNNAMED}) > 1:
                self._reading.tally.add(splits.SHARED, folders.base_name(key))
            # A file may give an image's split in only some of its rows.
            chosen = {part.file for part, _ in rows if part.split == split}
            for file in sorted({part.file for part, _ in rows if not part.split} - chosen):
                self._reading.tally.add(_OUTRANKED, file)
            kept = [
                (part, self.load(offset))
                for part, offset in rows
                if part.file in chosen and part.split in (split, splits.UNNAMED)
            ]
            yield Group(None if key.startswith("\0") else key, split, kept)

    def _flush(self) -> None:
        self._scratch.seek(self._end)
        self._end += self._scratch.write(self._pending)
        self._pending.clear()


@contextlib.contextmanager
def gathering_of(reading: Reading, tables: Sequence[str]) -> Iterator[Gathering]:
    try:
        with tempfile.SpooledTemporaryFile(_BYTES_IN_MEMORY) as scratch:
            yield Gathering(reading, scratch, tables)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise RunError(
            f"The temporary folder {tempfile.gettempdir()} has no room for the annotations.\n"
            "  Fix: Free some space there, or set TMPDIR to a folder on another disk."
        ) from None


def check_one_image(group: Group, names: list[tuple[Part, str]]) -> None:
    """Stops if one file's `a/1.jpg` and `b/1.jpg`, or `1.jpg` and `1.png`, led to one image."""
    seen: dict[tuple[str, str], tuple[str, str]] = {}
    for part, name in dict.fromkeys(names):
        suffix = os.path.splitext(name)[1].lower() if folders.is_image(name) else ""
        for kind, trait in (("folder", "".join(folders.way_to(name)[-1:])), ("suffix", suffix)):
            if not trait:
                continue
            other_trait, other = seen.setdefault((part.file, kind), (trait, name))
            if other_trait != trait:
                problem = f"{other} and {name} are different images, but only {group.image} exists."
                raise InputError(problem, place=part.file, fix="Add the missing image.")


def merged(objects: Sequence[tuple[str, AnnotatedObject]]) -> list[AnnotatedObject]:
    """Takes `(file, object)`. The same class and box in two files is one object."""
    result: list[AnnotatedObject] = []
    positions: dict[tuple[str, Box], list[int]] = {}
    repeats: collections.Counter[tuple[str, str, Box]] = collections.Counter()
    for file, item in objects:
        repeat = repeats[file, item.name, item.box]
        repeats[file, item.name, item.box] += 1
        earlier = positions.setdefault((item.name, item.box), [])
        if repeat == len(earlier):
            earlier.append(len(result))
            result.append(item)
        else:
            known = result[earlier[repeat]]
            result[earlier[repeat]] = dataclasses.replace(
                known,
                mask=item.mask if known.mask is None else known.mask,
                keypoints=known.keypoints or item.keypoints,
                surface_points=known.surface_points or item.surface_points,
            )
    return result
