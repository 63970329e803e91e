"""What a loaded model returns for one image."""

from __future__ import annotations

import copy
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from PIL import Image

from object_detection.core import extras, wording
from object_detection.core.errors import InputError
from object_detection.drawing import shapes
from object_detection.drawing.detections import draw_detections
from object_detection.scoring import masks as run_lengths
from object_detection.scoring.types import Found

LEAST_KEYPOINT_SCORE = 0.2  # Less is not drawn.


Classes = str | int | Iterable[str | int]


def class_ids_of(classes: Classes, names: Mapping[int, str]) -> list[int]:
    """Each is a name, in any case, or an id."""
    ids = []
    for wanted in [classes] if isinstance(classes, str | int | np.integer) else classes:
        text = str(wanted).strip()
        own = [id_ for id_, name in names.items() if name == wanted]
        if isinstance(wanted, str):
            own = own or [id_ for id_, name in names.items() if name.casefold() == text.casefold()]
        if not (own := own or [id_ for id_ in names if str(id_) == text]):
            nearest, known = wording.nearest(text, names.values()), map(repr, names.values())
            fix = f"Did you mean {nearest!r}?" if nearest else f"It has {wording.listed(known)}."
            raise InputError(f"The model has no class {wanted!r}.", place="classes", fix=fix)
        ids += own
    return ids


class Detection(NamedTuple):
    """One row of a `Result`, with its fields in the singular."""

    class_name: str
    score: float
    xyxy: np.ndarray
    class_id: int
    box: np.ndarray
    mask: np.ndarray | None
    keypoints: np.ndarray | None
    keypoint_scores: np.ndarray | None
    track_id: int | None


