"""What a caller passes as an image, as the RGB bytes that a model takes."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import io
import math
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, NamedTuple

import numpy as np
from PIL import Image

from object_detection.core import files, parallel
from object_detection.core.errors import InputError, InputTypeError
from object_detection.core.log import logger
from object_detection.data.annotations import deep_pictures, pictures
from object_detection.data.annotations.deep_images import with_values
from object_detection.data.annotations.pictures import Pixels
from object_detection.data.annotations.tally import Examples, Remark
from object_detection.data.pixel_range import FEW_GREYS, FIELD, PixelRange

AnyImage = files.PathLike | np.ndarray | Image.Image | bytes | bytearray | IO[bytes]

_LARGE = 10_000_000  # Pixels. A model may need 30 bytes for each.


@dataclasses.dataclass(frozen=True)
class Decoded:
    """uint8 [height, width, 3], upright, in memory of its own, and what is to be said of it."""

    pixels: np.ndarray
    remarks: Sequence[tuple[Remark, str]] = ()


class _File(NamedTuple):
    name: str
    content: bytes


def is_large(image: object) -> bool:
    """Whether an array or an image has so many pixels that only one may be worked on at a time."""
    if isinstance(image, _File):
        with contextlib.suppress(InputError):
            header = pictures.inspect(io.BytesIO(image.content), decode=False)
            return header.width * header.height > _LARGE
    if isinstance(image, Image.Image):
        return image.width * image.height > _LARGE
    array = image.pixels if isinstance(image, Decoded) else image
    return isinstance(array, np.ndarray) and math.prod(array.shape[:2]) > _LARGE


class ImageReader:
    """Says each kind of thing that happens to images once, and counts the rest."""

    def __init__(self, deep_range: PixelRange | None) -> None:
        self._range = deep_range
        self._remarks: dict[Remark, Examples] = collections.defaultdict(Examples)
        how = f"are scaled from {deep_range}" if deep_range else "are cut to 8 bits"
        self._scaled = Remark(f"Images of more than 8 bits, which {how}", is_note=True)
        self._flat = Remark(
            f"Images that come out nearly flat, with under {FEW_GREYS} grey levels",
            f"The config's {FIELD} is {deep_range or 'not set'}. Pass images like those that the"
            " model was trained on, or set a range that fits them.",
        )

    def __call__(self, image: AnyImage | Decoded) -> np.ndarray:
        """uint8 [height, width, 3], upright."""
        if not isinstance(image, Decoded):
            image = self._noted(self._decoded(_fetched(image)))
        return image.pixels

    def each(self, images: Iterable[AnyImage], workers: int) -> Iterator[Decoded | InputError]:
        """Decodes several at a time, and remarks on them in order."""

        def fetched(image: AnyImage) -> object:
            try:
                return _fetched(image)  # In one thread, as the files of an archive share a handle.
            except InputError as error:
                return error

        def decoded(image: object) -> Decoded | InputError:
            try:
                return image if isinstance(image, InputError) else self._decoded(image)
            except InputError as error:
                return error

        for each in parallel.ordered_map(
            decoded, map(fetched, images), workers, goes_alone=is_large
        ):
            yield each if isinstance(each, InputError) else self._noted(each)

    def _decoded(self, image: object) -> Decoded:
        name, pixels = self._read(image)
        remarks = [(remark, name) for remark in pixels.passed_over]
        if used := pixels.range_used(self._range):
            remarks.append((self._scaled, name))
            if (levels := pixels.levels) and used.flattens(levels.usual):
                remarks.append((self._flat, with_values(name, levels.usual)))
        return Decoded(pixels.rgb(self._range), remarks)

    def _noted(self, image: Decoded) -> Decoded:
        for remark, example in image.remarks:
            if remark not in self._remarks:
                _say(remark, example)
            self._remarks[remark].add(example)
        return image

    def report_totals(self) -> None:
        for remark, examples in self._remarks.items():
            if examples.count > 1:
                _say(remark, f"in all {examples}")

    def _read(self, image: object) -> tuple[str, Pixels]:
        if isinstance(image, _File):
            return image.name, pictures.read(io.BytesIO(image.content), image.name)
        if isinstance(image, Image.Image):
            return str(getattr(image, "filename", "") or "a PIL image"), pictures.of_picture(image)
        return "an array", _of_array(_as_numbers(image), takes_deep=self._range is not None)


def _fetched(image: object) -> object:
    """A file's bytes, or any other image as it is."""
    if isinstance(image, str | os.PathLike):
        return _File(os.fspath(image), files.read_bytes(os.fspath(image)))
    if isinstance(image, bytes | bytearray):
        return _File("the bytes", bytes(image))
    if not hasattr(image, "read"):
        return image
    name = str(getattr(image, "name", "a file object"))
    if isinstance(image, io.TextIOBase):
        raise InputTypeError("It is open as text.", place=name, fix='Open it with "rb".')
    if not (content := image.read()):
        raise InputError("Nothing is left to read.", place=name, fix="Call its seek(0).")
    return _File(name, content)


def _say(remark: Remark, which: str) -> None:
    log = logger.info if remark.is_note else logger.warning
    log("%s", f"{remark.what}: {which}. {remark.advice}".strip())


def are_several(images: object) -> bool:
    """Whether it is a list of images, and not one image as nested lists."""
    if not isinstance(images, list | tuple):
        return False
    return not images or any(
        isinstance(item, str | os.PathLike | Image.Image | bytes | bytearray)
        or hasattr(item, "read")
        or getattr(item, "ndim", 0) >= 3
        or (getattr(item, "ndim", 0) == 2 and item.shape[1] > 4)  # Not a row of pixels.
        for item in images
    )


def _as_numbers(image: object) -> np.ndarray:
    one_image = "Pass a path, an array, a PIL image, a file or its bytes, or a list of these."
    if are_several(image):
        raise InputTypeError("A list holds a further list of images.", fix=one_image)
    try:
        array = np.asarray(image)
    except ValueError:
        raise InputTypeError("The rows of this image differ in length.", fix=one_image) from None
    if array.dtype.kind in "uif":
        return array
    if isinstance(image, np.ndarray):
        problem = f"The array holds {array.dtype.type.__name__.rstrip('_')} values, not numbers."
        raise InputTypeError(problem, fix="Pass integers or floats.")
    raise InputTypeError(f"A value of type {type(image).__name__} is not an image.", fix=one_image)


def _of_array(array: np.ndarray, takes_deep: bool) -> Pixels:
    bands = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or bands not in (1, 3, 4) or not array.size:
        raise InputError(f"The image has the shape {array.shape}.", fix="Pass [height, width, 3].")
    if array.dtype != np.uint8 and not takes_deep:
        low, high = array.min(), array.max()
        if not 0 <= low <= high <= 255 or (array.dtype.kind == "f" and 0 < high <= 1):
            problem = f"The image's values run from {low:g} to {high:g}."
            raise InputError(problem, fix="Scale them to 0..255.")
        array = array.round().astype(np.uint8)
    has_alpha = bands == 4 and array[..., 3].min() < array[..., 3].max()
    return Pixels(deep_pictures.shown_bands(array), (pictures.TRANSPARENCY,) if has_alpha else ())
