"""Detects in files and streams, and writes their pictures and one results list: `predict`."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from object_detection.core import files, parallel
from object_detection.core.errors import InputError
from object_detection.core.log import Progress, logger, warn_once
from object_detection.core.wording import width_by_height
from object_detection.drawing import shapes
from object_detection.inference import detecting, prelabels, video
from object_detection.inference.counting import Counter
from object_detection.inference.input_images import Decoded, is_large
from object_detection.inference.prediction_files import RESULTS, Item, Plan
from object_detection.inference.results import Result

_LEAST_SHARE_OF_FRAMES = 0.95  # Some containers only estimate their number of frames.


@dataclasses.dataclass(frozen=True)
class Request:
    threshold: float
    detecting: dict[str, Any] = dataclasses.field(default_factory=dict)  # Keywords of `detect`.
    track: bool = False
    counter: Counter | None = None


@dataclasses.dataclass
class Predicted:
    path: str  # Of the results list.
    images: int = 0
    frames: int = 0
    classes: collections.Counter[str] = dataclasses.field(default_factory=collections.Counter)
    unreadable: list[str] = dataclasses.field(default_factory=list)
    doubts: list[prelabels.Doubt] = dataclasses.field(default_factory=list)


def predict(model: detecting.Model, request: Request, plan: Plan, progress: Progress) -> Predicted:
    """A file that cannot be read is named and passed over.

    Ctrl-C keeps what is done, unless that would take the place of earlier results. It is how a
    camera or a stream is meant to end.
    """
    done, interruption = Predicted(plan.output.path(RESULTS)), None
    with plan.output.staging() as draft:
        with (draft / RESULTS).open("w", encoding="utf-8", newline="") as results:
            job = _Job(model, request, plan, draft, results, done)
            try:
                job.run(progress)
            except KeyboardInterrupt as error:
                if os.path.exists(done.path):
                    raise
                interruption = error
            job.close()
        if not (done.images or done.frames):
            (draft / RESULTS).unlink()
            plan.output.spare_retired()
    if interruption:
        raise interruption
    return done


class _Job:
    def __init__(
        self,
        model: detecting.Model,
        request: Request,
        plan: Plan,
        draft: Path,
        results: IO[str],
        done: Predicted,
    ) -> None:
        self._model, self._request, self._plan = model, request, plan
        self._draft, self._results, self._done = draft, results, done
        self._prelabels = None
        if plan.labels:
            names, threshold = model.class_names, request.threshold
            self._prelabels = prelabels.Prelabels(draft, plan.labels, names, threshold, plan.root)
        results.write("[\n")

    def run(self, progress: Progress) -> None:
        self._images([item for item in self._plan.items if not item.is_video], progress)
        for item in self._plan.items:
            if item.is_video:
                with self._passing_over_unreadable(item):
                    self._video(item, progress)

    def close(self) -> None:
        self._results.write("\n]\n")
        if self._prelabels:
            self._done.doubts = self._prelabels.close()

    def _images(self, items: Sequence[Item], progress: Progress) -> None:
        """Other threads decode, detect and draw. This one writes, in order."""
        sources, tile = [item.source for item in items], self._request.detecting.get("tile")
        results = detecting.map_images(self._model, self._detect, sources, tile)
        drawn = parallel.ordered_map(
            self._with_picture,
            zip(items, results, strict=True),
            parallel.streams(),
            goes_alone=lambda entry: isinstance(entry[1], Result) and is_large(entry[1].image),
        )
        with (
            progress("Images", len(items)) as advance,
            contextlib.closing(results),
            contextlib.closing(drawn),
        ):
            for item, found, picture in drawn:
                with self._passing_over_unreadable(item):
                    if isinstance(found, InputError):
                        raise found
                    self._image(item, found, picture)
                advance()

    def _detect(self, image: Decoded | InputError) -> Result | InputError:
        if isinstance(image, InputError):
            return image
        # Doubt lies on both sides of the threshold.
        least = 0 if self._prelabels else self._request.threshold
        return self._model.detect(image, least, **self._request.detecting)

    def _with_picture(
        self, entry: tuple[Item, Result | InputError]
    ) -> tuple[Item, Result | InputError, bytes]:
        """A picture with counts has to wait for the counter."""
        item, found = entry
        if isinstance(found, InputError) or self._request.counter or not self._plan.draws:
            return item, found, b""
        return item, found, self._picture(item, found.filter(threshold=self._request.threshold))

    def _picture(self, item: Item, result: Result) -> bytes:
        file_format = "PNG" if item.target.suffix.lower() == ".png" else "JPEG"
        return shapes.encode(self._drawn(item, result), file_format)

    def _image(self, item: Item, everything: Result, picture: bytes) -> None:
        result = everything.filter(threshold=self._request.threshold)
        self._count(item, result)
        if self._plan.draws:
            files.write_bytes(self._draft / item.target, picture or self._picture(item, result))
        if self._prelabels:
            self._prelabels.add(item.source, self._plan.label_name(item), everything)
        self._list(item, result)

    def _video(self, item: Item, progress: Progress) -> None:
        request, count = self._request, 0
        with contextlib.ExitStack() as stack:
            source = stack.enter_context(video.Video(item.address or str(item.source)))
            if self._plan.draws:
                write = stack.enter_context(video.writing(self._draft / item.target, source.rate))
            advance = stack.enter_context(progress(f"Frames of {item.name}", source.length or None))
            if item.address:
                logger.info("Reading %s. Ctrl-C ends it, and keeps the results.", item.name)
                stack.enter_context(contextlib.suppress(KeyboardInterrupt))
            results = detecting.results_of(
                self._model, source, request.threshold, request.track, request.detecting
            )
            for result in stack.enter_context(contextlib.closing(results)):
                self._count(item, result)
                if self._plan.draws:
                    write(self._drawn(item, result))
                self._list(item, result)
                count += 1
                advance()
            if count < _LEAST_SHARE_OF_FRAMES * source.length:
                logger.warning(
                    "%s ends after %d of its %d frames.", source.name, count, source.length
                )

    def _count(self, item: Item, result: Result) -> None:
        if counter := self._request.counter:
            height, width = result.image.shape[:2]
            if counter.is_outside(height, width):
                size = width_by_height(width=width, height=height)
                warn_once(f"The line or zone is in pixels, and misses a picture of {size}.")
            counter.add(item.target, result)

    def _drawn(self, item: Item, result: Result) -> np.ndarray:
        picture = result.draw()
        if self._request.counter:
            self._request.counter.draw(item.target, picture)
        return np.asarray(picture)

    def _list(self, item: Item, result: Result) -> None:
        """Entries go to the file as they come, as a stream may run for days."""
        done = self._done
        number = done.images + done.frames + 1
        place: dict[str, object] = {"image_id": number, "file_name": item.name}
        if result.frame is not None:
            place["frame"] = result.frame
        if lines := ",\n".join(json.dumps(place | entry) for entry in result.to_coco()):
            self._results.write(",\n" * bool(done.classes) + lines)
        done.classes.update(result.class_names)
        done.images += result.frame is None
        done.frames += result.frame is not None

    @contextlib.contextmanager
    def _passing_over_unreadable(self, item: Item) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            if error.place != str(item.source) and not (item.address and error.place == item.name):
                raise
            logger.warning("%s", error)
            self._done.unreadable.append(error.place)
