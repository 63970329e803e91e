"""Annotated images as `tf.train.Example` records, written in shards, all or nothing."""

from __future__ import annotations

import contextlib
import hashlib
import io
import math
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import tensorflow as tf
from PIL import Image

from object_detection.data.annotations.pictures import encode_for_record
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject, Keypoint

SHARD_BYTES = 200 * 2**20
_UNLABELLED = Keypoint(0.0, 0.0, visibility=0)


def to_example(
    image: AnnotatedImage,
    class_ids: Mapping[str, int],
    *,
    masks: bool | None = None,
    num_keypoints: int | None = None,
) -> tf.train.Example:
    """Returns the record of one image.

    A decoder expects a mask, and `num_keypoints` points, for every object of a set or for none.
    An object without a mask gets its box as one, with a mask weight of 0, and missing keypoints
    are unlabelled. By default both arguments follow this image's own objects.
    """
    objects = image.objects
    if masks is None:
        masks = any(item.mask is not None for item in objects)
    if num_keypoints is None:
        num_keypoints = max((len(item.keypoints) for item in objects), default=0)
    picture = encode_for_record(image)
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
    """Writes `path`, or `path-00000-of-00003` and so on if large, in place of any earlier set.

    Returns the files. If `examples` raises, the folder stays as it was.
    """
    path = Path(path)
    with staging(path.parent, replacing=[path.name]) as stage:
        shards = write_shards(stage / path.name, examples, shard_bytes=shard_bytes)
    return [path.with_name(shard.name) for shard in shards]


def write_shards(
    path: Path, examples: Iterable[tf.train.Example], *, shard_bytes: int = SHARD_BYTES
) -> list[Path]:
    """Like `write_records`, but straight into the folder: for use inside `staging`."""
    records = (example.SerializeToString(deterministic=True) for example in examples)
    record = next(records, None)
    parts: list[Path] = []
    while record is not None or not parts:
        parts.append(path.with_name(f"{path.name}.part{len(parts)}"))
        with tf.io.TFRecordWriter(str(parts[-1])) as writer:
            size = 0
            while record is not None and size < shard_bytes:
                writer.write(record)
                size += len(record)
                record = next(records, None)
    if len(parts) == 1:
        return [parts[0].rename(path)]
    return [part.rename(shard_name(path, index, len(parts))) for index, part in enumerate(parts)]


def shard_name(path: str | os.PathLike[str], index: int, count: int) -> str:
    return f"{os.fspath(path)}-{index:05d}-of-{count:05d}"


def existing_files(folder: Path, names: Sequence[str]) -> list[Path]:
    """Returns the files in `folder` that have one of `names`, or are a shard of one."""
    pattern = re.compile(rf"({'|'.join(map(re.escape, names))})(-\d{{5}}-of-\d{{5}})?")
    return sorted(path for path in folder.glob("*") if pattern.fullmatch(path.name))


@contextlib.contextmanager
def staging(folder: Path, *, replacing: Sequence[str]) -> Iterator[Path]:
    """Yields a scratch folder. On success its files take the place of `replacing` and their shards.

    On failure `folder` is as it was, or gone if this call made it.
    """
    made = [path for path in (folder, *folder.parents) if not path.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=".unfinished-", dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            yield new
            _move_all(
                [(path, old / path.name) for path in existing_files(folder, replacing)]
                + [(path, folder / path.name) for path in sorted(new.iterdir())]
            )
    except BaseException:
        for path in made:
            with contextlib.suppress(OSError):
                path.rmdir()
        raise


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    with contextlib.ExitStack() as undo:
        for source, target in moves:
            os.replace(source, target)
            undo.callback(os.replace, target, source)
        undo.pop_all()
