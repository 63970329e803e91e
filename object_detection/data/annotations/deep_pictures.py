"""Files of more than 8 bits a value. Pillow cuts their colours to 8 bits, or cannot open them."""

from __future__ import annotations

import contextlib
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

if TYPE_CHECKING:
    import tifffile

# Gives [height, width] or [height, width, 3], in the file's own number type.
Reader = Callable[[], np.ndarray]

TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_PNG_DEPTH_OFFSET = 24
_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_ALPHA_SAMPLES = (1, 2)


class Tiff(NamedTuple):
    """The first page of a TIFF file. `read` is None where Pillow reads it whole."""

    width: int
    height: int
    planes: int  # Bands, times slices of a volume.
    orientation: int
    has_more_pages: bool
    has_more_bands: bool
    read: Reader | None


def reader_of(picture: Image.Image, file: IO[bytes]) -> Reader | None:
    """None for a picture of 8 bits. `picture` was just opened from `file`."""
    if is_deep(picture):
        return lambda: np.asarray(picture)
    if picture.format == "PNG":
        file.seek(_PNG_DEPTH_OFFSET)
        if file.read(1) == b"\x10":
            return lambda: _png(file)
    if picture.format == "PPM" and picture.mode == "RGB":
        decoder, _, offset, arguments = picture.tile[0]  # type: ignore[attr-defined]
        if decoder == "ppm" and arguments[-1] > 255:
            return lambda: _ppm(file, offset, picture.size, white=arguments[-1])
    return None


def is_deep(picture: Image.Image) -> bool:
    return picture.mode[0] in "IF"


def shown_bands(values: np.ndarray) -> np.ndarray:
    """The first three bands of [height, width, bands], or the first of fewer."""
    if values.ndim == 2:
        return values
    return values[..., :3] if values.shape[2] >= 3 else values[..., 0]


def _png(file: IO[bytes]) -> np.ndarray:
    import imagecodecs

    file.seek(0)
    return shown_bands(imagecodecs.png_decode(file.read()))


def _ppm(file: IO[bytes], offset: int, size: tuple[int, int], white: int) -> np.ndarray:
    file.seek(offset)
    values = np.frombuffer(file.read(), ">u2", 3 * size[0] * size[1]).reshape(*size[::-1], 3)
    return (values * (65535 / white)).round().clip(0, 65535).astype(np.uint16)  # As for grey.


@contextlib.contextmanager
def open_tiff(file: IO[bytes]) -> Iterator[Tiff]:
    import tifffile

    file.seek(0)
    with _unlogged("tifffile"), tifffile.TiffFile(file) as tiff:
        page = tiff.pages.first
        pages: Iterable[Any] = tiff.pages
        # Smaller copies of the first page hold nothing new.
        pictures = (p for p in pages if not (p.keyframe.is_reduced or p.keyframe.is_mask))
        bands = page.samplesperpixel
        is_plain = page.photometric in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB)
        has_alpha = any(sample in _ALPHA_SAMPLES for sample in page.extrasamples)
        is_bytes = page.dtype in (np.uint8, np.bool_)
        is_for_pillow = not is_plain or (is_bytes and len(page.extrasamples) == has_alpha)
        yield Tiff(
            page.imagewidth,
            page.imagelength,
            bands * page.imagedepth,
            orientation=int(page.tags.valueof("Orientation", 1)),
            has_more_pages=page.imagedepth > 1 or any(p.offset != page.offset for p in pictures),
            has_more_bands=not is_for_pillow and bands not in (1, 3),
            read=None if is_for_pillow else lambda: _tiff(page),
        )


def _tiff(page: tifffile.TiffPage) -> np.ndarray:
    # The axes are separate bands, depth, height, width and interleaved bands.
    values = page.asarray(squeeze=False)[:, 0]
    values = shown_bands(np.moveaxis(values, 0, -1).reshape(*values.shape[1:3], -1))
    if values.dtype.kind not in "uif":
        raise ValueError(f"its values are {values.dtype}")
    if "GDAL_NODATA" in page.tags and values.dtype != np.uint8:
        values = np.where(values == page.nodata, np.nan, values)
    if page.photometric == _WHITE_IS_ZERO:
        return 2**page.bitspersample - 1 - values if np.dtype(page.dtype).kind == "u" else -values
    return values


@contextlib.contextmanager
def _unlogged(name: str) -> Iterator[None]:
    """For a library that logs each odd tag, each time that it opens a file."""
    logger = logging.getLogger(name)
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled
