"""Which images are for training, validation and testing."""

from __future__ import annotations

import array
import collections
import hashlib
import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from object_detection.core import files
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

_EMPTY_LIST = Remark("Lists of images that are empty")

_TRAINVAL = "trainval"
_WORDS = {
    **dict.fromkeys(("train", "training", _TRAINVAL), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "eval", "evaluation"), VAL),
    **dict.fromkeys(("test", "testing", "testdev"), TEST),
}
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_TRAILING_NUMBERS = re.compile(r"(?<!\s)(\s+-?\d+){1,9}$")
_CLASS_MARK = re.compile(r"(?<!\s)\s+(-1|0|1)$")  # Whether the list's class is in the image.
COPY_MARK = re.compile(r"\.rf\.[0-9a-f]+")  # Roboflow's mark on augmented copies of one photo.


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
    """Returns `(split, path)` for each list of images, such as `ImageSets/Main/val.txt`.

    VoTT writes only lists for each class, such as `cat_val.txt`. They count where no other is.
    """
    found = [
        (_WORDS[s], path) for path in tree.files(".txt") if (s := folders.stem(path)) in _WORDS
    ]
    in_main = [(split, path) for split, path in found if _is_in_main(path)]
    served = {os.path.dirname(path) for _, path in in_main}
    for path in filter(_is_in_main, tree.files(".txt")):
        ending = folders.stem(path).rpartition("_")[2]
        if ending in _WORDS and os.path.dirname(path) not in served:
            in_main.append((_WORDS[ending], path))
    return in_main or found


def _is_in_main(path: str) -> bool:
    return os.path.basename(os.path.dirname(path)).lower() == "main"


def listed_names(path: str) -> Iterator[str]:
    is_of_class = _is_in_main(path) and folders.stem(path) not in _WORDS
    for number, line in enumerate(values.lines(files.read_text(path, limits.MAX_LIST_BYTES)), 1):
        name = values.checked_path(line, f"{path}:{number}")
        if folders.is_image(bare := _TRAILING_NUMBERS.sub("", name)):
            name = bare
        if name and not name.startswith("#"):
            yield _CLASS_MARK.sub("", name) if is_of_class else name


class Lists:
    """The split of each image that list files name. Their paths may be those of another machine.

    A listed path counts from where it meets `known_ways`, the endings of the set's own folders.
    Numbers after a name, such as flags or class ids, count only if no whole line fits.
    """

    def __init__(
        self, lists: Iterable[tuple[str, str]], known_ways: Collection[str], tally: Tally
    ) -> None:
        self.splits: set[str] = set()
        self._by_path: dict[str, str] = {}
        self._by_stem: dict[str, str] = {}  # For paths that meet no folder here.
        self._without_numbers: dict[str, str] = {}
        self._unused: dict[str, None] = {}
        shared: dict[str, str] = {}
        for split, path in sorted(lists, key=lambda item: PRIORITY.index(item[0])):
            is_trainval, name = folders.stem(path).endswith(_TRAINVAL), ""
            for name in listed_names(path):
                self.splits.add(split)
                stem, endings = folders.stem(name), folders.endings(name)
                way = next((ending for ending in endings if ending in known_ways), "")
                key = (way or "".join(endings[-1:])) + stem
                kept = self._by_path.setdefault(key, split)
                self._unused[key] = None
                if not way:
                    self._by_stem.setdefault(stem, key)
                if (bare := _TRAILING_NUMBERS.sub("", name)) != name:
                    self._without_numbers.setdefault(way + folders.stem(bare), key)
                if kept != split and not (kept == VAL and is_trainval):
                    shared.setdefault(key, name)
            if not name:
                tally.add(_EMPTY_LIST, path)
        for name in shared.values():
            tally.add(SHARED, name)

    def split_of(self, *paths: str | None) -> str | None:
        """Takes the paths of one image and of its annotation file."""
        if not self._by_path:
            return None
        known = [(folders.endings(path), folders.stem(path)) for path in paths if path]
        stems = [stem for _, stem in known]
        keys = [way + stem for endings, stem in known for way in endings] + stems
        for key in (*keys, *map(self._by_stem.get, stems), *map(self._without_numbers.get, keys)):
            if key in self._by_path:
                self._unused.pop(key, None)
                return self._by_path[key]
        return None

    def report_unused(self, tally: Tally) -> None:
        for key in self._unused:
            tally.add(Remark("Names in the split lists that have no annotations"), key)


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

    Files with the same content share a lot, and so do augmented copies of one photo. If there
    are enough others, one image of each class stays in training.
    """

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._lots: dict[str, array.array[int]] = collections.defaultdict(lambda: array.array("Q"))
        self._last_of_class: dict[str, dict[str, int]] = collections.defaultdict(dict)
        self._lot_of_content: dict[bytes, int] = {}
        self._joined: dict[int, int] = {}  # From a copy's own lot towards the shared one.
        self._kept: set[int] = set()
        self._last_drawn = -1

    def enter(self, part: str, name: str, classes: Iterable[str], digest: bytes = b"") -> None:
        lot = self._lot(name)
        self._lots[part].append(lot)
        if digest:
            pair = map(self._shared, (lot, self._lot_of_content.setdefault(digest, lot)))
            # Choosing by the low bits leaves copies as likely to be drawn as other images.
            shared, other = sorted(pair, key=lambda lot: (lot % 2**32, lot))
            if shared != other:
                self._joined[other] = shared
        for class_name in classes:
            by_part = self._last_of_class[class_name]
            by_part[part] = max(lot, by_part.get(part, 0))

    def draw(self, parts: Collection[str], fraction: float) -> int:
        """Draws from `parts` one image or more, but never all, and returns how many."""
        lots = sorted(self._shared(lot) for part in parts for lot in self._lots[part])
        wanted = max(1, round(fraction * len(lots))) if fraction else 0
        needed = {
            self._shared(max(last.get(part, -1) for part in parts))
            for last in self._last_of_class.values()
        }
        can_keep_classes = sum(lot not in needed for lot in lots) >= wanted
        self._kept = {lots[-1], *(needed if can_keep_classes else ())}
        free = [lot for lot in lots if lot not in self._kept]
        self._last_drawn = max(free[:wanted], default=-1)
        return sum(lot <= self._last_drawn for lot in free)

    def is_drawn(self, name: str) -> bool:
        lot = self._shared(self._lot(name))
        return lot <= self._last_drawn and lot not in self._kept

    def _shared(self, lot: int) -> int:
        while lot in self._joined:
            lot = self._joined[lot]
        return lot

    def _lot(self, name: str) -> int:
        photo = COPY_MARK.sub("", values.fold(name)).rpartition(".")[0] or name
        digest = hashlib.sha256(f"{self._seed}:{photo}".encode(errors="replace")).digest()
        return int.from_bytes(digest[:8], "big")
