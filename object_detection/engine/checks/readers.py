"""Finds the files that an input reader names, and blames a wrong one on the field that names it."""

from __future__ import annotations

import contextlib

from object_detection.builders import reader_builder
from object_detection.config import label_map
from object_detection.config.label_map import LabelMap
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.data.records import tfrecord
from object_detection.protos.input_reader_pb2 import InputReader

_RECORDS, _MAP = "tf_record_input_reader.input_path", "label_map_path"
_MAP_HERE = "Name the label map here, and records in `input_path`."
_SWAP = "Swap the values of `input_path` and `label_map_path`."


def missing(reader: InputReader, field: str) -> list[InputError]:
    """An error for each path that leads nowhere. `field` is the reader's own."""
    found = Findings()
    if reader.label_map_path:
        with found.catching():
            _require_map(reader.label_map_path, f"{field}.{_MAP}")
    with found.catching():
        for pattern in reader_builder.input_patterns(reader, field):
            with found.catching():
                tfrecord.expand([pattern], f"{field}.{_RECORDS}")
    return found.errors


def records(reader: InputReader) -> list[str]:
    """The record files that there are. `missing` reports the others."""
    paths = []
    for pattern in reader.tf_record_input_reader.input_path:
        with contextlib.suppress(InputError):
            paths += files.glob(pattern)
    return paths


def names(reader: InputReader, field: str, findings: Findings) -> LabelMap | None:
    """The reader's label map, if it is there and sound. A fault in it goes to `findings`."""
    path = reader.label_map_path
    try:
        _require_map(path, field)
    except InputError:  # `missing` reports it.
        return None
    try:
        return label_map.load(path, findings)
    except InputError as error:
        fault = error
    if _holds_records(path):
        fix = _SWAP if any(map(_is_label_map, records(reader)[:1])) else _MAP_HERE
        fault = InputError("It holds records, not a label map.", place=path, fix=fix)
    findings.errors.append(_blamed(fault, f"{field}.{_MAP}") if fault.place == path else fault)
    return None


def blame_records(error: InputError, reader: InputReader, field: str) -> InputError:
    """Adds the field to a survey's fault, if that is about a file that holds no records at all."""
    if not isinstance(error, tfrecord.NotRecordsError):
        return error
    if _is_label_map(error.place):
        swapped = _holds_records(reader.label_map_path)
        fix = _SWAP if swapped else "Name the records here, and the map in `label_map_path`."
        error = InputError("It is a label map, not a record file.", place=error.place, fix=fix)
    return _blamed(error, f"{field}.{_RECORDS}")


def _require_map(path: str, field: str) -> None:
    if not files.exists(path):
        error = tfrecord.no_such_file(path, field)
        if _holds_records(path):
            problem = f'"{path}" is a pattern of record files, not a label map.'
            error = InputError(problem, place=field, fix=_MAP_HERE)
        raise error


def _blamed(error: InputError, field: str) -> InputError:
    return InputError(error.problem, place=f'{field} ("{error.place}")', fix=error.fix)


def _holds_records(pattern: str) -> bool:
    with contextlib.suppress(InputError):
        return any(map(tfrecord.starts_with_a_record, files.glob(pattern)[:1]))
    return False


def _is_label_map(path: str) -> bool:
    with contextlib.suppress(InputError):
        return bool(label_map.load(path, Findings()))
    return False
