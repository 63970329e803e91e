"""An export's folder: models, each with a description, beside their config and label maps."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf

from object_detection.config import label_map as label_maps
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError, InputOSError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

SAVED_MODEL, CHECKPOINT, CONFIG = "saved_model", "checkpoint", "pipeline.config"
MODEL_NAMES = {
    "saved_model": SAVED_MODEL,
    "tflite": "model.tflite",
    "tflite_int8": "model_int8.tflite",
    "onnx": "model.onnx",
    "onnx_without_suppression": "model_without_suppression.onnx",
}
LABEL_MAP, _EVAL_MAP, _KEYPOINT_MAP = (
    f"{use}label_map.pbtxt" for use in ("", "eval_", "keypoint_")
)
LINES = "labelmap.txt"
LABEL_FILES = (LABEL_MAP, _EVAL_MAP, _KEYPOINT_MAP, LINES)

join = tf.io.gfile.join


def models_in(folder: str) -> list[str]:
    paths = (join(folder, name) for name in MODEL_NAMES.values())
    return [path for path in paths if files.exists(path)]


def find_model(path: files.PathLike) -> str | None:
    """The exported model that `path` is or holds. None for anything else, such as a run."""
    path = os.path.normpath(files.native(path)) if not files.is_url(path) else str(path).rstrip("/")
    if path.lower().endswith((".tflite", ".onnx")) and not tf.io.gfile.isdir(path):
        if not files.exists(path):
            raise files.missing(path)
        return path
    if os.path.basename(path) == "saved_model.pb" and files.exists(path):
        path = os.path.dirname(path)
    if files.exists(join(path, "saved_model.pb")):
        return path if files.is_url(path) else os.path.abspath(path)
    found = [] if is_run(path) else models_in(path)
    if len(found) > 1:
        logger.info("Using %s. To use another of its exports, name that file.", found[0])
    return found[0] if found else None


def read_pipeline(folder: str) -> TrainEvalPipelineConfig:
    """An export's config, which then points at the label maps that came with it."""
    if not files.exists(join(folder, CONFIG)):
        raise InputOSError(
            f"There is no {CONFIG} beside the exported model.",
            place=folder or ".",
            fix="Copy the whole folder that the export wrote.",
        )
    pipeline = pipelines.load(join(folder, CONFIG), findings=Findings())
    for message, field, name in label_map_fields(pipeline):
        copies = [join(folder, name)] + ([join(folder, LABEL_MAP)] if name == _EVAL_MAP else [])
        setattr(message, field, next(filter(files.exists, copies), getattr(message, field)))
    return pipeline


def label_map_of(pipeline: TrainEvalPipelineConfig) -> label_maps.LabelMap | None:
    """The map that names the model's classes, if it is at hand."""
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader]
    paths = [reader.label_map_path for reader in readers if reader.label_map_path]
    path = next(filter(files.exists, paths), None)
    return label_maps.load(path, Findings()) if path else None


def read_description(model: str) -> dict[str, Any]:
    """What `write_description` recorded. The exports of other programs have none."""
    if not files.exists(model + ".json"):
        return {}
    try:
        return dict(json.loads(files.read_text(model + ".json")))
    except (json.JSONDecodeError, TypeError) as error:
        problem = f"The file is damaged: {error}."
        raise InputError(problem, place=model + ".json", fix="Export the model again.") from None


def write_description(model: Path, description: Mapping[str, Any]) -> None:
    files.write_text(f"{model}.json", json.dumps(description, indent=2) + "\n")


def label_map_texts(pipeline: TrainEvalPipelineConfig, *, as_lines: bool) -> dict[str, str]:
    """The files that name the classes. `as_lines` adds that of mobile scripts."""
    paths = {name: getattr(message, field) for message, field, name in label_map_fields(pipeline)}
    texts = {name: files.read_text(path) for name, path in paths.items() if files.exists(path)}
    if _EVAL_MAP in texts and texts.setdefault(LABEL_MAP, texts[_EVAL_MAP]) == texts[_EVAL_MAP]:
        del texts[_EVAL_MAP]
    if LABEL_MAP not in texts:
        logger.warning("The config's label map is not at hand, so the export has no class names.")
    if as_lines:
        count = pipelines.family(pipeline.model).num_classes
        texts[LINES] = class_lines(label_map_of(pipeline), count)
    return texts


def class_lines(label_map: label_maps.LabelMap | None, count: int) -> str:
    """Line n names TFLite's class n."""
    names = label_map.names if label_map else {}
    ids = range(1, count + 1)
    return "".join(" ".join(names.get(id_, f"class {id_}").splitlines()) + "\n" for id_ in ids)


def set_max_detections(pipeline: TrainEvalPipelineConfig, count: int) -> None:
    if count < 1:
        raise InputError(f"It is {count}.", place="max_detections", fix="Ask for 1 or more.")
    family = pipelines.family(pipeline.model)
    if pipeline.model.HasField("center_net"):
        family.object_center_params.max_box_predictions = count
        if not family.HasField("post_processing"):
            return
    is_two_stage = pipeline.model.HasField("faster_rcnn")
    block = family.second_stage_post_processing if is_two_stage else family.post_processing
    limits = block.batch_non_max_suppression
    if limits.max_detections_per_class >= min(limits.max_total_detections, count):
        limits.max_detections_per_class = count
    limits.max_total_detections = count


def is_run(folder: str) -> bool:
    state = join(folder, CHECKPOINT)  # In an export, this is a folder.
    return files.exists(state) and not tf.io.gfile.isdir(state)


def architecture(pipeline: TrainEvalPipelineConfig) -> Any:
    """The model block, without what may differ between exports of one model."""
    bare = TrainEvalPipelineConfig(model=pipeline.model)
    set_max_detections(bare, 1)
    for message, field, _ in label_map_fields(bare):
        message.ClearField(field)
    return bare.model


def label_map_fields(pipeline: TrainEvalPipelineConfig) -> list[tuple[Any, str, str]]:
    """The messages that name a label map, each with its field and the name of the copy."""
    fields = [
        (pipeline.train_input_reader, "label_map_path", LABEL_MAP),
        *((reader, "label_map_path", _EVAL_MAP) for reader in pipeline.eval_input_reader[:1]),
        (pipeline.model.center_net, "keypoint_label_map_path", _KEYPOINT_MAP),
    ]
    return [entry for entry in fields if getattr(*entry[:2])]
