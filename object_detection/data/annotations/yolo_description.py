"""What a YOLO set says about itself in `data.yaml`, `obj.data` or a list of class names."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

import yaml

from object_detection.config import files
from object_detection.core.errors import InputError
from object_detection.data.annotations import folders, limits, splits, values
from object_detection.data.annotations.tally import Remark, Tally

_NAME_LISTS = ("classes.txt", "_classes.txt", "labels.txt", "names.txt", "predefined_classes.txt")
_USUAL_NAMES = ("data.yaml", "dataset.yaml", "data.yml", "obj.data", "obj.names", "classes.txt")
_SPLIT_KEYS = ("train", "val", "valid", "validation", "test")
_PATH_LINE = re.compile(r"^\s*(path|train|val|valid|test)\s*:.*", re.MULTILINE)
_IN_CURLY_QUOTES = re.compile("^[\u2018-\u201e](.+)[\u2018-\u201e]$")
_NOT_FOUND = Remark(
    "Splits whose folder or list was not found", "Folder names and a seeded draw decide instead."
)


@dataclasses.dataclass
class Description:
    """`places` has a `(split, path)` for each folder or list of images that exists here."""

    file: str = ""
    names: dict[int, str] = dataclasses.field(default_factory=dict)
    places: list[tuple[str, str]] = dataclasses.field(default_factory=list)
    keypoint_shape: tuple[int, int] | None = None
    keypoint_names: dict[int, list[str]] = dataclasses.field(default_factory=dict)


def is_name_list(path: str) -> bool:
    name = os.path.basename(path).lower()
    return name.endswith((".names", ".labels")) or name in _NAME_LISTS


def is_settings(path: str) -> bool:
    is_candidate = path.lower().endswith((".yaml", ".yml", ".data"))
    return is_candidate and bool(
        re.search(rb"(^|[\r\n{,])\W*names\W*[:=]", folders.head(path, 2**16))
    )


def choose(paths: Iterable[str], tally: Tally) -> Description:
    """Loads the uppermost of `paths`, and among equals the one with the usual name."""

    def rank(path: str) -> tuple[int, int]:
        name = os.path.basename(path).lower()
        return path.count(os.sep), (*_USUAL_NAMES, name).index(name)

    ranked = sorted(paths, key=rank)
    if not ranked:
        return Description()
    chosen = load(ranked[0], tally)
    for rival in (path for path in ranked[1:] if rank(path) == rank(ranked[0])):
        is_other_set = is_settings(rival) and os.path.dirname(rival) != os.path.dirname(chosen.file)
        if is_other_set or load(rival, Tally()).names != chosen.names:
            problem = f"Both {chosen.file} and {rival} describe a YOLO set."
            raise InputError(problem, fix="Give the right one as the source.")
    return chosen


def load(path: str, tally: Tally) -> Description:
    text = files.read_text(path, limits.MAX_DESCRIPTION_BYTES)
    if is_name_list(path):
        return Description(path, _one_name_a_line(text, path))
    is_darknet = path.lower().endswith(".data")
    settings = _darknet_settings(text) if is_darknet else _yaml_settings(text, path)
    bases = [os.path.dirname(path)]
    if isinstance(root := settings.get("path"), str) and (found := _locate(root, bases)):
        bases.insert(0, found)
    description = Description(path, places=list(_places(settings, bases, path, tally)))
    if not is_darknet:
        description.names = _names(settings.get("names"), path)
        _add_keypoints(description, settings)
    elif os.path.isfile(names_file := _locate(settings.get("names", ""), bases) or ""):
        listed = files.read_text(names_file, limits.MAX_DESCRIPTION_BYTES)
        description.names = _one_name_a_line(listed, names_file)
    count = values.side(settings.get("classes" if is_darknet else "nc"))
    if count and description.names and count != len(description.names):
        tally.findings.warnings.append(
            f"{path} counts {count} classes, but {len(description.names)} are named."
        )
    return description


def _one_name_a_line(text: str, path: str) -> dict[int, str]:
    names = (values.class_name(line, path) for line in values.lines(text))
    return dict(enumerate(filter(None, names)))


def _darknet_settings(text: str) -> dict[str, Any]:
    pairs = (line.partition("=") for line in values.lines(text))
    return {key.strip().lower(): value.strip() for key, _, value in pairs}


def _yaml_settings(text: str, path: str) -> dict[str, Any]:
    # Within double quotes, YAML would read the backslashes of a Windows path as escapes.
    text = "\n".join(line.rstrip() for line in values.lines(text.replace("\xa0", " ")))
    text = _PATH_LINE.sub(lambda line: line[0].replace("\\", "/"), text)
    try:
        # This loader makes only strings, lists and dicts, so `no` and `007` stay class names.
        settings = yaml.load(text, yaml.BaseLoader)
    except RecursionError:
        raise values.too_deep(path) from None
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise InputError(
            f"The YAML is broken: {problem}.",
            place=f"{path}:{mark.line + 1}" if mark else path,
            fix="Correct it. YAML is indented with spaces, never with tabs.",
        ) from None
    values.check_nesting(settings, values.containers_in, path)
    items = settings.items() if isinstance(settings, dict) else ()
    return {key.strip().lower(): value for key, value in items}


def _names(names: object, path: str) -> dict[int, str]:
    if isinstance(names, list):
        names = {str(number): name for number, name in enumerate(names)}
    fix = "List the classes as `names: [cat, dog]`, or by number as `0: cat` under `names:`."
    if not names or not isinstance(names, dict):
        raise InputError("`names` does not list the classes.", place=path, fix=fix)
    for number, name in names.items():
        if not (re.fullmatch(r"\d{1,9}", number) and isinstance(name, str) and name.strip()):
            problem = f"The entry {values.shown(number)} of `names` is not a number with a name."
            raise InputError(problem, place=path, fix=fix)
    return {
        int(number): values.class_name(_IN_CURLY_QUOTES.sub(r"\1", name), path)
        for number, name in names.items()
    }


def _add_keypoints(description: Description, settings: dict[str, Any]) -> None:
    if not (shape := settings.get("kpt_shape")):
        return
    sizes = [values.side(size) for size in shape] if isinstance(shape, list) else []
    if len(sizes) != 2 or not sizes[0] or sizes[1] not in (2, 3):
        fix = "Write [number of keypoints, 2 or 3]."
        raise InputError("`kpt_shape` is not valid.", place=description.file, fix=fix)
    description.keypoint_shape = sizes[0], sizes[1]
    by_class = settings.get("kpt_names")
    for number in description.names if isinstance(by_class, dict) else ():
        names = settings["kpt_names"].get(str(number))
        if isinstance(names, list) and all(isinstance(name, str) for name in names):
            description.keypoint_names[number] = names


def _places(
    settings: dict[str, Any], bases: list[str], path: str, tally: Tally
) -> Iterator[tuple[str, str]]:
    for key in _SPLIT_KEYS:
        value = settings.get(key)
        for written in value if isinstance(value, list) else [value]:
            if not isinstance(written, str) or written in ("", "null", "None", "~"):
                continue
            if found := _locate(written, bases) or _locate_labels(written, bases):
                yield splits.named_by([key]), found
            else:  # Exports name a test folder even when they have none.
                tally.add(_NOT_FOUND._replace(is_note=key == "test"), f"{key}: {written} in {path}")


def _locate(written: str, bases: list[str]) -> str | None:
    """Finds a path that may be another machine's by its longest ending that exists here."""
    written = values.portable(written)
    parts = [part for part in written.split("/") if part not in ("", ".", "..")]
    # `images` alone must not stand in for `valid/images`.
    endings = [
        parts[start:]
        for start in range(len(parts))
        if splits.named_by(parts[start:]) == splits.named_by(parts[-2:])
    ]
    candidates = [os.path.join(base, *ending) for ending in endings for base in bases]
    candidates += [os.path.join(base, written) for base in bases if written]
    return next((os.path.normpath(path) for path in candidates if os.path.exists(path)), None)


def _locate_labels(written: str, bases: list[str]) -> str | None:
    """A set that came without its images still has the folder that mirrors theirs."""
    return _locate(re.sub(r"\bimages\b(?!.*\bimages\b)", "labels", written), bases)
