"""Finds the records to train and validate on, or writes them. Test images are in neither."""

from __future__ import annotations

import collections
import dataclasses
import os
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import tensorflow as tf

from object_detection.config import files, spelling
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.data import class_numbering, convert, record_files, record_writer
from object_detection.data.annotations import recognises, splits
from object_detection.engine import file_checks

# Less than `convert` takes: few images are what limits most small sets.
_VAL_FRACTION = 0.125
_MOST_VAL_IMAGES = 1000


@dataclasses.dataclass(frozen=True)
class Records:
    """Each split is a list of files or patterns."""

    label_map: str
    train: Sequence[str]
    val: Sequence[str]


def prepare(
    data: str, out: Path, images: files.PathLike | None, progress: convert.Progress | None
) -> Records:
    """`data` is annotations, or a folder of records. New records go into the folder `out`."""
    if _is_converted(data):
        return _with_validation(_found_in(data), out)
    if file_checks.kind_of(data) != file_checks.ANNOTATIONS:
        raise InputError(
            "This is neither annotations nor a folder of records.",
            place=data,
            fix="Name the folder that holds the annotations, or train.record and its label map.",
        )
    done = convert.convert(data, out, images, default_val_fraction=_VAL_FRACTION, progress=progress)
    train, val = (
        [done.records[s]] if s in done.records else [] for s in (splits.TRAIN, splits.VAL)
    )
    return Records(done.label_map_path, train, val)


def _is_converted(data: str) -> bool:
    """Annotations win over records of unknown origin, as they may have a validation split."""
    if not (os.path.isdir(data) and _of_kind(data, file_checks.RECORDS)):
        return False
    label_map = Path(data, convert.LABEL_MAP_NAME)
    is_ours = label_map.exists() and class_numbering.is_from_conversion(label_map)
    return is_ours or not recognises(data)


def _of_kind(folder: str, kind: str) -> list[str]:
    return [path for path in file_checks.in_folder(folder) if file_checks.kind_of(path) == kind]


def _found_in(folder: str) -> Records:
    by_split = collections.defaultdict(list)
    for path in _of_kind(folder, file_checks.RECORDS):
        by_split[splits.named_by([os.path.basename(path)])].append(path)
    train = by_split[splits.TRAIN] or by_split[splits.UNNAMED]
    if not train:
        fix = "Put `train` in the name of the records to train on."
        raise InputError("It has no training records.", place=folder, fix=fix)
    maps = _of_kind(folder, file_checks.LABEL_MAP)
    maps = [path for path in maps if os.path.basename(path) == convert.LABEL_MAP_NAME] or maps
    if len(maps) != 1:
        raise InputError(
            f"It has records, and {spelling.counted(len(maps), 'label map')}.",
            place=folder,
            fix=f"Put their label map beside them, as {convert.LABEL_MAP_NAME}.",
        )
    return Records(maps[0], train, by_split[splits.VAL])


def _with_validation(records: Records, out: Path) -> Records:
    if records.val:
        return records
    total = record_files.count(records.train)
    count = min(round(total * _VAL_FRACTION), _MOST_VAL_IMAGES)
    if not count:
        logger.warning("There are too few images for a validation set.")
        return records
    if any(out.exists() and out.samefile(Path(path).parent) for path in records.train):
        raise InputError(
            "The records here would be overwritten by their split.",
            place=str(out),
            fix="Write to another folder, or add a val.record.",
        )
    drawn = set(random.Random(0).sample(range(total), count))

    def examples(is_drawn: bool) -> Iterator[tf.train.Example]:
        every = (record for path in records.train for record in record_files.read(path))
        for number, record in enumerate(every):
            if (number in drawn) == is_drawn:
                yield tf.train.Example.FromString(record.content)

    train, val = (
        list(
            map(
                str,
                record_writer.write_records(out / convert.RECORD_NAMES[split], examples(is_val)),
            )
        )
        for split, is_val in ((splits.TRAIN, False), (splits.VAL, True))
    )
    logger.info("%d of %d training images were drawn for validation, in %s.", count, total, out)
    return Records(records.label_map, train, val)
