"""Draws frames, labels, keypoints and masks in place. Coordinates are `(y, x)` in pixels."""

from __future__ import annotations

import base64
import contextlib
import io
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw

from object_detection.drawing import fonts
from object_detection.drawing.colors import Color

Edges = Iterable[Sequence[int]]


@contextlib.contextmanager
def editing(array: np.ndarray) -> Iterator[Image.Image]:
    """Yields `array` ([H, W, 3]) as a picture, and copies what was drawn back into it."""
    picture = to_picture(array)
    yield picture
    np.copyto(array, np.asarray(picture))


def to_picture(array: np.ndarray) -> Image.Image:
    """An RGB copy of a colour or grey array in 0..255."""
    array = np.asarray(array).astype(np.uint8)
    return Image.fromarray(array[..., 0] if array.shape[2:] == (1,) else array).convert("RGB")


def encode(array: np.ndarray, file_format: str) -> bytes:
    """The content of a PNG or JPEG file."""
    content = io.BytesIO()
    to_picture(array).save(content, file_format, quality=85)
    return content.getvalue()


def data_url(array: np.ndarray) -> str:
    """A JPEG that a web page can hold within itself."""
    return "data:image/jpeg;base64," + base64.b64encode(encode(array, "JPEG")).decode()


def draw_frame(picture: Image.Image, box: np.ndarray, color: Color, thickness: int) -> None:
    """A line of `thickness` centred on the edge of `box`."""
    if thickness <= 0 or not np.isfinite(box).all():
        return
    (top, bottom), (left, right) = np.sort(_near(picture, box).reshape(2, 2), axis=0).T
    before, after = thickness // 2, (thickness - 1) // 2
    corners = (left - before, top - before, right + after, bottom + after)
    ImageDraw.Draw(picture).rectangle(corners, outline=color, width=thickness)


def draw_labels(picture: Image.Image, box: np.ndarray, color: Color, labels: Sequence[str]) -> None:
    """Stacks `labels` above `box`, or below it if there is no room, inside the picture."""
    labels = [" ".join(label.split()) for label in labels if label.strip()]
    if not labels or not np.isfinite(box).all():
        return
    # In a large picture, the label of a small object would otherwise hide its neighbours.
    size = max(11, round(min(max(picture.size) / 50, max(box[2:] - box[:2]))))
    margin, line_height = size // 5, round(size * 1.3)
    top, left, bottom, _ = _near(picture, box)
    height = line_height * len(labels)
    if top >= height:
        y = top - height
    else:
        y = bottom if bottom + height <= picture.height else max(top, 0)
    canvas = ImageDraw.Draw(picture)
    for label in labels:
        font = fonts.font_for(label, size)
        width = round(font.getlength(label)) + 2 * margin
        x = max(min(left, picture.width - width), 0)
        canvas.rectangle((x, y, x + width, y + line_height - 1), fill=color)
        canvas.text((x + margin, y + size), label, fill="black", font=font, anchor="ls")
        y += line_height


def _near(picture: Image.Image, coordinates: np.ndarray) -> np.ndarray:
    """Whole pixels, kept within the range that Pillow can draw."""
    limit = 4 * max(picture.size)
    return np.clip(np.round(coordinates), -limit, limit).astype(int)


def draw_keypoints(
    picture: Image.Image,
    points: np.ndarray,
    color: Color,
    radius: float,
    *,
    edges: Edges = (),
    edge_color: Color,
    edge_width: int,
) -> None:
    """Draws the `points` [K, 2] that are not NaN, and the `edges` between such points."""
    canvas = ImageDraw.Draw(picture)
    shown = {
        index: tuple(_near(picture, point)[::-1].tolist())
        for index, point in enumerate(points)
        if np.isfinite(point).all()
    }
    for start, end in edges:
        if start in shown and end in shown:
            canvas.line([shown[start], shown[end]], fill=edge_color, width=edge_width)
    for x, y in shown.values():
        canvas.ellipse((x - radius, y - radius, x + radius, y + radius), fill=color)


def confident(points: np.ndarray, scores: np.ndarray | None, min_score: float) -> np.ndarray:
    """`points` [..., 2] with NaN for those that do not score above `min_score`."""
    points = np.asarray(points, float)
    if scores is None:
        return points
    return np.where(np.asarray(scores)[..., None] > min_score, points, np.nan)


def blend_mask(picture: Image.Image, mask: np.ndarray, color: Color, alpha: float) -> None:
    """Tints `picture` where `mask`, of the same size, is above 0."""
    if mask.shape != (picture.height, picture.width):
        raise ValueError(
            f"The mask is {mask.shape} but the image is {(picture.height, picture.width)}. "
            "Masks in their box's frame need `utils.ops.reframe_box_masks_to_image_masks` first."
        )
    opacity = Image.fromarray(((mask > 0) * round(255 * alpha)).astype(np.uint8))
    picture.paste(color, mask=opacity)
