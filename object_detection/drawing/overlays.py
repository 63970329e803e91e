"""A photo for a page, with boxes and labels over it as vectors, so that both stay sharp."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np
from rich.cells import cell_len

from object_detection.drawing import shapes
from object_detection.drawing.pages import tag

_LONGEST_SIDE = 1280  # Of the pixels that are stored.
_LINE_HEIGHT, _LETTER_WIDTH, _MARGIN = 15.0, 7.3, 3.0  # For 12 pixels of a monospace font.
_LONGEST_LABEL = 40
_FARTHEST_LINES = 4  # From its box.
_MOST_LABELS = 300


class Box(NamedTuple):
    corners: np.ndarray  # ymin, xmin, ymax, xmax in 0..1 of the photo
    color: str  # Light enough for black text.
    label: str
    dashed: bool = False


def photo(pixels: np.ndarray, boxes: Sequence[Box], side: float = 520) -> Element:
    """Shown with a longer side of `side`. The first boxes get the best places for their labels."""
    picture = shapes.to_picture(pixels)
    size = np.array([picture.height, picture.width]) * side / max(picture.size)
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    frames = [np.clip(box.corners, 0, 1) * np.tile(size, 2) for box in boxes]
    texts = [_shortened(box.label) for box in boxes]
    widths = [cell_len(text) * _LETTER_WIDTH + 2 * _MARGIN for text in texts[:_MOST_LABELS]]
    places = label_places(frames[:_MOST_LABELS], widths, size)
    outlines, labels = [], []
    for box, frame, text, place in itertools.zip_longest(boxes, frames, texts, places):
        kind, hint = "frame dashed" if box.dashed else "frame", tag("title", box.label)
        outlines.append(tag("rect", hint, class_=kind, stroke=box.color, **_extent(frame)))
        if place is not None:
            ends = np.clip(frame[:2], place[:2], place[2:])
            line = np.round([*ends[::-1], *np.clip(ends, frame[:2], frame[2:])[::-1]], 1)
            outlines.append(tag("path", d="M{} {}L{} {}".format(*line), stroke=box.color))
            labels.append(tag("rect", class_="label", fill=box.color, **_extent(place)))
            x, y = round(place[1] + _MARGIN, 1), round(place[2] - _MARGIN - 0.5, 1)
            labels.append(tag("text", text, x=x, y=y))
    height, width = size.round(1)
    image = tag("img", src=shapes.data_url(np.asarray(picture)), alt="")
    marks = tag("svg", *reversed(outlines), *labels, viewBox=f"0 0 {width} {height}")
    return tag("div", image, marks, class_="photo", style=f"width: {width}px")


def label_places(
    frames: Sequence[np.ndarray], widths: Sequence[float], size: np.ndarray
) -> list[np.ndarray | None]:
    """A box for each label, within `size` and apart from the others. None if there is no room."""
    taken, places = np.zeros((0, 4)), list[np.ndarray | None]()
    for frame, width in zip(frames, widths, strict=True):
        extent = np.array([_LINE_HEIGHT, width])
        corners = np.clip(list(_corners_near(frame, width)), 0, np.maximum(size - extent, 0))
        tried = np.hstack([corners, corners + extent])
        meets = (tried[:, None, :2] < taken[:, 2:]) & (taken[:, :2] < tried[:, None, 2:])
        free = tried[~np.any(meets.all(axis=2), axis=1)]
        places.append(free[0] if len(free) else None)
        taken = np.vstack([taken, free[:1]])
    return places


def _corners_near(frame: np.ndarray, width: float) -> Iterator[tuple[float, float]]:
    top, left, bottom, right = frame
    for gap in np.arange(_FARTHEST_LINES) * _LINE_HEIGHT:
        rows = top - _LINE_HEIGHT - gap, bottom + gap, min(top + gap, bottom)
        yield from itertools.product(rows, (left, right - width))
        yield from ((top, right + gap), (top, left - width - gap))


def _shortened(label: str) -> str:
    label = " ".join(label.split())
    half = _LONGEST_LABEL // 2
    return label if len(label) <= _LONGEST_LABEL else f"{label[:half]}…{label[1 - half :]}"


def _extent(box: np.ndarray) -> dict[str, float]:
    top, left, bottom, right = np.round(box, 1).tolist()
    return {"x": left, "y": top, "width": round(right - left, 1), "height": round(bottom - top, 1)}
