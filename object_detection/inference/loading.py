"""A run or an export, opened: one function from an image to its detections, and its config."""

from __future__ import annotations

import os
from typing import NamedTuple

from object_detection.builders import tiling_builder
from object_detection.config import families
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.engine import tiles
from object_detection.inference import export_folder, runtimes
from object_detection.ops.tiles import Tiling
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


class Loaded(NamedTuple):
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

    @property
    def keypoint_edges(self) -> list[tuple[int, int]]:
        return [(edge.start, edge.end) for edge in self.pipeline.eval_config.keypoint_edge]


def open_run(path: files.PathLike, checkpoint: files.PathLike | None) -> Loaded:
    # These import TensorFlow.
    from object_detection.compat.adapters import detector_of
    from object_detection.inference import trained
    from object_detection.inference.runtimes.checkpoint import of_detector

    source = trained.find(path, checkpoint)
    model, step = source.restore()
    return Loaded(source.pipeline, of_detector(detector_of(model)), step)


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
