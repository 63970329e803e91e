"""Lays out the report of an evaluation."""

from __future__ import annotations

import collections
from collections.abc import Mapping, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from object_detection.drawing import pages
from object_detection.drawing.pages import section, table, tag
from object_detection.scoring import curves, error_costs, thresholds
from object_detection.scoring.analysis import NOTHING, Curve, Diagnosis, mistakes
from object_detection.scoring.scoreboard import Evaluation
from object_detection.scoring.thresholds import OperatingPoint

TITLE = "Evaluation report"

_MOST_CLASSES_IN_MATRIX = 40
_MEANINGS = {
    error_costs.WRONG_CLASS: "The box fits an object of another class.",
    error_costs.MISPLACED: "The class is right, but the IoU is 0.1 to 0.5.",
    error_costs.DOUBLED: "A better detection has found that object.",
    error_costs.FALSE: "No label is there. It may be missing.",
    error_costs.MISSED: "No detection comes near the object, at any score.",
}


class Pictures(NamedTuple):
    worst: Sequence[Element]
    suspects: Sequence[Element]
    all_suspects: int


def render(
    evaluation: Evaluation, diagnosis: Diagnosis, pictures: Pictures, facts: Mapping[str, str]
) -> str:
    names = {id_: f"class {id_}" for pair in diagnosis.confusions for id_ in pair}
    names.update(evaluation.names)
    return pages.page(
        TITLE,
        _summary(evaluation, diagnosis, facts),
        _classes(evaluation, diagnosis),
        _threshold(diagnosis),
        _costs(diagnosis),
        _curves(diagnosis, names),
        _matrix(diagnosis, names),
        _worst(pictures.worst, diagnosis.threshold),
        _suspects(pictures),
        _figures(evaluation),
    )


def _summary(evaluation: Evaluation, diagnosis: Diagnosis, facts: Mapping[str, str]) -> Element:
    figures = zip(evaluation.sets, evaluation.total_row()[2:], strict=True)
    headlines = {f"mAP, {scores.title}": figure for scores, figure in figures}
    if best := diagnosis.best:
        headlines[f"F1, from a score of {best.threshold:.2f}"] = f"{best.f1:.3f}"
    facts = {**facts, "Scored": str(evaluation.counts)}
    return pages.header(TITLE, facts, headlines, evaluation.warnings + evaluation.notes)


def _point_cells(point: OperatingPoint | None) -> list[str]:
    if point is None:
        return [""] * len(OperatingPoint._fields)
    return [f"{point.threshold:.2f}", *(f"{value:.3f}" for value in point[1:])]


def _classes(evaluation: Evaluation, diagnosis: Diagnosis) -> Element:
    best = {id_: curve.best for id_, curve in diagnosis.curves.items()}
    rows = [evaluation.class_row(id_) + _point_cells(best.get(id_)) for id_ in evaluation.names]
    return section(
        "Classes",
        "The best threshold is the least score to keep for the highest F1, for boxes at an IoU of "
        "0.5. It is chosen on this data, so expect a little less on other images.",
        table(
            [*evaluation.table_header(), "Best threshold", "Precision", "Recall", "F1"],
            map(pages.row, rows),
            pages.row(evaluation.total_row() + _point_cells(diagnosis.best)),
        ),
    )


def _threshold(diagnosis: Diagnosis) -> Element:
    sweep, best = diagnosis.sweep, diagnosis.best
    has_hits = sweep.recalls > 0  # Beyond, there is nothing to be precise about.
    lines = {"F1": sweep.f1s, "precision": sweep.precisions, "recall": sweep.recalls}
    parts = []
    for number, (name, values) in enumerate(lines.items()):
        points = _points(thresholds.THRESHOLDS[has_hits], values[has_hits])
        parts.append(tag("polyline", points=points, class_=name))
        parts.append(tag("text", name, x=118, y=40 + 10 * number, class_=name))
    plot = _plot(parts, "threshold", "", best and (best.threshold, best.f1), width=160)
    return section(
        "F1 against the threshold",
        "A higher threshold keeps fewer false boxes, and misses more objects. The dot is the best.",
        tag("div", plot, class_="wide"),
    )


def _costs(diagnosis: Diagnosis) -> Element:
    costs = sorted(diagnosis.costs.items(), key=lambda item: -item[1])
    rows = (
        pages.row([kind, _MEANINGS[kind], f"{cost:.3f}", pages.bar(cost / (costs[0][1] or 1))])
        for kind, cost in costs
    )
    return section(
        "What the errors cost",
        "How much mAP@.50 would rise if only that kind of error were gone, at any score.",
        table(["Error", "Meaning", "Cost", ""], rows, kind="costs"),
    )


