"""Which images are for training, validation and testing."""

from __future__ import annotations

import array
import collections
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Sequence

from object_detection.config import files
from object_detection.data.annotations import folders, limits, values
from object_detection.data.annotations.tally import Remark, Tally

TRAIN, VAL, TEST = "train", "val", "test"
UNNAMED = ""
UNLISTED = "unlisted"  # The source lists its training images, and this is in none of its lists.
# An image in several splits goes to the first, so that a test image never trains a model.
PRIORITY = (TEST, VAL, TRAIN, UNNAMED, UNLISTED)

SHARED = Remark(
    "Images that are in several splits", "Each was kept in one: test before val before train."
)

NESTED = Remark(
    "Images in one split's folder that is inside another's",
    "The inner name decided. If it is that of a class, rename the folder.",
)

_TRAINVAL = "trainval"
_WORDS = {
    **dict.fromkeys(("train", "training", _TRAINVAL), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "eval", "evaluation"), VAL),
    **dict.fromkeys(("test", "testing", "testdev"), TEST),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TRAILING_NUMBERS = re.compile(r"(\s+-?\d+){1,9}$")
_COPY_MARK = re.compile(r"\.rf\.[0-9a-f]+")  # Roboflow's mark on augmented copies of one photo.


def named_by(names: Sequence[str]) -> str:
    """Returns the split that the last telling name says, such as `train2017` or `test_labels`."""
    for name in reversed(names):
        said = {_WORDS.get(word.lower().removesuffix("set")) for word in _WORD.findall(name)}
        said.discard(None)
        if said == {TRAIN, VAL}:
            return TRAIN
        if len(said) == 1:
            return str(said.pop())
    return UNNAMED


def are_nested(names: Sequence[str]) -> bool:
    """Whether a folder such as `test` holds one that says another split."""
    outer = (_WORDS[name.lower()] for name in names if name.lower() in _WORDS)
    return any(split != named_by(names) for split in outer)


def first(candidates: Iterable[str]) -> str:
    return min(candidates, key=PRIORITY.index)


def list_files(tree: folders.Tree) -> list[tuple[str, str]]:
    """Returns `(split, path)` for each list of images, such as `ImageSets/Main/val.txt`."""
    found = [path for path in tree.files(".txt") if folders.stem(path) in _WORDS]
    in_main = [path for path in found if os.path.basename(os.path.dirname(path)).lower() == "main"]
    return [(_WORDS[folders.stem(path)], path) for path in in_main or found]


def listed_names(path: str) -> Iterable[str]:
    text = files.read_text(path, limits.MAX_LIST_BYTES)
    names = (line.strip() for line in values.lines(text))
    return (values.portable(name) for name in names if name and not name.startswith("#"))


class Lists:
    """The split of each image that list files name. Their paths may be those of another machine.

    Numbers after a name, such as flags or class ids, count only if no whole line fits.
    """

    def __init__(self, lists: Iterable[tuple[str, str]], tally: Tally) -> None:
        self.splits: set[str] = set()
        self._by_path: dict[str, str] = {}
        self._by_stem: dict[str, str] = {}
        self._without_numbers: dict[str, str] = {}
        self._unused: dict[str, None] = {}
        for split, path in sorted(lists, key=lambda item: PRIORITY.index(item[0])):
            for name in listed_names(path):
                self.splits.add(split)
                stem = folders.stem(name)
                key = _key(name, stem)
                kept = self._by_path.setdefault(key, split)
                self._by_stem.setdefault(stem, split)
                self._unused[stem] = None
                if (bare := _TRAILING_NUMBERS.sub("", name)) != name:
                    self._without_numbers.setdefault(folders.stem(bare), stem)
                if kept != split and not (kept == VAL and folders.stem(path) == _TRAINVAL):
                    tally.add(SHARED, name)

    def split_of(self, path: str) -> str | None:
        stem = folders.stem(path)
        if stem not in self._by_stem:
            stem = self._without_numbers.get(stem, stem)
        self._unused.pop(stem, None)
        return self._by_path.get(_key(path, stem)) or self._by_stem.get(stem)

    def report_unused(self, tally: Tally) -> None:
        for stem in self._unused:
            tally.add(Remark("Names in the split lists that have no annotations"), stem)


def _key(path: str, stem: str) -> str:
    names = folders.telling(values.portable(path).split("/")[:-1])
    return f"{values.fold(names[-1])}/{stem}" if names else stem


def roles(parts: Collection[str]) -> dict[str, str]:
    """Returns the split that each part of a source becomes. Parts to leave out are absent."""
    pool = next((part for part in (TRAIN, UNNAMED, VAL, TEST) if part in parts), UNLISTED)
    # Beside one folder `train`, others are more likely classes or batches than held out.
    with_pool = {UNNAMED} if set(parts) == {TRAIN, UNNAMED} else set()
    return {
        part: TRAIN if part == pool or part in with_pool else part
        for part in parts
        if part in (pool, VAL, TEST, *with_pool)
    }


class Lottery:
    """Draws validation images by a seeded hash of their names, so their order does not matter.

    Augmented copies of one photo share a lot. If there are enough others, one image of each
    class stays in training.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._lots: dict[str, array.array[int]] = collections.defaultdict(lambda: array.array("Q"))
        self._last_of_class: dict[str, dict[str, int]] = collections.defaultdict(dict)
        self._kept: set[int] = set()
        self._last_drawn = -1

    def enter(self, part: str, name: str, classes: Iterable[str]) -> None:
        lot = self._lot(name)
        self._lots[part].append(lot)
        for class_name in classes:
            by_part = self._last_of_class[class_name]
            by_part[part] = max(lot, by_part.get(part, 0))

    def draw(self, parts: Collection[str], fraction: float) -> int:
        """Draws from `parts` one image or more, but never all, and returns how many."""
        lots = sorted(lot for part in parts for lot in self._lots[part])
        wanted = max(1, round(fraction * len(lots))) if fraction else 0
        needed = {
            max(last.get(part, -1) for part in parts) for last in self._last_of_class.values()
        }
        can_keep_classes = sum(lot not in needed for lot in lots) >= wanted
        self._kept = {lots[-1], *(needed if can_keep_classes else ())}
        free = [lot for lot in lots if lot not in self._kept]
        self._last_drawn = max(free[:wanted], default=-1)
        return sum(lot <= self._last_drawn for lot in free)

    def is_drawn(self, name: str) -> bool:
        lot = self._lot(name)
        return lot <= self._last_drawn and lot not in self._kept

    def _lot(self, name: str) -> int:
        photo = _COPY_MARK.sub("", values.fold(name)).rpartition(".")[0] or name
        digest = hashlib.sha256(f"{self._seed}:{photo}".encode(errors="replace")).digest()
        return int.from_bytes(digest[:8], "big")
