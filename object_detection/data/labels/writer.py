"""What the writers of all label formats share."""

from __future__ import annotations

import abc
import collections
import posixpath
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import ClassVar

from object_detection.config import label_map
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject

LABEL_MAP = "label_map.pbtxt"
_EXTRAS = {
    "mask": "masks",
    "keypoints": "keypoints",
    "is_crowd": "crowd flags",
    "difficult": "difficult flags",
    "truncated": "truncated flags",
    "group_of": "group flags",
    "pose": "poses",
    "surface_points": "DensePose points",
}


class Writer(abc.ABC):
    """Takes images one by one, and writes into `root`.

    An image's `name` is its path from the folder of its split's images. With a split, that folder
    is `images/SPLIT` in `root`. Pre-labels have the split "", and their images lie elsewhere.
    """

    title: ClassVar[str]
    sidecar_suffix: ClassVar[str] = ""  # If each image gets a file.
    holds: ClassVar[Collection[str]] = ()  # The fields of an object, beside its class and box.

    def __init__(self, root: Path, names: Mapping[int, str]) -> None:
        self.root, self.names = root, dict(sorted(names.items()))
        self.ids = {name: id_ for id_, name in reversed(self.names.items())}
        self.paths: dict[str, str] = {}  # From `root`, the file or folder of each split.
        self._lost: collections.Counter[str] = collections.Counter()

    @classmethod
    @abc.abstractmethod
    def shared_files(cls) -> list[str]:
        """The files of a set of pre-labels, apart from each image's own."""

    @classmethod
    def files_for(cls, images: Iterable[str]) -> list[str]:
        """All files of the pre-labels for these images. It raises if two would have one name."""
        owners = {name: f"the {name} of the set" for name in cls.shared_files()}
        names = list(owners)
        for image in images if cls.sidecar_suffix else ():
            names.append(cls.sidecar_of(image))
            if (owner := owners.setdefault(names[-1].casefold(), image)) != image:
                raise InputError(
                    f"In {cls.title}, its labels would have the same file as {owner}.",
                    place=image,
                    fix="Rename the image, or write COCO.",
                )
        return names

    @classmethod
    def sidecar_of(cls, image: str) -> str:
        return posixpath.splitext(image)[0] + cls.sidecar_suffix

    def add(self, split: str, image: AnnotatedImage) -> None:
        for item in image.objects:
            self._lost.update(words for f, words in _EXTRAS.items() if self._loses(item, f))
        self._add(split, image)

    def close(self) -> None:
        self._finish()
        if self._lost:
            lost = wording.listed(f"{words} ({n:,})" for words, n in self._lost.items())
            logger.warning("%s does not hold these, but COCO does: %s.", self.title, lost)

    def _loses(self, item: AnnotatedObject, field: str) -> bool:
        value = getattr(item, field)
        is_set = (
            value is not None if field == "mask" else value not in ((), False, "Unspecified", "")
        )
        return is_set and field not in self.holds

    def _write_label_map(self) -> None:
        """For a format that has no class ids of its own."""
        label_map.save(label_map.from_names(self.names), self.root / LABEL_MAP)

    @abc.abstractmethod
    def _add(self, split: str, image: AnnotatedImage) -> None: ...

    @abc.abstractmethod
    def _finish(self) -> None: ...


def pixel_box(item: AnnotatedObject, image: AnnotatedImage) -> tuple[float, float, float, float]:
    """Its left, top, right and bottom."""
    ymin, xmin, ymax, xmax = item.box
    return xmin * image.width, ymin * image.height, xmax * image.width, ymax * image.height


def short(value: float, digits: int = 3) -> float | int:
    """A whole number is written without a point, as some scripts read only those."""
    rounded = round(float(value), digits)
    return int(rounded) if rounded.is_integer() else rounded
