"""YOLO: a text file for each image, and `data.yaml`."""

from __future__ import annotations

import posixpath
from collections.abc import Iterable, Mapping
from pathlib import Path

import yaml

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.data.annotations import splits, yolo_description
from object_detection.data.annotations.masks import Polygons
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject
from object_detection.data.labels.writer import Writer

_SETTINGS, _NAMES = "data.yaml", "classes.txt"


class YoloWriter(Writer):
    title = "YOLO"
    sidecar_suffix = ".txt"
    holds = ("keypoints",)

    def __init__(self, root: Path, names: Mapping[int, str]) -> None:
        super().__init__(root, names)
        self._keypoint_names: list[str] = []

    @classmethod
    def shared_files(cls) -> list[str]:
        return [_SETTINGS, _NAMES]

    @classmethod
    def files_for(cls, images: Iterable[str]) -> list[str]:
        images = list(images)
        names = super().files_for(images)
        for image in images:
            if passes_for_a_list(posixpath.splitext(posixpath.basename(image))[0]):
                problem = "In YOLO, its labels would pass for a list of classes or of images."
                raise InputError(problem, place=image, fix="Rename the image, or write COCO.")
        return names

    def _loses(self, item: AnnotatedObject, field: str) -> bool:
        return super()._loses(item, field) and not (field == "mask" and _is_polygon(item))

    def _add(self, split: str, image: AnnotatedImage) -> None:
        self.paths[split] = f"labels/{split}" if split else ""
        # Ultralytics takes every line of a file for an outline if one is.
        lines, numbers_of = [], _outline if any(map(_is_polygon, image.objects)) else _box
        for item in image.objects:
            numbers = " ".join(f"{value:.6f}".rstrip("0").rstrip(".") for value in numbers_of(item))
            lines.append(f"{self.ids[item.name] - 1} {numbers}\n")
            self._keypoint_names = [point.name for point in item.keypoints] or self._keypoint_names
        name = posixpath.join(self.paths[split], self.sidecar_of(image.name))
        files.write_text(self.root / name, "".join(lines))

    def _finish(self) -> None:
        ids = range(1, max(self.names) + 1)  # A class's number is its place, so no gap is closed.
        names = [" ".join(self.names.get(id_, f"unused_{id_}").split()) for id_ in ids]
        settings: dict[str, object] = {split: f"images/{split}" for split in self.paths if split}
        settings |= {"nc": len(names), "names": names}
        if points := self._keypoint_names:
            settings["kpt_shape"] = [len(points), 3]
            settings["kpt_names"] = {number: list(points) for number in range(len(names))}
        text = yaml.safe_dump(settings, allow_unicode=True, sort_keys=False, width=10_000)
        files.write_text(self.root / _SETTINGS, text)
        if "" in self.paths:  # For labelImg.
            files.write_text(self.root / _NAMES, "".join(f"{name}\n" for name in names))
        elif splits.VAL not in self.paths:
            logger.info(
                "There is no validation split, which Ultralytics needs: see --val_fraction."
            )


def passes_for_a_list(stem: str) -> bool:
    """Whether readers take the text file of an image with this stem for a list of names."""
    return yolo_description.is_name_list(f"{stem}.txt") or splits.named_by([stem]) == stem.lower()


def _is_polygon(item: AnnotatedObject) -> bool:
    """Whether its line can be an outline, from which its box then follows."""
    return isinstance(item.mask, Polygons) and len(item.mask.parts) == 1 and not item.keypoints


def _outline(item: AnnotatedObject) -> list[float]:
    if isinstance(item.mask, Polygons) and _is_polygon(item):
        return item.mask.in_pixels(1, 1)[0].clip(0, 1).ravel().tolist()
    ymin, xmin, ymax, xmax = item.box
    return [xmin, ymin, xmax, ymin, xmax, ymax, xmin, ymax]


def _box(item: AnnotatedObject) -> list[float]:
    ymin, xmin, ymax, xmax = item.box
    points = [value for point in item.keypoints for value in (point.x, point.y, point.visibility)]
    return [(xmin + xmax) / 2, (ymin + ymax) / 2, xmax - xmin, ymax - ymin, *points]
