"""Which files `predict` reads, and where each one's picture goes. No TensorFlow."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from object_detection.config import files
from object_detection.core.errors import InputError, InputOSError
from object_detection.data.annotations import folders
from object_detection.export import video

RESULTS = "detections.json"

_KEPT_SUFFIXES = (".jpg", ".jpeg", ".png")


class Item(NamedTuple):
    source: Path
    name: str  # Its path within the folder that was named, or its bare name.
    target: Path

    @property
    def is_video(self) -> bool:
        return self.source.suffix.lower() in video.SUFFIXES


def plan(sources: Sequence[str], out: str) -> list[Item]:
    """Stops before any work if a source is missing or would be written over."""
    folder = Path(files.native(out))
    if files.is_url(out) or (folder.exists() and not folder.is_dir()):
        raise InputOSError("This is not a local folder.", place=out, fix="Give another --out.")
    names: dict[Path, Path] = {}
    for source in sources:
        for path, name in _files_of(source, folder):
            names.setdefault(path, name)
    items, taken = [], set[str]()
    for path, name in names.items():
        item = Item(path, name.as_posix(), folder / name)
        items.append(item._replace(target=_free_target(item, taken)))
    identities = {_identity(item.source) for item in items}
    for item in items:
        if item.target.exists() and _identity(item.target) in identities:
            raise _over_sources(item.target)
    return items


def _files_of(source: str, out: Path) -> Iterator[tuple[Path, Path]]:
    matches = [Path(match) for match in files.glob(source)]  # Windows leaves patterns to us.
    if not matches:
        raise files.missing(source)
    for match in matches:
        if not match.is_dir():
            if _is_same(match.parent, out):
                raise _over_sources(match)
            yield match, Path(match.name)
            continue
        if _is_same(match, out):
            raise _over_sources(match)
        inside = list(_media_in(match, out))
        if not inside:
            raise InputError("It holds no image or video.", place=str(match), fix="Name another.")
        yield from ((path, path.relative_to(match)) for path in inside)


def _media_in(folder: Path, out: Path) -> Iterator[Path]:
    """Without hidden files, and without the pictures of an earlier call."""
    for parent, subfolders, names in os.walk(folder):
        visible = (name for name in sorted(subfolders) if not name.startswith("."))
        subfolders[:] = [name for name in visible if not _is_drawn_in(Path(parent, name), out)]
        for name in sorted(names):
            is_media = folders.is_image(name) or name.lower().endswith(video.SUFFIXES)
            if is_media and not name.startswith(".") and os.path.isfile(Path(parent, name)):
                yield Path(parent, name)


def _is_drawn_in(folder: Path, out: Path) -> bool:
    """Pictures in `out` with no results file beside them are a user's own."""
    if not _is_same(folder, out):
        return False
    if not (out / RESULTS).exists() and any(_media_in(out, out)):
        raise _over_sources(out)
    return True


def _free_target(item: Item, taken: set[str]) -> Path:
    own = item.target.suffix
    suffix = ".mp4" if item.is_video else own if own.lower() in _KEPT_SUFFIXES else ".png"
    marks = itertools.chain([""], (f"_{number}" for number in itertools.count(2)))
    choices = (item.target.with_name(item.target.stem + mark + suffix) for mark in marks)
    # Many file systems do not tell upper case from lower.
    target = next(choice for choice in choices if str(choice).casefold() not in taken)
    taken.add(str(target).casefold())
    return target


def _identity(path: Path) -> object:
    status = path.stat()
    return (status.st_dev, status.st_ino) if status.st_ino else path.resolve()


def _is_same(first: Path, second: Path) -> bool:
    return second.exists() and _identity(first) == _identity(second)


def _over_sources(path: Path) -> InputError:
    problem = "The drawn pictures would be written among or over their sources."
    return InputError(problem, place=str(path), fix="Give --out a folder of its own.")
