"""Image files: their size and orientation, their pixels, and the bytes that go into a record."""

from __future__ import annotations

import contextlib
import io
import struct
import threading
import warnings
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import numpy as np
from PIL import ExifTags, Image

from object_detection.core.errors import InputError
from object_detection.data import pixel_range
from object_detection.data.annotations import deep_pictures, folders
from object_detection.data.annotations.limits import MAX_PIXELS
from object_detection.data.annotations.tally import Remark
from object_detection.data.annotations.types import AnnotatedImage
from object_detection.data.pixel_range import Levels, PixelRange

MORE_FRAMES = Remark(
    "Images with several frames or pages, of which only the first is read",
    "To use the others, save each as an image of its own.",
)
MORE_BANDS = Remark(
    "Images with further bands, of which only the first three, or the first of two, are read",
    "To use others, save them as grey or RGB images.",
)
TRANSPARENCY = Remark("Images whose transparency, or alpha band, is not read", is_note=True)

THUMBNAIL_SIDE = 16

# Only these are opened: some of Pillow's other readers run external programs.
_FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "PPM")
_PNG_END = b"IEND\xaeB`\x82"  # Pillow reads a file without it, but TensorFlow does not.
_MPO_ENTRIES = 0xB002
_DECODER_ERRORS = (
    OSError,
    SyntaxError,
    ValueError,
    EOFError,
    RuntimeError,
    LookupError,
    TypeError,
    ArithmeticError,
    struct.error,
    zlib.error,
)


class _WithoutWarnings:
    """`catch_warnings` for several threads: the first sets the filter, and the last undoes that."""

    def __init__(self) -> None:
        self._lock, self._inside, self._undo = threading.Lock(), 0, contextlib.ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._undo.enter_context(warnings.catch_warnings())
                warnings.simplefilter("ignore")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._undo.close()


_QUIET = _WithoutWarnings()  # Pillow warns of large images and of odd metadata.


class Header(NamedTuple):
    """The size of the stored pixels, and the EXIF orientation (1 is upright as stored).

    `levels` are those of a deep image that was decoded. Any other that was decoded has a
    `thumbnail`: its upright view as 16 by 16 grey levels.
    """

    width: int
    height: int
    orientation: int
    passed_over: tuple[Remark, ...] = ()
    is_deep: bool = False
    levels: Levels | None = None
    thumbnail: bytes = b""


class Encoded(NamedTuple):
    """If the image was deep, `scaled_from` is the range that it got, and `levels` its own."""

    data: bytes
    format: str
    width: int
    height: int
    scaled_from: PixelRange | None = None
    levels: Levels | None = None


class Pixels(NamedTuple):
    """[height, width] or [height, width, 3]. Values of any type but uint8 are deep."""

    values: np.ndarray
    passed_over: tuple[Remark, ...] = ()

    @property
    def levels(self) -> Levels | None:
        return None if self.values.dtype == np.uint8 else Levels.of(self.values)

    def range_used(self, given: PixelRange | None) -> PixelRange | None:
        if self.values.dtype == np.uint8:
            return None
        return given or pixel_range.default(self.values.dtype.kind == "f")

    def eight_bit(self, given: PixelRange | None) -> np.ndarray:
        used = self.range_used(given)
        return used.scale(self.values) if used else self.values

    def rgb(self, given: PixelRange | None = None) -> np.ndarray:
        """uint8 [height, width, 3], in memory of its own."""
        values = np.atleast_3d(self.eight_bit(given))
        return np.array(np.broadcast_to(values, (*values.shape[:2], 3)), order="C")


class _File(NamedTuple):
    """`picture` is None for a TIFF that is not for Pillow. `read` gives what Pillow would spoil."""

    header: Header
    picture: Image.Image | None
    read: deep_pictures.Reader | None

    def pixels(self, upright: bool) -> Pixels:
        if self.read is None:
            assert self.picture
            values = _values(self.picture)
        else:
            values = self.read()
        if upright and self.picture:
            values = _turned(values, _exif_orientation(self.picture))
        return Pixels(values, self.header.passed_over + _transparency(self.picture))


