"""An evaluation as one row a class, for the terminal and for the report."""

from __future__ import annotations

import math

from object_detection.scoring.scoreboard import Evaluation


def header(evaluation: Evaluation) -> list[str]:
    return ["Class", "Objects", *(f"AP, {scores.title}" for scores in evaluation.sets)]


def rows(evaluation: Evaluation) -> dict[int, list[str]]:
    """The cells of each class, by id."""
    objects = evaluation.counts.objects
    return {
        id_: [name, f"{objects[id_]:,}", *(_cell(s.class_ap.get(id_)) for s in evaluation.sets)]
        for id_, name in evaluation.names.items()
    }


def total(evaluation: Evaluation) -> list[str]:
    figures = (_cell(scores.headline) for scores in evaluation.sets)
    return ["All classes", f"{evaluation.counts.objects.total():,}", *figures]


def _cell(ap: float | None) -> str:
    if ap is None:  # The metric is for another class.
        return ""
    return "absent" if math.isnan(ap) or ap < 0 else f"{ap:.3f}"
