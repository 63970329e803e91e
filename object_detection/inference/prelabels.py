"""`predict --labels`: detections as labels to correct, and the images to label first."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from object_detection.core import files, tables
from object_detection.core.log import logger
from object_detection.data import labels
from object_detection.data.annotations import pictures
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject, Keypoint
from object_detection.data.labels.label_studio import LabelStudioWriter
from object_detection.inference.results import LEAST_KEYPOINT_SCORE, Result

FOLDER, RANKING = "labels", "label_next.csv"

_DOUBTS_COUNTED = 3  # A sum over all would only find the most crowded images.


class Doubt(NamedTuple):
    file_name: str
    doubt: float
    detections: int


def doubt(scores: np.ndarray, threshold: float) -> float:
    """The mean over the three detections nearest the threshold: 1 at it, and 0 at 0 and at 1."""
    threshold = float(np.clip(threshold, 0.01, 0.99))
    each = np.minimum(scores / threshold, (1 - scores) / (1 - threshold)).clip(0, 1)
    return float(np.sort(each)[-_DOUBTS_COUNTED:].sum() / _DOUBTS_COUNTED)


class Prelabels:
    def __init__(
        self, draft: Path, to: str, names: Mapping[int, str], threshold: float, root: str
    ) -> None:
        """The images' names start from the folder `root`."""
        self._draft, self._threshold, self._root = draft, threshold, root
        self._writer = labels.WRITERS[to](draft / FOLDER, names)
        if isinstance(self._writer, LabelStudioWriter):
            self._writer.image_folder = os.path.basename(root)
        self._doubts: list[Doubt] = []
        self._unnamed = 0

    def add(self, source: Path, name: str, everything: Result) -> None:
        """`everything` has the detections under the threshold too."""
        result, (height, width) = (
            everything.filter(threshold=self._threshold),
            everything.image.shape[:2],
        )
        size, objects = np.array([height, width]), []
        for found in result:
            top, left, bottom, right = np.clip(found.box / np.tile(size, 2), 0, 1).tolist()
            if found.class_id not in self._writer.names:
                self._unnamed += 1
            elif top < bottom and left < right:
                points = _keypoints(found.keypoints, found.keypoint_scores, size)
                box = top, left, bottom, right
                objects.append(
                    AnnotatedObject(found.class_name, box, found.mask, points, score=found.score)
                )
        is_turned = pictures.inspect(source, decode=False).orientation != 1
        self._writer.add("", AnnotatedImage(name, width, height, tuple(objects), upright=is_turned))
        unsure = round(doubt(everything.scores, self._threshold), 4)
        self._doubts.append(Doubt(name, unsure, len(objects)))

    def close(self) -> list[Doubt]:
        """Returns the images, the most doubtful first."""
        if not self._doubts:
            return []
        self._writer.close()
        if self._unnamed:
            logger.warning("Detections without a class name, left out: %d.", self._unnamed)
        if isinstance(self._writer, LabelStudioWriter):
            logger.info(
                "For Label Studio to show the images, add %s as a local storage, with"
                " LABEL_STUDIO_LOCAL_FILES_DOCUMENT_ROOT set to %s.",
                self._root,
                os.path.dirname(self._root),
            )
        ranked = sorted(self._doubts, key=lambda entry: -entry.doubt)
        rows: Sequence[Sequence[object]] = [Doubt._fields, *ranked]
        files.write_bytes(self._draft / RANKING, tables.csv_text(rows).encode(errors="replace"))
        return ranked


def _keypoints(
    points: np.ndarray | None, scores: np.ndarray | None, size: np.ndarray
) -> tuple[Keypoint, ...]:
    if points is None:
        return ()
    is_seen = np.ones(len(points), bool) if scores is None else scores > LEAST_KEYPOINT_SCORE
    places = np.where(is_seen[:, None], np.clip(points / size, 0, 1), 0).tolist()
    return tuple(
        Keypoint(y, x, 2 * int(seen), f"keypoint_{number}")
        for number, ((y, x), seen) in enumerate(zip(places, is_seen, strict=True))
    )
