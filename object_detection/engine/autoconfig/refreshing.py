"""Keeps the records of a fitted config up to date with the data that they were made from."""

from __future__ import annotations

import dataclasses
import filecmp
import functools
import os
import shlex
from pathlib import Path
from typing import Any

from object_detection.config import label_map as label_maps
from object_detection.core import files, wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.data import convert
from object_detection.data.annotations import splits
from object_detection.data.pixel_range import PixelRange
from object_detection.data.records import own_records
from object_detection.engine.autoconfig import origin, records
from object_detection.engine.autoconfig.origin import Origin
from object_detection.outputs import Output, format_v1, ledger
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


class NewClassesError(InputError):
    pass


def output_in(folder: Path, data: str, options: dict[str, Any], overwrite: bool) -> Output:
    recognises = functools.partial(_is_from_init, folder)
    return own_records.output_in(folder, overwrite, [data, options.get("label_map")], recognises)


def prepare(
    made: Origin,
    output: Output,
    progress: convert.Progress | None,
    settled: dict[bytes, str] | None = None,
    heritage: convert.Heritage | None = None,
) -> records.Prepared:
    """Drafts the records, and their origin."""
    with output.staging() as draft:
        before = _listing(made, output)  # A file that changes meanwhile is then noticed next time.
        prepared = records.prepare(made.data, made.options, output, progress, settled, heritage)
        found = sorted(origin.relative(path, made.data) for path in prepared.image_folders)
        made = dataclasses.replace(made, image_folders=found)
        dataclasses.replace(made, listing=_listing(made, output) | before).save(draft)
    return prepared


def refresh(
    pipeline: TrainEvalPipelineConfig,
    made: Origin,
    data: str,
    options: dict[str, Any],
    folder: Path,
    progress: convert.Progress | None,
    overwrite: bool,
) -> None:
    """Converts `data` again if it has changed or the records are damaged, and says so.

    Classes keep their ids, and images their split. `pipeline` is pointed at the records.
    """
    kept = {
        name: value
        for name, value in made.options.items()
        if name not in ("images", "label_map") or os.path.exists(value)  # They may have moved.
    }
    now = dataclasses.replace(made, data=data, options=kept | options)
    output = output_in(folder, data, now.options, overwrite)
    if not os.path.exists(data):
        logger.warning("%s is not there, so its records are used as they were written.", data)
    elif reason := _reason_to_convert(made, now, output):
        _convert_again(pipeline, now, output, progress, reason)
    else:
        logger.info("The data is as it was, so its config and records in %s are used.", folder)
    _follow_shards(pipeline.train_input_reader, output, splits.TRAIN)
    for reader in pipeline.eval_input_reader:
        _follow_shards(reader, output, splits.VAL)


def _reason_to_convert(made: Origin, now: Origin, output: Output) -> str:
    if made.listing is None:
        return "Nothing tells whether the data has changed since its records were written."
    if changed := origin.differences(made.listing, _listing(now, output)):
        return f"The data has changed. {changed}"
    if flags := [f"--{name}" for name, value in now.options.items() - made.options.items()]:
        return f"The records were written without this {' and '.join(sorted(flags))}."
    written = filter(_is_in_records_folder, ledger.read(output.folder))
    changed_since = [name for name in written if not output.is_intact(name)]
    if edited := [
        name for name in changed_since if output.matching(name) and not output.owns(name)
    ]:
        logger.warning("These have been edited, and are used as they are: %s.", ", ".join(edited))
    if lost := [name for name in changed_since if name not in edited]:
        return f"Missing or damaged in {output.folder}: {wording.listed(lost)}."
    return ""


