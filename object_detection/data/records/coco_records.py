"""COCO files as records with fixed names and shard counts, for `create_coco_tf_record`."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.data.annotations import coco, splits
from object_detection.data.annotations.gathering import Part
from object_detection.data.annotations.reading import Reading
from object_detection.data.annotations.sources import Options, Source
from object_detection.data.annotations.types import AnnotatedImage, Keypoint
from object_detection.data.records import own_records, writing

_PERSON = "person"


@dataclasses.dataclass(frozen=True)
class Split:
    """One set of shards. The keypoint and DensePose files add to the objects of `annotations`."""

    name: str
    shards: int
    annotations: str
    images: str = ""
    keypoints: str = ""
    dense_pose: str = ""
    only_people: bool = False
    only_images_with_people: bool = False


def write(wanted: Sequence[Split], out: str, *, masks: bool, overwrite: bool = False) -> None:
    """Writes all splits that have annotations, or none if one is at fault."""
    given = [split for split in wanted if split.annotations]
    if not given:
        raise InputError("No annotation file was given.", fix="Set --train_annotations_file.")
    if files.is_url(out):
        raise InputError("This is not a local folder.", place=out, fix="Copy the records there.")
    output = own_records.output_in(out, overwrite)
    output.retire(own_records.with_shards(output, [split.name for split in given]))
    with output.staging() as stage:
        for split in given:
            source = Source(split.annotations, Options(split.images or None, "coco"))
            reading = source.start()
            images = _images(split, source, reading)
            if split.only_images_with_people:
                images = (i for i in images if any(o.name == _PERSON for o in i.objects))
            if split.only_people:
                images = map(_with_people_only, images)
            count = _write_split(split, images, reading, stage, masks)
            reading.deep_images.warn_of_flat(None, reading.tally.findings)
            reading.tally.summary().report()
            logger.info("%s: %d images in %d shards.", split.name, count, split.shards)


def _images(split: Split, source: Source, reading: Reading) -> Iterator[AnnotatedImage]:
    paths = map(files.native, (split.annotations, split.keypoints, split.dense_pose))
    parts = [Part(os.path.abspath(path), splits.UNNAMED) for path in dict.fromkeys(paths) if path]
    entries = coco.read_files(reading, parts, unlabelled=True)
    for _, image in source.mended(entries, reading, decode=True):
        if image.content:
            yield _with_keypoints(image, reading.keypoint_names)
    for missing in reading.missing_images.values():
        problem, fix = f"Images that were not found: {missing}.", "Check the --*_image_dir flags."
        reading.tally.fail(InputError(problem, place=split.images or source.path, fix=fix))


def _with_keypoints(image: AnnotatedImage, names: Sequence[str]) -> AnnotatedImage:
    """Gives objects without keypoints unlabelled ones, as a decoder expects them on all."""
    unlabelled = tuple(Keypoint(0.0, 0.0, 0, name) for name in names)
    objects = (
        dataclasses.replace(item, keypoints=item.keypoints + unlabelled[len(item.keypoints) :])
        for item in image.objects
    )
    return dataclasses.replace(image, objects=tuple(objects))


def _with_people_only(image: AnnotatedImage) -> AnnotatedImage:
    return dataclasses.replace(image, objects=tuple(o for o in image.objects if o.name == _PERSON))


def _write_split(
    split: Split, images: Iterator[AnnotatedImage], reading: Reading, stage: Path, masks: bool
) -> int:
    count = 0
    with contextlib.ExitStack() as stack:
        writers = writing.open_sharded_output_tfrecords(stack, stage / split.name, split.shards)
        for image in images:
            example = writing.to_example(
                image,
                {o.name: reading.numbered_classes.get(o.name, 0) for o in image.objects},
                masks=masks,
                dense_pose=bool(split.dense_pose),
            )
            writers[count % split.shards].write(example.SerializeToString(deterministic=True))
            count += 1
    return count
