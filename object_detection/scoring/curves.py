"""Precision and recall along a ranked list of detections."""

from __future__ import annotations

import numpy as np

from object_detection.scoring.overlap import share

# What became of a detection. An ignored one matched something that does not count, like a crowd.
HIT, FALSE_ALARM, IGNORED = 1, 0, -1

COCO_RECALLS = np.linspace(0, 1, 101)


def precision_recall(outcomes: np.ndarray, objects: int) -> tuple[np.ndarray, np.ndarray]:
    """Both after each of `outcomes` [..., d], which are sorted best first."""
    hits = np.cumsum(outcomes == HIT, axis=-1)
    return share(hits, np.cumsum(outcomes != IGNORED, axis=-1)), hits / objects


def envelope(precision: np.ndarray) -> np.ndarray:
    """Each precision raised to the best one at that recall or beyond."""
    return np.maximum.accumulate(precision[..., ::-1], axis=-1)[..., ::-1]


def at_coco_recalls(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    """The envelope of one curve at 101 even recalls, 0 for those never reached."""
    return np.append(envelope(precision), 0.0)[np.searchsorted(recall, COCO_RECALLS)]


def coco_ap(outcomes: np.ndarray, objects: int) -> float:
    """The mean of the envelope at 101 even recalls."""
    return float(at_coco_recalls(*precision_recall(outcomes, objects)).mean())


def all_point_ap(outcomes: np.ndarray, objects: int) -> float:
    """The area under the envelope, as Pascal VOC has it since 2010. NaN without objects."""
    if not objects:
        return float("nan")
    precision, _ = precision_recall(outcomes, objects)
    return float(envelope(precision)[outcomes == HIT].sum() / objects)


def ranked_by_class(classes: np.ndarray, scores: np.ndarray) -> dict[int, np.ndarray]:
    """The rows of each class, best first. Ties keep their order."""
    order = np.lexsort((-scores, classes))
    ids, starts = np.unique(classes[order], return_index=True)
    return dict(zip(ids.tolist(), np.split(order, starts)[1:], strict=True))
