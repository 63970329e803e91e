"""The files of a data set, and the folder names that annotation tools use."""

from __future__ import annotations

import collections
import functools
import os
import re
import urllib.parse
from collections.abc import Iterator

from object_detection.core.errors import InputError
from object_detection.data.annotations import limits
from object_detection.data.annotations.values import fold, portable

IMAGE_SUFFIXES = (
    ".jpg",
    ".png",
    ".jpeg",
    ".bmp",
    ".webp",
    ".tif",
    ".tiff",
    ".gif",
    ".jfif",
    ".jpe",
    ".mpo",
    ".ppm",
    ".pgm",
    ".heic",
    ".heif",
    ".avif",  # Found, so that the message is about their format.
)
IMAGE_FOLDERS = frozenset({"images", "image", "imgs", "img", "jpegimages", "photos", "pictures"})
LABEL_FOLDERS = frozenset({"labels", "label", "annotations", "annotation", "annots", "xml", "xmls"})
_MASK_FOLDER = re.compile(r"segmentation(class|object).*|masks?|trimaps|(panoptic|stuff)_.*")
_IGNORED_FOLDERS = frozenset({"__MACOSX", "node_modules", "site-packages", "lost+found"})


class Tree:
    """The files under `root` in a fixed order, without hidden ones. It is listed on first use."""

    def __init__(self, root: str, depth: int = 30) -> None:
        self.root, self._depth = root, depth
        self.unreadable: list[str] = []
        self._visits: collections.Counter[str] = collections.Counter()
        self._children_named = functools.cache(_children_named)

    @functools.cached_property
    def listing(self) -> dict[str, list[str]]:
        """File names by folder, parents first."""
        listing: dict[str, list[str]] = {}
        self._visits.clear()
        self._list(self.root, listing, ())
        return listing

    def files(self, *suffixes: str) -> Iterator[str]:
        for folder, names in self.listing.items():
            yield from (os.path.join(folder, n) for n in names if n.lower().endswith(suffixes))

    def folders_to(self, path: str) -> list[str]:
        """The names of the folders between the root and the file `path`, if it is inside."""
        if not is_inside(path, self.root):
            return []
        return path[len(self.root) :].strip(os.sep).split(os.sep)[:-1]

    def twins(self, folder: str, names: frozenset[str], other_names: frozenset[str]) -> list[str]:
        """The folders that mirror `folder`, as `images/train` mirrors `labels/train`."""
        below: list[str] = []
        for _ in range(4):
            folder, name = os.path.split(folder)
            if fold(name) in names:
                others = self._children_named(folder, other_names)
                return [twin for c in others if os.path.isdir(twin := os.path.join(c, *below))]
            below.insert(0, name)
        return []

    def _list(self, folder: str, listing: dict[str, list[str]], above: tuple[str, ...]) -> None:
        real = os.path.realpath(folder)
        if any(is_inside(parent, real) for parent in above):
            return  # A link that leads back up would never end.
        self._visits[real] += 1
        if self._visits[real] > limits.MAX_LINKS:
            problem = f"Links lead to this folder in more than {limits.MAX_LINKS} ways, the limit."
            raise InputError(problem, place=real, fix=f"Remove links such as {folder}.")
        names, subfolders = [], []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if entry.name.startswith((".", "~$")) or entry.name in _IGNORED_FOLDERS:
                        continue
                    if entry.is_dir():
                        subfolders.append(entry.path)
                    elif entry.is_file() or not os.path.exists(entry):  # Also a broken link.
                        names.append(entry.name)
        except OSError:
            self.unreadable.append(folder)
        listing[folder] = sorted(names)
        for subfolder in sorted(subfolders) if len(above) < self._depth else ():
            self._list(subfolder, listing, (*above, real))


def is_inside(path: str, folder: str) -> bool:
    return path == folder or path.startswith(os.path.join(folder, ""))


def children(folder: str) -> list[str]:
    """The paths of the folders in `folder`."""
    try:
        with os.scandir(folder) as entries:
            return sorted(e.path for e in entries if e.is_dir() and not e.name.startswith("."))
    except OSError:
        return []


def _children_named(folder: str, names: frozenset[str]) -> list[str]:
    return [child for child in children(folder) if fold(os.path.basename(child)) in names]


def upwards(path: str) -> Iterator[str]:
    """`path` and each folder above it."""
    yield path
    while (parent := os.path.dirname(path)) != path:
        yield (path := parent)


def is_image(name: str) -> bool:
    return name.lower().endswith(IMAGE_SUFFIXES)


def holds_masks(folder: str) -> bool:
    return bool(_MASK_FOLDER.fullmatch(fold(os.path.basename(folder))))


def base_name(path: str) -> str:
    return portable(path).rpartition("/")[2]


def unquoted(path: str) -> str:
    return urllib.parse.unquote(path, errors="surrogateescape")


def stem(path: str) -> str:
    """The folded name without its suffix. Other dots stay: many names hold some.

    Label Studio and VoTT write names as in a URL, so `a%20b` is `a b`.
    """
    name = fold(base_name(unquoted(path)))
    return name.rpartition(".")[0] if name.endswith((*IMAGE_SUFFIXES, ".xml", ".txt")) else name


def telling(folders: list[str]) -> list[str]:
    """The folder names that say more than "these are images" or "these are labels"."""
    plain = IMAGE_FOLDERS | LABEL_FOLDERS | {"", ".", ".."}
    return [name for name in folders if fold(name) not in plain]


def way_to(path: str) -> list[str]:
    """The telling folder names in a written path, folded."""
    return telling(fold(portable(unquoted(path))).split("/")[:-1])


def endings(path: str) -> list[str]:
    """The last telling folders of a file, the longest first: `a/b/` and `b/` for `a/b/1.jpg`."""
    way = way_to(path)[-4:]
    return ["/".join([*way[start:], ""]) for start in range(len(way))]


def head(path: str, size: int = 4096) -> bytes:
    """The first bytes in lower case, in which ASCII words show whatever the encoding is."""
    try:
        with open(path, "rb") as file:
            return file.read(size).replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xfe\xff").lower()
    except OSError:
        return b""
