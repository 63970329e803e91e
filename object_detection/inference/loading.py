"""Opens a run, an export or a published detector, as the model that `inference` offers."""

from __future__ import annotations

import os
from typing import NamedTuple

import numpy as np

from object_detection.builders import tiling_builder
from object_detection.checkpoints.pretrained import detectors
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
    # A published detector has outputs that stand for no class, such as the gaps in COCO's ids.
    is_published: bool = False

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
    """`path` is what `find_export` returned."""
    if checkpoint is not None:
        raise InputError(
            "An export has one set of weights, so there is no checkpoint to choose.",
            place=path,
            fix="Name the run's folder, or leave the checkpoint out.",
        )
    pipeline = export_folder.read_pipeline(os.path.dirname(path))
    facts = export_folder.read_description(path)
    run = runtimes.of_export(path, pipeline)
    return Loaded(pipeline, run, facts.get("step"), is_published="pretrained" in facts)


def find_export(path: files.PathLike) -> str | None:
    """None for a model of the zoo as it was published, whose checkpoint serves better."""
    return None if detectors.recognises(path) else export_folder.find_model(path)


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
        wanted = found.scores >= threshold
        if self._loaded.is_published:
            wanted &= np.isin(found.classes, list(self.class_names))
        found = found.take(np.flatnonzero(wanted))
        edges = [(edge.start, edge.end) for edge in self._loaded.pipeline.eval_config.keypoint_edge]
        return Result(pixels, found, self.class_names, edges)


def load(path: files.PathLike, checkpoint: files.PathLike | None = None) -> Model:
    """Loads a run folder, an export's folder, or the SavedModel, `.tflite` or `.onnx` file in one.

    `path` may also be a pretrained detector: a name such as "detr_resnet50", an id on Hugging Face,
    a folder in the format of `transformers`, or an archive of the TF2 Model Zoo.

    A run's `checkpoint` is "best", "last" or a path. The default is the best, or else the last.
    """
    if exported := find_export(path):
        return Model(open_export(exported, checkpoint))
    from object_detection.compat.adapters import detector_of  # These two import TensorFlow.
    from object_detection.inference import trained

    source = trained.find(path, checkpoint)
    model, step = source.restore()
    run = trained.runtime(detector_of(model))
    return Model(Loaded(source.pipeline, run, step, is_published=source.origin is not None))


def report_totals(model: Model) -> None:
    """Logs how many images had content that was not read, or that lost its contrast."""
    model._read.report_totals()
