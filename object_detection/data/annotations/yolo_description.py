"""What a YOLO set says about itself in `data.yaml`, `obj.data` or a list of class names."""

from __future__ import annotations

import dataclasses
import functools
import json
import os
import re
from collections.abc import Iterable, Iterator

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.data.annotations import folders, limited_yaml, limits, splits, values
from object_detection.data.annotations.tally import Remark, Tally

_NAME_LISTS = ("classes.txt", "_classes.txt", "labels.txt", "names.txt", "predefined_classes.txt")
_USUAL_NAMES = ("data.yaml", "dataset.yaml", "data.yml", "obj.data", "obj.names", "classes.txt")
_SPLIT_KEYS = ("train", "val", "valid", "validation", "test")
_YAML_KEYS = frozenset({"path", "names", "nc", "kpt_shape", "kpt_names", *_SPLIT_KEYS})
_DARKNET_KEYS = frozenset({"names", "classes", *_SPLIT_KEYS})
_KEYPOINT_KEYS = ("flip_idx", "kpt_names")
_KEY = rb"[\r\n{,][^\w\r\n{,]*(?:%s)[^\w\r\n:=]*[:=]"
_PATH_LINE = re.compile(r"^[ \t]*(path|train|val|valid|test)\s*:.*", re.MULTILINE)
_IN_CURLY_QUOTES = re.compile("^[\u2018-\u201e](.+)[\u2018-\u201e]$")
_NOT_FOUND = Remark(
    "Splits whose folder or list was not found", "Folder names and a seeded draw decide instead."
)
_BLANK = Remark(
    "Blank lines inside a list of class names",
    "Each keeps its class number, as in labelImg and Darknet. Remove those that are not meant.",
)
_BLANK_START = Remark("Lists of class names whose blank first lines were not counted")
_NO_NAMES_FILE = Remark("Lists of class names that were not found")
_OTHER_NOTES = Remark("Label Studio notes that were not used, as classes.txt has other names")


@dataclasses.dataclass
class Description:
    """`places` has a `(split, path)` for each folder or list of images that exists here.

    `sources` are the files that were read. `keypoint_key` is a setting that implies keypoints.
    """

    file: str = ""
    names: dict[int, str] = dataclasses.field(default_factory=dict)
    places: list[tuple[str, str]] = dataclasses.field(default_factory=list)
    sources: list[str] = dataclasses.field(default_factory=list)
    keypoint_key: str = ""
    keypoint_shape: tuple[int, int] | None = None
    keypoint_names: dict[int, list[str]] = dataclasses.field(default_factory=dict)

    @functools.cached_property
    def name_range(self) -> str:
        return f"{min(self.names)} to {max(self.names)}"


def is_name_list(path: str) -> bool:
    name = os.path.basename(path).lower()
    return name.endswith((".names", ".labels")) or name in _NAME_LISTS


def is_settings(path: str) -> bool:
    if not path.lower().endswith((".yaml", ".yml", ".data")):
        return False
    start = b"\n" + folders.head(path, 2**16)
    names, count, train = (re.search(_KEY % key, start) for key in (b"names", b"nc", b"train"))
    return bool(names or (train and (count or os.path.basename(path).lower() in _USUAL_NAMES)))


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
    if is_name_list(path):
        return _name_list(path, tally)
    text = files.read_text(path, limits.MAX_DESCRIPTION_BYTES)
    is_darknet = path.lower().endswith(".data")
    settings = _darknet_settings(text) if is_darknet else _yaml_settings(text, path, tally)
    for key, value in settings.items():
        if key not in (_DARKNET_KEYS if is_darknet else _YAML_KEYS) and values.is_set(value):
            tally.pass_over(key)
    bases = [os.path.dirname(path)]
    if isinstance(root := settings.get("path"), str) and (found := _locate(root, bases, path)):
        bases.insert(0, found)
    places = list(dict.fromkeys(_places(settings, bases, path, tally)))
    description = Description(path, places=places, sources=[path])
    count = values.side(settings.get("classes" if is_darknet else "nc"))
    if not is_darknet:
        if "names" in settings or not (count or places):
            description.names = _names(settings.get("names"), path)
        _add_keypoints(description, settings)
    elif os.path.isfile(names_file := _locate(str(settings.get("names", "")), bases, path) or ""):
        description.names = _name_list(names_file, tally).names
        description.sources.append(names_file)
    elif settings.get("names"):
        tally.add(_NO_NAMES_FILE, f"{settings['names']} in {path}")
    if count and description.names and count != len(description.names):
        tally.findings.warnings.append(
            f"{path} counts {count} classes, but {len(description.names)} are named."
        )
    return description


