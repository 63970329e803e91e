"""A folder of checkpoints in the layout of `tf.train.CheckpointManager`.

That class writes in place, so a process that dies can leave half an index file under a
checkpoint's name. Here a checkpoint is written to a temporary folder, synced to the disk and
then renamed. Older ones are deleted only after that.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable

import tensorflow as tf
from google.protobuf import text_format

from object_detection.checkpoints import finding
from object_detection.core import files
from object_detection.core.errors import RunError

_gfile = tf.io.gfile


class CheckpointManager:
    """Keeps the newest `keep` checkpoints that it was given, or all of them for None."""

    def __init__(self, folder: str, keep: int | None) -> None:
        self._folder, self._keep = folder, keep
        self._drafts = _gfile.join(folder, ".saving")

    def add(self, name: str, write: Callable[[str], object]) -> str:
        """Calls `write` with a prefix, makes the result the latest checkpoint, and returns it."""
        try:
            self._clear_drafts()
            _gfile.makedirs(self._drafts)
            draft = _gfile.join(self._drafts, name)
            write(draft)
            self._publish(draft, name)
            self._record_and_prune(name)
        except (OSError, tf.errors.OpError) as error:
            reason = getattr(error, "message", None) or getattr(error, "problem", error)
            earlier = finding.in_folder(self._folder)
            safe = f" {earlier[0]} is whole, and the same command resumes." if earlier else ""
            raise RunError(
                f"{self._folder}: {name} could not be saved: {reason}\n"
                f"  Fix: Check that the disk has space and can be written to.{safe}"
            ) from error
        finally:
            self._clear_drafts()
        return _gfile.join(self._folder, name)

    def add_copy(self, prefix: str) -> str:
        def copy(draft: str) -> None:
            for path in finding.files_of(prefix):
                _gfile.copy(path, draft + path.removeprefix(prefix))

        return self.add(os.path.basename(prefix), copy)

    def _publish(self, draft: str, name: str) -> None:
        # A checkpoint exists once its index file does, so delete that first and rename it last.
        self._delete(name)
        for path in sorted(finding.files_of(draft), key=_is_index):
            if not files.is_url(path):
                with open(path, "r+b") as file:
                    os.fsync(file.fileno())
            _gfile.rename(path, _gfile.join(self._folder, os.path.basename(path)))

    def _record_and_prune(self, latest: str) -> None:
        earlier = reversed(dict.fromkeys(finding.recorded_names(self._folder)))
        names = [name for name in earlier if name != latest and _gfile.exists(self._index(name))]
        names.append(latest)
        self._record(names)
        if self._keep and len(names) > self._keep:
            for name in names[: -self._keep]:
                self._delete(name)
            self._record(names[-self._keep :])

    def _record(self, names: list[str]) -> None:
        times = [_gfile.stat(self._index(name)).mtime_nsec / 1e9 for name in names]
        state = tf.compat.v1.train.generate_checkpoint_state_proto(
            ".", names[-1], names, times, last_preserved_timestamp=min(times) - 1
        )
        text = text_format.MessageToString(state)
        files.write_text(_gfile.join(self._folder, finding.STATE_FILE), text)

    def _index(self, name: str) -> str:
        return _gfile.join(self._folder, f"{name}.index")

    def _delete(self, name: str) -> None:
        paths = finding.files_of(_gfile.join(self._folder, name))
        for path in sorted(paths, key=_is_index, reverse=True):
            _gfile.remove(path)

    def _clear_drafts(self) -> None:
        with contextlib.suppress(tf.errors.OpError):
            _gfile.rmtree(self._drafts)


def _is_index(path: str) -> bool:
    return path.endswith(".index")
