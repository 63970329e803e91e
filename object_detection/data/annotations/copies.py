"""Photos that a set holds more than once, as copies, through links, or saved again."""

from __future__ import annotations

import hashlib
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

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
_ALIKE = Remark(
    "Images that look the same as one of another split, as if resized or saved again",
    "If they are, scores on them will be too high. Keep each photo in one split.",
)
# In grey levels of their thumbnails.
_LEAST_CONTRAST, _MOST_MEAN_DIFFERENCE, _MOST_DIFFERENCE = 4.0, 1.5, 6
_ROWS_AT_A_TIME = 256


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
        self._thumbnails: list[tuple[tuple[str, str], bytes]] = []

    def add(self, part: str, image: AnnotatedImage) -> None:
        photo, marks = splits.COPY_MARK.subn("", image.name)
        found = part, str(image.content or image.name)
        if image.thumbnail and image.digest not in self._first:
            self._thumbnails.append((found, image.thumbnail))
        keys: list[bytes | str] = [image.digest, photo if marks else ""]
        for key in filter(None, keys):
            if self._first.setdefault(key, found) is not found:
                self._repeats.setdefault(key, [self._first[key]]).append(found)

    def report(self, roles: Mapping[str, str], root: str, tally: Tally) -> None:
        self._report_alike(roles, os.path.join(root, ""), tally)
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

    def _report_alike(self, roles: Mapping[str, str], root: str, tally: Tally) -> None:
        by_split: dict[str, list[tuple[str, bytes]]] = {}
        for (part, path), thumbnail in self._thumbnails:
            if part in roles:
                by_split.setdefault(roles[part], []).append((path.removeprefix(root), thumbnail))
        for one, other in itertools.combinations(sorted(by_split, key=splits.PRIORITY.index), 2):
            (paths, these), (others, those) = (zip(*by_split[s], strict=True) for s in (one, other))
            for row, column in _alike(these, those):
                tally.add(_ALIKE, f"{paths[row]} in {one} and {others[column]} in {other}")


def _alike(these: Sequence[bytes], those: Sequence[bytes]) -> Iterator[tuple[int, int]]:
    """The number of each of `these` thumbnails that looks like one of `those`, and that one's."""
    left, right = (
        np.frombuffer(b"".join(each), np.uint8).reshape(len(each), -1).astype(np.float32)
        for each in (these, those)
    )
    half_squares = np.einsum("ij,ij->i", right, right) / 2
    for start in range(0, len(left), _ROWS_AT_A_TIME):
        rows = left[start : start + _ROWS_AT_A_TIME]
        nearest = (rows @ right.T - half_squares).argmax(axis=1)
        gaps = np.abs(rows - right[nearest])
        is_alike = (gaps.mean(axis=1) <= _MOST_MEAN_DIFFERENCE) & (
            gaps.max(axis=1) <= _MOST_DIFFERENCE
        )
        for row in np.flatnonzero(is_alike & (rows.std(axis=1) >= _LEAST_CONTRAST)):
            yield start + int(row), int(nearest[row])
