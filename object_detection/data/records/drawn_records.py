"""Drawn pictures as record files and a label map."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from object_detection.config import label_map
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.data import drawn
from object_detection.data.records import own_records
from object_detection.data.records.writing import to_example, write_records
from object_detection.outputs import Output

_TRAIN, _VAL, _LABEL_MAP = NAMES = ("train.record", "val.record", "label_map.pbtxt")


class DrawnData(NamedTuple):
    """The paths of a drawn data set."""

    train: str
    val: str
    label_map: str


def write_drawn_records(
    folder: str | os.PathLike[str] | Output,
    train_images: int = 16,
    val_images: int = 5,
    *,
    shapes: Sequence[str] = drawn.SHAPES,
    masks: bool = False,
    keypoints: bool = False,
    seed: int = 0,
    **options: Any,
) -> DrawnData:
    """Writes `train.record`, `val.record` and `label_map.pbtxt`. No picture is in both sets.

    Masks are PNGs. Every shape has the keypoints `top`, `left` and `right`. `options` are `size`
    (height, width), `max_objects` and `sides` (the range of a shape's size, in image sides).
    """
    output = folder
    if not isinstance(output, Output):  # The demo passes its own, which has further files.
        output = own_records.output_in(output, recognises=recognises)
    output.claim([_LABEL_MAP])
    output.retire(own_records.with_shards(output, [_TRAIN, _VAL]))
    ids = {name: number for number, name in enumerate(shapes, 1)}
    points = len(drawn.KEYPOINTS) if keypoints else 0
    classes = label_map.from_names(shapes).proto
    for item in classes.item:
        for index, name in enumerate(drawn.KEYPOINTS[:points]):
            item.keypoints.add(id=index, label=name)
    with output.staging() as draft:
        for part, (name, count) in enumerate([(_TRAIN, train_images), (_VAL, val_images)]):
            pictures = drawn.images(count, shapes=shapes, seed=2 * seed + part, **options)
            examples = (to_example(p, ids, masks=masks, num_keypoints=points) for p in pictures)
            write_records(draft / name, examples)
        label_map.save(classes, draft / _LABEL_MAP)
    return DrawnData(*map(output.path, NAMES))


def recognises(path: str) -> bool:
    """Whether the file is part of a drawn data set."""
    folder = Path(path).parent
    try:
        classes = label_map.load(folder / _LABEL_MAP, Findings()).names.values()
        records = str(folder / _TRAIN) if path.endswith(_LABEL_MAP) else path
        return set(classes) <= set(drawn.SHAPES) and own_records.recognises(records)
    except (InputError, OSError):
        return False
