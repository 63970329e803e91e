"""COCO: one JSON file for each split."""

from __future__ import annotations

import collections
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from object_detection.core import files
from object_detection.data.annotations.masks import Polygons
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject
from object_detection.data.labels.writer import Writer, pixel_box, short

_PRELABELS = "annotations.json"
_FLAGS = ("difficult", "truncated", "group_of")


class CocoWriter(Writer):
    title = "COCO"
    holds = ("mask", "keypoints", "is_crowd", *_FLAGS)

    def __init__(self, root: Path, names: Mapping[int, str]) -> None:
        super().__init__(root, names)
        # By split, as JSON texts, which take far less memory than dicts.
        self._images: dict[str, list[str]] = collections.defaultdict(list)
        self._objects: dict[str, list[str]] = collections.defaultdict(list)
        self._keypoint_names: dict[int, list[str]] = {}

    @classmethod
    def shared_files(cls) -> list[str]:
        return [_PRELABELS]

    def _add(self, split: str, image: AnnotatedImage) -> None:
        images, objects = self._images[split], self._objects[split]
        image_id = len(images) + 1
        row = {"id": image_id, "file_name": image.name, "width": image.width}
        row |= {"height": image.height} | ({"upright": True} if image.upright else {})
        images.append(json.dumps(row))
        for item in image.objects:
            ids = {"id": len(objects) + 1, "image_id": image_id, "category_id": self.ids[item.name]}
            objects.append(json.dumps(ids | _annotation(item, image)))
            if item.keypoints:
                self._keypoint_names[self.ids[item.name]] = [point.name for point in item.keypoints]

    def _finish(self) -> None:
        categories: list[dict[str, object]] = []
        for id_, name in self.names.items():
            points = self._keypoint_names.get(id_)
            categories.append({"id": id_, "name": name} | ({"keypoints": points} if points else {}))
        for split, images in self._images.items():
            about = "Converted" if split else "Model-labelled"
            info = json.dumps({"description": f"{about} by object-detection"})
            lists = {"images": images, "annotations": self._objects[split]}
            lists["categories"] = list(map(json.dumps, categories))
            parts = ['"{}": [\n{}\n]'.format(key, ",\n".join(rows)) for key, rows in lists.items()]
            self.paths[split] = f"annotations/instances_{split}.json" if split else _PRELABELS
            text = ",\n".join([f'"info": {info}', '"licenses": []', *parts])
            files.write_text(self.root / self.paths[split], f"{{{text}}}\n")


def _annotation(item: AnnotatedObject, image: AnnotatedImage) -> dict[str, object]:
    left, top, right, bottom = pixel_box(item, image)
    width, height = right - left, bottom - top
    row: dict[str, object] = {
        "bbox": [short(value) for value in (left, top, width, height)],
        "area": short(item.area or width * height),
        "iscrowd": int(item.is_crowd),
        **{flag: 1 for flag in _FLAGS if getattr(item, flag)},
    }
    if item.mask is not None:
        row["segmentation"] = _segmentation(item, image)
    if item.keypoints:
        triples = ((p.x * image.width, p.y * image.height, p.visibility) for p in item.keypoints)
        row["keypoints"] = [short(value) for triple in triples for value in triple]
        row["num_keypoints"] = sum(point.visibility > 0 for point in item.keypoints)
    return row if item.score is None else row | {"score": short(item.score, 5)}


def _segmentation(item: AnnotatedObject, image: AnnotatedImage) -> object:
    from pycocotools import mask as coco_mask

    mask, size = item.mask, (image.height, image.width)
    if isinstance(mask, Polygons):
        return [[short(value) for value in part.ravel()] for part in mask.in_pixels(*size)]
    assert mask is not None
    pixels = mask if isinstance(mask, np.ndarray) else mask.draw(*size)
    encoded = coco_mask.encode(np.asfortranarray(pixels > 0, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}
