"""Checks what users hand to the drawing functions, where a mix-up would draw a wrong picture."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping, Sequence, Sized
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from object_detection.core import arguments
from object_detection.core.errors import InputError, InputTypeError

_ONE_IMAGE = "For the first image of a batch, pass `{name}[0]`."
_INDEX_FIX = "Make it with `label_map_util.create_category_index_from_labelmap(path)`."


def require_picture(image: object) -> None:
    fix = "For an array, call the function of the same name that ends in `_array`."
    arguments.require(image, Image.Image, "image", "a PIL image", fix)


def require_canvas(image: np.ndarray) -> None:
    """An array [H, W, 3] that can be drawn on in place."""
    copy = "Pass `np.array(image)`, and keep that copy, as it is drawn on in place."
    arguments.require(image, np.ndarray, "image", "a NumPy array", copy)
    if image.shape[2:] != (3,):
        fix = _ONE_IMAGE.format(name="image") if image.ndim == 4 else "Convert it to RGB."
        arguments.refuse(image, "image", "of shape [height, width, 3]", fix)
    if not image.flags.writeable:
        raise InputError("`image` is read-only.", fix=copy)
    if image.dtype.kind == "f" and image.any() and np.abs(image).max() <= 1:
        raise InputError(
            "`image` has no value above 1, so it would come out black.",
            fix="Scale it to run from 0 to 255, as in `(image * 255).astype(np.uint8)`.",
        )


def rows(value: ArrayLike, name: str, *row_shape: int) -> np.ndarray:
    """`value` as an array of numbers [n, *row_shape]."""
    wanted = f"numbers of shape [{', '.join(['n', *map(str, row_shape)])}]"
    fix = "Pass a NumPy array or a list."
    try:
        array = np.asarray(value, float)
    except (TypeError, ValueError):
        arguments.refuse(value, name, wanted, fix)
    if array.ndim and not array.size:
        return array.reshape(0, *row_shape)
    if array.shape[1:] == (*row_shape, 1):
        array = array[..., 0]
    if array.ndim == 0:
        arguments.refuse(value, name, wanted, fix)
    if array.shape[1:] != row_shape:
        is_batch = array.ndim == len(row_shape) + 2
        raise InputError(
            f"`{name}` must be {wanted}, but it has shape {list(array.shape)}.",
            fix=_ONE_IMAGE.format(name=name) if is_batch else "Pass one row for each object.",
        )
    return array


def class_ids(classes: ArrayLike) -> np.ndarray:
    ids = rows(classes, "classes")
    if len(fractions := ids[ids % 1 > 0]):
        raise InputError(
            f"`classes` must be whole numbers, but it holds {fractions[0]:g}.",
            fix="Pass the boxes, the classes and the scores in that order.",
        )
    return ids


def require_row(last: int, **arrays: Sized | None) -> None:
    """Raises if one of `arrays` ends before row `last`."""
    for name, array in arrays.items():
        if array is not None and len(array) <= last:
            raise InputError(
                f"`{name}` has {len(array)} rows, but row {last + 1} is to be drawn.",
                fix="Pass one row for each object, and all for the same image.",
            )


def lines(texts: Sequence[str]) -> Sequence[str]:
    return [texts] if isinstance(texts, str) else texts


def class_names(category_index: object) -> dict[int, str]:
    """Takes `{id: category}`, `{id: name}` or a list of categories. JSON turns ids into text."""
    wanted = "a dict of `{id: {'id': id, 'name': name}}`"
    pairs: Iterable[tuple[Any, object]]
    if isinstance(category_index, Mapping):
        pairs = category_index.items()
    elif isinstance(category_index, (list, tuple)) and all(
        isinstance(category, Mapping) and "id" in category for category in category_index
    ):
        pairs = ((category["id"], category) for category in category_index)
    else:
        arguments.refuse(category_index, "category_index", wanted, _INDEX_FIX)
    names, odd = {}, ""
    for id_, category in pairs:
        is_id = isinstance(id_, numbers.Real) or (isinstance(id_, str) and id_.isdecimal())
        if is_id and isinstance(category, str):
            names[int(id_)] = category
        elif is_id and isinstance(category, Mapping) and "name" in category:
            names[int(id_)] = str(category["name"])
        else:
            odd = f"{id_!r}: {category!r}"
    if odd and not names:
        problem = f"`category_index` must be {wanted}, but it has `{odd:.100}`."
        raise InputTypeError(problem, fix=_INDEX_FIX)
    return names
