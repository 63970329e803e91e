"""What a fitted config and its records were made from, kept beside the records."""

from __future__ import annotations

import dataclasses
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from object_detection.core import files, wording
from object_detection.data.annotations import folders
from object_detection.data.annotations.sources import FORMATS, Options, Source
from object_detection.engine import file_checks

RECORDS_FOLDER = "data"
NAME = f"{RECORDS_FOLDER}/origin.json"
_LABEL_MAP = f"{RECORDS_FOLDER}/label_map.pbtxt"

# Each file's size and time of change, by its path from the data.
Listing = dict[str, list[int]]

_SUFFIXES = (
    *folders.IMAGE_SUFFIXES,
    *(suffix for reader in FORMATS.values() for suffix in reader.SUFFIXES),
    ".txt",
    ".pbtxt",
    ".names",
    ".labels",
    ".data",
)


@dataclasses.dataclass(frozen=True)
class Origin:
    data: str
    model: str
    folder: str  # Where the config was written.
    # The other fields are missing in format version 1.
    options: dict[str, Any] = dataclasses.field(default_factory=dict)  # Keywords of `convert`.
    image_folders: list[str] = dataclasses.field(default_factory=list)  # From the data.
    listing: Listing | None = None
    pretrained: bool = True  # False if random weights were asked for.
    mirror: bool = True  # False under --nomirror.
    start: str = ""  # What --from named.
    is_hurried: bool = False  # A short time chose the model, in place of a goal's own.

    def save(self, folder: Path) -> None:
        files.write_text(folder / NAME, json.dumps(dataclasses.asdict(self)) + "\n")


def read(folder: Path) -> Origin | None:
    """None if it is missing or damaged."""
    try:
        stored = json.loads((folder / NAME).read_bytes())
        known = (field.name for field in dataclasses.fields(Origin))
        return Origin(**{name: stored[name] for name in known if name in stored})
    except (OSError, ValueError, TypeError):
        return None


def of_checkpoint(checkpoint: str) -> Origin | None:
    """Of the run that `checkpoint` is, or lies in."""
    path = Path(files.native(checkpoint)).absolute()
    runs = (path, *path.parents[:2]) if checkpoint else ()
    return next(filter(None, map(read, runs)), None)


def record_model(folder: Path, model: str, is_hurried: bool) -> None:
    if made := read(folder):
        dataclasses.replace(made, model=model, is_hurried=is_hurried).save(folder)


def list_records(data: str) -> Listing:
    return _listing(file_checks.in_folder(data, file_checks.RECORDS, file_checks.LABEL_MAP), data)


def list_annotations(
    data: str, options: dict[str, Any], image_folders: Iterable[str], without: Path
) -> Listing:
    """The files that a conversion may read, apart from those that training writes in `without`."""
    trees = [Source(data, Options(format=next(iter(FORMATS)))).tree]
    trees += [folders.Tree(options["images"])] if options.get("images") else []
    for folder in (os.path.normpath(os.path.join(_start(data), name)) for name in image_folders):
        if not any(folder in tree.listing for tree in trees):
            labels = trees[0].twins(folder, folders.IMAGE_FOLDERS, folders.LABEL_FOLDERS)
            trees += [folders.Tree(path, depth=0) for path in (folder, *labels)]
    ours = tuple(os.path.join(without, name) for name in (NAME, "run/", "best/", _LABEL_MAP))
    paths = (path for tree in trees for path in tree.files(*_SUFFIXES) if not path.startswith(ours))
    return _listing([*paths, *filter(None, [options.get("label_map")])], data)


def differences(before: Listing, after: Listing) -> str:
    """Sentences that name the files."""
    kinds = {
        "New": after.keys() - before.keys(),
        "Gone": before.keys() - after.keys(),
        "Saved again": {name for name in before.keys() & after if before[name] != after[name]},
    }
    return " ".join(
        f"{kind}: {wording.listed(sorted(names), 5)}." for kind, names in kinds.items() if names
    )


def relative(path: str, data: str) -> str:
    """So that data which has moved is still the same."""
    start = _start(data)
    is_on_one_drive = os.path.splitdrive(path)[0] == os.path.splitdrive(start)[0]
    return os.path.relpath(path, start) if is_on_one_drive else path


def _start(data: str) -> str:
    return data if os.path.isdir(data) else os.path.dirname(data)


def _listing(paths: Iterable[str], data: str) -> Listing:
    found = ((path, os.stat(path)) for path in paths if os.path.exists(path))
    return {relative(path, data): [stat.st_size, stat.st_mtime_ns] for path, stat in found}