def _name_list(path: str, tally: Tally) -> Description:
    """A class's number is that of its line, from 0."""
    # Python on Windows writes `\r\n` as `\r\r\n`, which is still one line ending.
    text = files.read_text(path, limits.MAX_DESCRIPTION_BYTES).replace("\r\r\n", "\n")
    lines = [values.class_name(line, path) for line in values.lines(text)]
    first = next((index for index, name in enumerate(lines) if name), 0)
    if first:
        tally.add(_BLANK_START, path)
    names = {number: name for number, name in enumerate(lines[first:]) if name}
    for number in range(max(names, default=0)):
        if number not in names:
            tally.add(_BLANK, f"{path}:{first + number + 1}")
    notes = os.path.join(os.path.dirname(path), "notes.json")
    if numbered := _label_studio_names(notes):
        if sorted(numbered.values()) == sorted(names.values()):
            return Description(notes, numbered, sources=[path, notes])
        tally.add(_OTHER_NOTES, notes)
    return Description(path, names, sources=[path])


def _label_studio_names(path: str) -> dict[int, str]:
    """Label Studio lets a project choose its class numbers, which classes.txt cannot show."""
    if b'"categories"' not in folders.head(path):
        return {}
    text = files.read_text(path, limits.MAX_DESCRIPTION_BYTES)
    try:
        named = {str(item["id"]): item["name"] for item in json.loads(text)["categories"]}
    except (ValueError, LookupError, TypeError, RecursionError):
        problem = "`categories` is not a JSON list of classes, each with `id` and `name`."
        raise InputError(problem, place=path, fix="Export it again, or remove it.") from None
    return _names(named, path) if named else {}


def _darknet_settings(text: str) -> dict[str, object]:
    pairs = (line.partition("=") for line in values.lines(text))
    return {key.strip().lower(): value.strip() for key, _, value in pairs}


def _yaml_settings(text: str, path: str, tally: Tally) -> dict[str, object]:
    # Within double quotes, YAML would read the backslashes of a Windows path as escapes.
    text = "\n".join(line.rstrip() for line in values.lines(text.replace("\xa0", " ")))
    text = _PATH_LINE.sub(lambda line: line[0].replace("\\", "/"), text)
    settings = limited_yaml.load(text, path, tally)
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


def _add_keypoints(description: Description, settings: dict[str, object]) -> None:
    description.keypoint_key = next((key for key in _KEYPOINT_KEYS if settings.get(key)), "")
    if not (shape := settings.get("kpt_shape")):
        return
    sizes = [values.side(size) for size in shape] if isinstance(shape, list) else []
    if len(sizes) != 2 or not 0 < sizes[0] <= limits.MAX_KEYPOINTS or sizes[1] not in (2, 3):
        fix = f"Write [number of keypoints, 2 or 3], with up to {limits.MAX_KEYPOINTS:,} keypoints."
        raise InputError("`kpt_shape` is not valid.", place=description.file, fix=fix)
    description.keypoint_shape = sizes[0], sizes[1]
    by_class = settings.get("kpt_names")
    if not isinstance(by_class, dict):
        return
    for number, name in description.names.items():
        points = by_class.get(str(number)) or by_class.get(name)
        if isinstance(points, list) and all(isinstance(point, str) for point in points):
            description.keypoint_names[number] = [
                values.class_name(point, description.file) for point in points
            ]


def _places(
    settings: dict[str, object], bases: list[str], path: str, tally: Tally
) -> Iterator[tuple[str, str]]:
    for key in _SPLIT_KEYS:
        value = settings.get(key)
        for written in value if isinstance(value, list) else [value]:
            if not written or written in ("null", "None", "~"):
                continue
            if not isinstance(written, str):
                tally.add(_NOT_FOUND, f"{key}: {values.shown(written)} in {path}")
            elif found := _locate(written, bases, path) or _locate(_mirror(written), bases, path):
                yield splits.named_by([key]), found
            else:  # Exports name a test folder even when they have none.
                tally.add(_NOT_FOUND._replace(is_note=key == "test"), f"{key}: {written} in {path}")


def _locate(written: str, bases: list[str], place: str) -> str | None:
    """Finds a path that may be another machine's by its longest ending that exists here."""
    written = values.checked_path(written, place)
    parts = [part for part in written.split("/") if part not in ("", ".", "..")][-30:]
    # `images` alone must not stand in for `valid/images`.
    endings = [
        parts[start:]
        for start in range(len(parts))
        if splits.named_by(parts[start:]) == splits.named_by(parts[-2:])
    ]
    candidates = [os.path.join(base, *ending) for ending in endings for base in bases]
    candidates += [os.path.join(base, written) for base in bases if written]
    usable = (path for path in candidates if os.path.isdir(path) or os.path.isfile(path))
    return next(map(os.path.normpath, usable), None)


def _mirror(written: str) -> str:
    """A set that came without its images still has the folder of labels that mirrors theirs."""
    return re.sub(r"(?s)^(.*)\bimages\b", r"\1labels", written)
