"""Opens a run, an export or a published detector."""

from __future__ import annotations

import copy
import functools
import importlib.util
import os

from object_detection.checkpoints.pretrained import detectors
from object_detection.config import export_formats, families
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.inference import export_folder, runtimes
from object_detection.inference.detecting import Loaded, Model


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
    return Loaded(
        pipeline, run, facts.get("step"), "pretrained" in facts, export_folder.threshold_of(path)
    )


def find_export(path: files.PathLike) -> str | None:
    """None for a model of the zoo as it was published, whose checkpoint serves better."""
    return None if detectors.recognises(path) else export_folder.find_model(path)


def needs_tensorflow(path: files.PathLike) -> bool:
    if detectors.recognises(path):
        return True
    exported = export_folder.models_in(path)
    if not (files.exists(path) or importlib.util.find_spec("tensorflow")):
        raise files.missing(path)
    return not exported or runtimes.format_of(exported[0]) == export_formats.SAVED_MODEL


def load(path: files.PathLike, checkpoint: files.PathLike | None = None) -> Model:
    """Loads a run folder, an export's folder, or a SavedModel, `.tflite`, `.onnx` or `.xml` in one.

    `path` may also be a pretrained detector: a name such as "detr_resnet50", an id on Hugging Face,
    a folder in the format of `transformers`, or an archive of the TF2 Model Zoo.

    A run's `checkpoint` is "best", "last" or a path. The default is the best, or else the last.
    """
    if exported := find_export(path):
        return Model(open_export(exported, checkpoint))
    from object_detection.builders import model_builder  # These import TensorFlow.
    from object_detection.compat.adapters import detector_of
    from object_detection.inference import trained

    source = trained.find(path, checkpoint)
    model, step = source.restore()

    @functools.lru_cache(maxsize=1)
    def at_iou(iou: float) -> runtimes.Runtime:
        pipeline = copy.deepcopy(source.pipeline)
        suppression = families.capabilities(pipeline.model).suppression
        assert suppression is not None
        suppression.iou_threshold = iou
        changed = model_builder.build(pipeline.model, is_training=False)
        for target, value in zip(
            detector_of(changed).variables, detector_of(model).variables, strict=True
        ):
            target.assign(value)
        return trained.runtime(detector_of(changed))

    run, is_published = trained.runtime(detector_of(model)), source.origin is not None
    threshold = None if is_published else trained.threshold_of(source.prefix, step)
    return Model(Loaded(source.pipeline, run, step, is_published, threshold, at_iou))
