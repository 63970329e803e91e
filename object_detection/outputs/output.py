"""What a command may replace in a folder, and how it does so."""

from __future__ import annotations

import contextlib
import functools
import glob
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from object_detection.core import files, wording
from object_detection.core.errors import InputOSError, system_failure
from object_detection.core.log import logger
from object_detection.outputs import ledger, scratch


class Output:
    """The files that one command writes in `folder`, which may hold other files too.

    `claim` them before any work, and write them inside `staging`. `inputs` are files that not
    even `overwrite` replaces. `recognises` is asked about a file that the folder's ledger does not
    list, such as one from before there were ledgers: it says whether we wrote it. `is_damaged`
    is asked about one that has changed since we wrote it: such a file is not a user's work.
    Outputs of different `kind` use the same names for other things, and spare each other's files.
    """

    def __init__(
        self,
        folder: files.PathLike,
        *,
        overwrite: bool = False,
        inputs: Iterable[files.PathLike] = (),
        recognises: Callable[[str], bool] = lambda path: False,
        is_damaged: Callable[[str], bool] = lambda path: False,
        keeps_ledger: bool = True,
        kind: str = "",
    ) -> None:
        self.folder = files.native(folder)
        self._is_remote = files.is_url(self.folder)
        self._overwrite, self._recognises = overwrite, recognises
        self._is_damaged = is_damaged
        self._inputs = {_identity(files.native(path)) for path in inputs}
        self._keeps_ledger, self._kind = keeps_ledger, kind
        self._retired: set[str] = set()
        self._draft: Path | None = None
        if not self.folder:
            raise InputOSError("The output folder's path is empty.", fix="Name a folder.")
        self._require_folder(self.folder)

    def path(self, name: str) -> str:
        """`name` starts from the folder, and has `/` between its parts."""
        if self._is_remote:
            return f"{self.folder.rstrip('/')}/{name}"
        return str(Path(self.folder, name))

    def owns(self, name: str) -> bool:
        """Whether the file is there, and ours to replace."""
        path = self.path(name)
        if not files.is_file(path):
            return False
        if name in self._ledger:
            return self._is_of_our_kind(name) and (self.is_intact(name) or self._is_damaged(path))
        return self._recognises(path)

    def is_intact(self, name: str) -> bool:
        """Whether the file is there, with the content that the ledger lists."""
        path = self.path(name)
        return files.exists(path) and self._entry_for(path) in self._ledger.get(name, ())

    def matching(self, *patterns: str) -> list[str]:
        """The names of the existing files that match the glob patterns."""
        if self._is_remote:
            paths = (path for pattern in patterns for path in files.glob(self.path(pattern)))
            return [path.removeprefix(self.path("")) for path in paths]
        found = (name for pattern in patterns for name in glob.glob(pattern, root_dir=self.folder))
        return sorted(Path(name).as_posix() for name in found)

    def claim(self, names: Iterable[str], *, advice: str = "") -> None:
        """Stops unless these files may be replaced. `advice` is a further way out, for the user."""
        self._require_replaceable(list(names), advice)

    def retire(self, names: Iterable[str]) -> None:
        """Claims files for deletion: the next `staging` removes them, unless it replaces them."""
        names = list(names)
        self.claim(names)
        self._retired.update(names)

    def spare_retired(self) -> None:
        """For work that has come to nothing, and so replaces nothing."""
        self._retired.clear()

    @contextlib.contextmanager
    def staging(self) -> Iterator[Path]:
        """Yields an empty local folder, whose files take their places if the block succeeds.

        Blocks may nest: they share the folder, and the outermost one makes the swap.
        """
        if self._draft:
            yield self._draft
            return
        with self._explaining_failures(), contextlib.ExitStack() as stack:
            stack.callback(setattr, self, "_draft", None)
            parent = stack.enter_context(tempfile.TemporaryDirectory()) if self._is_remote else None
            work = stack.enter_context(scratch.inside(Path(parent or self.folder)))
            self._draft = work.draft
            yield work.draft
            self._swap(work)

    @functools.cached_property
    def _ledger(self) -> ledger.Ledger:
        return ledger.read(self.folder)

    def _entry_for(self, path: str) -> str:
        return f"{self._kind}:{ledger.fingerprint(path)}".removeprefix(":")

    def _is_of_our_kind(self, name: str) -> bool:
        return any(entry.rpartition(":")[0] == self._kind for entry in self._ledger[name])

    def _require_replaceable(self, names: Sequence[str], advice: str = "") -> list[str]:
        """Returns the user's files among `names`, which only `overwrite` allows replacing."""
        for parent in {parent.as_posix() for name in names for parent in Path(name).parents[:-1]}:
            self._require_folder(self.path(parent))
        foreign = [name for name in names if _is_there(self.path(name)) and not self.owns(name)]
        for path in map(self.path, foreign):
            if _identity(path) in self._inputs:
                problem = "The command reads this file, so it is never overwritten."
                raise InputOSError(problem, place=path, fix="Write to another folder.")
            if files.is_folder(path):
                problem = "This is a folder, where a file is to be written."
                raise InputOSError(problem, place=path, fix="Move it, or write to another folder.")
        if foreign and not self._overwrite:
            why = "has changed since it was written"
            if foreign[0] not in self._ledger:
                why = "is not known to come from object-detection"
            elif not self._is_of_our_kind(foreign[0]):
                why = "belongs to another command's output"
            others = f" So would {wording.listed(foreign[1:], 5)}." if foreign[1:] else ""
            raise InputOSError(
                f"This file {why}, and would be overwritten.{others}",
                place=self.path(foreign[0]),
                fix=f"Write to another folder{advice and ', ' + advice}, or add --overwrite.",
            )
        return foreign

    def _swap(self, work: scratch.Scratch) -> None:
        drafted = {
            path.relative_to(work.draft).as_posix(): [self._entry_for(str(path))]
            for path in work.draft.rglob("*")
            if path.is_file()
        }
        names = sorted({*drafted, *(name for name in self._retired if _is_there(self.path(name)))})
        if not names:
            return
        self._ledger = earlier = ledger.read(self.folder)  # The work may have taken hours.
        foreign = self._require_replaceable(names)
        if self._keeps_ledger:
            kept = earlier.keys() - set(names)
            ledger.write(str(work.draft), {name: earlier[name] for name in kept} | drafted)
            names.append(ledger.NAME)
        if not self._is_remote and work.prepare_links(names):
            work.swap_at_once(names)
        else:
            if self._keeps_ledger:  # After a kill, old and new files must both count as ours.
                both = {name: earlier.get(name, []) + new for name, new in drafted.items()}
                ledger.write(self.folder, earlier | both)
            self._swap_without_links(work, names)
        if not self._is_remote:  # Empty folders too, such as a SavedModel's `assets`.
            for path in filter(Path.is_dir, work.draft.rglob("*")):
                os.makedirs(Path(self.folder, path.relative_to(work.draft)), exist_ok=True)
        self._retired.clear()
        del self._ledger
        if foreign:
            replaced = wording.listed(foreign)
            logger.info("Replaced as --overwrite asks, in %s: %s.", self.folder, replaced)

    def _swap_without_links(self, work: scratch.Scratch, names: Sequence[str]) -> None:
        if not self._is_remote:
            scratch.swap_one_by_one(self.folder, str(work.path), names, os.path.lexists, _move)
            return
        import tensorflow as tf

        remote = self.path(work.path.name)
        try:
            for name in names:
                if (work.draft / name).exists():
                    target = f"{remote}/{work.draft.name}/{name}"
                    tf.io.gfile.makedirs(os.path.dirname(target))
                    tf.io.gfile.copy(str(work.draft / name), target)
            scratch.swap_one_by_one(self.folder.rstrip("/"), remote, names, files.exists, _move)
        finally:
            with contextlib.suppress(tf.errors.OpError):
                tf.io.gfile.rmtree(remote)

    def _require_folder(self, path: str) -> None:
        if _is_there(path) and not files.is_folder(path):
            fix = "Move it, or write to another folder."
            raise InputOSError("This is a file, not a folder.", place=path, fix=fix)

    @contextlib.contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            reason = system_failure(error)
            if not reason or isinstance(error, BrokenPipeError) or self._is_elsewhere(error):
                raise
            raise InputOSError(
                f"The output cannot be written: {reason}.",
                place=self.folder,
                fix="Name a folder that you may write to. Its disk needs room, and so does the"
                " temporary folder (TMPDIR).",
            ) from None

    def _is_elsewhere(self, error: Exception) -> bool:
        if not isinstance(error, OSError) or not isinstance(error.filename, (str, os.PathLike)):
            return False
        path, folder = (Path(os.path.abspath(name)) for name in (error.filename, self.folder))
        return not (path.is_relative_to(folder) or folder.is_relative_to(path))


def _move(source: str, target: str) -> None:
    if not files.is_url(target):
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.replace(source, target)
        return
    import tensorflow as tf

    tf.io.gfile.makedirs(os.path.dirname(target))
    tf.io.gfile.rename(source, target)


def _is_there(path: str) -> bool:
    """A dangling link counts as a file, unless an interrupted swap left it."""
    if files.exists(path):
        return True
    return os.path.islink(path) and scratch.PREFIX not in os.readlink(path)


def _identity(path: str) -> object:
    """The same for every name of one file."""
    with contextlib.suppress(OSError, ValueError):
        if (status := os.stat(path)).st_ino:
            return status.st_dev, status.st_ino
    return path if files.is_url(path) else os.path.normcase(os.path.realpath(path))
