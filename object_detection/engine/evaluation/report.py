"""Collects what the report of an evaluation shows, and the labels that are likely wrong."""

from __future__ import annotations

import functools
import itertools
import json
import pickle
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import IO

import numpy as np

from object_detection.drawing import pages
from object_detection.engine.evaluation import report_page, report_pictures
from object_detection.outputs.single_file import HTML, SingleFile
from object_detection.scoring import analysis, suspects
from object_detection.scoring.scoreboard import Evaluation
from object_detection.scoring.types import ImageResult

_WORST_IMAGES, _SUSPECTS_SHOWN = 12, 24
_SUSPECTS_START = re.compile(rb'\[\n(\n\]\n$|\{"kind": "\w+", "score": [\d.]+, "file_name": )')


def page_file(path: str, overwrite: bool) -> SingleFile:
    is_ours = functools.partial(pages.is_page, title=report_page.TITLE)
    return SingleFile(path, "--report", HTML, is_ours, overwrite)


def suspects_file(path: str, overwrite: bool, inputs: Iterable[str]) -> SingleFile:
    def is_ours(start: bytes) -> bool:
        return _SUSPECTS_START.match(start) is not None

    return SingleFile(path, "--suspects", [".json"], is_ours, overwrite, inputs)


def suspects_text(entries: Iterable[Mapping[str, object]]) -> str:
    return "[\n{}\n]\n".format(",\n".join(map(json.dumps, entries)))


class Report:
    """Any image may turn out to be among the worst, so all wait in `spool`, a temporary file."""

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._offsets: list[int] = []
        self._analysis = analysis.Analysis()

    def add(self, image: ImageResult) -> None:
        self._analysis.add(image)
        self._offsets.append(self._spool.tell())
        pickle.dump(image._replace(pixels=None), self._spool)

    def suspect_entries(self, names: Mapping[int, str]) -> list[dict[str, object]]:
        """The likeliest first, as the entries of their file."""
        entries = []
        for suspect in self._suspects:
            entry: dict[str, object] = {"kind": suspect.kind, "score": round(suspect.score, 4)}
            entry["file_name"] = self._analysis.images[suspect.image].name
            entry["image_id"] = suspect.image + 1
            for prefix, box, id_ in (
                ("", suspect.box, suspect.class_id),
                ("detected_", suspect.found_box, suspect.found_class_id),
            ):
                top, left, bottom, right = box.tolist()
                bbox = (left, top, right - left, bottom - top)
                entry[f"{prefix}bbox"] = [round(value, 2) for value in bbox]
                entry[f"{prefix}category_name"] = names.get(id_, f"class {id_}")
            entries.append(entry)
        return entries

    def page(
        self,
        evaluation: Evaluation,
        photos: Iterable[np.ndarray],
        keypoint_edges: Sequence[tuple[int, int]],
        facts: Mapping[str, str],
    ) -> str:
        """`photos` are the scored images again, unresized. `facts` head the page."""
        diagnosis, shown = self._diagnosis, self._suspects[:_SUSPECTS_SHOWN]
        numbers = diagnosis.worst_images(_WORST_IMAGES)
        painter = report_pictures.Painter(evaluation.names, diagnosis.threshold, keypoint_edges)
        last = max([*numbers, *(suspect.image for suspect in shown)], default=-1)
        worst, doubted = {}, {}
        for number, pixels in enumerate(itertools.islice(photos, last + 1)):
            name = self._analysis.images[number].name
            title = f"Image {number + 1}" + (f": {name}" if name else "")
            if number in numbers:
                mistakes = analysis.mistakes(diagnosis.confusions_by_image[number])
                worst[number] = painter.verdicts(title, pixels, self._image(number), mistakes)
            for rank, suspect in enumerate(shown):
                if suspect.image == number:
                    doubted[rank] = painter.suspect(title, pixels, suspect)
        pictures = report_page.Pictures(
            [worst[number] for number in numbers],
            [doubted[rank] for rank in sorted(doubted)],
            len(self._suspects),
        )
        return report_page.render(evaluation, diagnosis, pictures, facts)

    @functools.cached_property
    def _diagnosis(self) -> analysis.Diagnosis:
        return self._analysis.diagnosis()

    @functools.cached_property
    def _suspects(self) -> Sequence[suspects.Suspect]:
        return suspects.find(self._analysis.images, self._diagnosis.threshold)

    def _image(self, number: int) -> ImageResult:
        self._spool.seek(self._offsets[number])
        return pickle.load(self._spool)
