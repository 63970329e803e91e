"""Detects in files, and writes their pictures and one results list, as `predict` does."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import Progress, logger
from object_detection.drawing import shapes
from object_detection.inference import video
from object_detection.inference.input_images import AnyImage
from object_detection.inference.prediction_files import RESULTS, Item, Plan
from object_detection.inference.results import Result

Detect = Callable[[AnyImage], Result]

_LEAST_SHARE_OF_FRAMES = 0.95  # Some containers only estimate their number of frames.


@dataclasses.dataclass
class Predicted:
    path: str  # Of the results list.
    images: int = 0
    frames: int = 0
    entries: list[dict[str, object]] = dataclasses.field(default_factory=list)
    unreadable: list[str] = dataclasses.field(default_factory=list)

    def add(self, result: Result, item: Item, frame: int | None = None) -> None:
        self.images += frame is None
        self.frames += frame is not None
        place: dict[str, object] = {"image_id": self.images + self.frames, "file_name": item.name}
        if frame is not None:
            place["frame"] = frame
        self.entries += [place | entry for entry in result.to_coco()]

    @contextlib.contextmanager
    def passing_over_unreadable(self, item: Item) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if error.place != str(item.source):
                raise
            logger.warning("%s", error)
            self.unreadable.append(str(item.source))


def predict(detect: Detect, plan: Plan, progress: Progress) -> Predicted:
    """A file that cannot be read is named and passed over.

    Ctrl-C keeps what is done, unless that would take the place of earlier results.
    """
    done, interruption = Predicted(plan.output.path(RESULTS)), None
    with plan.output.staging() as draft:
        items = [item._replace(target=draft / item.target) for item in plan.items]
        try:
            _draw_all(detect, items, done, progress)
        except KeyboardInterrupt as error:
            if os.path.exists(done.path):
                raise
            interruption = error
        if done.images or done.frames:
            lines = ",\n".join(map(json.dumps, done.entries))
            files.write_text(draft / RESULTS, f"[\n{lines}\n]\n")
    if interruption:
        raise interruption
    return done


def _draw_all(detect: Detect, items: Sequence[Item], done: Predicted, progress: Progress) -> None:
    images = [item for item in items if not item.is_video]
    with progress("Images", len(images)) as advance:
        for item in images:
            with done.passing_over_unreadable(item):
                _draw_image(detect, item, done)
            advance()
    for item in items:
        if item.is_video:
            with done.passing_over_unreadable(item):
                _draw_video(detect, item, done, progress)


def _draw_image(detect: Detect, item: Item, done: Predicted) -> None:
    result = detect(item.source)
    file_format = "PNG" if item.target.suffix.lower() == ".png" else "JPEG"
    files.write_bytes(item.target, shapes.encode(np.asarray(result.draw()), file_format))
    done.add(result, item)


def _draw_video(detect: Detect, item: Item, done: Predicted, progress: Progress) -> None:
    item.target.parent.mkdir(parents=True, exist_ok=True)
    with (
        video.Video(str(item.source)) as source,
        video.writing(str(item.target), source.rate) as write,
        progress(f"Frames of {item.name}", source.length or None) as advance,
    ):
        for number, frame in enumerate(source):
            result = detect(frame)
            write(np.asarray(result.draw()))
            done.add(result, item, number)
            advance()
    if number + 1 < _LEAST_SHARE_OF_FRAMES * source.length:
        logger.warning("%s ends after %d of its %d frames.", item.source, number + 1, source.length)
