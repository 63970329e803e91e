"""Scores a stream of images by several metric sets at once."""

from __future__ import annotations

import collections
import dataclasses
import math
from collections.abc import Mapping, Sequence

from object_detection.core import wording
from object_detection.scoring.types import ImageResult, Scorer, Scores

_ABSENT_CLASSES_SHOWN = 10


@dataclasses.dataclass
class Counts:
    """What was scored. Objects and detections are counted by class id."""

    images: int = 0
    objects: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    detections: collections.Counter[int] = dataclasses.field(default_factory=collections.Counter)
    top_score: float = 0.0

    def add(self, image: ImageResult) -> None:
        self.images += 1
        self.objects.update(image.truth.classes.tolist())
        self.detections.update(image.found.classes.tolist())
        self.top_score = float(image.found.scores.max(initial=self.top_score))

    def __str__(self) -> str:
        return (
            f"{self.images} images with {self.objects.total()} objects, "
            f"and {self.detections.total()} detections"
        )


@dataclasses.dataclass(frozen=True)
class Evaluation:
    """The result of one pass over a data set."""

    names: Mapping[int, str]
    counts: Counts
    sets: Sequence[Scores]
    losses: Mapping[str, float] = dataclasses.field(default_factory=dict)

    @property
    def tags(self) -> dict[str, float]:
        metrics = {tag: value for scores in self.sets for tag, value in scores.tags.items()}
        return {**metrics, **self.losses}

    @property
    def notes(self) -> list[str]:
        """Why figures are missing or limited."""
        notes = [note for scores in self.sets for note in scores.notes]
        absent = [name for id_, name in self.names.items() if not self.counts.objects[id_]]
        if absent and self.counts.objects:
            listed = wording.listed(absent, 10)
            notes.append(
                f"Absent from the evaluation set, and so left out of the mean: {listed}. "
                "The AP of an absent class is given as -1 by COCO and NaN by other metrics."
            )
        return list(dict.fromkeys(notes))

    @property
    def warnings(self) -> list[str]:
        """What a figure of 0, or none at all, came from."""
        if not self.counts.objects:
            return [
                f"There is nothing to find, so precision is undefined: {self.counts}, all false."
            ]
        zero = [scores.title for scores in self.sets if scores.headline == 0]
        if not zero:
            return []
        return [
            f"mAP is 0 for {', '.join(zero)}. Scored were {self.counts}; the best score is "
            f"{self.counts.top_score:.2f}. This is usual early in training. If it stays so, check "
            "that training and evaluation use the same label map."
        ]

    def class_table(self) -> list[list[str]]:
        """With its header. Of many absent classes none has a row, as a note lists them."""
        present = [id_ for id_ in self.names if self.counts.objects[id_]]
        is_long = len(self.names) - len(present) > _ABSENT_CLASSES_SHOWN
        rows = map(self.class_row, present if is_long else self.names)
        return [self.table_header(), *rows, self.total_row()]

    def table_header(self) -> list[str]:
        """Of the table with one row a class, for the terminal and for the report."""
        return ["Class", "Objects", *(f"AP, {scores.title}" for scores in self.sets)]

    def class_row(self, id_: int) -> list[str]:
        figures = (_cell(scores.class_ap.get(id_)) for scores in self.sets)
        return [self.names[id_], f"{self.counts.objects[id_]:,}", *figures]

    def total_row(self) -> list[str]:
        figures = (_cell(scores.headline) for scores in self.sets)
        return ["All classes", f"{self.counts.objects.total():,}", *figures]


def _cell(ap: float | None) -> str:
    if ap is None:  # The metric is for another class.
        return ""
    return "absent" if math.isnan(ap) or ap < 0 else f"{ap:.3f}"


class Scoreboard:
    """Takes each image once, in any order. Images are never told apart by name."""

    def __init__(self, names: Mapping[int, str], scorers: Sequence[Scorer]) -> None:
        self.names, self._scorers = names, scorers
        self._counts = Counts()

    def add(self, image: ImageResult) -> None:
        self._counts.add(image)
        for scorer in self._scorers:
            scorer.add(image)

    def result(self, losses: Mapping[str, float] | None = None) -> Evaluation:
        sets = [scorer.scores() for scorer in self._scorers]
        return Evaluation(self.names, self._counts, sets, losses or {})
