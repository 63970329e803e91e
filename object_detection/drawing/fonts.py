"""Finds an installed font that can write a label. Pillow's own has little beyond ASCII."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import os
from collections.abc import Iterator

from PIL import ImageFont

from object_detection.core.log import logger

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont

# Pillow looks these up in the system's font folders: Linux, then Windows, then macOS.
_FONT_FILES = (
    "DejaVuSans.ttf",
    "NotoSans-Regular.ttf",
    "NotoSansCJK-Regular.ttc",
    "wqy-zenhei.ttc",
    "DroidSansFallbackFull.ttf",
    "arial.ttf",
    "msyh.ttc",
    "malgun.ttf",
    "Nirmala.ttf",
    "Arial Unicode.ttf",
)
_NEVER_A_LETTER = "\U0010fffd"


def font_for(text: str, size: int) -> Font:
    return _load(_file_for("".join(sorted({c for c in text if not c.isascii()}))), size)


@functools.lru_cache(maxsize=64)
def _load(file: str | None, size: int) -> Font:
    return ImageFont.truetype(file, size) if file else ImageFont.load_default(size)


@functools.lru_cache(maxsize=1024)
def _file_for(letters: str) -> str | None:
    """The first font that has all `letters`, or None for Pillow's own."""
    if _can_write(None, letters):
        return None
    for file in _font_files():
        with contextlib.suppress(OSError):  # It is not installed.
            if _can_write(file, letters):
                return file
    _warn_of_missing_letters()
    return None


def _font_files() -> Iterator[str]:
    yield from _FONT_FILES
    # Containers often have no fonts but the one that matplotlib brings.
    matplotlib = importlib.util.find_spec("matplotlib")
    if matplotlib and matplotlib.origin:
        yield os.path.join(os.path.dirname(matplotlib.origin), "mpl-data/fonts/ttf/DejaVuSans.ttf")


def _can_write(file: str | None, letters: str) -> bool:
    font = _load(file, 16)
    placeholder = bytes(font.getmask(_NEVER_A_LETTER))
    return all(bytes(font.getmask(letter)) != placeholder for letter in letters)


@functools.cache
def _warn_of_missing_letters() -> None:
    logger.warning(
        "No installed font has every letter of the class names, so pictures show placeholders. "
        "Install DejaVu Sans, or Noto Sans CJK for Chinese, Japanese and Korean."
    )
