"""TFRecord files, read record by record so that damage has a number and a byte offset.

A record is its length (8 bytes), the length's checksum (4), its content, and the content's
checksum (4). TensorFlow's reader takes a file cut inside the first 12 for a whole one.
"""

from __future__ import annotations

import contextlib
import os
import pathlib
import struct
from collections.abc import Iterable, Iterator
from typing import BinaryIO, NamedTuple

import google_crc32c

from object_detection.core import files, wording
from object_detection.core.errors import InputError, InputOSError, InputRuntimeError

MAX_RECORD_BYTES = 1 << 30

_NAMES_COMPARED = 2000
_HEADER = struct.Struct("<QI")
_FOOTER = struct.Struct("<I")

_UNPACK = "Unpack it, and name the record files that it holds."
_CONVERT = "Make records from it with `object-detection convert`; renaming does not convert."
_OTHER_KINDS = [
    (
        (b"\x1f\x8b", b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda"),
        "compressed with gzip or zlib",
        "Decompress it, or write the records without a compression type.",
    ),
    ((b"PK\x03\x04", b"Rar!", b"7z\xbc\xaf"), "an archive", _UNPACK),
    (
        (b"version https://git-lfs",),
        "a Git LFS pointer",
        "Run `git lfs pull` to fetch the file that it stands for.",
    ),
    (
        (b"<!doctype html", b"<!DOCTYPE html", b"<html"),
        "a web page",
        "Download it again, from the link to the raw file.",
    ),
    (
        (b"\xff\xd8\xff", b"\x89PNG"),
        "an image",
        "Make records from images and their annotations with `object-detection convert`.",
    ),
    ((b"\xff\xfe", b"\xfe\xff"), "text", _CONVERT),
]


class NotRecordsError(InputError):
    """The path is of something else than a record file. The path is the error's `place`."""


class _FolderError(NotRecordsError, InputOSError):
    pass


class Location(NamedTuple):
    """Where a record is. Numbers count from 1 in each file."""

    path: str
    number: int
    offset: int

    def __str__(self) -> str:
        return f"{self.path}, record {self.number} (byte {self.offset})"


class Record(NamedTuple):
    location: Location
    content: bytes


def expand(patterns: Iterable[str], field: str = "input_path") -> list[str]:
    """The files that each of `patterns` matches, sorted. One that matches nothing is an error."""
    paths = []
    for pattern in patterns:
        matches = files.glob(pattern)
        if not matches:
            raise no_such_file(pattern, field)
        paths += matches
    return paths


def no_such_file(pattern: str, field: str) -> InputError:
    """The error for a path in a config that leads nowhere, with the likeliest correction."""
    fix = "Correct the path."
    if "PATH_TO_BE_CONFIGURED" in pattern:
        fix = "Replace PATH_TO_BE_CONFIGURED with the real path."
    elif pattern and not files.is_url(pattern) and (meant := _likely_meant(pattern)):
        fix += f' Did you mean "{meant}"?'
    start = "" if files.is_url(pattern) else f" (the working directory is {os.getcwd()})"
    problem = f'No file matches "{pattern}"{start}.'
    return InputRuntimeError(problem, place=field, fix=fix)


def read(path: str, start: Location | None = None) -> Iterator[Record]:
    """Yields each record of a file, or each from `start` on, with both checksums verified."""
    with _opened(path) as stream:
        for location, length in _frames(stream, start or Location(path, 1, 0)):
            content = stream.read(length)
            if _FOOTER.unpack(stream.read(_FOOTER.size))[0] != _checksum(content):
                raise _damage(location, "its content does not match its checksum")
            yield Record(location, content)


def spans(path: str) -> Iterator[tuple[int, int]]:
    """Each record's offset and content length. Reading headers alone finds cuts, not bad bytes."""
    with _opened(path) as stream:
        for location, length in _frames(stream, Location(path, 1, 0)):
            yield location.offset, length


def count(paths: Iterable[str]) -> int:
    """The number of records in `paths`, from their headers alone."""
    return sum(1 for path in paths for _ in spans(path))


def size(path: str) -> int:
    """The file's length in bytes."""
    with _opened(path) as stream:
        return _size(stream)


def after(record: Record) -> Location:
    """Where the record that follows `record` starts."""
    path, number, offset = record.location
    return Location(path, number + 1, offset + _HEADER.size + len(record.content) + _FOOTER.size)


def starts_with_a_record(path: str) -> bool:
    with _opened(path) as stream:
        return _length(stream.read(_HEADER.size)) is not None


def _likely_meant(pattern: str) -> str | None:
    if files.glob(f"{pattern}-*-of-*"):
        return f"{pattern}-*"
    path = pathlib.Path(files.native(pattern))
    if os.path.isdir(path.parent) and os.access(path.parent, os.R_OK):
        names = os.listdir(path.parent)[:_NAMES_COMPARED]
        if nearest := wording.nearest(path.name, names):
            return str(path.parent / nearest)
    # The path may be from another machine, or be meant from a folder further up.
    tails = [pathlib.Path(*path.parts[start:]) for start in range(1, len(path.parts))]
    guesses = [*tails, *(folder / path for folder in pathlib.Path.cwd().parents)]
    return next((str(guess) for guess in guesses if files.glob(guess)), None)


@contextlib.contextmanager
def _opened(path: str) -> Iterator[BinaryIO]:
    if files.is_url(path):
        with files.remote(path) as gfile, gfile.GFile(path, "rb") as remote:
            yield remote
        return
    if os.path.isdir(path):
        raise _FolderError(
            "This is a folder, not a record file.",
            place=path,
            fix=f'Name the files in it, as in "{os.path.join(path, "*.record")}".',
        )
    try:
        with open(path, "rb") as stream:
            yield stream
    except OSError as error:
        if isinstance(error, InputError):
            raise
        problem = f"It cannot be read: {error.strerror or error}."
        fix = "Check the path, its permissions and the disk."
        raise InputOSError(problem, place=path, fix=fix) from error


def _size(stream: BinaryIO) -> int:
    stream.seek(0, os.SEEK_END)
    return stream.tell()


def _frames(stream: BinaryIO, location: Location) -> Iterator[tuple[Location, int]]:
    """Yields each location and content length, with `stream` at the start of the content."""
    total = _size(stream)
    while location.offset < total:
        stream.seek(location.offset)
        header = stream.read(_HEADER.size)
        length = _length(header)
        if length is None:
            if location.offset == 0:
                _refuse_other_kinds(location.path, header + stream.read(500))
            if len(header) < _HEADER.size:
                raise _damage(location, "the file ends inside its header")
            raise _damage(location, "its header does not match its checksum")
        end = location.offset + _HEADER.size + length + _FOOTER.size
        if end > total:
            raise _damage(location, f"the file ends {end - total} bytes before the record does")
        if length > MAX_RECORD_BYTES:
            raise InputError(
                f"The record has {length:,} bytes; the limit is {MAX_RECORD_BYTES:,}.",
                place=str(location),
                fix="Store a smaller image, and masks as PNG.",
            )
        yield location, length
        location = Location(location.path, location.number + 1, end)


def _length(header: bytes) -> int | None:
    if len(header) < _HEADER.size:
        return None
    length, checksum = _HEADER.unpack(header)
    return length if checksum == _checksum(header[:8]) else None


def _checksum(data: bytes) -> int:
    """CRC-32C, rotated and offset as the format prescribes."""
    crc = google_crc32c.value(data)
    return (((crc >> 15) | (crc << 17)) + 0xA282EAD8) & 0xFFFFFFFF


def _damage(location: Location, what: str) -> InputError:
    return InputError(
        f"The record is damaged: {what}.",
        place=str(location),
        fix="Copy or download the file again, or write it again and close the writer.",
    )


def _refuse_other_kinds(path: str, head: bytes) -> None:
    # The upper bytes of a real record's length are zeros, so this is a record with a bad header.
    if head[5:8] == b"\0\0\0" and not head.startswith((b"\x1f\x8b", b"PK\x03\x04")):
        return
    for signatures, kind, fix in _OTHER_KINDS:
        if head.lstrip().startswith(signatures):
            raise NotRecordsError(
                f"This is not a TFRecord file: it is {kind}.", place=path, fix=fix
            )
    if len(head) >= _HEADER.size and b"\0" not in head:
        raise NotRecordsError(
            f"This is not a TFRecord file: it is text that starts with {repr(head[:40])[1:]}.",
            place=path,
            fix=_CONVERT,
        )
