"""What a loaded model returns for one image."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image

from object_detection.drawing import shapes
from object_detection.drawing.detections import draw_detections
from object_detection.scoring import masks as run_lengths
from object_detection.scoring.types import Found

_LEAST_KEYPOINT_SCORE = 0.2  # Less is not drawn.


class Result:
    """The n detections in one image, best first. Coordinates are pixels of `image`.

    Attributes:
        image: uint8 RGB [height, width, 3], upright.
        boxes: [n, 4], each `ymin, xmin, ymax, xmax`.
        scores: [n].
        class_ids: int [n], as in the label map.
        class_names: n names.
        keypoints: [n, K, 2], each `y, x`, or None for a model without them.
        keypoint_scores: [n, K], or None.
    """

    def __init__(
        self,
        image: np.ndarray,
        found: Found,
        names: Mapping[int, str],
        keypoint_edges: Sequence[tuple[int, int]] = (),
    ) -> None:
        self.image, self.boxes, self.scores = image, found.boxes, found.scores
        self.class_ids = found.classes
        self.class_names = [names.get(id_, f"class {id_}") for id_ in found.classes.tolist()]
        self.keypoints, self.keypoint_scores = found.keypoints, found.keypoint_scores
        self._encoded_masks, self._keypoint_edges = found.masks, keypoint_edges

    def __len__(self) -> int:
        return len(self.scores)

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
            points = shapes.confident(points, self.keypoint_scores, _LEAST_KEYPOINT_SCORE) / size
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
        )
        return Image.fromarray(drawn)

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
        if self._encoded_masks is not None:
            mask = self._encoded_masks[row]
            entry["segmentation"] = {"size": mask["size"], "counts": mask["counts"].decode()}
        if self.keypoints is not None:
            points, scores = self.keypoints[row], self.keypoint_scores
            confidence = np.ones(len(points)) if scores is None else scores[row]
            triples = np.column_stack([points[:, ::-1], confidence]).astype(float)
            entry["keypoints"] = triples.round(2).ravel().tolist()
        return entry
