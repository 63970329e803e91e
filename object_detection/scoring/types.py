"""What is scored, and the result. Plain NumPy, whatever ran the model.

Here boxes are `[ymin, xmin, ymax, xmax]` and points `(y, x)` in pixels of the image as it was
decoded, and classes are label map ids.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

Rle = dict[str, Any]  # A full-size mask in COCO's run-length encoding.


class Objects(NamedTuple):
    """The ground truth of one image. Every field has one row an object."""

    boxes: np.ndarray  # [n, 4]
    classes: np.ndarray  # int [n]
    is_crowd: np.ndarray | None = None  # bool [n]
    difficult: np.ndarray | None = None  # bool [n]
    group_of: np.ndarray | None = None  # bool [n]
    area: np.ndarray | None = None  # [n], as recorded, or 0
    masks: Sequence[Rle] | None = None
    keypoints: np.ndarray | None = None  # [n, K, 2], NaN where unlabelled
    lacks_mask: np.ndarray | None = None  # bool [n]: only its box was annotated

    def flag(self, name: str) -> np.ndarray:
        """bool [n]: one of the bool fields, false where it was not given."""
        values = getattr(self, name)
        return np.zeros(len(self.boxes), bool) if values is None else np.asarray(values, bool)

    def take(self, rows: np.ndarray) -> Objects:
        return Objects(*(_take(field, rows) for field in self))


class Found(NamedTuple):
    """The detections in one image, in any order."""

    boxes: np.ndarray  # [d, 4]
    classes: np.ndarray  # int [d]
    scores: np.ndarray  # [d]
    masks: Sequence[Rle] | None = None
    keypoints: np.ndarray | None = None  # [d, K, 2]
    keypoint_scores: np.ndarray | None = None  # [d, K]

    def take(self, rows: np.ndarray) -> Found:
        return Found(*(_take(field, rows) for field in self))

    def of_classes(self, ids: Iterable[int]) -> Found:
        return self.take(np.flatnonzero(np.isin(self.classes, list(ids))))

    def best_first(self) -> Found:
        return self.take(np.argsort(-self.scores, kind="stable"))


def _take(field: np.ndarray | Sequence[Rle] | None, rows: np.ndarray) -> Any:
    if field is None:
        return None
    return field[rows] if isinstance(field, np.ndarray) else [field[row] for row in rows]


class ImageResult(NamedTuple):
    """One image's ground truth and detections."""

    truth: Objects
    found: Found
    size: tuple[int, int] = (0, 0)  # Height and width. Only pictures need it.
    name: str = ""  # For people to read. It need not be unique.
    labeled_classes: np.ndarray | None = None  # The ids that were annotated, if not all.
    pixels: Callable[[], np.ndarray] | None = None  # Gives the image as uint8 RGB, at any size.


@dataclasses.dataclass(frozen=True)
class Scores:
    """The figures of one metric set."""

    title: str
    tags: dict[str, float]  # By TensorBoard tag, the headline figure first.
    class_ap: dict[int, float]  # NaN for a class without objects.
    table: str = ""  # COCO's customary summary.
    notes: Sequence[str] = ()

    @property
    def headline(self) -> float:
        return next(iter(self.tags.values()))


class Scorer(Protocol):
    """A metric set. It matches each image as it comes, and keeps a few bytes a detection."""

    def add(self, image: ImageResult) -> None: ...

    def scores(self) -> Scores: ...
