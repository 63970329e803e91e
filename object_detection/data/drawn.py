"""Seeded pictures of coloured shapes, with their annotations: data for the demo and for tests."""

from __future__ import annotations

import io
from collections.abc import Iterator, Sequence

import numpy as np
from PIL import Image, ImageDraw

from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject, Keypoint

SHAPES = ("triangle", "circle", "square")
KEYPOINTS = ("top", "left", "right")

# Where the keypoints lie in each shape's box, as (y, x) fractions.
_POINTS = {
    "triangle": ((0.0, 0.5), (1.0, 0.0), (1.0, 1.0)),
    "circle": ((0.0, 0.5), (0.5, 0.0), (0.5, 1.0)),
    "square": ((0.0, 0.5), (0.5, 0.0), (0.5, 1.0)),
}
_PLACEMENT_TRIES = 20


def images(
    count: int,
    *,
    size: tuple[int, int] = (128, 128),
    shapes: Sequence[str] = SHAPES,
    max_objects: int = 3,
    sides: tuple[float, float] = (0.2, 0.45),
    seed: int = 0,
) -> Iterator[AnnotatedImage]:
    """Yields JPEGs of `size` (height, width), each with 1 to `max_objects` shapes.

    Shapes do not overlap, and their colour says nothing about their class. `sides` is the range
    of their size, as fractions of the image's shorter side.
    """
    for index in range(count):
        random = np.random.default_rng([seed, index])
        picture = _background(random, size)
        objects = []
        for box in _free_boxes(random, size, int(random.integers(1, max_objects + 1)), sides):
            colour = tuple(
                int(value) for value in random.permutation([255, *random.integers(40, 256, 2)])
            )
            objects.append(_draw(picture, shapes[int(random.integers(len(shapes)))], box, colour))
        encoded = io.BytesIO()
        picture.save(encoded, "JPEG", quality=92)
        name = f"drawn_{seed}_{index:04}.jpg"
        yield AnnotatedImage(name, size[1], size[0], tuple(objects), encoded.getvalue())


def _background(random: np.random.Generator, size: tuple[int, int]) -> Image.Image:
    blotches = Image.fromarray(random.integers(0, 110, (4, 4, 3), np.uint8))
    return blotches.resize(size[::-1], Image.Resampling.BICUBIC)


def _free_boxes(
    random: np.random.Generator, size: tuple[int, int], count: int, sides: tuple[float, float]
) -> list[np.ndarray]:
    """Up to `count` boxes in whole pixels, none touching another."""
    boxes: list[np.ndarray] = []
    for _ in range(count * _PLACEMENT_TRIES):
        extent = random.uniform(*sides) * min(size) * random.uniform(0.85, 1.15, 2)
        extent = np.clip(extent.round().astype(int), 2, size)
        corner = random.integers(0, size - extent + 1)
        box = np.concatenate([corner, corner + extent])
        if not any(
            (box[:2] <= other[2:]).all() and (other[:2] <= box[2:]).all() for other in boxes
        ):
            boxes.append(box)
        if len(boxes) == count:
            break
    return boxes


def _draw(
    picture: Image.Image, shape: str, box: np.ndarray, colour: tuple[int, ...]
) -> AnnotatedObject:
    top, left, bottom, right = box.tolist()
    points = box[:2] + np.array(_POINTS[shape]) * (box[2:] - box[:2] - 1)
    mask = Image.new("L", picture.size)
    pen = ImageDraw.Draw(mask)
    if shape == "triangle":
        pen.polygon([(x, y) for y, x in points], fill=255)
    else:
        outline = pen.ellipse if shape == "circle" else pen.rectangle
        outline((left, top, right - 1, bottom - 1), fill=255)
    # Only the box is touched, as a picture may be very large.
    inside = mask.crop((left, top, right, bottom))
    picture.paste(colour, (left, top, right, bottom), inside)
    height, width = picture.height, picture.width
    covered = np.zeros((height, width), bool)
    covered[top:bottom, left:right] = np.asarray(inside) > 0
    keypoints = tuple(
        Keypoint((y + 0.5) / height, (x + 0.5) / width, name=name)
        for (y, x), name in zip(points.tolist(), KEYPOINTS, strict=True)
    )
    corners = (top / height, left / width, bottom / height, right / width)
    return AnnotatedObject(shape, corners, covered, keypoints)
