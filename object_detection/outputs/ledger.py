"""The list, hidden in a folder, of the files that were written there and of what they held.

Content tells whose a file is: a copy of a folder is still ours, and an edited file is the user's.
"""

from __future__ import annotations

import hashlib
import json
import os
from typing import BinaryIO

from object_detection.core import files
from object_detection.core.log import logger

NAME = ".object_detection.json"

# The fingerprints of each file, by its path from the folder. It has two while it is replaced.
# The kind of the output, if it has one, comes before each, with a colon.
Ledger = dict[str, list[str]]

_BLOCK_BYTES, _MOST_BLOCKS = 1 << 16, 64


def read(folder: str) -> Ledger:
    path = os.path.join(folder, NAME)
    if not files.exists(path):
        return {}
    try:
        stored = json.loads(files.read_bytes(path))
        return {name: list(map(str, known)) for name, known in stored.items()}
    except (ValueError, TypeError, AttributeError):
        logger.warning("%s is damaged, so the files that it listed may count as yours.", path)
        return {}


def write(folder: str, ledger: Ledger) -> None:
    files.write_text(os.path.join(folder, NAME), json.dumps(ledger, sort_keys=True) + "\n")


def fingerprint(path: str) -> str:
    """A hash of the size, and of the content or of 4 MB from all over it."""
    with _opened(path) as file:
        file.seek(0, os.SEEK_END)
        size = file.tell()
        digest, last = hashlib.sha256(b"%d:" % size), max(size - _BLOCK_BYTES, 0)
        for start in [*range(0, last, max(_BLOCK_BYTES, last // _MOST_BLOCKS)), last]:
            file.seek(start)
            digest.update(file.read(_BLOCK_BYTES))
    return digest.hexdigest()[:24]


def _opened(path: str) -> BinaryIO:
    if not files.is_url(path):
        return open(path, "rb")
    import tensorflow as tf

    return tf.io.gfile.GFile(path, "rb")
