"""Reads the frames of a video, a camera or a stream, and writes videos, as RGB."""

from __future__ import annotations

import contextlib
import fractions
import importlib.util
import math
import os
import re
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType

import numpy as np
from PIL import Image

from object_detection.core import extras, files
from object_detection.core.errors import InputError, InputOSError
from object_detection.core.log import warn_once

SUFFIXES = (
    ".mp4", ".m4v", ".mov", ".qt", ".avi", ".mkv", ".webm", ".wmv", ".asf", ".flv", ".f4v",
    ".mpg", ".mpeg", ".m2v", ".vob", ".ts", ".mts", ".m2ts", ".m2t", ".mxf", ".dv", ".dav",
    ".3gp", ".3g2", ".ogv", ".y4m", ".mjpg", ".mjpeg", ".h264", ".264", ".h265", ".265", ".hevc",
)  # fmt: skip

_STREAM = re.compile(r"(?i)(rtsps?|rtmps?|https?|udp|tcp|srt)://")
_USUAL_RATE, _HIGHEST_LIVE_RATE = 25.0, 240.0
_GREY_16 = int.from_bytes(b"Y1\0\x10", "little")  # FFmpeg's tag for the pixel format gray16le.

_Write = Callable[[np.ndarray], None]


def is_live(source: str) -> bool:
    """Whether it is the number of a camera, or the address of a stream. A file's name wins."""
    is_camera = re.fullmatch(r"[0-9]{1,3}", source) and not os.path.exists(source)
    return bool(is_camera or _STREAM.match(source))


def shown_name(source: str) -> str:
    """Of a camera or a stream, without the password or the token that its address may hold."""
    if source.isdecimal():
        return f"camera {source}"
    return re.split(r"[?#]", re.sub(r"://.*@", "://", source))[0]


def _opencv() -> ModuleType:
    return extras.require("cv2", "Video", "video")


class Video(contextlib.AbstractContextManager):
    """`length` is the number of frames that it claims to have, or 0.

    Frames are uint8 RGB arrays. Those of a 16-bit grey video are PIL images with all their bits.
    """

    def __init__(self, source: str) -> None:
        cv2, self._is_live = _opencv(), is_live(source)
        self._reading, self._is_closed = threading.Lock(), False
        self.name = shown_name(source) if self._is_live else source
        if self._is_live:
            # OpenCV would print the address in full.
            cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
            self._capture = cv2.VideoCapture(int(source) if source.isdecimal() else source)
        elif files.is_url(source) or not files.exists(source):
            raise files.missing(source)
        else:  # A relative name could be taken for a URL or a device.
            self._capture = cv2.VideoCapture(os.path.abspath(files.native(source)))
        self._capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        if self._capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT) == _GREY_16:
            self._capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
        rate = self._capture.get(cv2.CAP_PROP_FPS)  # Some streams give their clock's rate.
        self.rate = (
            rate if 0 < rate < (_HIGHEST_LIVE_RATE if self._is_live else math.inf) else _USUAL_RATE
        )
        self.length = (
            0 if self._is_live else max(int(self._capture.get(cv2.CAP_PROP_FRAME_COUNT)), 0)
        )

    def __exit__(self, *_: object) -> None:
        self._is_closed = True
        # A release during a read would crash. The reader of a stalled stream does it later.
        if self._reading.acquire(timeout=0):
            self._capture.release()
            self._reading.release()

    def _read(self) -> tuple[bool, np.ndarray]:
        with self._reading:
            read = self._capture.read()
            if self._is_closed:
                self._capture.release()
        return read

    def __iter__(self) -> Iterator[np.ndarray | Image.Image]:
        is_read, frame = self._read()
        if not is_read and self._is_live:
            fix = "Check the number or the address, and that no other program holds the camera."
            raise InputOSError("It sends no picture.", place=self.name, fix=fix)
        if not is_read:
            problem = "This is not a video that OpenCV can read."
            raise InputError(problem, place=self.name, fix="Save it as an H.264 MP4.")
        cv2 = _opencv()
        while is_read:
            yield (
                cv2.cvtColor(frame, cv2.COLOR_BGR2RGB) if frame.ndim == 3 else self._named(frame)
            )
            is_read, frame = self._read()

    def _named(self, frame: np.ndarray) -> Image.Image:
        picture = Image.fromarray(frame)
        picture.filename = self.name  # type: ignore[attr-defined]
        return picture


def writing(path: Path, rate: float) -> contextlib.AbstractContextManager[_Write]:
    """Yields a function that adds a frame to an MP4 file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if importlib.util.find_spec("av"):
        return _writing_h264(os.path.abspath(path), rate)
    # Release 1 asked only for OpenCV, whose wheels cannot write H.264.
    warn_once('Browsers will not play the videos. For that, run pip install ".[video]".')
    return _writing_mpeg4(os.path.abspath(path), rate)


@contextlib.contextmanager
def _writing_h264(path: str, rate: float) -> Iterator[_Write]:
    av = extras.require("av", "Video", "video")
    # With the index first, a browser can play it before it has all of it.
    with av.open(path, "w", "mp4", options={"movflags": "+faststart"}) as container:
        exact = fractions.Fraction(rate).limit_denominator(1001)
        stream = container.add_stream("libx264", exact, {"preset": "veryfast", "crf": "21"})
        is_begun = False

        def write(frame: np.ndarray) -> None:
            nonlocal is_begun
            # The colour format that browsers play needs even sides.
            even = np.pad(frame, [(0, side % 2) for side in frame.shape[:2]] + [(0, 0)], "edge")
            if not is_begun:
                codec = stream.codec_context
                codec.height, codec.width, codec.pix_fmt = *even.shape[:2], "yuv420p"
                is_begun = True
            container.mux(stream.encode(av.VideoFrame.from_ndarray(even, "rgb24")))

        try:
            yield write
        finally:
            if is_begun:
                container.mux(stream.encode())


@contextlib.contextmanager
def _writing_mpeg4(path: str, rate: float) -> Iterator[_Write]:
    cv2 = _opencv()
    writer = cv2.VideoWriter()

    def write(frame: np.ndarray) -> None:
        size, codec = (frame.shape[1], frame.shape[0]), cv2.VideoWriter.fourcc(*"mp4v")
        if not writer.isOpened() and not writer.open(path, codec, round(rate, 2), size):
            raise InputOSError("The video cannot be written.", place=path, fix="Use another --out.")
        writer.write(np.ascontiguousarray(frame[..., ::-1]))

    try:
        yield write
    finally:
        writer.release()
