"""Gives a pipeline its `model.pixel_range`: that of its run, or one that fits its records."""

from __future__ import annotations

import contextlib
import copy
import itertools
import os
from collections.abc import Iterator, Sequence

from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.data import pixel_range
from object_detection.data.pixel_range import FIELD, PixelRange
from object_detection.data.records import examples, tfrecord
from object_detection.data.records.examples import Example
from object_detection.data.records.tfrecord import Location, Record
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_FILES_PROBED, _RECORDS_PROBED = 8, 4  # To see whether any image has more than 8 bits.
_RECORDS_MEASURED = 256


def settle(pipeline: TrainEvalPipelineConfig, resumed: files.PathLike | None = None) -> None:
    """Sets the range if it is unset. The run in the folder `resumed` keeps the one that it had."""
    model = pipeline.model
    earlier = None if resumed is None else _of_run(resumed)
    with contextlib.suppress(InputError):  # The checks report bad paths, and an invalid range.
        if not model.HasField("pixel_range"):
            _set(pipeline, earlier or _of_records(pipeline, measure=resumed is None))
        if used := PixelRange.of_model(model):
            logger.info("Images of more than 8 bits are scaled from %s (%s).", used, FIELD)
        if earlier and used != earlier:
            logger.warning("%s has changed: so far the run was trained with %s.", FIELD, earlier)


def inherited(pipeline: TrainEvalPipelineConfig, prefix: str) -> TrainEvalPipelineConfig:
    """A copy of a user's config, with the range that the run of checkpoint `prefix` found."""
    pipeline = copy.deepcopy(pipeline)
    if not pipeline.model.HasField("pixel_range"):
        folder = os.path.dirname(prefix) or "."
        is_inner = os.path.basename(folder) in ("best", "checkpoint")
        _set(pipeline, _of_run(os.path.dirname(folder) or "." if is_inner else folder))
    return pipeline


def _set(pipeline: TrainEvalPipelineConfig, found: PixelRange | None) -> None:
    if found:
        pipeline.model.pixel_range.black, pipeline.model.pixel_range.white = found


def _of_run(folder: files.PathLike) -> PixelRange | None:
    """The range of a run, or of an export, whose config is not in a subfolder."""
    for name in ("run/pipeline.config", "pipeline.config"):
        if files.exists(path := f"{files.native(folder).rstrip('/')}/{name}"):
            with contextlib.suppress(InputError):  # Whatever needs that config reports its faults.
                return PixelRange.of_model(pipelines.load(path, findings=Findings()).model)
    return None


def _of_records(pipeline: TrainEvalPipelineConfig, measure: bool) -> PixelRange | None:
    """The same records are read each time, so that all workers of a run agree."""
    patterns = pipeline.train_input_reader.tf_record_input_reader.input_path
    groups = [files.glob(pattern) for pattern in patterns]
    probed = [
        example
        for paths in groups
        for path in paths[:: -(-len(paths) // _FILES_PROBED) or 1]
        for example in _examples(itertools.islice(tfrecord.read(path), _RECORDS_PROBED))
    ]
    ranges = [example.scaled_from for example in probed if example.scaled_from]
    if measure and any(example.header.is_deep for example in probed):
        measured = [*probed, *_examples(_evenly_spaced([*itertools.chain(*groups)]))]
        if found := pixel_range.fitting(e.header.levels for e in measured if e.header.levels):
            ranges.append(found)
    return PixelRange.spanning(ranges) if ranges else None


def _examples(records: Iterator[Record]) -> Iterator[Example]:
    with contextlib.suppress(InputError):  # The checks report faulty records.
        for record in records:
            yield examples.examine(record, None, decode=False)


def _evenly_spaced(paths: Sequence[str]) -> Iterator[Record]:
    stride = -(-tfrecord.count(paths) // _RECORDS_MEASURED)
    locations = (
        Location(path, number, offset)
        for path in paths
        for number, (offset, _) in enumerate(tfrecord.spans(path), 1)
    )
    for location in itertools.islice(locations, 0, None, stride):
        yield next(tfrecord.read(location.path, location))
