"""Finds the records to train and validate on, or writes them. Test images are in neither."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import tensorflow as tf

from object_detection.config import label_map as label_maps
from object_detection.core import files, wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.data import class_numbering, convert
from object_detection.data.annotations import recognises, splits
from object_detection.data.annotations.sources import Options
from object_detection.data.records import own_records, tfrecord
from object_detection.data.records.writing import ShardWriter
from object_detection.engine import file_checks
from object_detection.engine.autoconfig import origin
from object_detection.outputs import Output

# Less than `convert` takes: few images are what limits most small sets.
_VAL_FRACTION = 0.125
_MOST_VAL_IMAGES = 1000
_SUBFOLDER = origin.RECORDS_FOLDER + "/"
_SPLITS = (splits.TRAIN, splits.VAL)


@dataclasses.dataclass(frozen=True)
class Records:
    """Each split is a list of files or patterns."""

    label_map: str
    train: Sequence[str]
    val: Sequence[str]
    are_converted: bool = False  # Here, from annotations.


@dataclasses.dataclass(frozen=True)
class Prepared:
    """`drafted` is where to read `records` until the output is swapped into place."""

    records: Records
    drafted: Records
    image_folders: Collection[str] = ()


def prepare(
    data: str,
    options: Mapping[str, Any],
    output: Output,
    progress: convert.Progress | None,
    settled: Mapping[bytes, str] | None = None,
    heritage: convert.Heritage | None = None,
) -> Prepared:
    """`data` is annotations, or a folder of records. Call it inside `output.staging`.

    `options` are keywords of `convert`. `settled` is from `earlier_draw`.
    """
    reading = dict(options)
    label_map, image_folders = reading.pop("label_map", None), frozenset[str]()
    if is_converted(data):
        if given := [f"--{name}" for name, value in reading.items() if value]:
            problem = f"These are records, which take no {' or '.join(given)}."
            raise InputError(problem, place=data, fix="Leave that out, or name the annotations.")
        records = _found_in(data, label_map)
        if heritage:
            records = _with_classes_of(heritage, records, output)
        if not records.val or (heritage and _trains_on_validation(records, settled or {})):
            records = _with_validation(records, output, settled or {})
    elif file_checks.kind_of(data) == file_checks.ANNOTATIONS:
        request = convert.Request(
            data,
            Options(**reading),
            label_map=label_map,
            default_val_fraction=_VAL_FRACTION,
            subfolder=_SUBFOLDER,
            settled=settled or {},
            heritage=heritage,
        )
        done = convert.write(request, output, progress)
        train, val = ([done.records[s]] if s in done.records else [] for s in _SPLITS)
        records = Records(done.label_map_path, train, val, are_converted=True)
        image_folders = done.image_folders
    else:
        raise InputError(
            "This is neither annotations nor a folder of records.",
            place=data,
            fix="Name the folder that holds the annotations, or train.record and its label map.",
        )
    return Prepared(records, _in_draft(records, output), image_folders)


def written_in(output: Output, split: str) -> list[str]:
    """The paths of the records that `prepare` wrote for a split."""
    names = own_records.with_shards(output, [_SUBFOLDER + convert.RECORD_NAMES[split]])
    return list(map(output.path, names))


def earlier_draw(output: Output) -> dict[bytes, str]:
    """The split of each image in the records that `prepare` wrote, as far as they can be read."""
    settled: dict[bytes, str] = {}
    for split in _SPLITS:
        for path in written_in(output, split):
            with contextlib.suppress(InputError):
                settled.update((own_records.image_key(e), split) for e in _examples([path]))
    return settled


def _in_draft(records: Records, output: Output) -> Records:
    with output.staging() as draft:

        def drafted(path: str) -> str:
            if not Path(path).is_relative_to(output.folder):
                return path
            moved = str(draft / Path(path).relative_to(output.folder))
            return moved if files.glob(moved) else path

        train, val = (list(map(drafted, paths)) for paths in (records.train, records.val))
        return Records(drafted(records.label_map), train, val)


def is_converted(data: str) -> bool:
    """Annotations win over records of unknown origin, as they may have a validation split."""
    if not (os.path.isdir(data) and file_checks.in_folder(data, file_checks.RECORDS)):
        return False
    label_map = Path(data, convert.LABEL_MAP_NAME)
    is_ours = label_map.exists() and class_numbering.is_from_conversion(label_map)
    return is_ours or not recognises(data)


def _found_in(folder: str, label_map: str | None) -> Records:
    by_split = collections.defaultdict(list)
    for path in file_checks.in_folder(folder, file_checks.RECORDS):
        by_split[splits.named_by([os.path.basename(path)])].append(path)
    train = by_split[splits.TRAIN] or by_split[splits.UNNAMED]
    if not train:
        fix = "Put `train` in the name of the records to train on."
        raise InputError("It has no training records.", place=folder, fix=fix)
    maps = [label_map] if label_map else file_checks.in_folder(folder, file_checks.LABEL_MAP)
    maps = [path for path in maps if os.path.basename(path) == convert.LABEL_MAP_NAME] or maps
    if len(maps) != 1:
        raise InputError(
            f"It has records, and {wording.counted(len(maps), 'label map')}.",
            place=folder,
            fix="Put their label map beside them, or name it with --label_map.",
        )
    return Records(maps[0], train, by_split[splits.VAL])


def _with_classes_of(heritage: convert.Heritage, records: Records, output: Output) -> Records:
    """With a label map of the model's ids, by which the names in the records are read."""
    own = label_maps.load(records.label_map, Findings())
    if heritage.classes.names.items() <= own.names.items():
        return records
    merged = class_numbering.merged(heritage.classes, own)
    has_moved = any(merged.match(name) != id_ for id_, name in own.names.items())
    if has_moved and any(map(own_records.has_only_ids, _examples([*records.train, *records.val]))):
        raise InputError(
            "These records name no classes, and their ids are not those of the model.",
            place=records.label_map,
            fix="Train on their annotations, or write the names to image/object/class/text.",
        )
    name = _SUBFOLDER + convert.LABEL_MAP_NAME
    output.claim([name])
    with output.staging() as draft:
        label_maps.save(merged, draft / name)
    return dataclasses.replace(records, label_map=output.path(name))


