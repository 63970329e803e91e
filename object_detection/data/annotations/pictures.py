"""Image files: their size and orientation, and the bytes that go into a record."""

from __future__ import annotations

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps

from object_detection.core.errors import InputError
from object_detection.data.annotations.limits import MAX_PIXELS
from object_detection.data.annotations.types import AnnotatedImage

# Only these are opened: some of Pillow's other readers run external programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_PNG_END = b"IEND\xaeB`\x82"  # Pillow reads a file without it, but TensorFlow does not.


class Header(NamedTuple):
    """The size of the stored pixels, and the EXIF orientation (1 is upright as stored)."""

    width: int
    height: int
    orientation: int


class Encoded(NamedTuple):
    data: bytes
    format: str
    width: int
    height: int


def inspect(path: str | Path | io.BytesIO, *, decode: bool) -> Header:
    """Reads an image's header. With `decode`, also proves that the rest of the file is sound."""
    with _opened(path, str(path)) as picture:
        header = Header(*picture.size, _orientation(picture))
        if decode:
            picture.draft("L", (1, 1))  # A JPEG is then read to its end at an eighth of its size.
            picture.load()
    return header


def encode_for_record(image: AnnotatedImage) -> Encoded:
    """Returns the image as an 8-bit JPEG or PNG that every TensorFlow decoder reads alike.

    The file's own bytes are kept unless it is of another kind or has to be turned.
    """
    if image.content is None:
        raise InputError("The image file was not found.", place=image.name)
    place = image.name if isinstance(image.content, bytes) else str(image.content)
    with _reading(place):
        data = image.content if isinstance(image.content, bytes) else image.content.read_bytes()
    with _opened(io.BytesIO(data), place) as picture:
        is_jpeg, size = picture.format in ("JPEG", "MPO"), picture.size
        is_plain = picture.mode in ("RGB", "L") if is_jpeg else _is_plain_png(picture, data)
        if is_plain and not image.upright:
            return Encoded(data, "jpeg" if is_jpeg else "png", *size)
        pixels = _eight_bit(ImageOps.exif_transpose(picture) if image.upright else picture)
        pixels.info.clear()  # An orientation or colour profile would no longer be true.
        encoded = io.BytesIO()
        if is_jpeg:
            pixels.save(encoded, "JPEG", quality=95, subsampling=0)
        else:
            pixels.save(encoded, "PNG")
    return Encoded(encoded.getvalue(), "jpeg" if is_jpeg else "png", *pixels.size)


def read_upright(file: io.BytesIO, place: str) -> np.ndarray:
    """uint8 RGB [height, width, 3], turned as the file's EXIF orientation asks."""
    with _opened(file, place) as picture:
        return upright_pixels(picture)


def upright_pixels(picture: Image.Image) -> np.ndarray:
    return np.array(_eight_bit(ImageOps.exif_transpose(picture)).convert("RGB"))


def _is_plain_png(picture: Image.Image, data: bytes) -> bool:
    bit_depth_offset = 24
    return picture.format == "PNG" and data[bit_depth_offset] <= 8 and data.endswith(_PNG_END)


def _eight_bit(picture: Image.Image) -> Image.Image:
    if picture.mode.startswith("I"):  # Pillow's own conversion would clip 16 bits, not scale them.
        return Image.fromarray((np.asarray(picture).clip(0, 65535) >> 8).astype(np.uint8))
    return picture.convert("L" if picture.mode in ("1", "L", "F") else "RGB")


def _orientation(picture: Image.Image) -> int:
    if picture.format == "PNG" and "exif" not in picture.info:
        return 1  # Looking further would decode the whole file.
    orientation = picture.getexif().get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) and 2 <= orientation <= 8 else 1


@contextlib.contextmanager
def _opened(source: str | Path | io.BytesIO, place: str) -> Iterator[Image.Image]:
    with _reading(place), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Pillow warns of large images and of odd metadata.
        with Image.open(source, formats=_FORMATS) as picture:
            if picture.width * picture.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            yield picture


@contextlib.contextmanager
def _reading(place: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError:
        problem = f"The image has more than {MAX_PIXELS:,} pixels, which is the limit."
        raise InputError(problem, place=place, fix="Cut it into tiles.") from None
    except Image.UnidentifiedImageError:
        problem = f"This is not an image of a supported kind ({', '.join(_FORMATS)})."
        raise InputError(problem, place=place, fix="Save it as a JPEG or PNG.") from None
    except (OSError, SyntaxError, ValueError, EOFError) as error:
        fix = "Replace the file, or remove it and its annotations."
        raise InputError(f"The image cannot be read: {error}.", place=place, fix=fix) from None
