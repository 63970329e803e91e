"""Drawn pictures as record files and a label map."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from object_detection.config import label_map
from object_detection.data import drawn
from object_detection.data.record_writer import to_example, write_records


class DrawnData(NamedTuple):
    """The paths of a drawn data set."""

    train: str
    val: str
    label_map: str


def write_drawn_records(
    folder: str | os.PathLike[str],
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
    names = ("train.record", "val.record", "label_map.pbtxt")
    paths = DrawnData(*(str(Path(folder, name)) for name in names))
    ids = {name: number for number, name in enumerate(shapes, 1)}
    points = len(drawn.KEYPOINTS) if keypoints else 0
    for part, (path, count) in enumerate([(paths.train, train_images), (paths.val, val_images)]):
        pictures = drawn.images(count, shapes=shapes, seed=2 * seed + part, **options)
        write_records(
            path, (to_example(p, ids, masks=masks, num_keypoints=points) for p in pictures)
        )
    classes = label_map.from_names(shapes).proto
    for item in classes.item:
        for index, name in enumerate(drawn.KEYPOINTS[:points]):
            item.keypoints.add(id=index, label=name)
    label_map.save(classes, paths.label_map)
    return paths
