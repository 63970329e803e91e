"""A config and a checkpoint, from whatever a user calls a model, and running the two."""

from __future__ import annotations

import os
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.builders import model_builder
from object_detection.checkpoints import classes, finding, restoring
from object_detection.checkpoints.pretrained import detectors
from object_detection.checkpoints.pretrained.origin import Origin
from object_detection.config import export_formats
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.detector import Detector
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel
from object_detection.core.types import Detections
from object_detection.engine import pixel_ranges
from object_detection.engine.evaluation import image_results
from object_detection.engine.run_folder import RunFolder
from object_detection.inference import export_folder
from object_detection.inference.runtimes import Runtime
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.types import Found


class Trained(NamedTuple):
    pipeline: TrainEvalPipelineConfig
    prefix: str
    origin: Origin | None = None  # Of a published detector.

    def restore(self) -> tuple[DetectionModel, int | None]:
        """The model with the weights that evaluation scores, and their step if it was saved."""
        if self.pipeline.train_input_reader.num_additional_channels:
            raise InputError(
                "Exports and `predict` take RGB images, but this model needs more channels.",
                place="train_input_reader.num_additional_channels",
                fix="Build it with model_builder.build, and call it on your own arrays.",
            )
        model = model_builder.build(self.pipeline.model, is_training=False)
        return model, restore(model, self.pipeline, self.prefix)


def threshold_of(prefix: str, step: int | None) -> float | None:
    """The best score threshold that the checkpoint's run found for it, or that its export has."""
    folder = os.path.dirname(prefix) or "."
    parent, name = os.path.split(folder)
    if name == export_folder.CHECKPOINT:
        model = export_folder.join(parent or ".", export_folder.SAVED_MODEL)
        return export_folder.threshold_of(model)
    for run in (folder, parent or ".")[: 1 + (name == "best")]:
        if card := RunFolder(run).state().scorecard_at(step):
            return card.threshold
    return None


def restore(model: DetectionModel, pipeline: TrainEvalPipelineConfig, prefix: str) -> int | None:
    """Gives `model` the weights that evaluation scores. Returns their step, if it was saved."""
    averaged = pipeline.eval_config.use_moving_averages
    step = restoring.restore_model(model, prefix, averaged=averaged)
    classes.require_same(prefix, pipeline)
    return step


def find(path: files.PathLike, checkpoint: files.PathLike | None = None) -> Trained:
    """`path` is a run, an export that has a checkpoint, a config file or a published detector."""
    path = files.native(path)
    if source := published(path, checkpoint):
        return source
    if export_formats.of_file(path):
        problem = "This is an exported file, which has no checkpoint."
        raise InputError(problem, place=path, fix="Name the run's folder.")
    if os.path.isfile(path):
        run = RunFolder(os.path.dirname(path) or ".")
        pipeline, prefix = pipelines.load(path), run.checkpoint(checkpoint)
        return Trained(pixel_ranges.inherited(pipeline, prefix), prefix)
    if export_folder.find_model(path):
        is_named = checkpoint not in (None, "best", "last")
        prefix = finding.resolve(os.fspath(checkpoint) if checkpoint and is_named else path)
        return Trained(export_folder.read_pipeline(path), prefix)
    run = RunFolder(path)
    return Trained(run.pipeline(), run.checkpoint(checkpoint))


def published(name: files.PathLike, checkpoint: files.PathLike | None = None) -> Trained | None:
    """None if `name` is no published detector. One that is not on disk yet is downloaded."""
    source = detectors.to_run(name)
    if source is None:
        return None
    if checkpoint is not None and checkpoint not in ("best", "last"):
        return Trained(source.pipeline(), finding.resolve(files.native(checkpoint)))
    prefix = source.weights if source.hub_model else finding.resolve(source.weights)
    return Trained(source.pipeline(), prefix, source.origin)


def runtime(detector: Detector) -> Runtime:
    @tf.function(input_signature=[tf.TensorSpec([1, None, None, 3], tf.uint8)], autograph=False)
    def detect(images: tf.Tensor) -> Detections:
        inputs = detector.preprocess(tf.cast(images, tf.float32))
        return detector.detect(detector.predict(inputs), inputs.true_shapes)

    def run(image: np.ndarray) -> Found:
        return image_results.to_found(
            next(image_results.by_image(detect(image[None]))), image.shape[:2]
        )

    return run
