"""Which record files and label maps of a folder come from a conversion."""

from __future__ import annotations

import collections
import contextlib
import glob
import hashlib
import os
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.data import class_numbering
from object_detection.data.pixel_range import PixelRange
from object_detection.data.records import tfrecord
from object_detection.outputs import Output

if TYPE_CHECKING:
    import tensorflow as tf

# Other converters write some of these, but none writes all.
_KEYS = (b"key/sha256", b"/area", b"/is_crowd", b"/difficult", b"/truncated", b"/group_of")


def recognises(path: str) -> bool:
    if path.endswith(".pbtxt"):
        return class_numbering.is_from_conversion(path)
    if not os.path.getsize(path):  # A shard that no image fell to.
        return True
    with contextlib.suppress(InputError):
        first = next(tfrecord.read(path)).content
        return all(key in first for key in _KEYS)
    return False


def is_damaged(path: str) -> bool:
    """Whether the file is empty, or begins as records do and cannot be read to its end."""
    if not tfrecord.starts_with_a_record(path):
        return not os.path.getsize(path)
    try:
        collections.deque(tfrecord.read(path), maxlen=0)
    except InputError:
        return True
    return False


def output_in(
    folder: files.PathLike,
    overwrite: bool = False,
    inputs: Iterable[files.PathLike | None] = (),
    recognises: Callable[[str], bool] = recognises,
) -> Output:
    return Output(
        folder,
        overwrite=overwrite,
        inputs=filter(None, inputs),
        recognises=recognises,
        is_damaged=is_damaged,
    )


def image_key(example: tf.train.Example) -> bytes:
    encoded = example.features.feature.get("image/encoded")
    return hashlib.sha256(b"".join(encoded.bytes_list.value) if encoded else b"").digest()


def has_only_ids(example: tf.train.Example) -> bool:
    """Whether it has objects, whose classes mean nothing without its own label map."""
    feature = example.features.feature
    texts, labels = (feature.get(f"image/object/class/{key}") for key in ("text", "label"))
    has_text = texts is not None and bool(b"".join(texts.bytes_list.value).strip())
    return labels is not None and bool(labels.int64_list.value) and not has_text


def pixel_range_in(output: Output, names: Iterable[str]) -> PixelRange | None:
    """The range that those records were written with."""
    from object_detection.data.records.examples import examine

    for name in with_shards(output, names):
        with contextlib.suppress(InputError):
            for record in tfrecord.read(output.path(name)):
                return examine(record, None, decode=False).scaled_from
    return None


def with_shards(output: Output, names: Iterable[str]) -> list[str]:
    """Those of `names` that are there, and their shards."""
    return [
        found
        for name in names
        for found in output.matching(glob.escape(name) + "*")
        if re.fullmatch(r"(-\d+-of-\d+)?", found.removeprefix(name))
    ]
