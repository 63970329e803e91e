"""Numbers, names and paths as people and their tools write them."""

from __future__ import annotations

import math
import re
import reprlib
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from object_detection.core.errors import InputError
from object_detection.data.annotations import limits

Node = TypeVar("Node")

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_DEFAULT = re.compile(r"|-?0([.,]0*)?|false|no|none|null|nan|n/?a|unspecified", re.IGNORECASE)
_SPACING = re.compile(r"[\s\x00-\x1f\x7f\ufeff\ud800-\udfff]+")


def lines(text: str) -> Iterator[str]:
    """Yields each line with its ending, without making a copy of the whole text."""
    return (match.group() for match in _LINE.finditer(text))


def number(value: object, what: str, place: str) -> float:
    """Reads a number or its text, in which a comma is a decimal mark. NaN passes."""
    try:
        if isinstance(value, str):
            return float(value.replace(",", "."))
        if isinstance(value, (int, float)) and not isinstance(value, bool):
            return float(value)
    except (ValueError, OverflowError):
        pass
    state = "is missing" if value in (None, "") else f"is {shown(value)}, which is not a number"
    raise InputError(f"{what} {state}.", place=place, fix="Write a number there.")


def side(value: object) -> int:
    """Reads an image's width or height. Whatever is no size gives 0: the image itself will tell."""
    try:
        length = number(value, "", "")
    except InputError:
        return 0
    return round(length) if math.isfinite(length) and 1 <= length <= limits.MAX_PIXELS else 0


def flag(value: object) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "1,0", "true", "yes")


def is_set(value: object) -> bool:
    """Whether a field says anything. Tools write most of theirs with a default."""
    if isinstance(value, str):
        return not _DEFAULT.fullmatch(value.strip())
    return bool(value)


def class_name(value: object, place: str) -> str:
    """Returns the name in one spelling for all systems, or "" if there is none."""
    text = "" if value is None else str(value)
    name = unicodedata.normalize("NFC", _SPACING.sub(" ", text)).strip()
    if len(name) > limits.MAX_NAME_LENGTH:
        problem = f"The name {shown(name)} is over the limit of {limits.MAX_NAME_LENGTH} letters."
        raise InputError(problem, place=place, fix="Shorten it.")
    return name


def portable(path: str) -> str:
    """Returns a written path with forward slashes."""
    return path.replace("\0", "").strip().replace("\\", "/").removeprefix("file://")


def checked_path(written: str, place: str) -> str:
    if len(written) > limits.MAX_PATH_LENGTH:
        raise InputError(
            f"The path {shown(written)} is over the limit of {limits.MAX_PATH_LENGTH:,} letters.",
            place=place,
            fix="Check that it is the right file.",
        )
    return portable(written)


def fold(name: str) -> str:
    """Returns a file name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name.casefold())


def shown(value: object) -> str:
    text = repr(value[:60]) if isinstance(value, str) else reprlib.repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def check_nesting(root: Node, children: Callable[[Node], Iterable[Node]], place: str) -> None:
    level = [root]
    for _ in range(limits.MAX_NESTING):
        level = [child for node in level for child in children(node)]
        if not level:
            return
    raise too_deep(place)


def containers_in(node: object) -> Iterator[Any]:
    """The children, for `check_nesting`, of a value from JSON."""
    items = node.values() if isinstance(node, dict) else node if isinstance(node, list) else ()
    return (item for item in items if isinstance(item, (dict, list)))


def check_object_count(count: int, place: str) -> None:
    if count > limits.MAX_OBJECTS:
        problem = f"The image has more than {limits.MAX_OBJECTS:,} objects, which is the limit."
        raise InputError(problem, place=place, fix="Cut it into tiles.")


def too_deep(place: str) -> InputError:
    problem = f"The file is nested deeper than the limit of {limits.MAX_NESTING} levels."
    return InputError(problem, place=place, fix="Check that it is the right file.")
