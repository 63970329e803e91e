"""What the runtimes share: fitting an image to a model's input, and reading its outputs."""

from __future__ import annotations

import os
from collections.abc import Mapping

import numpy as np
import tensorflow as tf
from numpy.typing import ArrayLike

from object_detection.compat import detections
from object_detection.core.errors import InputError
from object_detection.core.types import Detections
from object_detection.engine.evaluation import image_results
from object_detection.inference import export_folder, runtimes
from object_detection.ops import resize
from object_detection.scoring import overlap
from object_detection.scoring.types import Found

_PER_DETECTION = ("boxes", "scores", "classes", "masks", "keypoints", "keypoint_scores")


class FixedInput:
    """Brings images to the one input size that an export's description records."""

    def __init__(self, given: export_folder.Input) -> None:
        method = given["resize_method"]
        self._resizer: resize.Resizer
        if padding := given["padding"]:
            short_side, long_side = padding["short_side"], padding["long_side"]
            self._resizer = resize.KeepAspectRatio(
                short_side, long_side, True, tuple(padding["color"]), method=method
            )
        else:
            self._resizer = resize.FixedShape(given["height"], given["width"], method=method)

    @classmethod
    def of_export(cls, path: str) -> FixedInput:
        try:
            return cls(export_folder.read_description(path)["input"])
        except (KeyError, TypeError):
            raise InputError(
                f"No {os.path.basename(path)}.json beside it says what input it takes.",
                place=path,
                fix=f"Copy the whole folder that the export wrote. Or: {runtimes.EXPORT_AGAIN}",
            ) from None

    def fit(self, image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Float pixels [1, H, W, 3], and the (y, x) share of them that is not padding."""
        pixels, shapes = self._resizer(tf.cast(image[None], tf.float32))
        return pixels.numpy(), shapes.numpy()[0, :2] / np.array(pixels.shape[1:3])


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    return pixels.round().clip(0, 255).astype(np.uint8)


def in_image(found: Detections, image: np.ndarray) -> Found:
    """From a batch of one, whose boxes are relative to `image`."""
    return image_results.to_found(_first(found), image.shape[:2])


def from_serving(outputs: Mapping[str, ArrayLike], image: np.ndarray) -> Found:
    """From outputs like a SavedModel's, whose classes count from 1."""
    found = detections.from_dict(outputs)
    return in_image(found._replace(classes=found.classes - 1), image)


def from_padded(
    found: Detections, visible: np.ndarray, image: np.ndarray, drop_empty: bool
) -> Found:
    """From a batch of one, whose boxes are relative to what `FixedInput.fit` made of `image`."""
    rows = _first(found)
    boxes = np.clip(rows.boxes / np.tile(visible, 2), 0, 1)
    points = None if rows.keypoints is None else rows.keypoints / visible
    result = image_results.to_found(rows._replace(boxes=boxes, keypoints=points), image.shape[:2])
    return result.take(np.flatnonzero(overlap.area(result.boxes) > 0)) if drop_empty else result


def _first(found: Detections) -> Detections:
    """The first image's detections, as arrays without padding."""
    rows = {name: getattr(found, name) for name in _PER_DETECTION}
    given = {name: tf.convert_to_tensor(x) for name, x in rows.items() if x is not None}
    return next(image_results.by_image(Detections(count=found.count, **given)))
