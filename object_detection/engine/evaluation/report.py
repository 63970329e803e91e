"""Collects what the HTML report of an evaluation shows."""

from __future__ import annotations

import dataclasses
import io
import pickle
from collections.abc import Mapping
from typing import IO

import numpy as np
from PIL import Image

from object_detection.drawing import shapes
from object_detection.engine.evaluation import pictures, report_page
from object_detection.scoring import analysis
from object_detection.scoring.scoreboard import Evaluation
from object_detection.scoring.types import ImageResult

_WORST_IMAGES = 12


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
            worst.append(report_page.Exhibit(name, painter.side_by_side(image), mistakes))
        return report_page.render(evaluation, diagnosis, worst, facts)

    def _image(self, number: int) -> ImageResult:
        self._spool.seek(self._offsets[number])
        image, jpeg = pickle.load(self._spool)
        return image._replace(pixels=lambda: np.asarray(Image.open(io.BytesIO(jpeg))))