def inspect(path: str | Path | io.BytesIO, *, decode: bool) -> Header:
    """Reads an image's header. With `decode`, also proves that the rest of the file is sound."""
    with _opened(path, str(path)) as file:
        header, picture = file.header, file.picture
        if decode and file.read:
            pixels = file.pixels(upright=False)
            return header._replace(passed_over=pixels.passed_over, levels=pixels.levels)
        if decode and picture:
            # A JPEG is then read to its end at as little as an eighth of its size.
            picture.draft("L", (4 * THUMBNAIL_SIDE,) * 2)
            small = picture.convert("L").resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.BILINEAR)
            return header._replace(
                passed_over=header.passed_over + _transparency(picture),
                thumbnail=_turned(np.asarray(small), header.orientation).tobytes(),
            )
    return header


def encode_for_record(image: AnnotatedImage, deep_range: PixelRange | None = None) -> Encoded:
    """Returns the image as an 8-bit JPEG or PNG that every TensorFlow decoder reads alike.

    The file's own bytes are kept unless it is of another kind or has to be turned.
    """
    data, place = _content(image)
    with _opened(io.BytesIO(data), place) as file:
        kind, mode = (file.picture.format, file.picture.mode) if file.picture else ("TIFF", "")
        is_jpeg = kind in ("JPEG", "MPO")
        is_plain_png = kind == "PNG" and not file.read and data.endswith(_PNG_END)
        if (mode in ("RGB", "L") if is_jpeg else is_plain_png) and not image.upright:
            return Encoded(data, "jpeg" if is_jpeg else "png", *file.header[:2])
        pixels = file.pixels(image.upright)
    picture = Image.fromarray(pixels.eight_bit(deep_range))
    return Encoded(
        _saved(picture, is_jpeg),
        "jpeg" if is_jpeg else "png",
        *picture.size,
        scaled_from=pixels.range_used(deep_range),
        levels=pixels.levels,
    )


def as_labelled(image: AnnotatedImage) -> tuple[bytes, list[str]]:
    """A file that every program shows as it was labelled, and the suffixes that it may have.

    It has the image's own bytes, unless they have an EXIF orientation.
    """
    data, place = _content(image)
    with _opened(io.BytesIO(data), place) as file:
        kind = file.picture.format if file.picture else "TIFF"
        if file.header.orientation != 1:
            pixels, kind = file.pixels(image.upright), "JPEG" if kind in ("JPEG", "MPO") else "PNG"
            is_grey_16 = pixels.values.dtype == np.uint16 and pixels.values.ndim == 2
            values = pixels.values if is_grey_16 else pixels.eight_bit(None)
            data = _saved(Image.fromarray(values), kind == "JPEG")
    kind = "JPEG" if kind == "MPO" else kind
    known = Image.registered_extensions()
    return data, [suffix for suffix in folders.IMAGE_SUFFIXES if known.get(suffix) == kind]


def _content(image: AnnotatedImage) -> tuple[bytes, str]:
    """Its bytes, and what messages call it."""
    if image.content is None:
        raise InputError("The image file was not found.", place=image.name)
    if isinstance(image.content, bytes):
        return image.content, image.name
    with _reading(str(image.content)):
        return image.content.read_bytes(), str(image.content)


def _saved(picture: Image.Image, as_jpeg: bool) -> bytes:
    encoded = io.BytesIO()
    if as_jpeg:
        picture.save(encoded, "JPEG", quality=95, subsampling=0)
    else:
        picture.save(encoded, "PNG")
    return encoded.getvalue()


def read(file: io.BytesIO, place: str) -> Pixels:
    """Turned as the file's EXIF orientation asks."""
    with _opened(file, place) as opened:
        return opened.pixels(upright=True)


