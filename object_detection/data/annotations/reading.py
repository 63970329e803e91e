"""What the readers of all formats are given, and what they yield."""

from __future__ import annotations

import collections
import dataclasses
import os

from object_detection.data.annotations import splits
from object_detection.data.annotations.deep_images import DeepImages
from object_detection.data.annotations.folders import Tree
from object_detection.data.annotations.image_finder import ImageFinder
from object_detection.data.annotations.tally import Examples, Remark, Tally
from object_detection.data.annotations.types import AnnotatedObject

_SAME_NAME = Remark(
    "Class numbers that became one class with another, as they have its name",
    "If the classes differ, give them different names.",
)


@dataclasses.dataclass(slots=True)
class Entry:
    """One image as its annotations describe it, before anything is checked or mended.

    Coordinates are pixels, or fractions if `relative`. A size of 0 was not given.
    `image` is the file that was found for `name`. With `upright`, the format itself says that
    the objects refer to the image as its EXIF orientation turns it.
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
    upright: bool = False
    written: str = ""  # The name with its folders, where the annotations give them.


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
    used_files: set[str] = dataclasses.field(default_factory=set)  # Read, or already named.
    missing_images: dict[str, Examples] = dataclasses.field(
        default_factory=lambda: collections.defaultdict(Examples)
    )

    def declare(self, names: dict[int, str]) -> None:
        """Records the source's own class numbers. Where files disagree, the first has its way."""
        taken = set(self.numbered_classes.values())
        largest = max(taken, default=0)
        first_numbers: dict[str, int] = {}
        for number, name in sorted(names.items()):
            if (first := first_numbers.setdefault(name, number)) != number:
                self.tally.add(_SAME_NAME, f"{first} and {number} are {name!r}")
            if name and name not in self.numbered_classes:
                self.numbered_classes[name] = given = largest + 1 if number in taken else number
                taken.add(given)
                largest = max(largest, given)

    def table_split(self, path: str) -> str:
        """The split that the name or the folder of a file about many images says."""
        return splits.named_by([*self.tree.folders_to(path), os.path.basename(path)])
