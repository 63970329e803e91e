"""The model that `inference` offers, and how it goes through images and frames."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from typing import Any, Literal, NamedTuple, TypeVar, overload

import numpy as np

from object_detection.builders import tiling_builder
from object_detection.config import families
from object_detection.core import files, parallel
from object_detection.core.errors import InputError
from object_detection.core.log import logger, warn_once
from object_detection.data.pixel_range import PixelRange
from object_detection.engine import tiles
from object_detection.inference import export_folder, runtimes, tracking, video
from object_detection.inference.input_images import (
    AnyImage,
    Decoded,
    ImageReader,
    are_several,
    is_large,
)
from object_detection.inference.results import Classes, Result, class_ids_of
from object_detection.ops.tiles import Tiling
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring import overlap, thresholds
from object_detection.scoring.types import Found

_USUAL_IOU = 0.5

Threshold = float | Literal["best"]
_Result = TypeVar("_Result")


class Loaded(NamedTuple):
    """A function from an image to its detections, with its config."""

    pipeline: TrainEvalPipelineConfig
    run: runtimes.Runtime  # On the whole image.
    step: int | None
    # A published detector has outputs that stand for no class, such as the gaps in COCO's ids.
    is_published: bool = False
    threshold: float | None = None  # The score with the best F1 on its validation images.
    # Gives `run` with another IoU in the model's own suppression. An export's is fixed.
    at_iou: Callable[[float], runtimes.Runtime] | None = None

    def tiling(self, side: int | None) -> Tiling | None:
        """Tiles of `side` pixels, for 0 none, and by default what the config says."""
        tiling = tiling_builder.build(self.pipeline.model)
        if side is not None and (tiling is None or tiling.size != (side, side)):
            return Tiling.of(side, side) if side else None
        return tiling

    def tiled(self, side: int | None = None) -> runtimes.Runtime:
        if (tiling := self.tiling(side)) is None:
            return self.run

        def run_all(batch: np.ndarray) -> list[Found]:
            return list(parallel.ordered_map(self.run, batch, parallel.streams()))

        return lambda image: tiles.detect(image, tiling, run_all)

    def class_names(self) -> dict[int, str]:
        if not families.capabilities(self.pipeline.model).has_classes:
            return {1: "object"}
        if label_map := export_folder.label_map_of(self.pipeline):
            return dict(label_map.names)
        logger.warning("The config's label map is not at hand, so classes go by their numbers.")
        count = families.block(self.pipeline.model).num_classes
        return {id_: f"class {id_}" for id_ in range(1, count + 1)}


class Model:
    """A detector that is ready to run. `load` makes one. Several threads may use it at once.

    Attributes:
        class_names: the name of each class id.
        threshold: the score with the best F1 on its validation images, or None if it has none.
    """

    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self._read = ImageReader(PixelRange.of_model(loaded.pipeline.model))
        self.class_names: dict[int, str] = loaded.class_names()
        self.threshold: float | None = loaded.threshold

    @overload
    def detect(
        self,
        image: AnyImage | Decoded,
        threshold: Threshold = ...,
        tile: int | None = ...,
        **options: Any,
    ) -> Result: ...

    @overload
    def detect(
        self,
        image: list[Any] | tuple[Any, ...],
        threshold: Threshold = ...,
        tile: int | None = ...,
        **options: Any,
    ) -> list[Result]: ...

    def detect(  # type: ignore[misc]
        self,
        image: Any,
        threshold: Threshold = 0.5,
        tile: int | None = None,
        *,
        classes: Classes | None = None,
        iou: float | None = None,
        agnostic: bool = False,
    ) -> Result | list[Result]:
        """Returns the detections that score `threshold` or more, or a list for a list of images.

        `image` is a path, a PIL image, an RGB or grey array in 0..255, an open file or its bytes.
        Files and PIL images are first turned upright by their EXIF orientation. "best" stands for
        the model's own `threshold`, or else 0.5. `tile` is the side of overlapping tiles to detect
        in: 0 for none, and by default what the model's config says.

        `classes` are the names or ids to keep. Of two boxes of a class that overlap by more than
        `iou`, the worse goes. With `agnostic` it goes whatever its class.

        If the config has a `pixel_range`, it scales images of more than 8 bits, and any array
        that is not uint8.
        """
        least = score_of(self, threshold)
        ids = None if classes is None else class_ids_of(classes, self.class_names)
        if ids is None and self._loaded.is_published:
            ids = list(self.class_names)
        run = self._at_iou(iou).tiled(tile)
        edges = [(edge.start, edge.end) for edge in self._loaded.pipeline.eval_config.keypoint_edge]

        def result_of(one: AnyImage | Decoded | InputError) -> Result:
            if isinstance(one, InputError):
                raise one
            pixels = self._read(one)
            found = run(pixels).best_first()
            found = self._suppressed(
                found.take(np.flatnonzero(found.scores >= least)), iou, agnostic
            )
            return Result(
                pixels, found if ids is None else found.of_classes(ids), self.class_names, edges
            )

        if not are_several(image):
            return result_of(image)
        return list(map_images(self, result_of, image, tile))

    def stream(
        self,
        source: files.PathLike | int,
        threshold: Threshold = 0.5,
        *,
        track: bool = False,
        **options: Any,
    ) -> Iterator[Result]:
        """Yields the result of each frame of a video, of the camera with a number, or of a URL.

        With `track`, each has `track_ids`, and lacks the objects that have just appeared.
        `options` are those of `detect`.
        """
        with video.Video(str(source) if isinstance(source, int) else os.fspath(source)) as frames:
            yield from results_of(self, frames, score_of(self, threshold), track, options)

    @property
    def _own_iou(self) -> float | None:
        suppression = families.capabilities(self._loaded.pipeline.model).suppression
        return None if suppression is None else round(suppression.iou_threshold, 6)

    def _at_iou(self, iou: float | None) -> Loaded:
        loaded, own = self._loaded, self._own_iou
        if iou is not None and not 0 <= iou <= 1:
            raise InputError(f"It is {iou}.", place="iou", fix="Give an overlap in 0..1.")
        if iou is None or own is None or iou <= own:
            return loaded
        if loaded.at_iou:
            return loaded._replace(run=loaded.at_iou(iou))
        warn_once(
            f"This export has removed boxes that overlap by more than {own:g} already, so a higher"
            " iou brings none back. Use its run, or export that with another iou_threshold."
        )
        return loaded

    def _suppressed(self, found: Found, iou: float | None, agnostic: bool) -> Found:
        if iou is None and not agnostic:
            return found
        groups = np.zeros_like(found.classes) if agnostic else found.classes
        most = self._own_iou or _USUAL_IOU if iou is None else iou
        return found.take(overlap.suppress(found.boxes, groups, most))


def score_of(model: Model, threshold: Threshold) -> float:
    if threshold == "best":
        return thresholds.DEFAULT if model.threshold is None else model.threshold
    if isinstance(threshold, str) or not 0 <= threshold <= 1:
        fix = 'Give a score in 0..1, or "best".'
        raise InputError(f"It is {threshold}.", place="threshold", fix=fix)
    return threshold


def map_images(
    model: Model,
    function: Callable[[Decoded | InputError], _Result],
    images: Iterable[AnyImage],
    tile: int | None,
) -> Generator[_Result, None, None]:
    """Gives each image, or why it cannot be read, to `function`, several at a time."""
    workers = _workers(model, tile)
    return parallel.ordered_map(
        function, model._read.each(images, workers), workers, goes_alone=is_large
    )


def _workers(model: Model, tile: int | None) -> int:
    """Images with tiles are large, and their tiles keep the cores busy."""
    return 1 if tiling_of(model, tile) else parallel.streams() + 1


def tiling_of(model: Model, tile: int | None) -> Tiling | None:
    return model._loaded.tiling(tile)


def results_of(
    model: Model, frames: video.Video, threshold: float, track: bool, options: Mapping[str, Any]
) -> Generator[Result, None, None]:
    """Close it before `frames`, which another thread reads."""
    tracker = tracking.Tracker(threshold, frames.rate) if track else None

    def detect(frame: np.ndarray | AnyImage) -> Result:
        image = Decoded(frame) if isinstance(frame, np.ndarray) else frame
        return model.detect(image, tracker.least_score if tracker else threshold, **options)

    results = parallel.ordered_map(
        detect, frames, _workers(model, options.get("tile")), goes_alone=is_large, patience=1
    )
    with contextlib.closing(results):
        for number, result in enumerate(results):
            result.frame = number
            yield tracker.update(result) if tracker else result


def report_totals(model: Model) -> None:
    """Logs how many images had content that was not read, or that lost its contrast."""
    model._read.report_totals()
