"""COCO's average precision and recall for boxes, masks and keypoints."""

from __future__ import annotations

import collections
import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from object_detection.scoring import curves
from object_detection.scoring.coco_matching import SIZES, THRESHOLDS, Keypoints, Shape
from object_detection.scoring.types import ImageResult, Scores

UNDEFINED = -1.0  # COCO's figure where there is no object to find.
_SIZE_WORDS = {"small": "under 32x32", "medium": "32x32 to 96x96", "large": "over 96x96"}


class _Figure(NamedTuple):
    tag: str
    limit: float  # How many detections of a class count in one image.
    size: str = "all"
    threshold: float | None = None  # None averages over all of them.

    @property
    def is_recall(self) -> bool:
        return self.tag.startswith("Recall")

    def table_line(self, value: float) -> str:
        title = "Average Recall     (AR)" if self.is_recall else "Average Precision  (AP)"
        overlap = "0.50:0.95" if self.threshold is None else f"{self.threshold:.2f}"
        where = f"IoU={overlap:<9} | area={self.size:>6} | maxDets={self.limit:>3}"
        return f" {title} @[ {where} ] = {value:.3f}"


def _precisions(limit: int, sizes: Iterable[str]) -> list[_Figure]:
    return [
        _Figure("Precision/mAP", limit),
        _Figure("Precision/mAP@.50IOU", limit, threshold=0.5),
        _Figure("Precision/mAP@.75IOU", limit, threshold=0.75),
        *(_Figure(f"Precision/mAP ({size})", limit, size) for size in sizes),
    ]


_REGION_FIGURES = [
    *_precisions(100, _SIZE_WORDS),
    *(_Figure(f"Recall/AR@{limit}", limit) for limit in (1, 10, 100)),
    *(_Figure(f"Recall/AR@100 ({size})", 100, size) for size in _SIZE_WORDS),
]
# The recall tags are misnomers, kept because existing dashboards read them.
_KEYPOINT_FIGURES = [
    *_precisions(20, ("medium", "large")),
    _Figure("Recall/AR@1", 20),
    _Figure("Recall/AR@10", 20, threshold=0.5),
    _Figure("Recall/AR@100", 20, threshold=0.75),
    *(_Figure(f"Recall/AR@100 ({size})", 20, size) for size in ("medium", "large")),
]
_UNLIMITED_FIGURES = [
    _Figure("Precision/mAP (all detections)", math.inf),
    _Figure("Recall/AR (all detections)", math.inf),
]


@dataclasses.dataclass(frozen=True)
class Breakdown:
    """Which figures are also given by class."""

    class_ap: bool = False
    every_figure: bool = False
    super_categories: Mapping[str, Sequence[int]] = dataclasses.field(default_factory=dict)