def _convert_again(
    pipeline: TrainEvalPipelineConfig,
    now: Origin,
    output: Output,
    progress: convert.Progress | None,
    reason: str,
) -> None:
    logger.info("%s Reading %s again.", reason, now.data)
    path, heritage = pipeline.train_input_reader.label_map_path, None
    known = _classes(path)
    if now.start and known:
        deep_range = PixelRange.of_model(pipeline.model)
        heritage = convert.Heritage(label_maps.load(path, Findings()), deep_range)
    with output.staging():
        prepared = prepare(now, output, progress, records.earlier_draw(output), heritage)
        found = _classes(prepared.drafted.label_map)
        if new := [name for id_, name in found.items() if known and known.get(id_) != name]:
            raise NewClassesError(
                f"It has classes that the run lacks, or under other ids: {wording.listed(new)}. "
                "Nothing was changed.",
                place=now.data,
                fix=f"Train in a new --model_dir, and add --from {shlex.quote(output.folder)} to "
                "start there from this run's weights. To go on without the change, "
                f"give {output.path('pipeline.config')} in place of the data.",
            )
        is_same = _is_same(prepared)
    if not is_same:
        logger.warning("%s The records were written again, and the run goes on with them.", reason)
    _report_unread(pipeline, prepared.records, output)


def _is_same(prepared: records.Prepared) -> bool:
    old, new = (
        [path for pattern in (*each.train, *each.val) for path in files.glob(pattern)]
        for each in (prepared.records, prepared.drafted)
    )
    is_equal = functools.partial(filecmp.cmp, shallow=False)
    return len(old) == len(new) and all(map(is_equal, old, new))


def _report_unread(
    pipeline: TrainEvalPipelineConfig, found: records.Records, output: Output
) -> None:
    """Such as a new file among the user's own records, or a first validation set."""
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader]
    for reader, split in zip(readers, (splits.TRAIN, splits.VAL), strict=False):
        _follow_shards(reader, output, split)
    patterns = (path for reader in readers for path in reader.tf_record_input_reader.input_path)
    read = {Path(path) for pattern in patterns for path in files.glob(pattern)}
    there = (path for pattern in (*found.train, *found.val) for path in files.glob(pattern))
    if unread := [path for path in there if Path(path) not in read]:
        logger.warning(
            "The config does not name these records: %s. To use them, add them to an input_path.",
            wording.listed(unread),
        )


def _follow_shards(reader: InputReader, output: Output, split: str) -> None:
    """The number of shards is in their names, and changes as the data grows."""
    paths = reader.tf_record_input_reader.input_path
    start = Path(output.path(f"{origin.RECORDS_FOLDER}/{convert.RECORD_NAMES[split]}")).as_posix()
    ours = [path for path in paths if Path(path).as_posix().startswith(start)]
    if not all(map(files.glob, ours)) and (written := records.written_in(output, split)):
        paths[:] = [*written, *(path for path in paths if path not in ours)]


def _classes(label_map: str) -> dict[int, str]:
    is_there = label_map and files.exists(label_map)
    return label_maps.load(label_map, Findings()).names if is_there else {}


def _listing(made: Origin, output: Output) -> origin.Listing:
    if records.is_converted(made.data):
        return origin.list_records(made.data)
    if not os.path.exists(made.data):
        raise files.missing(made.data)
    return origin.list_annotations(made.data, made.options, made.image_folders, Path(output.folder))


def _is_in_records_folder(name: str) -> bool:
    return name.startswith(origin.RECORDS_FOLDER + "/") and name != origin.NAME


def _is_from_init(folder: Path, path: str) -> bool:
    name = Path(path).relative_to(folder).as_posix()
    if name == origin.NAME:
        return origin.read(folder) is not None
    if not _is_in_records_folder(name):
        return False
    if own_records.recognises(path):
        return True
    # The split of a user's records holds their examples, which nothing tells from the originals.
    return (
        os.path.basename(path).startswith(("train.record", "val.record"))
        and format_v1.is_unlisted(str(folder), origin.NAME)
        and (made := origin.read(folder)) is not None
        and records.is_converted(made.data)
        and format_v1.is_untouched_since(path, str(folder / origin.NAME))
    )
