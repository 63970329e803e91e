"""Collects what the HTML report of an evaluation shows, and writes its file."""

from __future__ import annotations

import dataclasses
import io
import os
import pickle
from collections.abc import Mapping
from typing import IO

import numpy as np
from PIL import Image

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.drawing import shapes
from object_detection.engine.evaluation import pictures, report_page
from object_detection.outputs import Output
from object_detection.scoring import analysis
from object_detection.scoring.scoreboard import Evaluation
from object_detection.scoring.types import ImageResult

_WORST_IMAGES = 12
# The start of every report holds these.
_MARKS = (b"default-src 'none'; img-src data:", b"<title>Evaluation report</title>")


class Report:
    """Any image may turn out to be among the worst, so all wait in `spool`, a temporary file."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._offsets: list[int] = []
        self._analysis = analysis.Analysis()

    def add(self, image: ImageResult) -> None:
        self._analysis.add(image)
        self._offsets.append(self._spool.tell())
        jpeg = shapes.encode(pictures.backdrop(image), "JPEG")
        pickle.dump((image._replace(pixels=None), jpeg), self._spool)

    def page(
        self, evaluation: Evaluation, painter: pictures.Painter, facts: Mapping[str, str]
    ) -> str:
        """`facts` head the page: which model and which data."""
        diagnosis = self._analysis.diagnosis()
        painter = dataclasses.replace(painter, min_score=diagnosis.threshold, max_boxes=None)
        worst = []
        for number in diagnosis.worst_images(_WORST_IMAGES):
            image = self._image(number)
            name = f"Image {number + 1}" + (f": {image.name}" if image.name else "")
            mistakes = analysis.mistakes(diagnosis.confusions_by_image[number])
            worst.append(report_page.WorstImage(name, painter.side_by_side(image), mistakes))
        return report_page.render(evaluation, diagnosis, worst, facts)

    def _image(self, number: int) -> ImageResult:
        self._spool.seek(self._offsets[number])
        image, jpeg = pickle.load(self._spool)
        return image._replace(pixels=lambda: np.asarray(Image.open(io.BytesIO(jpeg))))


class ReportFile:
    """Make it before the work, as it refuses a path that the report may not have."""

    def __init__(self, path: str, overwrite: bool) -> None:
        if os.path.isdir(files.native(path)) or not path.lower().endswith((".html", ".htm")):
            raise InputError(
                f'"{path}" is not the name of an HTML file.',
                place="--report",
                fix="Give one such as report.html.",
            )
        folder, self._name = os.path.split(files.native(path))
        # The page itself shows whose it is, so no hidden file need lie beside it.
        self._output = Output(
            folder or ".", overwrite=overwrite, recognises=_is_report, keeps_ledger=False
        )
        self._output.claim([self._name], advice="give --report another name")

    def write(self, page: str) -> None:
        with self._output.staging() as draft:
            files.write_text(draft / self._name, page)


def _is_report(path: str) -> bool:
    head = files.read_bytes(path)[:1000]
    return all(mark in head for mark in _MARKS)
