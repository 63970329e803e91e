"""Finding the image that an annotation means, wherever the set was made or moved."""

from __future__ import annotations

import filecmp
import functools
import itertools
import operator
import os
import re

from object_detection.core.errors import InputError
from object_detection.data.annotations import folders, splits
from object_detection.data.annotations.folders import IMAGE_FOLDERS, LABEL_FOLDERS, Tree
from object_detection.data.annotations.values import fold, portable

# Pictures of masks carry the names of the images that they belong to.
_MASK_FOLDER = re.compile(r"segmentation(class|object).*|masks?|trimaps|(panoptic|stuff)_.*")
_SUFFIXES = (*folders.IMAGE_SUFFIXES, *map(str.upper, folders.IMAGE_SUFFIXES))


class ImageFinder:
    """Looks in `images` if it is given, and otherwise in `tree` and the image folders beside it."""

    def __init__(self, tree: Tree, images: str | None = None) -> None:
        self._tree, self._images = tree, images
        self._usual_folders = functools.cache(self._find_usual_folders)

    def named(self, written: str, table: str, split: str) -> str | None:
        """Returns the image that a file about many images calls `written`."""
        written, folder = portable(written), os.path.dirname(table)
        if not (self._images and os.path.isabs(written)):
            for base in (*self._usual_folders(folder, split), self._images or self._tree.root):
                if os.path.isfile(path := os.path.normpath(os.path.join(base, written))):
                    return path
        candidates = self._index.get(folders.stem(written), ())
        return self._choose(candidates, written, table, split)

    def beside(self, sidecar: str, written: str = "") -> str | None:
        """Returns the image of a file about one image. Its own name beats the `written` one."""
        folder, name = os.path.split(sidecar)
        own, written = os.path.splitext(name)[0], portable(written)
        suffixes = (os.path.splitext(written)[1], *_SUFFIXES, "")
        for base in self._usual_folders(folder, ""):
            for suffix in suffixes:
                path = os.path.join(base, own + suffix)
                if folders.is_image(path) and os.path.isfile(path):
                    return path
        split = splits.named_by(self._tree.folders_to(sidecar))
        for stem in (folders.stem(own + ".jpg"), folders.stem(own), folders.stem(written)):
            free = tuple(path for path in self._index.get(stem, ()) if not _is_taken(path, sidecar))
            if path_found := self._choose(free, written, sidecar, split):
                return path_found
        return None

    def folders_to(self, image: str) -> list[str]:
        """The telling folder names on the way to `image`."""
        return folders.telling(next(filter(None, (t.folders_to(image) for t in self.trees)), []))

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
        others = {*beside, *folders.twins(root, LABEL_FOLDERS, IMAGE_FOLDERS)} - {root}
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
            bases = [folder, *folders.twins(folder, LABEL_FOLDERS, IMAGE_FOLDERS), *inner]
        if not split:
            return bases
        below = [child for base in bases for child in folders.children(base)]
        return [c for c in below if splits.named_by([os.path.basename(c)]) == split] + bases

    @functools.cached_property
    def _index(self) -> dict[str, tuple[str, ...]]:
        index: dict[str, tuple[str, ...]] = {}
        for tree in self.trees:
            for path in tree.files(*folders.IMAGE_SUFFIXES):
                stem = folders.stem(path)
                is_mask = any(_MASK_FOLDER.fullmatch(fold(f)) for f in tree.folders_to(path)[-1:])
                if not is_mask and path not in index.get(stem, ()):
                    index[stem] = (*index.get(stem, ()), path)
        return index

    @functools.cached_property
    def _splits_with_images(self) -> set[str]:
        return {self._split_of(path) for paths in self._index.values() for path in paths}

    def _split_of(self, image: str) -> str:
        tree = next(tree for tree in self.trees if folders.is_inside(image, tree.root))
        beside = [] if tree is self._tree or self._images else [os.path.basename(tree.root)]
        return splits.named_by(beside + tree.folders_to(image))

    def _choose(
        self, candidates: tuple[str, ...], written: str, annotation: str, split: str
    ) -> str | None:
        if split and candidates and split in self._splits_with_images:
            # Sets often number their images anew in each split.
            candidates = tuple(
                path
                for path in candidates
                if self._split_of(path) in ("", split) or _shared_folders(path, written)
            )
        if len(candidates) <= 1:
            return next(iter(candidates), None)
        folder = os.path.dirname(annotation)
        usual, hints = self._usual_folders(folder, ""), set(self._tree.folders_to(annotation))

        def fit(path: str) -> tuple[int, ...]:
            return (
                os.path.dirname(path) in usual,
                _shared_folders(path, written),
                bool(split) and self._split_of(path) == split,
                fold(os.path.basename(path)) == fold(folders.base_name(written)),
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


def _shared_folders(path: str, written: str) -> int:
    """How many of the last telling folders of the two paths are the same."""
    ends = [folders.telling(fold(portable(p)).split("/")[:-1])[::-1] for p in (path, written)]
    return _shared_start(*ends)


def _shared_start(first: list[str], second: list[str]) -> int:
    return sum(itertools.takewhile(bool, map(operator.eq, first, second)))


def _is_taken(image: str, sidecar: str) -> bool:
    """Whether `image` belongs to another file of the same kind as `sidecar`."""
    folder, name = os.path.split(image)
    own = os.path.splitext(name)[0] + os.path.splitext(sidecar)[1]
    others = [os.path.join(base, own) for base in (folder, os.path.dirname(sidecar))]
    return any(os.path.isfile(other) and not os.path.samefile(other, sidecar) for other in others)