def _curves(diagnosis: Diagnosis, names: Mapping[int, str]) -> Element:
    figures = (
        pages.figure(names[id_], f"AP@.50 {curve.precisions.mean():.3f}", _curve(curve))
        for id_, curve in diagnosis.curves.items()
    )
    return section(
        "Precision and recall",
        "Boxes at an IoU of 0.5, for each class that has objects. The dot is the best threshold.",
        tag("div", *figures, class_="curves"),
    )


def _curve(curve: Curve) -> Element:
    points = _points(curves.COCO_RECALLS, curve.precisions)
    parts = [tag("polygon", points=f"0,100 {points} 100,100"), tag("polyline", points=points)]
    dot = curve.best and (curve.best.recall, curve.best.precision)
    return _plot(parts, "recall", "precision", dot)


def _points(xs: np.ndarray, ys: np.ndarray) -> str:
    return " ".join(f"{100 * x:.0f},{100 - 100 * y:.1f}" for x, y in zip(xs, ys, strict=True))


def _plot(
    lines: Sequence[Element],
    x_title: str,
    y_title: str,
    dot: tuple[float, float] | None,
    width: int = 128,
) -> Element:
    """Each axis spans 100 units from 0 to 1, and y points down."""
    parts = [
        tag("path", d="M0 0H100V100H0Z M50 0V100 M0 50H100", class_="grid"),
        *lines,
        tag("text", x_title, x=50, y=116),
        tag("text", y_title, transform="translate(-15 50) rotate(-90)"),
    ]
    for tick in (0, 0.5, 1):
        parts.append(tag("text", str(tick), x=100 * tick, y=108))
        parts.append(tag("text", str(tick), x=-7, y=102 - 100 * tick))
    if dot:
        x, y = round(100 * dot[0], 1), round(100 - 100 * dot[1], 1)
        parts.append(tag("circle", cx=x, cy=y, r=2.5))
    return tag("svg", *parts, viewBox=f"-22 -5 {width} 124", role="img", class_="plot")


def _matrix(diagnosis: Diagnosis, names: Mapping[int, str]) -> Element:
    confusions = diagnosis.confusions
    mistakes_by_class = collections.Counter({id_: 0 for pair in confusions for id_ in pair})
    totals: collections.Counter[int] = collections.Counter()
    for pair, count in mistakes(confusions).items():
        mistakes_by_class.update(dict.fromkeys(pair, count))
    for (true, _), count in confusions.items():
        totals[true] += count
    del mistakes_by_class[NOTHING]
    ids = sorted(id_ for id_, _ in mistakes_by_class.most_common(_MOST_CLASSES_IN_MATRIX))

    def cell(true: int, detected: int) -> Element:
        count = confusions[true, detected]
        color = "var(--right)" if true == detected else "var(--wrong)"
        style = f"background: rgb({color} / {0.1 + 0.55 * count / max(totals[true], 1):.2f})"
        return tag("td", f"{count:,}", style=style) if count else tag("td")

    def row(true: int, title: str) -> Element:
        cells = (cell(true, detected) for detected in [*ids, NOTHING])
        return tag("tr", tag("th", title, scope="row"), *cells)

    explanation = (
        "Rows are what is there, and columns what was detected from a score of "
        f"{diagnosis.threshold:.2f}. A second detection of the same object counts as false."
    )
    if len(ids) < len(mistakes_by_class):
        explanation += (
            f" Of {len(mistakes_by_class)} classes, the {len(ids)} with most mistakes are shown."
        )
    header = ["", *(names[id_] for id_ in ids), "(missed)"]
    rows = [*(row(id_, names[id_]) for id_ in ids), row(NOTHING, "(false detection)")]
    return section("Confusion matrix", explanation, table(header, rows, kind="matrix"))


def _worst(figures: Sequence[Element], threshold: float) -> Element:
    explanation = (
        f"The highest share of mistakes first, from a score of {threshold:.2f}. Blue boxes are "
        "right, red ones false, and dashed yellow ones missed. Grey ones lie in a crowd. Point at "
        "a box whose label had no room."
    )
    if not figures:
        return section("Worst images", "No image has a mistake.")
    return section("Worst images", explanation, tag("div", *figures, class_="photos"))


def _suspects(pictures: Pictures) -> Element:
    explanation = (
        f"The likeliest {len(pictures.suspects)} of {pictures.all_suspects:,}, which --suspects "
        "lists. The model may be the one that is wrong, the more so the lower its mAP."
    )
    if not pictures.suspects:
        return section("Likely label mistakes", "The model contradicts no label.")
    figures = tag("div", *pictures.suspects, class_="photos close")
    return section("Likely label mistakes", explanation, figures)


def _figures(evaluation: Evaluation) -> Element:
    rows = (pages.row([name, f"{value:.3f}"]) for name, value in evaluation.tags.items())
    return section("All figures", "By TensorBoard tag.", table(["Tag", "Value"], rows))
