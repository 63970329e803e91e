"""Recognises our files in folders of format version 1, which have no ledger, by their times."""

from __future__ import annotations

import os

from object_detection.core import files
from object_detection.outputs import ledger

_SECONDS_TO_WRITE = 30


def is_unlisted(folder: str, name: str) -> bool:
    """Whether the file is there, and the folder's ledger does not know it."""
    return files.exists(os.path.join(folder, name)) and name not in ledger.read(folder)


def is_untouched_since(path: str, other: str) -> bool:
    """Whether `path` was last written before `other`, or by the same command or copy."""
    return _modified(path) <= _modified(other) + _SECONDS_TO_WRITE


def were_written_together(path: str, other: str) -> bool:
    return is_untouched_since(path, other) and is_untouched_since(other, path)


def _modified(path: str) -> float:
    if not files.is_url(path):
        return os.path.getmtime(path)
    import tensorflow as tf

    return tf.io.gfile.stat(path).mtime_nsec / 1e9
