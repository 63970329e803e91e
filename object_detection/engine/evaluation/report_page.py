"""Lays out the report: one HTML page with no script, that loads nothing.

The page is built as a tree and then serialised, so that a name is always text.
"""

from __future__ import annotations

import collections
from collections.abc import Iterable, Mapping, Sequence
from importlib import resources
from typing import NamedTuple
from xml.etree.ElementTree import Element, tostring

import numpy as np

from object_detection.drawing import shapes
from object_detection.scoring import curves
from object_detection.scoring.analysis import (
    NOTHING,
    Confusions,
    Curve,
    Diagnosis,
    OperatingPoint,
    mistakes,
)
from object_detection.scoring.scoreboard import Evaluation

_MOST_CLASSES_IN_MATRIX = 40


class WorstImage(NamedTuple):
    name: str
    picture: np.ndarray
    mistakes: Confusions


def render(
    evaluation: Evaluation,
    diagnosis: Diagnosis,
    worst: Sequence[WorstImage],
    facts: Mapping[str, str],
) -> str:
    names = {id_: f"class {id_}" for pair in diagnosis.confusions for id_ in pair}
    names.update(evaluation.names)
    content = _tag(
        "main",
        _summary(evaluation, facts),
        _classes(evaluation, diagnosis),
        _curves(diagnosis, names),
        _matrix(diagnosis, names),
        _worst(worst, diagnosis.threshold, names),
        _figures(evaluation),
    )
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    return template.replace("<main></main>", tostring(content, "unicode", "html"))


def _tag(name: str, *content: Element | str, **attributes: object) -> Element:
    """An element that holds `content`, text first. `class_` stands for `class`."""
    element = Element(name, {key.rstrip("_"): str(value) for key, value in attributes.items()})
    element.text = "".join(part for part in content if isinstance(part, str))
    element.extend(part for part in content if not isinstance(part, str))
    return element


def _section(title: str, explanation: str, *content: Element) -> Element:
    return _tag("section", _tag("h2", title), _tag("p", explanation, class_="hint"), *content)


def _row(cells: Sequence[str]) -> Element:
    return _tag("tr", _tag("th", cells[0], scope="row"), *(_tag("td", cell) for cell in cells[1:]))


def _table(
    header: Sequence[str], rows: Iterable[Element], *foot: Element, kind: str = ""
) -> Element:
    head = _tag("tr", *(_tag("th", _tag("span", cell), scope="col") for cell in header))
    parts = _tag("thead", head), _tag("tbody", *rows), _tag("tfoot", *foot)
    return _tag("div", _tag("table", *parts, class_=kind), class_="scrolls")


def _summary(evaluation: Evaluation, facts: Mapping[str, str]) -> Element:
    facts = {**facts, "Scored": str(evaluation.counts)}
    terms = [part for key, text in facts.items() for part in (_tag("dt", key), _tag("dd", text))]
    headlines = [
        _tag("div", _tag("b", figure), _tag("span", f"mAP, {scores.title}"))
        for scores, figure in zip(evaluation.sets, evaluation.total_row()[2:], strict=True)
    ]
    return _tag(
        "header",
        _tag("h1", "Evaluation report"),
        _tag("dl", *terms),
        _tag("div", *headlines, class_="headlines"),
        *(_tag("p", note, class_="note") for note in evaluation.warnings + evaluation.notes),
    )


def _point_cells(point: OperatingPoint | None) -> list[str]:
    if point is None:
        return [""] * len(OperatingPoint._fields)
    return [f"{point.threshold:.8g}", *(f"{value:.3f}" for value in point[1:])]


def _classes(evaluation: Evaluation, diagnosis: Diagnosis) -> Element:
    best = {id_: curve.best for id_, curve in diagnosis.curves.items()}
    rows = [evaluation.class_row(id_) + _point_cells(best.get(id_)) for id_ in evaluation.names]
    return _section(
        "Classes",
        "The best threshold gives the highest F1 for boxes at an IoU of 0.5, when only scores "
        "above it are kept. It is chosen on this data, so expect a little less on other images.",
        _table(
            [*evaluation.table_header(), "Best threshold", "Precision", "Recall", "F1"],
            map(_row, rows),
            _row(evaluation.total_row() + _point_cells(diagnosis.best)),
        ),
    )


