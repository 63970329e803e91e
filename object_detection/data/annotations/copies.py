"""Photos that a set holds more than once, as copies or through links."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Mapping

from object_detection.data.annotations import splits
from object_detection.data.annotations.tally import Remark, Tally
from object_detection.data.annotations.types import AnnotatedImage

_IN_ONE_SPLIT = Remark(
    "Images that repeat another of their split, as a copy or through a link",
    "Each counts, and a validation draw keeps them together. Remove those that are not meant.",
)
_ACROSS_SPLITS = Remark(
    "Images that repeat one of another split, as a copy or through a link",
    "Scores on them will be too high. Keep each photo in one split.",
)
_AUGMENTED = Remark(
    "Images that Roboflow names as versions of a photo in another split",
    "If they are, scores on them will be too high. Keep each photo in one split.",
)


def digest(path: str) -> bytes:
    content = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(2**16):
            content.update(block)
    return content.digest()[:16]


class Copies:
    """Collects the images of a source. Which split a part becomes is known only at the end."""

    def __init__(self) -> None:
        self._first: dict[bytes | str, tuple[str, str]] = {}
        self._repeats: dict[bytes | str, list[tuple[str, str]]] = {}

    def add(self, part: str, image: AnnotatedImage) -> None:
        photo, marks = splits.COPY_MARK.subn("", image.name)
        found = part, str(image.content or image.name)
        keys: list[bytes | str] = [image.digest, photo if marks else ""]
        for key in filter(None, keys):
            if self._first.setdefault(key, found) is not found:
                self._repeats.setdefault(key, [self._first[key]]).append(found)

    def report(self, roles: Mapping[str, str], root: str, tally: Tally) -> None:
        for key, repeats in self._repeats.items():
            first_by_split: dict[str, str] = {}
            for part, path in repeats:
                if part not in roles:
                    continue
                path, split = path.removeprefix(os.path.join(root, "")), roles[part]
                if split in first_by_split and isinstance(key, bytes):
                    tally.add(_IN_ONE_SPLIT, f"{path} is {first_by_split[split]}")
                if other := next((s for s in first_by_split if s != split), None):
                    remark = _ACROSS_SPLITS if isinstance(key, bytes) else _AUGMENTED
                    tally.add(remark, f"{path} in {split} and {first_by_split[other]} in {other}")
                first_by_split.setdefault(split, path)
