"""From what a user typed to the prefix of a checkpoint, such as `run/ckpt-3`."""

from __future__ import annotations

import collections
import difflib
import os
import re

import tensorflow as tf

from object_detection.core import files
from object_detection.core.errors import InputOSError
from object_detection.core.log import warn_once

STATE_FILE = "checkpoint"

_FILE_SUFFIX = re.compile(r"\.(index|meta|data-\d+-of-\d+)$")
_HAS_EXTENSION = re.compile(r"\.[A-Za-z]\w{1,8}$")
_MAX_FOLDERS_SEARCHED = 300
_MAX_DEPTH_SEARCHED = 4


def resolve(path: str, field: str = "") -> str:
    """The prefix that `path` means.

    `path` is a prefix, one of its files, the folder that holds it, or the folder above that, as
    in an unpacked or exported model. Of several in a folder, the latest is chosen.
    A file of Darknet weights stands for itself.
    """
    files.require_file_system(path)
    typed, path = os.fspath(path), files.native(path)
    prefix = _FILE_SUFFIX.sub("", path)
    if tf.io.gfile.exists(prefix + ".index"):
        return prefix
    if files.is_darknet_weights(path) and files.is_file(path):
        return path
    folders = [path, tf.io.gfile.join(path, "checkpoint")]
    if os.path.basename(path) == STATE_FILE and files.is_file(path):
        folders = [os.path.dirname(path) or "."]
    for folder in folders:
        if found := in_folder(folder):
            return found[0]
    raise _not_found(typed, field)


def is_darknet(prefix: str) -> bool:
    """Whether what `resolve` returned is no TensorFlow checkpoint, but Darknet's weights."""
    return files.is_darknet_weights(prefix) and not tf.io.gfile.exists(prefix + ".index")


def in_folder(folder: str) -> list[str]:
    """The prefixes directly in `folder`, latest first.

    Only the names in its `checkpoint` file count, not their folders, so that a run can be moved.
    """
    files.require_file_system(folder)
    names = {name.removesuffix(".index") for name in _list(folder) if name.endswith(".index")}
    recorded = [name for name in recorded_names(folder) if name in names]
    ordered = dict.fromkeys(recorded + sorted(names, key=_save_number, reverse=True))
    return [tf.io.gfile.join(folder, name) for name in ordered]


def warn_of_gaps(folder: str) -> None:
    """Says so if the latest checkpoint in `folder` is not the one that was saved last."""
    found, recorded = in_folder(folder), recorded_names(folder)
    state = tf.io.gfile.join(folder, STATE_FILE)
    if found and recorded and recorded[0] != os.path.basename(found[0]):
        warn_once(f"{state} names {recorded[0]}, which is gone. The latest is now {found[0]}.")
    elif found and not recorded and files.is_file(state):
        warn_once(f"{state} is damaged. The highest number, {found[0]}, counts as the latest.")


def files_of(prefix: str) -> list[str]:
    """The index and data files of a checkpoint."""
    folder, name = os.path.split(prefix)
    return [
        tf.io.gfile.join(folder, entry)
        for entry in _list(folder or ".")
        if entry != name and _FILE_SUFFIX.sub("", entry) == name
    ]


def _list(folder: str) -> list[str]:
    try:
        return sorted(name.rstrip("/") for name in tf.io.gfile.listdir(folder))
    except (tf.errors.OpError, UnicodeDecodeError):  # Absent, a file, or not ours to read.
        return []


def recorded_names(folder: str) -> list[str]:
    if not files.is_file(tf.io.gfile.join(folder, STATE_FILE)):
        return []
    try:
        state = tf.train.get_checkpoint_state(folder)
    except ValueError:  # An empty state file. The index files still tell what is there.
        return []
    if state is None:
        return []
    paths = [state.model_checkpoint_path, *reversed(state.all_model_checkpoint_paths)]
    return [re.split(r"[/\\]", path)[-1] for path in paths]


def _save_number(name: str) -> tuple[int, str]:
    number = re.search(r"\d+$", name)
    return int(number.group()) if number else -1, name


def _not_found(typed: str, field: str) -> InputOSError:
    path = files.native(typed)
    problem = f'There is no checkpoint at "{typed}" (the working directory is {os.getcwd()}).'
    fix = "Give the path of a checkpoint's .index file, or of the folder that holds it."
    if orphans := files_of(_FILE_SUFFIX.sub("", path)):
        problem = f'"{orphans[0]}" is only a part of a checkpoint: its .index file is missing.'
        fix = "Copy the .index file beside it."
    elif files.is_file(path):
        problem = f'"{path}" is not a TensorFlow checkpoint, which is an .index and a .data file.'
        if path.endswith((".gz", ".tgz", ".tar", ".zip")):
            fix = "Unpack it, and give the folder that comes out."
    if nearby := _nearby(path):
        fix += " Found nearby:" + "".join(f"\n    {prefix}" for prefix in nearby)
    return InputOSError(problem, place=field, fix=fix)


def _nearby(path: str) -> list[str]:
    """Checkpoints under the deepest folder of `path` that exists, the most alike first."""

    def likeness(other: str) -> float:
        return difflib.SequenceMatcher(None, path, other).ratio()

    start = path
    while start != os.path.dirname(start) and not files.is_folder(start):
        start = os.path.dirname(start)
    if start == os.path.dirname(start):  # The path is from another machine, or a placeholder.
        start = "."
    found: list[str] = []
    queue = collections.deque([(start, 0)])
    for _ in range(_MAX_FOLDERS_SEARCHED):
        if not queue:
            break
        folder, depth = queue.popleft()
        found += in_folder(folder)[:2]
        if depth < _MAX_DEPTH_SEARCHED:
            below = sorted(_subfolders(folder), key=likeness, reverse=True)
            queue.extend((subfolder, depth + 1) for subfolder in below[:20])
    return sorted(found, key=likeness, reverse=True)[:5]


def _subfolders(folder: str) -> list[str]:
    # Filter by name first: `isdir` on each of 100,000 images would be slow.
    names = [name for name in _list(folder) if not _HAS_EXTENSION.search(name)]
    wanted = [name for name in names if not name.startswith(".") and name != "saved_model"]
    paths = [tf.io.gfile.join(folder, name) for name in wanted[:_MAX_FOLDERS_SEARCHED]]
    return [path for path in paths if files.is_folder(path)]
