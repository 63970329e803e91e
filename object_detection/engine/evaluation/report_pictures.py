"""The photos of the report: boxes marked as right, false or missed, and doubtful labels."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from object_detection.drawing import overlays, pages, shapes
from object_detection.drawing.detections import Mark, draw_marks
from object_detection.drawing.overlays import Box
from object_detection.scoring import curves, masks, outcomes, suspects
from object_detection.scoring.analysis import NOTHING, Confusions
from object_detection.scoring.types import Found, ImageResult

# Apart also for eyes that do not tell red from green.
RIGHT, FALSE, MISSED, IN_A_CROWD = "#5cb8ff", "#ff7a5c", "#ffe14d", "#c8c8c8"

_COLORS = {curves.HIT: RIGHT, curves.FALSE_ALARM: FALSE, curves.IGNORED: IN_A_CROWD}
_LEAST_KEYPOINT_SCORE = 0.2
_CLOSE_UP_SIDE, _LEAST_VIEW = 330, 96  # On the page, and in the image's pixels.
_SURROUNDINGS = 2.2  # The side of a close-up, in sides of what it shows.


@dataclasses.dataclass(frozen=True)
class Painter:
    names: Mapping[int, str]
    threshold: float
    keypoint_edges: Sequence[tuple[int, int]]

    def verdicts(
        self, title: str, pixels: np.ndarray, image: ImageResult, mistakes: Confusions
    ) -> Element:
        matched, size = outcomes.match(image).from_score(self.threshold), np.tile(image.size, 2)
        truth, found = matched.truth, matched.found
        boxes = [
            Box(truth.boxes[row] / size, MISSED, f"missed {self._name(truth.classes[row])}", True)
            for row in np.flatnonzero(matched.missed)
        ]
        for row in np.argsort(matched.outcomes != curves.FALSE_ALARM, kind="stable"):
            outcome = matched.outcomes[row]
            label = f"{self._name(found.classes[row])} {found.scores[row]:.0%}"
            label = f"false {label}" if outcome == curves.FALSE_ALARM else label
            boxes.append(Box(found.boxes[row] / size, _COLORS[outcome], label))
        summary = ", ".join(f"{n} {self._mistake(*pair)}" for pair, n in mistakes.most_common())
        backdrop = self._with_masks_and_keypoints(pixels, found, matched.outcomes)
        return pages.figure(title, summary, overlays.photo(backdrop, boxes))

    def suspect(self, title: str, pixels: np.ndarray, suspect: suspects.Suspect) -> Element:
        """A close-up of the label, and of what the model sees."""
        labelled, seen = self._name(suspect.class_id), self._name(suspect.found_class_id)
        corners = np.reshape([suspect.box, suspect.found_box], (4, 2))
        low, high, size = corners.min(axis=0), corners.max(axis=0), np.array(pixels.shape[:2])
        view = np.minimum(max((high - low).max() * _SURROUNDINGS, _LEAST_VIEW), size).astype(int)
        top, left = start = np.clip((low + high - view) / 2, 0, size - view).astype(int)
        label_box, found_box = ((corners - start) / view).reshape(2, 4)
        boxes = [Box(found_box, RIGHT, f"model: {seen}")]
        if suspect.kind != suspects.MISSING:
            boxes.insert(0, Box(label_box, MISSED, f"label: {labelled}", dashed=True))
        detail = {
            suspects.MISSING: f"Missing: {seen} has no label",
            suspects.WRONG_CLASS: f"Wrong class: {labelled} looks like {seen}",
            suspects.MISPLACED: f"Badly placed: {labelled}",
        }[suspect.kind]
        part = pixels[top : top + view[0], left : left + view[1]]
        return pages.figure(title, detail, overlays.photo(part, boxes, _CLOSE_UP_SIDE))

    def _name(self, id_: int) -> str:
        return self.names.get(int(id_), f"class {id_}")

    def _mistake(self, true: int, detected: int) -> str:
        if true == NOTHING:
            return f"false {self._name(detected)}"
        if detected == NOTHING:
            return f"missed {self._name(true)}"
        return f"{self._name(true)} taken for {self._name(detected)}"

    def _with_masks_and_keypoints(
        self, pixels: np.ndarray, found: Found, results: np.ndarray
    ) -> np.ndarray:
        picture, points = shapes.to_picture(pixels), found.keypoints
        if points is not None:
            points = shapes.confident(points, found.keypoint_scores, _LEAST_KEYPOINT_SCORE)
        for row, box in enumerate(found.boxes):
            mask = masks.decode(found.masks[row]) if found.masks else None
            own = None if points is None else points[row]
            mark = Mark(box, _COLORS[results[row]], [], mask, own)
            thickness = max(2, max(picture.size) // 200)
            draw_marks(picture, [mark], thickness, keypoint_edges=self.keypoint_edges, frames=False)
        return np.asarray(picture)
