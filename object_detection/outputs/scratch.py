"""A hidden folder in which an output is built, and from which it is swapped into place.

No system call renames several files at once, and an output may share its folder with other files.
So each name first becomes a link through `current`, which leads to the old files. One rename then
turns `current` to the new files, and these take the links' places. Whenever the process dies,
every name gives the old content or every name the new.
"""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import uuid
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import filelock

PREFIX = ".unfinished-"

_PARTS = ("new", "old", "current", "link", "names.json", "lock")
_NEW, _OLD, _CURRENT, _LINK, _NAMES, _LOCK = _PARTS


class Scratch:
    def __init__(self, path: Path) -> None:
        self.path, self.draft, self._folder = path, path / _NEW, path.parent

    def prepare_links(self, names: Sequence[str]) -> bool:
        """Changes nothing outside the scratch folder. False if the file system has no links."""
        try:
            for name in names:
                source, kept = self._folder / name, self.path / _OLD / name
                kept.parent.mkdir(parents=True, exist_ok=True)
                if source.is_symlink():
                    os.symlink(os.path.realpath(source), kept)
                elif source.exists():
                    os.link(source, kept)
            os.symlink(_OLD, self.path / _CURRENT, target_is_directory=True)
            self._link(self.path / _CURRENT, _OLD)  # Windows can make one, but not replace it.
        except (OSError, NotImplementedError):
            shutil.rmtree(self.path / _OLD, ignore_errors=True)
            return False
        (self.path / _LINK).write_text(json.dumps(names))
        os.replace(self.path / _LINK, self.path / _NAMES)
        return True

    def swap_at_once(self, names: Sequence[str]) -> None:
        """Follows `prepare_links`. A name that the draft lacks is removed."""
        for name in names:
            (self._folder / name).parent.mkdir(parents=True, exist_ok=True)
            self._link(self._folder / name, self._link_target(name))
        self._link(self.path / _CURRENT, _NEW)

    def remove(self) -> None:
        """Puts real files in place of any links that lead here, and then deletes this folder."""
        listed = self.path / _NAMES
        for name in json.loads(listed.read_bytes()) if listed.exists() else ():
            path = self._folder / name
            if not path.is_symlink() or os.readlink(path) != self._link_target(name):
                continue
            if os.path.lexists(self.path / _CURRENT / name):
                os.replace(self.path / _CURRENT / name, path)
            else:
                path.unlink()
        shutil.rmtree(self.path, ignore_errors=True)

    def _link_target(self, name: str) -> str:
        """Relative, so that the folder can still be moved."""
        start = os.path.realpath((self._folder / name).parent)
        return os.path.join(os.path.relpath(os.path.realpath(self.path), start), _CURRENT, name)

    def _link(self, path: Path, target: str) -> None:
        os.symlink(target, self.path / _LINK)
        try:
            os.replace(self.path / _LINK, path)
        finally:
            (self.path / _LINK).unlink(missing_ok=True)


@contextlib.contextmanager
def inside(folder: Path) -> Iterator[Scratch]:
    """A new scratch folder. Folders that were made for it go again if they stay empty."""
    made = [path for path in (folder, *folder.parents) if not os.path.exists(path)]
    scratch = Scratch(folder / f"{PREFIX}{uuid.uuid4().hex[:8]}")
    try:
        _remove_abandoned(folder)
        scratch.path.mkdir(parents=True)
        with _lock(scratch):
            scratch.draft.mkdir()
            yield scratch
    finally:
        if os.path.isdir(scratch.path):
            scratch.remove()
        for path in made:
            with contextlib.suppress(OSError):
                path.rmdir()


def swap_one_by_one(
    folder: str,
    scratch: str,
    names: Sequence[str],
    exists: Callable[[str], bool],
    move: Callable[[str, str], object],
) -> None:
    """For buckets and disks without links. It undoes itself on an error or Ctrl-C."""
    with contextlib.ExitStack() as undo:
        for name in names:
            path = f"{folder}/{name}"
            old, new = f"{scratch}/{_OLD}/{name}", f"{scratch}/{_NEW}/{name}"
            for source, target in ((path, old), (new, path)):
                if exists(source):
                    move(source, target)
                    undo.callback(move, target, source)
        undo.pop_all()


@contextlib.contextmanager
def _lock(scratch: Scratch) -> Iterator[bool]:
    """Yields whether the lock is held. The system frees it when its process dies."""
    lock = filelock.FileLock(scratch.path / _LOCK)
    with contextlib.suppress(OSError, NotImplementedError):
        lock.acquire(blocking=False)
    try:
        yield lock.is_locked
    finally:
        lock.release()


def _remove_abandoned(folder: Path) -> None:
    for scratch in map(Scratch, folder.glob(PREFIX + "*")):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            if scratch.path.is_symlink() or not set(os.listdir(scratch.path)) <= set(_PARTS):
                continue
            with _lock(scratch) as is_abandoned:
                pass
            if is_abandoned:
                scratch.remove()
