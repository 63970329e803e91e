"""What the runtimes share: fitting an image to a model's input, and reading its outputs."""

from __future__ import annotations

import os
from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike

from object_detection.core.errors import InputError
from object_detection.inference import export_folder, runtimes
from object_detection.inference.runtimes import resizing
from object_detection.scoring import overlap, relative
from object_detection.scoring.types import Found

_PER_DETECTION = ("boxes", "scores", "classes", "masks", "keypoints", "keypoint_scores")

Rows = dict[str, np.ndarray]  # The arguments of `relative.in_pixels`.


class FixedInput:
    """Brings images to the one input size that an export's description records."""

    def __init__(self, given: export_folder.Input) -> None:
        self._size, self._method = (given["height"], given["width"]), given["resize_method"]
        self._padding = given["padding"]
        if self._method not in resizing.METHODS:
            raise KeyError(self._method)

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
        if not self._padding:
            return resizing.resize(image, self._size, self._method)[None], np.ones(2)
        old = np.array(image.shape[:2], np.float32)
        limits = np.array([self._padding["short_side"], self._padding["long_side"]], np.float32)
        new = np.rint(old * (limits / np.sort(old)).min()).clip(1, self._size).astype(int)
        pixels = np.full((1, *self._size, 3), self._padding["color"], np.float32)
        pixels[0, : new[0], : new[1]] = resizing.resize(image, tuple(new.tolist()), self._method)
        return pixels, new / self._size


def as_bytes(pixels: np.ndarray) -> np.ndarray:
    return pixels.round().clip(0, 255).astype(np.uint8)


def rows_of(outputs: Mapping[str, ArrayLike], first_class: int) -> Rows:
    """The detections of a batch of one, by a SavedModel's names, without padding."""
    given = {n: outputs[key] for n in _PER_DETECTION if (key := f"detection_{n}") in outputs}
    if missing := [f"detection_{name}" for name in ("boxes", "scores") if name not in given]:
        problem = f"The model returns no {' or '.join(missing)}."
        raise InputError(problem, fix=runtimes.EXPORT_AGAIN)
    count = int(np.asarray(outputs["num_detections"])[0]) if "num_detections" in outputs else None
    rows = {name: np.asarray(value)[0, :count] for name, value in given.items()}
    classes = rows.get("classes", np.full(len(rows["scores"]), first_class))
    return rows | {"classes": classes.astype(int) - first_class}


def from_serving(outputs: Mapping[str, ArrayLike], image: np.ndarray) -> Found:
    """From outputs like a SavedModel's, whose classes count from 1."""
    return relative.in_pixels(image.shape[:2], **rows_of(outputs, first_class=1))


def from_padded(rows: Rows, visible: np.ndarray, image: np.ndarray, drop_empty: bool) -> Found:
    """From boxes that are relative to what `FixedInput.fit` made of `image`."""
    rows = rows | {"boxes": np.clip(rows["boxes"] / np.tile(visible, 2), 0, 1)}
    if "keypoints" in rows:
        rows["keypoints"] = rows["keypoints"] / visible
    result = relative.in_pixels(image.shape[:2], **rows)
    return result.take(np.flatnonzero(overlap.area(result.boxes) > 0)) if drop_empty else result
