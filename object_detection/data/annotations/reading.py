"""What the readers of all formats are given, and what they yield."""

from __future__ import annotations

import collections
import dataclasses
import os

from object_detection.data.annotations import splits
from object_detection.data.annotations.deep_images import DeepImages
from object_detection.data.annotations.folders import Tree
from object_detection.data.annotations.image_finder import ImageFinder
from object_detection.data.annotations.tally import Examples, Tally
from object_detection.data.annotations.types import AnnotatedObject


@dataclasses.dataclass(slots=True)
class Entry:
    """One image as its annotations describe it, before anything is checked or mended.

    Coordinates are pixels, or fractions if `relative`. A size of 0 was not given.
    `image` is the file that was found for `name`.
    """

    name: str
    place: str
    image: str | None
    split: str
    objects: list[AnnotatedObject]
    width: int = 0
    height: int = 0
    relative: bool = False
    source_id: str = ""


@dataclasses.dataclass
class Reading:
    """One pass over a source. `file` is set if the user named a file, and not a folder."""

    tree: Tree
    finder: ImageFinder
    file: str | None = None
    tally: Tally = dataclasses.field(default_factory=Tally)
    deep_images: DeepImages = dataclasses.field(default_factory=DeepImages)
    numbered_classes: dict[str, int] = dataclasses.field(default_factory=dict)
    keypoint_names: tuple[str, ...] = ()  # The longest list that a class declares.
    missing_images: dict[str, Examples] = dataclasses.field(
        default_factory=lambda: collections.defaultdict(Examples)
    )

    def declare(self, names: dict[int, str]) -> None:
        """Records the source's own class numbers. Where files disagree, the first has its way."""
        taken = set(self.numbered_classes.values())
        for number, name in sorted(names.items()):
            if name and name not in self.numbered_classes:
                self.numbered_classes[name] = max(taken) + 1 if number in taken else number
                taken.add(self.numbered_classes[name])

    def table_split(self, path: str) -> str:
        """The split that the name or the folder of a file about many images says."""
        return splits.named_by([*self.tree.folders_to(path), os.path.basename(path)])