def of_picture(picture: Image.Image) -> Pixels:
    """Its current frame, turned as its EXIF orientation asks."""
    return _File(Header(*picture.size, 1), picture, None).pixels(upright=True)


def _values(picture: Image.Image) -> np.ndarray:
    if deep_pictures.is_deep(picture):
        return np.asarray(picture)
    mode = "L" if picture.mode in ("1", "L") else "RGB"
    return np.asarray(picture if picture.mode == mode else picture.convert(mode))


def _turned(values: np.ndarray, orientation: int) -> np.ndarray:
    """Pillow's `exif_transpose` also rewrites the metadata, and fails on that of some phones."""
    if not 2 <= orientation <= 8:
        return values
    values = values.swapaxes(0, 1) if orientation >= 5 else values
    return np.flip(values, ((), (1,), (0, 1), (0,))[(orientation - 1) % 4])


def _exif_orientation(picture: Image.Image) -> int:
    orientation = picture.getexif().get(ExifTags.Base.Orientation)
    return orientation if isinstance(orientation, int) and 2 <= orientation <= 8 else 1


def _transparency(picture: Image.Image | None) -> tuple[Remark, ...]:
    if picture is None or deep_pictures.is_deep(picture) or not picture.has_transparency_data:
        return ()
    alpha = np.asarray(picture.convert("RGBA").getchannel("A"))
    return (TRANSPARENCY,) if alpha.min() < 255 else ()


def _has_more_frames(picture: Image.Image) -> bool:
    if picture.format == "MPO":  # Phones add previews, depth and gain maps, which are no views.
        entries = getattr(picture, "mpinfo", {}).get(_MPO_ENTRIES, ())
        return any(entry["Attribute"]["MPType"].startswith("Multi-Frame") for entry in entries)
    return getattr(picture, "is_animated", False)


@contextlib.contextmanager
def _opened(source: str | Path | io.BytesIO, place: str) -> Iterator[_File]:
    with _reading(place), _QUIET, contextlib.ExitStack() as stack:
        file: IO[bytes] = (
            source if isinstance(source, io.BytesIO) else stack.enter_context(open(source, "rb"))
        )
        file.seek(0)
        tiff = None
        if file.read(4) in deep_pictures.TIFF_STARTS:
            tiff = stack.enter_context(deep_pictures.open_tiff(file))
        if tiff and tiff.read:
            yield _of_tiff(tiff, tiff.read)
            return
        picture = stack.enter_context(Image.open(file, formats=_FORMATS))
        _require_size(picture.width * picture.height)
        # Looking further for a PNG's orientation would decode the whole file.
        is_unturned = picture.format == "PNG" and "exif" not in picture.info
        orientation = 1 if is_unturned else _exif_orientation(picture)
        more = (MORE_FRAMES,) * (tiff.has_more_pages if tiff else _has_more_frames(picture))
        reader = deep_pictures.reader_of(picture, file)
        yield _File(Header(*picture.size, orientation, more, bool(reader)), picture, reader)


def _of_tiff(tiff: deep_pictures.Tiff, reader: deep_pictures.Reader) -> _File:
    """Always upright, as Pillow gives other TIFF files."""
    _require_size(tiff.width * tiff.height * max(tiff.planes // 4, 1))
    size = (tiff.height, tiff.width) if 5 <= tiff.orientation <= 8 else (tiff.width, tiff.height)
    more = (MORE_FRAMES,) * tiff.has_more_pages + (MORE_BANDS,) * tiff.has_more_bands
    return _File(Header(*size, 1, more, True), None, lambda: _turned(reader(), tiff.orientation))


def _require_size(pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise Image.DecompressionBombError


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
    except _DECODER_ERRORS as error:
        fix = "Replace the file, or remove it and its annotations."
        raise InputError(f"The image cannot be read: {error}.", place=place, fix=fix) from None
