"""Average precision at one overlap, as in Pascal VOC and Open Images V2."""

from __future__ import annotations

import collections
import math
from collections.abc import Mapping

import numpy as np

from object_detection.scoring import curves, masks, overlap
from object_detection.scoring.types import Found, ImageResult, Objects, Scores


class PascalScorer:
    """Each detection claims the object of its class that it overlaps most."""

    def __init__(
        self,
        names: Mapping[int, str],
        *,
        use_masks: bool = False,
        pooled: bool = False,
        open_images: bool = False,
        threshold: float = 0.5,
    ) -> None:
        """`pooled` ranks all classes in one list. `open_images` heeds groups, not difficulty."""
        self._names, self._threshold = names, threshold
        self._use_masks, self._pooled, self._open_images = use_masks, pooled, open_images
        self._objects: collections.Counter[int] = collections.Counter()
        # For each image: classes, scores and outcomes.
        self._detections = [(np.zeros(0, int), np.zeros(0), np.zeros(0, np.int8))]

    def add(self, image: ImageResult) -> None:
        truth, found = image.truth, image.found
        has_area = (found.boxes[:, 2:] > found.boxes[:, :2]).all(axis=1)
        found = found.take(np.flatnonzero(has_area)).best_first()
        difficult = truth.flag("difficult") & (not self._open_images)
        is_group = truth.flag("group_of") & self._open_images
        is_group |= truth.flag("lacks_mask") & self._use_masks
        self._objects.update(truth.classes[~difficult & ~is_group].tolist())
        overlaps = self._overlaps(found, truth, is_group)
        overlaps *= found.classes[:, None] == truth.classes
        outcomes = self._match(overlaps[:, ~is_group], difficult[~is_group])
        in_group = (overlaps[:, is_group] >= self._threshold).any(axis=1)
        outcomes[in_group & (outcomes == curves.FALSE_ALARM)] = curves.IGNORED
        self._detections.append((found.classes, found.scores, outcomes))

    def _overlaps(self, found: Found, truth: Objects, is_group: np.ndarray) -> np.ndarray:
        if self._use_masks:
            return masks.iou(found.masks or (), masks.or_boxes(truth), is_group)
        inside = overlap.ioa(truth.boxes, found.boxes).T
        return np.where(is_group, inside, overlap.iou(found.boxes, truth.boxes))

    def _match(self, overlaps: np.ndarray, difficult: np.ndarray) -> np.ndarray:
        outcomes = np.full(len(overlaps), curves.FALSE_ALARM, np.int8)
        rows = np.flatnonzero((overlaps >= self._threshold).any(axis=1))
        if rows.size:
            claimed = overlaps[rows].argmax(axis=1)
            _, first_claims = np.unique(claimed, return_index=True)
            outcomes[rows[first_claims]] = curves.HIT
            outcomes[rows[difficult[claimed]]] = curves.IGNORED
        return outcomes

    def scores(self) -> Scores:
        classes, scores, outcomes = map(np.concatenate, zip(*self._detections, strict=True))
        ranked = curves.ranked_by_class(classes, scores)
        class_ap = {
            id_: curves.all_point_ap(outcomes[ranked.get(id_, [])], self._objects[id_])
            for id_ in self._names
        }
        present = [id_ for id_ in self._names if self._objects[id_]]
        if self._pooled:
            order = np.argsort(-scores, kind="stable")
            order = order[np.isin(classes[order], present)]
            mean = curves.all_point_ap(outcomes[order], sum(self._objects[id_] for id_ in present))
        else:
            mean = float(np.mean([class_ap[id_] for id_ in present])) if present else math.nan

        prefix, title = self._wording()
        figure = f"AP@{self._threshold}IOU"
        tags = {f"{prefix}_Precision/m{figure}": mean}
        for id_, name in self._names.items():
            tags[f"{prefix}_PerformanceByCategory/{figure}/{name}"] = class_ap[id_]
        return Scores(title, tags, class_ap)

    def _wording(self) -> tuple[str, str]:
        """The prefix of the tags, and the title."""
        if self._open_images:
            return "OpenImagesV2", "Open Images V2"
        noun = "masks" if self._use_masks else "boxes"
        if self._pooled:
            return f"WeightedPascal{noun.title()}", f"Weighted Pascal {noun}"
        return f"Pascal{noun.title()}", f"Pascal {noun}"


def suppress(found: Found, threshold: float, most: int) -> Found:
    """Keeps the best `most` of each class that overlap no better one by more than `threshold`.

    Masks are compared where there are any, and boxes otherwise.
    """
    kept = np.zeros(len(found.classes), bool)
    for rows in curves.ranked_by_class(found.classes, found.scores).values():
        if threshold >= 1:
            kept[rows[:most]] = True
            continue
        for _ in range(most):
            if not len(rows):
                break
            kept[rows[0]] = True
            rows = rows[1:][_overlaps_with(found.take(rows[1:]), found.take(rows[:1])) <= threshold]
    return found.take(np.flatnonzero(kept))


def _overlaps_with(others: Found, best: Found) -> np.ndarray:
    if others.masks is None or best.masks is None:
        return overlap.iou(others.boxes, best.boxes)[:, 0]
    return masks.iou(others.masks, best.masks, np.zeros(1, bool))[:, 0]
