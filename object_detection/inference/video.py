"""Reads and writes video frames, as RGB."""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Callable, Iterator
from types import ModuleType

import numpy as np
from PIL import Image

from object_detection.core.errors import InputError, InputOSError

SUFFIXES = (
    ".mp4", ".m4v", ".mov", ".qt", ".avi", ".mkv", ".webm", ".wmv", ".asf", ".flv", ".f4v",
    ".mpg", ".mpeg", ".m2v", ".vob", ".ts", ".mts", ".m2ts", ".m2t", ".mxf", ".dv", ".dav",
    ".3gp", ".3g2", ".ogv", ".y4m", ".mjpg", ".mjpeg", ".h264", ".264", ".h265", ".265", ".hevc",
)  # fmt: skip

_USUAL_RATE = 25.0
_GREY_16 = int.from_bytes(b"Y1\0\x10", "little")  # FFmpeg's tag for the pixel format gray16le.


def _opencv() -> ModuleType:
    try:
        import cv2
    except ImportError as error:
        problem = f"Videos need OpenCV, which cannot be imported: {error}."
        raise InputError(problem, fix="Run `pip install opencv-python-headless`.") from None
    return cv2


class Video(contextlib.AbstractContextManager):
    """A video file. `length` is the number of frames that it claims to have.

    Frames are uint8 RGB arrays. Those of a 16-bit grey video are PIL images with all their bits.
    """

    def __init__(self, path: str) -> None:
        cv2 = _opencv()
        # A relative name could be taken for a URL or a device.
        self._path, self._capture = path, cv2.VideoCapture(os.path.abspath(path))
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        if self._capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == _GREY_16:
            self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        rate = self._capture.get(cv2.CAP_PROP_FPS)
        self.rate = rate if math.isfinite(rate) and rate > 0 else _USUAL_RATE
        self.length = max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)

    def __exit__(self, *_: object) -> None:
        self._capture.release()

    def __iter__(self) -> Iterator[np.ndarray | Image.Image]:
        is_read, frame = self._capture.read()
        if not is_read:
            problem = "This is not a video that OpenCV can read."
            raise InputError(problem, place=self._path, fix="Save it as an H.264 MP4.")
        while is_read:
            yield np.ascontiguousarray(frame[..., ::-1]) if frame.ndim == 3 else self._named(frame)
            is_read, frame = self._capture.read()

    def _named(self, frame: np.ndarray) -> Image.Image:
        picture = Image.fromarray(frame)
        picture.filename = self._path  # type: ignore[attr-defined]
        return picture


@contextlib.contextmanager
def writing(path: str, rate: float) -> Iterator[Callable[[np.ndarray], None]]:
    """Yields a function that adds a frame to an MP4 file."""
    cv2 = _opencv()
    writer = cv2.VideoWriter()

    def write(frame: np.ndarray) -> None:
        size, codec = (frame.shape[1], frame.shape[0]), cv2.VideoWriter.fourcc(*"mp4v")
        if not writer.isOpened() and not writer.open(
            os.path.abspath(path), codec, round(rate, 2), size
        ):
            raise InputOSError("The video cannot be written.", place=path, fix="Use another --out.")
        writer.write(np.ascontiguousarray(frame[..., ::-1]))

    try:
        yield write
    finally:
        writer.release()
