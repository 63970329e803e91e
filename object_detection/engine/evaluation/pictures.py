"""Draws an image's detections beside its ground truth."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence

import numpy as np

from object_detection.drawing import shapes
from object_detection.drawing.detections import draw_detections, rows_to_draw
from object_detection.scoring import masks
from object_detection.scoring.types import Found, ImageResult, Objects

_SHORTEST_LONG_SIDE, _LONGEST_LONG_SIDE = 320, 640
_DIVIDER_WIDTH = 3


@dataclasses.dataclass(frozen=True)
class Painter:
    names: Mapping[int, str]
    min_score: float = 0.5
    max_boxes: int | None = None
    keypoint_edges: Sequence[tuple[int, int]] = ()

    def side_by_side(self, image: ImageResult) -> np.ndarray:
        """uint8 RGB: detections left, ground truth right."""
        pixels, found = backdrop(image), image.found
        rows = rows_to_draw(len(found.scores), found.scores, self.min_score, self.max_boxes)
        left = self._draw(pixels, found.take(rows), image.size)
        left[:, -_DIVIDER_WIDTH:] = 255
        return np.hstack([left, self._draw(pixels, image.truth, image.size)])

    def _draw(
        self, pixels: np.ndarray, things: Objects | Found, size: tuple[int, int]
    ) -> np.ndarray:
        fitted = [
            masks.stretch(masks.decode(mask), pixels.shape[:2]) for mask in things.masks or ()
        ]
        return draw_detections(
            pixels,
            things.boxes / np.tile(size, 2),
            things.classes,
            getattr(things, "scores", None),
            self.names,
            masks=fitted or None,
            keypoints=None if things.keypoints is None else things.keypoints / size,
            keypoint_scores=getattr(things, "keypoint_scores", None),
            keypoint_edges=self.keypoint_edges,
            min_score=self.min_score,
        )


def backdrop(image: ImageResult) -> np.ndarray:
    """The image in its own proportions, large enough for labels and small enough to store."""
    assert image.pixels is not None
    long_side = max(image.size)
    scale = np.clip(long_side, _SHORTEST_LONG_SIDE, _LONGEST_LONG_SIDE) / long_side
    height, width = (max(round(side * scale), 1) for side in image.size)
    return np.asarray(shapes.to_picture(image.pixels()).resize((width, height)))
