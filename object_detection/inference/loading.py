"""Opens a run or an export, as the model that `object_detection.inference` offers."""

from __future__ import annotations

import os
from typing import NamedTuple

import numpy as np

from object_detection.builders import tiling_builder
from object_detection.config import families
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.data.pixel_range import PixelRange
from object_detection.engine import tiles
from object_detection.inference import export_folder, runtimes
from object_detection.inference.input_images import AnyImage, ImageReader
from object_detection.inference.results import Result
from object_detection.ops.tiles import Tiling
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


class Loaded(NamedTuple):
    """A function from an image to its detections, with its config."""

    pipeline: TrainEvalPipelineConfig
    run: runtimes.Runtime  # On the whole image.
    step: int | None

    def tiled(self, side: int | None = None) -> runtimes.Runtime:
        """Runs on tiles of `side` pixels, for 0 on none, and by default as the config says."""
        tiling = tiling_builder.build(self.pipeline.model)
        if side is not None and (tiling is None or tiling.size != (side, side)):
            tiling = Tiling.of(side, side) if side else None
        if tiling is None:
            return self.run
        return lambda image: tiles.detect(image, tiling, lambda batch: [*map(self.run, batch)])

    def class_names(self) -> dict[int, str]:
        if not families.capabilities(self.pipeline.model).has_classes:
            return {1: "object"}
        if label_map := export_folder.label_map_of(self.pipeline):
            return dict(label_map.names)
        logger.warning("The config's label map is not at hand, so classes go by their numbers.")
        count = families.block(self.pipeline.model).num_classes
        return {id_: f"class {id_}" for id_ in range(1, count + 1)}


def open_export(path: str, checkpoint: files.PathLike | None) -> Loaded:
    """`path` is what `export_folder.find_model` returned."""
    if checkpoint is not None:
        raise InputError(
            "An export has one set of weights, so there is no checkpoint to choose.",
            place=path,
            fix="Name the run's folder, or leave the checkpoint out.",
        )
    pipeline = export_folder.read_pipeline(os.path.dirname(path))
    step = export_folder.read_description(path).get("step")
    return Loaded(pipeline, runtimes.of_export(path, pipeline), step)


class Model:
    """A detector that is ready to run. `load` makes one.

    Attributes:
        class_names: the name of each class id.
    """

    def __init__(self, loaded: Loaded) -> None:
        self._loaded = loaded
        self._read = ImageReader(PixelRange.of_model(loaded.pipeline.model))
        self.class_names: dict[int, str] = loaded.class_names()

    def detect(self, image: AnyImage, threshold: float = 0.5, tile: int | None = None) -> Result:
        """Returns the detections that score `threshold` or more.

        `image` is a path, a PIL image, or an RGB or grey array in 0..255. Files and PIL images
        are first turned upright by their EXIF orientation. `tile` is the side of overlapping
        tiles to detect in: 0 for none, and by default what the model's config says.

        If that config has a `pixel_range`, it scales images of more than 8 bits, and any array
        that is not uint8.
        """
        if not 0 <= threshold <= 1:
            raise InputError(f"It is {threshold}.", place="threshold", fix="Give a score in 0..1.")
        pixels = self._read(image)
        found = self._loaded.tiled(tile)(pixels).best_first()
        found = found.take(np.flatnonzero(found.scores >= threshold))
        edges = [(edge.start, edge.end) for edge in self._loaded.pipeline.eval_config.keypoint_edge]
        return Result(pixels, found, self.class_names, edges)


def load(path: files.PathLike, checkpoint: files.PathLike | None = None) -> Model:
    """Loads a run folder, an export's folder, or the SavedModel, `.tflite` or `.onnx` file in one.

    A run's `checkpoint` is "best", "last" or a path. The default is the best, or else the last.
    """
    if exported := export_folder.find_model(path):
        return Model(open_export(exported, checkpoint))
    from object_detection.compat.adapters import detector_of  # These two import TensorFlow.
    from object_detection.inference import trained

    source = trained.find(path, checkpoint)
    model, step = source.restore()
    return Model(Loaded(source.pipeline, trained.runtime(detector_of(model)), step))


def report_totals(model: Model) -> None:
    """Logs how many images had content that was not read, or that lost its contrast."""
    model._read.report_totals()
