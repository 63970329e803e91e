"""The data that is scored: a config's records, or records or annotations that a user names."""

from __future__ import annotations

import copy
import math
import os
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from object_detection.builders import batch_builder
from object_detection.config import label_map as label_maps
from object_detection.core import files, wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.data.annotations import AnnotatedImage, splits, summary
from object_detection.data.annotations.sources import Options, Source
from object_detection.data.pixel_range import PixelRange
from object_detection.data.records import faults, tfrecord, writing
from object_detection.engine import file_checks
from object_detection.engine.evaluation import image_results
from object_detection.ops import resize
from object_detection.protos.input_reader_pb2 import PNG_MASKS, InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.types import Found, ImageResult

_BY_PREFERENCE = (splits.TEST, splits.VAL, splits.TRAIN)
_NOTHING = Found(np.zeros((0, 4)), np.zeros(0, int), np.zeros(0))


class Data(NamedTuple):
    """Records or annotations that a user names, which part of them, and how to read them."""

    path: str
    split: str | None
    reading: Options


def of_flags(path: str | None, split: str | None, reading: Options) -> Data | None:
    if not path and (split or reading != Options()):
        raise InputError(
            "--split and the flags for annotations describe --data.", fix="Give --data too."
        )
    return Data(path, split, reading) if path else None


def redirect(
    reader: InputReader, given: Data, pipeline: TrainEvalPipelineConfig, scratch: str
) -> None:
    """Makes `reader` read other data. Annotations become records in the folder `scratch`.

    The reader keeps its label map: class names in the data are matched to the model's ids.
    """
    data, split, reading = given
    reader.label_map_path = reader.label_map_path or pipeline.train_input_reader.label_map_path
    if records := _record_files(data):
        named = {path: splits.named_by([os.path.basename(path)]) for path in records}
        if os.path.isdir(files.native(data)) and any(named.values()):
            chosen = _choose(set(named.values()), split, data)
            records = [path for path in records if named[path] == chosen]
    else:
        found = summary.images_by_split(Source(data, reading), for_training=split == splits.TRAIN)
        deep_range = PixelRange.of_model(pipeline.model)
        records = _write(found[_choose(found, split, data)], reader, data, scratch, deep_range)
    reader.tf_record_input_reader.input_path[:] = records
    reader.ClearField("sample_1_of_n_examples")
    reader.ClearField("sample_from_datasets_weights")


def image_count(reader: InputReader) -> int:
    records = tfrecord.count(tfrecord.expand(reader.tf_record_input_reader.input_path))
    return math.ceil(records / max(reader.sample_1_of_n_examples, 1))


def whole_images(
    pipeline: TrainEvalPipelineConfig, reader: InputReader
) -> Iterator[tuple[np.ndarray, ImageResult]]:
    """Each image as uint8 RGB, unresized, with its result, in which nothing is found yet."""
    config = copy.deepcopy(pipeline.eval_config)
    config.retain_original_images = False
    batches = batch_builder.evaluation_batches(
        config, reader, pipeline.model, resize.PadToMultiple(1), batch_size=1
    )
    with faults.explaining(reader):
        for batch in batches:
            image = batch.inputs.images.numpy()[0].astype(np.uint8)
            (result,) = image_results.beside_truth(batch, iter([_NOTHING]), with_masks=True)
            yield image, result._replace(pixels=image.copy)


def _record_files(data: str) -> list[str]:
    """The records that `data` is or holds, or none if it is to be read as annotations."""
    path = files.native(data)
    if files.is_url(path) or file_checks.kind_of(path) == file_checks.RECORDS:
        return [data]
    return file_checks.in_folder(path, file_checks.RECORDS) if os.path.isdir(path) else []


def _choose(available: Collection[str], wanted: str | None, data: str) -> str:
    known = [split for split in _BY_PREFERENCE if split in available]
    if not known:
        raise InputError("There is no image to evaluate.", place=data)
    if wanted and wanted not in known:
        fix = f"Choose from what it has: {wording.listed(known)}."
        raise InputError(f"It has no {wanted} split.", place=data, fix=fix)
    if not wanted and len(known) > 1:
        logger.info("Scoring the %s split of %s. --split picks another.", known[0], data)
    return wanted or known[0]


def _write(
    images: Sequence[AnnotatedImage],
    reader: InputReader,
    data: str,
    scratch: str,
    deep_range: PixelRange | None,
) -> list[str]:
    if not reader.label_map_path:
        raise InputError(
            "The model has no label map, so the class names in these annotations mean nothing.",
            place=data,
            fix="Set label_map_path in the model's config.",
        )
    if lost := [image.name for image in images if image.content is None]:
        problem = f"These images were not found: {wording.listed(lost)}."
        raise InputError(problem, place=data, fix="Name their folder with --images.")
    names = {item.name for image in images for item in image.objects}
    label_map = label_maps.load(reader.label_map_path, Findings())
    # The checks of the records then report the names that the model does not know.
    ids = {name: label_map.match(name) or 0 for name in names}
    if names and not any(ids.values()):
        raise InputError(
            f"The model knows none of its classes: {wording.listed(map(repr, sorted(names)))}."
            f" It has {wording.listed(map(repr, label_map.names.values()))}.",
            place=data,
            fix="Classes are matched by name. Rename those of the data, or train on it first.",
        )
    examples = (
        writing.to_example(
            image,
            ids,
            masks=reader.load_instance_masks,
            num_keypoints=reader.num_keypoints,
            deep_range=deep_range,
        )
        for image in images
    )
    reader.mask_type = PNG_MASKS
    return list(map(str, writing.write_records(os.path.join(scratch, "data.record"), examples)))
