"""Records as annotated images again."""

from __future__ import annotations

import dataclasses
import io
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf
from PIL import Image

from object_detection.config.label_map import LabelMap
from object_detection.core.errors import InputError
from object_detection.data.annotations import mending, splits, values
from object_detection.data.annotations.reading import Entry
from object_detection.data.annotations.tally import Tally
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject, Keypoint
from object_detection.data.records import examples, tfrecord
from object_detection.data.records.examples import Example
from object_detection.protos.input_reader_pb2 import InputReader

_FLAGS = ("is_crowd", "difficult", "truncated", "group_of")
_FIRST_QUARTER_TURN = 5

_Fields = Mapping[str, Sequence[Any]]  # By their keys after `image/object/`.


def images(
    paths: Sequence[str], names: LabelMap | None, tally: Tally, ids: dict[str, int]
) -> Iterator[tuple[str, AnnotatedImage]]:
    """Yields each with the split that its file's name says. Faults go to `tally`.

    `ids` gets the first number that the records have for each class.
    """
    for path in paths:
        split = splits.named_by([os.path.basename(path)]) or splits.TRAIN
        for record in tfrecord.read(path):
            with tally.catching():
                yield split, _image(record, names, tally, ids)


def _image(
    record: tfrecord.Record, names: LabelMap | None, tally: Tally, ids: dict[str, int]
) -> AnnotatedImage:
    example, place = examples.examine(record, None, decode=False), str(record.location)
    if example.mask_type or example.num_keypoints:  # Only a reader of them has them checked.
        reader = InputReader(
            load_instance_masks=bool(example.mask_type),
            mask_type=example.mask_type,
            num_keypoints=example.num_keypoints,
        )
        examples.examine(record, reader, decode=True)
    features = tf.train.Example.FromString(record.content).features.feature
    fields = {
        key.removeprefix("image/object/"): list(getattr(feature, kind).value)
        for key, feature in features.items()
        if key.startswith("image/object/") and (kind := feature.WhichOneof("kind"))
    }
    header = example.header
    # As in the decoder, only a quarter turn that the annotated size shows is obeyed.
    is_turned = header.orientation >= _FIRST_QUARTER_TURN and header.width != header.height
    is_turned &= example.annotated_size == (header.height, header.width)
    size = (header.width, header.height) if is_turned else (header.height, header.width)
    objects = [
        _object(example, fields, row, _class_name(example, row, names, place), size)
        for row in range(len(example.boxes))
    ]
    for item, id_ in zip(objects, example.labels, strict=False):
        if item.name and id_ > 0 and id_ not in ids.values():
            ids.setdefault(item.name, id_)
    name = example.name or f"{record.location.number}"
    entry = Entry(name, place, None, "", objects, relative=True, upright=True)
    image = mending.mend(entry, header if is_turned else header._replace(orientation=1), tally)
    return dataclasses.replace(image, content=features["image/encoded"].bytes_list.value[0])


def _class_name(example: Example, row: int, names: LabelMap | None, place: str) -> str:
    """The text wins over the number, as in training. It is empty if there is neither."""
    text = example.texts[row] if example.texts else ""
    if "".join(example.texts).strip():
        id_ = names.match(text) if names else None
        return values.class_name(names.names.get(id_, text) if names and id_ else text, place)
    if not example.labels or example.labels[row] < 1:
        return ""
    if names is None or example.labels[row] not in names.names:
        problem = f"Class {example.labels[row]} has no name in the record, or in a label map."
        raise InputError(problem, place=place, fix="Name its label map with --label_map.")
    return values.class_name(names.names[example.labels[row]], place)


def _object(
    example: Example, fields: _Fields, row: int, name: str, size: tuple[int, int]
) -> AnnotatedObject:
    def own(key: str, default: Any, each: int = 1) -> Sequence[Any]:
        given = fields.get(key, ())
        fits = len(given) == each * len(example.boxes)
        return given[row * each : (row + 1) * each] if fits else [default] * each

    mask = None
    if example.mask_type and own("mask/weight", 1)[0]:
        if example.mask_type == examples.PNG_MASKS:
            picture = Image.open(io.BytesIO(own("mask", b"")[0]), formats=["PNG"])
            plane = np.atleast_3d(np.asarray(picture))[..., :3].any(axis=2)
        else:
            width, height = example.annotated_size or (1, 1)
            plane = np.reshape(own("mask", 0, height * width), (height, width)) > 0
        mask = np.asarray(Image.fromarray(plane).resize(size[::-1], Image.Resampling.NEAREST))
    count = example.num_keypoints
    columns = [own(f"keypoint/{key}", np.nan, count) for key in "yx"]
    columns += [own("keypoint/visibility", 2, count), own("keypoint/text", b"", count)]
    keypoints = []
    for number, (y, x, seen, label) in enumerate(zip(*columns, strict=True)):
        point = Keypoint(y, x, seen) if np.isfinite(x + y) else Keypoint(0, 0, 0)
        keypoints.append(point._replace(name=_text(label) or f"keypoint_{number}"))
    ymin, xmin, ymax, xmax = example.boxes[row]
    flags: dict[str, Any] = {flag: bool(own(flag, 0)[0]) for flag in _FLAGS}
    pose = _text(own("view", b"")[0])
    return AnnotatedObject(
        name, (ymin, xmin, ymax, xmax), mask, tuple(keypoints), pose=pose, **flags
    )


def _text(value: object) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else ""