def _curves(diagnosis: Diagnosis, names: Mapping[int, str]) -> Element:
    figures = []
    for id_, curve in diagnosis.curves.items():
        ap = _tag("span", f"AP@.50 {curve.precisions.mean():.3f}")
        figures.append(_tag("figure", _tag("figcaption", _tag("b", names[id_]), ap), _plot(curve)))
    return _section(
        "Precision and recall",
        "Boxes at an IoU of 0.5, for each class that has objects. The dot is the best threshold.",
        _tag("div", *figures, class_="curves"),
    )


def _plot(curve: Curve) -> Element:
    """Recall and precision each span 100 units, and y points down."""
    points = " ".join(
        f"{100 * recall:.0f},{100 - 100 * precision:.1f}"
        for recall, precision in zip(curves.COCO_RECALLS, curve.precisions, strict=True)
    )
    parts = [
        _tag("path", d="M0 0H100V100H0Z M50 0V100 M0 50H100", class_="grid"),
        _tag("polygon", points=f"0,100 {points} 100,100"),
        _tag("polyline", points=points),
        _tag("text", "recall", x=50, y=116),
        _tag("text", "precision", transform="translate(-15 50) rotate(-90)"),
    ]
    for tick in (0, 0.5, 1):
        parts.append(_tag("text", str(tick), x=100 * tick, y=108))
        parts.append(_tag("text", str(tick), x=-7, y=102 - 100 * tick))
    if best := curve.best:
        x, y = round(100 * best.recall, 1), round(100 - 100 * best.precision, 1)
        parts.append(_tag("circle", cx=x, cy=y, r=2.5))
    return _tag("svg", *parts, viewBox="-22 -5 128 124", role="img")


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
        return _tag("td", f"{count:,}", style=style) if count else _tag("td")

    def row(true: int, title: str) -> Element:
        cells = (cell(true, detected) for detected in [*ids, NOTHING])
        return _tag("tr", _tag("th", title, scope="row"), *cells)

    explanation = (
        "Rows are what is there, and columns what was detected with a score above "
        f"{diagnosis.threshold:.8g}. A second detection of the same object counts as false."
    )
    if len(ids) < len(mistakes_by_class):
        explanation += (
            f" Of {len(mistakes_by_class)} classes, the {len(ids)} with most mistakes are shown."
        )
    header = ["", *(names[id_] for id_ in ids), "(missed)"]
    rows = [*(row(id_, names[id_]) for id_ in ids), row(NOTHING, "(false detection)")]
    return _section("Confusion matrix", explanation, _table(header, rows, kind="matrix"))


def _worst(worst: Sequence[WorstImage], threshold: float, names: Mapping[int, str]) -> Element:
    def describe(true: int, detected: int) -> str:
        if true == NOTHING:
            return f"false {names[detected]}"
        if detected == NOTHING:
            return f"missed {names[true]}"
        return f"{names[true]} taken for {names[detected]}"

    figures = []
    for name, picture, wrong in worst:
        summary = ", ".join(f"{count} {describe(*pair)}" for pair, count in wrong.most_common())
        caption = _tag("figcaption", _tag("b", name), _tag("span", summary))
        image = _tag("img", src=shapes.data_url(picture), alt="Detections and ground truth")
        figures.append(_tag("figure", caption, image))
    explanation = (
        f"Most mistakes first. Left: detections that score above {threshold:.8g}. Right: the "
        "ground truth. Look for objects that were never labelled, too."
    )
    return _section("Worst images", explanation if figures else "No image has a mistake.", *figures)


def _figures(evaluation: Evaluation) -> Element:
    rows = (_row([tag, f"{value:.6f}"]) for tag, value in evaluation.tags.items())
    return _section("All figures", "By TensorBoard tag.", _table(["Tag", "Value"], rows))