class Result:
    """The n detections in one image, best first. Coordinates are pixels of `image`.

    A number as an index, and iterating, give `Detection`s. A slice, a list of rows or an array of
    booleans gives a `Result`, as in `result[result.scores > 0.8]`. A notebook shows its picture.

    Attributes:
        image: uint8 RGB [height, width, 3], upright.
        boxes: [n, 4], each `ymin, xmin, ymax, xmax`.
        xyxy: [n, 4], the same as `xmin, ymin, xmax, ymax`.
        scores: [n].
        class_ids: int [n], as in the label map.
        class_names: n names.
        keypoints: [n, K, 2], each `y, x`, or None for a model without them.
        keypoint_scores: [n, K], or None.
        track_ids: int [n], from 1, or None without tracking.
        frame: its number in a video, from 0, or None.
    """

    def __init__(
        self,
        image: np.ndarray,
        found: Found,
        names: Mapping[int, str],
        keypoint_edges: Sequence[tuple[int, int]] = (),
    ) -> None:
        self.image, self._names, self._keypoint_edges = image, names, keypoint_edges
        self.track_ids: np.ndarray | None = None
        self.frame: int | None = None
        self._hold(found)

    def _hold(self, found: Found) -> None:
        self.boxes, self.scores, self.class_ids = found.boxes, found.scores, found.classes
        self.class_names = [self._names.get(id_, f"class {id_}") for id_ in found.classes.tolist()]
        self.keypoints, self.keypoint_scores = found.keypoints, found.keypoint_scores
        self._encoded_masks = found.masks

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Detection]:
        return map(self._detection, range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Detection: ...

    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> Result: ...

    def __getitem__(self, index: int | slice | Sequence[int] | np.ndarray) -> Detection | Result:
        rows = np.arange(len(self))[index]
        if not np.ndim(rows):
            return self._detection(int(rows))
        further = self._encoded_masks, self.keypoints, self.keypoint_scores
        part = copy.copy(self)
        vars(part).pop("masks", None)
        part._hold(Found(self.boxes, self.class_ids, self.scores, *further).take(rows))
        part.class_names = [self.class_names[row] for row in rows]
        part.track_ids = None if self.track_ids is None else self.track_ids[rows]
        return part

    def filter(self, classes: Classes | None = None, threshold: float = -np.inf) -> Result:
        """Those of `classes`, by name or by id, that score `threshold` or more."""
        if isinstance(threshold, str):
            fix = "Give a score in 0..1, such as the model's `threshold`."
            raise InputError(f"It is {threshold!r}.", place="threshold", fix=fix)
        wanted = self.scores >= threshold
        if classes is not None:
            wanted &= np.isin(self.class_ids, class_ids_of(classes, self._names))
        return self[wanted]

    def _detection(self, row: int) -> Detection:
        masks, points, scores = self._encoded_masks, self.keypoints, self.keypoint_scores
        return Detection(
            self.class_names[row],
            float(self.scores[row]),
            self.boxes[row, [1, 0, 3, 2]],
            int(self.class_ids[row]),
            self.boxes[row],
            None if masks is None else run_lengths.decode(masks[row]).astype(bool),
            None if points is None else points[row],
            None if scores is None else scores[row],
            None if self.track_ids is None else int(self.track_ids[row]),
        )

    @property
    def xyxy(self) -> np.ndarray:
        return self.boxes[:, [1, 0, 3, 2]]

    def _repr_jpeg_(self) -> bytes:
        return shapes.encode(np.asarray(self.draw()), "JPEG")

    def __repr__(self) -> str:
        rows = zip(self.class_names, self.scores, strict=True)
        return f"Result({', '.join(f'{name} {score:.0%}' for name, score in rows)})"

    @functools.cached_property
    def masks(self) -> np.ndarray | None:
        """bool [n, height, width], or None for a model without them."""
        if self._encoded_masks is None:
            return None
        planes = [run_lengths.decode(mask) for mask in self._encoded_masks]
        return np.array(planes, bool).reshape(len(self), *self.image.shape[:2])

    def draw(self) -> Image.Image:
        """A copy of the image with every detection on it."""
        size, points = np.array(self.image.shape[:2]), self.keypoints
        if points is not None:
            points = shapes.confident(points, self.keypoint_scores, LEAST_KEYPOINT_SCORE) / size
        drawn = draw_detections(
            self.image,
            self.boxes / np.tile(size, 2),
            self.class_ids,
            self.scores,
            dict(zip(self.class_ids.tolist(), self.class_names, strict=True)),
            masks=self.masks,
            keypoints=points,
            keypoint_edges=self._keypoint_edges,
            min_score=-np.inf,
            track_ids=self.track_ids,
        )
        return Image.fromarray(drawn)

    def to_supervision(self) -> Any:
        """As `supervision.Detections`, with the label map's ids."""
        return extras.require("supervision", "to_supervision", "track").Detections(
            self.xyxy.astype(np.float32),
            self.masks,
            self.scores,
            self.class_ids,
            self.track_ids,
            {"class_name": np.array(self.class_names, str)},
        )

    def to_coco(self) -> list[dict[str, object]]:
        """Entries of a COCO results list, with `category_name` and without `image_id`."""
        return [self._coco_entry(row) for row in range(len(self))]

    def _coco_entry(self, row: int) -> dict[str, object]:
        top, left, bottom, right = self.boxes[row].tolist()
        entry: dict[str, object] = {
            "category_id": int(self.class_ids[row]),
            "category_name": self.class_names[row],
            "bbox": [round(value, 2) for value in (left, top, right - left, bottom - top)],
            "score": round(float(self.scores[row]), 5),
        }
        if self.track_ids is not None:
            entry["track_id"] = int(self.track_ids[row])
        if self._encoded_masks is not None:
            mask = self._encoded_masks[row]
            entry["segmentation"] = {"size": mask["size"], "counts": mask["counts"].decode()}
        if self.keypoints is not None:
            points, scores = self.keypoints[row], self.keypoint_scores
            confidence = np.ones(len(points)) if scores is None else scores[row]
            triples = np.column_stack([points[:, ::-1], confidence]).astype(float)
            entry["keypoints"] = triples.round(2).ravel().tolist()
        return entry
