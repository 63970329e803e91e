"""Checks the arguments of public functions, so that a mix-up is named where it was made."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from types import UnionType
from typing import Any, NoReturn

from object_detection.core.errors import InputTypeError


def require(
    value: object, kind: type | UnionType | tuple[type, ...], name: str, wanted: str, fix: str
) -> None:
    """Raises unless `value`, the argument called `name`, is an instance of `kind`."""
    if not isinstance(value, kind):
        refuse(value, name, wanted, fix)


def require_path(value: object, name: str) -> None:
    require(value, (str, os.PathLike), name, "a path", "Pass the path, as a str or a Path.")


def categories(value: object) -> list[Any]:
    """The argument `categories` as a list. It is often mixed up with the category index."""
    listed = list(value) if isinstance(value, Iterable) else [None]
    if not all(isinstance(category, Mapping) and "id" in category for category in listed):
        fix = "Make it with `label_map_util.create_categories_from_labelmap(path)`."
        refuse(value, "categories", "a list of dicts with `id` and `name`", fix)
    return listed


def refuse(value: object, name: str, wanted: str, fix: str) -> NoReturn:
    raise InputTypeError(f"`{name}` must be {wanted}, but it is {describe(value)}.", fix=fix)


def describe(value: object) -> str:
    """Such as `None`, `a list`, or `an ndarray of float32 with shape [1, 4]`."""
    if value is None:
        return "None"
    kind = type(value).__name__
    text = f"{'an' if kind.lower().startswith(('a', 'e', 'i', 'o', 'nd')) else 'a'} {kind}"
    if hasattr(value, "shape") and hasattr(value, "dtype"):
        dtype = getattr(value.dtype, "name", value.dtype)
        return f"{text} of {dtype} with shape {list(value.shape)}"
    if isinstance(value, (list, tuple)) and value:
        return f"{text} of {type(value[0]).__name__}"
    return text
