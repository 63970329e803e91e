"""Annotated images as `tf.train.Example` records, written in shards."""

from __future__ import annotations

import contextlib
import hashlib
import io
import math
import os
from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image

from object_detection.data.annotations.pictures import encode_for_record
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject, Keypoint
from object_detection.data.pixel_range import LEVELS_KEY, RANGE_KEY, PixelRange

SHARD_BYTES = 200 * 2**20
_UNLABELLED = Keypoint(0.0, 0.0, visibility=0)


def to_example(
    image: AnnotatedImage,
    class_ids: Mapping[str, int],
    *,
    masks: bool | None = None,
    num_keypoints: int | None = None,
    dense_pose: bool = False,
    deep_range: PixelRange | None = None,
) -> tf.train.Example:
    """Returns the record of one image.

    A decoder expects a mask, and `num_keypoints` points, for every object of a set or for none.
    An object without a mask gets its box as one, with a mask weight of 0, and missing keypoints
    are unlabelled. By default both arguments follow this image's own objects.
    `deep_range` is that of the data set, for its images of more than 8 bits.
    """
    objects = image.objects
    if masks is None:
        masks = any(item.mask is not None for item in objects)
    if num_keypoints is None:
        num_keypoints = max((len(item.keypoints) for item in objects), default=0)
    picture = encode_for_record(image, deep_range)
    example = tf.train.Example()
    feature = example.features.feature

    def put_bytes(key: str, values: Iterable[bytes]) -> None:
        feature["image/" + key].bytes_list.value.extend(values)

    def put_text(key: str, values: Iterable[str]) -> None:
        put_bytes(key, (value.encode(errors="replace") for value in values))

    def put_ints(key: str, values: Iterable[int]) -> None:
        feature["image/" + key].int64_list.value.extend(map(int, values))

    def put_floats(key: str, values: Iterable[float]) -> None:
        feature["image/" + key].float_list.value.extend(values)

    put_bytes("encoded", [picture.data])
    put_text("format", [picture.format])
    put_ints("height", [picture.height])
    put_ints("width", [picture.width])
    put_text("filename", [image.name])
    put_text("source_id", [image.source_id or image.name])
    put_text("key/sha256", [hashlib.sha256(picture.data).hexdigest()])
    if scaled_from := picture.scaled_from or deep_range:
        feature[RANGE_KEY].float_list.value.extend(scaled_from)
    if picture.levels:
        feature[LEVELS_KEY].float_list.value.extend(picture.levels.usual)
    for index, edge in enumerate(("ymin", "xmin", "ymax", "xmax")):
        put_floats(f"object/bbox/{edge}", (item.box[index] for item in objects))
    put_text("object/class/text", (item.name for item in objects))
    put_ints("object/class/label", (class_ids[item.name] for item in objects))
    put_floats("object/area", (_area(item, picture.height, picture.width) for item in objects))
    for flag in ("is_crowd", "difficult", "truncated", "group_of"):
        put_ints(f"object/{flag}", (getattr(item, flag) for item in objects))
    if any(item.pose for item in objects):
        put_text("object/view", (item.pose for item in objects))
    if masks:
        put_bytes("object/mask", (_mask_png(o, picture.height, picture.width) for o in objects))
        put_floats("object/mask/weight", (float(item.mask is not None) for item in objects))
    if num_keypoints:
        points = [point for item in objects for point in _padded_keypoints(item, num_keypoints)]
        put_floats("object/keypoint/y", (point.y for point in points))
        put_floats("object/keypoint/x", (point.x for point in points))
        put_ints("object/keypoint/visibility", (point.visibility for point in points))
        put_text("object/keypoint/text", (point.name for point in points))
        put_ints(
            "object/keypoint/num",
            (sum(point.visibility > 0 for point in item.keypoints) for item in objects),
        )
    if dense_pose:
        surface = [point for item in objects for point in item.surface_points]
        put_ints("object/densepose/num", (len(item.surface_points) for item in objects))
        put_ints("object/densepose/part_index", (point.part for point in surface))
        for axis in "yxuv":
            put_floats(f"object/densepose/{axis}", (getattr(point, axis) for point in surface))
    return example


def _area(item: AnnotatedObject, height: int, width: int) -> float:
    ymin, xmin, ymax, xmax = item.box
    return item.area if item.area is not None else (ymax - ymin) * height * (xmax - xmin) * width


def _padded_keypoints(item: AnnotatedObject, count: int) -> tuple[Keypoint, ...]:
    return item.keypoints + (_UNLABELLED,) * (count - len(item.keypoints))


def _mask_png(item: AnnotatedObject, height: int, width: int) -> bytes:
    if item.mask is None:
        ymin, xmin, ymax, xmax = item.box
        mask = np.zeros((height, width), np.uint8)
        rows = slice(round(ymin * height), math.ceil(ymax * height))
        mask[rows, round(xmin * width) : math.ceil(xmax * width)] = 1
    else:
        mask = item.mask if isinstance(item.mask, np.ndarray) else item.mask.draw(height, width)
    png = io.BytesIO()
    Image.fromarray(np.ascontiguousarray(mask > 0, np.uint8)).save(png, "PNG")
    return png.getvalue()


def write_records(
    path: str | os.PathLike[str],
    examples: Iterable[tf.train.Example],
    *,
    shard_bytes: int = SHARD_BYTES,
) -> list[Path]:
    """Writes `path`, or `path-00000-of-00003` and so on if large, in a draft or scratch folder."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with ShardWriter(Path(path), shard_bytes) as writer:
        for example in examples:
            writer.write(example)
    return writer.files


class ShardWriter(contextlib.AbstractContextManager):
    """Starts a new file after each `shard_bytes`, and names them all when the block ends.

    It writes straight into the folder, so it belongs inside `Output.staging`.
    """

    def __init__(self, path: Path, shard_bytes: int = SHARD_BYTES) -> None:
        self.files: list[Path] = []
        self._path, self._shard_bytes, self._size = path, shard_bytes, 0
        self._writer = self._open_shard()

    def write(self, example: tf.train.Example) -> None:
        if self._size and self._size >= self._shard_bytes:
            self._writer.close()
            self._writer, self._size = self._open_shard(), 0
        record = example.SerializeToString(deterministic=True)
        self._writer.write(record)
        self._size += len(record)

    def __exit__(self, *_: object) -> None:
        self._writer.close()
        count = len(self.files)
        self.files = [
            part.rename(shard_name(self._path, index, count) if count > 1 else self._path)
            for index, part in enumerate(self.files)
        ]

    def _open_shard(self) -> tf.io.TFRecordWriter:
        self.files.append(self._path.with_name(f"{self._path.name}.part{len(self.files)}"))
        return tf.io.TFRecordWriter(os.fsencode(self.files[-1]))


def open_sharded_output_tfrecords(
    exit_stack: contextlib.ExitStack, base_path: str | os.PathLike[str], num_shards: int
) -> list[tf.io.TFRecordWriter]:
    """Returns writers for `<base_path>-00000-of-00010` and so on, which close with `exit_stack`."""
    names = (os.fsencode(shard_name(base_path, index, num_shards)) for index in range(num_shards))
    return [exit_stack.enter_context(tf.io.TFRecordWriter(name)) for name in names]


def shard_name(path: str | os.PathLike[str], index: int, count: int) -> str:
    return f"{os.fspath(path)}-{index:05d}-of-{count:05d}"