def _trains_on_validation(records: Records, settled: Mapping[bytes, str]) -> bool:
    keys = map(own_records.image_key, _examples(records.train))
    return splits.VAL in map(settled.get, keys)


def _with_validation(records: Records, output: Output, settled: Mapping[bytes, str]) -> Records:
    """Beside validation records of their own, none is drawn, and only settled images move."""
    total = tfrecord.count(records.train)
    count = 0 if records.val else min(round(total * _VAL_FRACTION), _MOST_VAL_IMAGES)
    if not (count or records.val):
        logger.warning("There are too few images for a validation set.")
        return records
    out = Path(output.path(_SUBFOLDER))
    if any(out.exists() and out.samefile(Path(path).parent) for path in records.train):
        raise InputError(
            "The records here would be overwritten by their split.",
            place=str(out),
            fix="Write to another folder, or add a val.record.",
        )
    names = {split: _SUBFOLDER + convert.RECORD_NAMES[split] for split in _SPLITS}
    output.retire(own_records.with_shards(output, names.values()))
    lots = set(random.Random(0).sample(range(total), count))
    # Copies of an image go where the first one goes.
    split_of, counts = dict(settled), collections.Counter[str]()
    with output.staging() as draft, contextlib.ExitStack() as stack:
        (draft / _SUBFOLDER).mkdir(exist_ok=True)
        writers = {s: stack.enter_context(ShardWriter(draft / name)) for s, name in names.items()}
        for number, example in enumerate(_examples(records.train)):
            drawn = splits.VAL if number in lots else splits.TRAIN
            split = split_of.setdefault(own_records.image_key(example), drawn)
            writers[split].write(example)
            counts[split] += 1
    train, val = (
        [str(out / path.name) for path in writers[split].files if counts[split]]
        for split in _SPLITS
    )
    if not val:
        logger.warning("There are too few different images for a validation set.")
    elif records.val:
        logger.info("Images that validated before still do, though the records are for training.")
    elif not settled:
        said = "%d of %d training images were drawn for validation, in %s."
        logger.info(said, counts[splits.VAL], total, out)
    return Records(records.label_map, train, [*records.val, *val])


def _examples(paths: Sequence[str]) -> Iterator[tf.train.Example]:
    every = (record for path in paths for record in tfrecord.read(path))
    return (tf.train.Example.FromString(record.content) for record in every)