class CocoScorer:
    """Gives the figures of pycocotools, without holding the data set in memory."""

    def __init__(
        self,
        names: Mapping[int, str],
        shape: Shape,
        breakdown: Breakdown | None = None,
        *,
        labeled_classes_only: bool = False,
    ) -> None:
        """Scores the classes in `names`, which for keypoints holds just one."""
        self._names, self._shape = names, shape
        self._breakdown = breakdown or Breakdown()
        self._labeled_classes_only = labeled_classes_only
        self._figures, self._suffix = _REGION_FIGURES, ""
        if isinstance(shape, Keypoints):
            (name,) = names.values()
            self._title, self._prefix = f"COCO keypoints of {name}", "Keypoints_"
            self._figures, self._suffix = _KEYPOINT_FIGURES, f" ByCategory/{name}"
        else:
            noun = "masks" if shape.iou_type == "segm" else "boxes"
            self._title, self._prefix = f"COCO {noun}", f"Detection{noun.title()}_"
        self._objects = {id_: np.zeros(len(SIZES), int) for id_ in names}
        self._most_of_a_class = 0
        # For each image: classes, scores, ranks within the class, and outcomes.
        empty = np.zeros(0, int)
        self._detections = [
            (empty, np.zeros(0), empty, np.zeros((len(SIZES), len(THRESHOLDS), 0), np.int8))
        ]

    def add(self, image: ImageResult) -> None:
        wanted = list(self._names)
        truth = image.truth.take(np.flatnonzero(np.isin(image.truth.classes, wanted)))
        if self._labeled_classes_only and image.labeled_classes is not None:
            wanted = np.intersect1d(wanted, image.labeled_classes).tolist()
        found = image.found.of_classes(wanted).best_first()

        matches = self._shape.match(truth, found)
        ranks = np.zeros(len(found.classes), int)
        for rows in curves.ranked_by_class(found.classes, found.scores).values():
            ranks[rows] = np.arange(len(rows))
        self._detections.append((found.classes, found.scores, ranks, matches.outcomes))
        for id_, count in collections.Counter(truth.classes.tolist()).items():
            self._objects[id_] += matches.counted[:, truth.classes == id_].sum(axis=1)
            self._most_of_a_class = max(self._most_of_a_class, count)

    def scores(self) -> Scores:
        is_crowded = self._most_of_a_class > self._figures[0].limit
        figures = self._figures + (_UNLIMITED_FIGURES if is_crowded else [])
        by_class = self._by_class(figures)
        overall = {
            figure: _mean(values[figure] for values in by_class.values()) for figure in figures
        }
        class_ap = {id_: values[figures[0]] for id_, values in by_class.items()}
        tags = {figure.tag + self._suffix: value for figure, value in overall.items()}
        tags.update(self._class_tags(by_class, class_ap))
        return Scores(
            title=self._title,
            tags={self._prefix + tag: value for tag, value in tags.items()},
            class_ap=class_ap,
            table="\n".join(figure.table_line(overall[figure]) for figure in self._figures),
            notes=self._notes(is_crowded),
        )

    def _by_class(self, figures: Sequence[_Figure]) -> dict[int, dict[_Figure, float]]:
        classes, scores, ranks, outcomes = (
            np.concatenate(column, axis=-1) for column in zip(*self._detections, strict=True)
        )
        ranked = curves.ranked_by_class(classes, scores)
        by_class = {}
        for id_, objects in self._objects.items():
            rows = ranked.get(id_, np.zeros(0, int))
            by_class[id_] = {
                figure: _value(figure, outcomes, rows[ranks[rows] < figure.limit], objects)
                for figure in figures
            }
        return by_class

    def _class_tags(
        self, by_class: Mapping[int, Mapping[_Figure, float]], class_ap: Mapping[int, float]
    ) -> dict[str, float]:
        tags = {}
        for id_, name in self._names.items():
            if self._breakdown.class_ap:
                tags[f"PerformanceByCategory/mAP/{name}"] = _mean([class_ap[id_]])
            if self._breakdown.every_figure:
                for figure, value in by_class[id_].items():
                    tags[f"{figure.tag} ByCategory/{name}"] = _mean([value])
        for key, members in self._breakdown.super_categories.items():
            tags[f"PerformanceBySuperCategory/{key}"] = _mean(class_ap[id_] for id_ in members)
        return tags

    def _notes(self, is_crowded: bool) -> list[str]:
        notes = []
        totals = dict(zip(SIZES, sum(self._objects.values(), np.zeros(len(SIZES))), strict=True))
        shown = dict.fromkeys(figure.size for figure in self._figures if figure.size != "all")
        empty = [f"{size} ({_SIZE_WORDS[size]} pixels)" for size in shown if not totals[size]]
        if empty and totals["all"]:
            notes.append(
                f"No object in the evaluation set is {' or '.join(empty)}, "
                "so the figures for that size are -1. This is not a fault."
            )
        if is_crowded:
            notes.append(
                f"{self._title}: one image has {self._most_of_a_class} objects of one class, but "
                f"the standard figures count only the best {self._figures[0].limit} detections of "
                "a class in each image. The figures marked (all detections) have no such limit."
            )
        return notes


def _value(figure: _Figure, outcomes: np.ndarray, rows: np.ndarray, objects: np.ndarray) -> float:
    """One figure for the class whose detections are `rows`, or NaN if it has no objects."""
    size = list(SIZES).index(figure.size)
    if not objects[size]:
        return math.nan
    chosen = outcomes[size][:, rows]
    if figure.threshold is not None:
        chosen = chosen[np.isclose(THRESHOLDS, figure.threshold)]
    if figure.is_recall:
        return float((chosen == curves.HIT).sum(axis=1).mean() / objects[size])
    precisions, recalls = curves.precision_recall(chosen, objects[size])
    return float(np.mean(list(map(curves.at_coco_recalls, precisions, recalls))))


def _mean(values: Iterable[float]) -> float:
    defined = [value for value in values if not math.isnan(value)]
    return sum(defined) / len(defined) if defined else UNDEFINED
