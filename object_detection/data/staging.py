"""Replacing a folder's record files all at once, or not at all."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from object_detection.core.errors import InputOSError

_SCRATCH_PREFIX = ".unfinished-"


def existing_files(folder: Path, names: Sequence[str]) -> list[Path]:
    """Returns the files in `folder` that have one of `names`, or are a shard of one."""
    pattern = re.compile(rf"({'|'.join(map(re.escape, names))})(-\d+-of-\d+)?")
    return sorted(path for path in folder.glob("*") if pattern.fullmatch(path.name))


@contextlib.contextmanager
def staging(folder: Path, *, replacing: Sequence[str]) -> Iterator[Path]:
    """Yields a scratch folder. On success its files take the place of `replacing` and their shards.

    On failure `folder` is as it was, or gone if this call made it.
    """
    import tensorflow as tf

    made = [path for path in (folder, *folder.parents) if not os.path.exists(path)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=_SCRATCH_PREFIX, dir=folder) as scratch:
            new, old = Path(scratch, "new"), Path(scratch, "old")
            new.mkdir()
            old.mkdir()
            yield new
            earlier = [path for path in existing_files(folder, replacing) if not path.is_dir()]
            _move_all(
                [(path, old / path.name) for path in earlier]
                + [(path, folder / path.name) for path in sorted(new.iterdir())]
            )
    except (OSError, tf.errors.OpError) as error:
        if isinstance(error, InputOSError):
            raise
        reason = error.strerror if isinstance(error, OSError) else error.message
        raise InputOSError(
            f"The records cannot be written here: {reason}.",
            place=str(folder),
            fix="Name a folder that you may write to, on a disk with room.",
        ) from None
    finally:
        for path in made:
            with contextlib.suppress(OSError):
                path.rmdir()  # Only an empty folder goes.


def remove_abandoned(folder: Path) -> None:
    """Removes the scratch folders of processes that were killed."""
    for scratch in folder.glob(_SCRATCH_PREFIX + "*"):
        shutil.rmtree(scratch, ignore_errors=True)


def _move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    with contextlib.ExitStack() as undo:
        for source, target in moves:
            os.replace(source, target)
            undo.callback(os.replace, target, source)
        undo.pop_all()
