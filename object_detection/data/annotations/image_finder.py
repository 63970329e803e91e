"""Finding the image that an annotation means, wherever the set was made or moved."""

from __future__ import annotations

import filecmp
import functools
import itertools
import operator
import os
import re
from collections.abc import Iterable, Set

from object_detection.core.errors import InputError
from object_detection.data.annotations import folders, limits, splits
from object_detection.data.annotations.folders import IMAGE_FOLDERS, LABEL_FOLDERS, Tree
from object_detection.data.annotations.values import fold, portable

_SUFFIXES = (*folders.IMAGE_SUFFIXES, *map(str.upper, folders.IMAGE_SUFFIXES))
_ABSOLUTE = re.compile(r"/|\w+:")  # On any system, or a URL.
_COCO_TASK = re.compile(r"^(instances|person_keypoints)_")


class ImageFinder:
    """Looks in `images` if it is given, and otherwise in `tree` and the image folders beside it.

    An image that is not in its usual place is sought by name. As cameras and clips number their
    frames alike, folder names then rule images out: those outside the folder that the annotation
    names, if the set has that folder, and those in a folder that other annotations name.
    """

    def __init__(self, tree: Tree, images: str | None = None) -> None:
        self._tree, self._images = tree, images
        self._usual_folders = functools.cache(self._find_usual_folders)
        self._split_folders = functools.cache(_split_folders)
        self._names_of = functools.cache(self._find_names_of)
        self._by_folder = functools.cache(self._group_by_folder)
        self._sidecar_names = functools.cache(self._find_sidecar_names)

    def named(self, written: str, table: str, split: str, of_tables: Set[str]) -> str | None:
        """Returns the image that a file about many images calls `written`.

        `of_tables` is `names_of_tables` for all files that are read together.
        """
        written, folder = portable(written), os.path.dirname(table)
        if not (self._images and os.path.isabs(written)):
            bases = (*self._usual_folders(folder, split), self._images or self._tree.root)
            for spelling in dict.fromkeys((written, folders.unquoted(written))):
                for base in bases:
                    if os.path.isfile(path := os.path.normpath(os.path.join(base, spelling))):
                        return path
        is_absolute, way = bool(_ABSOLUTE.match(written)), folders.way_to(written)
        # A table's own split beats the folder in which the image lay when it was labelled.
        said = {n for n in way[-2 if is_absolute else 0 :] if not (split and splits.named_by([n]))}
        said |= _subset(table)
        own = {*self.names_of_tables([table]), *way}
        found = self._seek(folders.stem(written), said, own, of_tables, table)
        if not is_absolute:
            found = [path for path in found if not self.is_elsewhere(path, written, table, split)]
        return self._choose(found, written, table, split)

    def beside(self, sidecar: str, written: str = "", written_folder: str = "") -> str | None:
        """Returns the image of a file about one image. Its own name and place beat written ones."""
        folder, name = os.path.split(sidecar)
        (own, kind), written = os.path.splitext(name), portable(written)
        suffixes = (os.path.splitext(written)[1], *_SUFFIXES, "")
        if self._images and self._usual_folders(folder, "") == [self._images]:
            # With `--images cam2`, the labels in `cam1/` lose to their namesakes in `cam2/`.
            rival = os.path.join(os.path.dirname(folder), os.path.basename(self._images), name)
            if rival != sidecar and self._tree.folders_to(sidecar) and os.path.isfile(rival):
                return None
        for base in self._usual_folders(folder, ""):
            for suffix in suffixes:
                path = os.path.join(base, own + suffix)
                if folders.is_image(path) and os.path.isfile(path):
                    return path
        split = splits.named_by(self._tree.folders_to(sidecar))
        of_sidecars, apart = self._sidecar_names(kind.lower())
        names = self._names_of(folder)
        said = {name for name in names - apart if name in self._image_folders}
        # Images are often moved into the folders of splits after they were labelled.
        said = said or ({fold(written_folder)} if not splits.named_by([written_folder]) else set())
        for stem in dict.fromkeys(map(folders.stem, (own + ".jpg", own, written))):
            found = self._seek(stem, said, names | said, of_sidecars, sidecar)
            free = [path for path in found if not _is_taken(path, sidecar)]
            if path_found := self._choose(free, written, sidecar, split):
                return path_found
        return None

    def names_of_tables(self, tables: Iterable[str]) -> set[str]:
        """The names by which tables claim image folders: `cam1/a.csv`, `instances_cam1.json`."""
        return {n for t in tables for n in self._names_of(os.path.dirname(t)) | _subset(t)}

    def is_elsewhere(self, image: str, written: str, table: str, split: str) -> bool:
        """Whether `image` is in another folder than the written one, or than the table's own."""
        way, own = folders.way_to(written), self.names_of_tables([table])
        may_be_in = (split,) if splits.named_by(way) else splits.PRIORITY
        actual = [
            name
            for name in map(fold, self.folders_to(image))
            if name in way or not (name in own or (splits.named_by([name]) or None) in may_be_in)
        ]
        if way:
            return any(map(operator.ne, reversed(actual), reversed(way)))
        beside_table = self._names_of(os.path.dirname(table)) - self._names_of(
            os.path.dirname(image)
        )
        return bool(actual) and any(name in self._image_folders for name in beside_table)

    def folders_to(self, image: str) -> list[str]:
        """The telling folder names on the way to `image`."""
        return folders.telling(next(filter(None, (t.folders_to(image) for t in self.trees)), []))

    @functools.cached_property
    def known_ways(self) -> frozenset[str]:
        """The `folders.endings` of every folder with images or their annotation files."""
        return frozenset(
            ending
            for tree in (self._tree, *self.trees)
            for folder, names in tree.listing.items()
            if any(folders.is_image(name) or name.lower().endswith(".xml") for name in names)
            for ending in folders.endings(os.path.join(folder, ""))
        )

    @functools.cached_property
    def trees(self) -> list[Tree]:
        if self._images:
            return [Tree(self._images)]
        root = self._tree.root
        holds_labels = fold(os.path.basename(root)) in LABEL_FOLDERS
        beside = [
            path
            for path in folders.children(os.path.dirname(root))
            if fold(name := os.path.basename(path)) in IMAGE_FOLDERS
            or (holds_labels and splits.named_by([name]))
        ]
        others = {*beside, *self._tree.twins(root, LABEL_FOLDERS, IMAGE_FOLDERS)} - {root}
        return [self._tree, *map(Tree, sorted(others))]

    def _find_usual_folders(self, folder: str, split: str) -> list[str]:
        """Where tools put the images of annotations in `folder`. Trying these needs no index."""
        if self._images:
            below = folders.telling(self._tree.folders_to(os.path.join(folder, "_")))
            mirror = os.path.join(self._images, *below)
            bases = [mirror if os.path.isdir(mirror) else self._images]
        else:
            inner = [
                c for c in folders.children(folder) if fold(os.path.basename(c)) in IMAGE_FOLDERS
            ]
            bases = [folder, *self._tree.twins(folder, LABEL_FOLDERS, IMAGE_FOLDERS), *inner]
        if not split:
            return bases
        return [c for base in bases for c in self._split_folders(base, split)] + bases

    @functools.cached_property
    def _index(self) -> dict[str, list[str]]:
        """Images by stem. Pictures of masks carry the names of their images, and are left out."""
        listing = {
            folder: names
            for tree in self.trees
            for folder, names in tree.listing.items()
            if folder == tree.root or not folders.holds_masks(folder)
        }
        index: dict[str, list[str]] = {}
        for folder, names in listing.items():
            for name in filter(folders.is_image, names):
                index.setdefault(folders.stem(name), []).append(os.path.join(folder, name))
        return index

    def _group_by_folder(self, stem: str) -> dict[str, list[str]]:
        by_folder: dict[str, list[str]] = {}
        for path in self._index[stem]:
            by_folder.setdefault(os.path.dirname(path), []).append(path)
        return by_folder

    @functools.cached_property
    def _image_folders(self) -> dict[str, dict[str, None]]:
        """For each telling name, the folders of images that have it on their way."""
        found: dict[str, dict[str, None]] = {}
        for paths in self._index.values():
            for folder in map(os.path.dirname, paths):
                for name in self._names_of(folder):
                    found.setdefault(name, {})[folder] = None
        return found

    def _find_names_of(self, folder: str) -> frozenset[str]:
        inside = os.path.join(folder, "_")
        way = self.folders_to(inside) or folders.telling(self._tree.folders_to(inside))
        return frozenset(map(fold, way))

    def _find_sidecar_names(self, suffix: str) -> tuple[set[str], set[str]]:
        """The folder names that annotation files claim, and those of folders apart from images.

        A preview among the labels does not make theirs a folder of images, and a README among
        the images does not make theirs a folder of labels.
        """
        claimed: set[str] = set()
        apart: set[str] = set()
        together: set[str] = set()
        for folder, names in self._tree.listing.items():
            stems = {folders.stem(name) for name in names if name.lower().endswith(suffix)}
            beside = {folders.stem(name) for name in names if folders.is_image(name)}
            if any(stem in self._index for stem in stems):
                claimed |= self._names_of(folder)
            if beside:
                (apart if stems and not stems & beside else together).update(self._names_of(folder))
        return claimed, apart - together

    def _seek(
        self, stem: str, said: Set[str], own: Set[str], claimed: Set[str], annotation: str
    ) -> list[str]:
        """The images called `stem` that no folder name rules out.

        They are in each folder that the annotation `said`, if the set has it, and in none that is
        `claimed` by annotations without being among this one's `own`. Among many namesakes, all
        of its own names are needed, so that few folders have to be tried.
        """
        if stem not in self._index:
            return []
        paths: Iterable[str] = self._index[stem]
        are_many = len(self._index[stem]) > limits.MAX_NAMESAKES
        names = said | own if are_many else said
        needed = [self._image_folders[name] for name in names if name in self._image_folders]
        if are_many:
            by_folder = self._by_folder(stem)
            fewest = min([by_folder.keys(), *(pool.keys() for pool in needed)], key=len)
            paths = (path for folder in fewest for path in by_folder.get(folder, ()))
        inside = (p for p in paths if all(os.path.dirname(p) in pool for pool in needed))
        tried = list(itertools.islice(inside, limits.MAX_NAMESAKES + 1))
        found = [p for p in tried if claimed.isdisjoint(self._names_of(os.path.dirname(p)) - own)]
        if found and len(tried) > limits.MAX_NAMESAKES:
            raise InputError(
                f"More than {limits.MAX_NAMESAKES} images fit, such as {tried[0]} and {tried[1]}.",
                place=annotation,
                fix="Name the right folder with --images, or put the annotations beside them.",
            )
        return found

    @functools.cached_property
    def _splits_with_images(self) -> set[str]:
        return {self._split_of(path) for paths in self._index.values() for path in paths}

    def _split_of(self, image: str) -> str:
        tree = next(tree for tree in self.trees if folders.is_inside(image, tree.root))
        beside = [] if tree is self._tree or self._images else [os.path.basename(tree.root)]
        return splits.named_by(beside + tree.folders_to(image))

    def _choose(
        self, candidates: list[str], written: str, annotation: str, split: str
    ) -> str | None:
        if split and candidates and split in self._splits_with_images:
            # Sets often number their images anew in each split.
            candidates = [
                path
                for path in candidates
                if self._split_of(path) in ("", split) or _shared_folders(path, written)
            ]
        if len(candidates) <= 1:
            return next(iter(candidates), None)
        folder = os.path.dirname(annotation)
        usual, hints = self._usual_folders(folder, ""), set(self._tree.folders_to(annotation))

        def fit(path: str) -> tuple[int, ...]:
            return (
                os.path.dirname(path) in usual,
                _shared_folders(path, written),
                bool(split) and self._split_of(path) == split,
                fold(os.path.basename(path)) == fold(folders.base_name(folders.unquoted(written))),
                _shared_start(path.split(os.sep), folder.split(os.sep)),
                len(hints.intersection(path.split(os.sep))),
            )

        best, rival = sorted(candidates, key=fit, reverse=True)[:2]
        if fit(best) == fit(rival) and not filecmp.cmp(best, rival, shallow=False):
            raise InputError(
                f"Two different images fit: {best} and {rival}.",
                place=annotation,
                fix="Name the right folder with --images, or rename one of the two.",
            )
        return best


def _split_folders(base: str, split: str) -> list[str]:
    return [c for c in folders.children(base) if splits.named_by([os.path.basename(c)]) == split]


def _subset(table: str) -> set[str]:
    """The folder that a table's name may stand for. CVAT pairs `instances_cam1` with `cam1`."""
    name = _COCO_TASK.sub("", fold(os.path.splitext(os.path.basename(table))[0]))
    return set() if splits.named_by([name]) else {name}


def _shared_folders(path: str, written: str) -> int:
    """How many of the last telling folders of the two paths are the same."""
    return _shared_start(folders.way_to(path)[::-1], folders.way_to(written)[::-1])


def _shared_start(first: list[str], second: list[str]) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, first, second)))


def _is_taken(image: str, sidecar: str) -> bool:
    """Whether `image` belongs to another file of the same kind as `sidecar`."""
    folder, name = os.path.split(image)
    own = os.path.splitext(name)[0] + os.path.splitext(sidecar)[1]
    others = [os.path.join(base, own) for base in (folder, os.path.dirname(sidecar))]
    return any(os.path.isfile(other) and not os.path.samefile(other, sidecar) for other in others)
