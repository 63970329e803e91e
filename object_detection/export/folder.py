"""An export's folder: models, each with a description, beside their config and label maps."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import tensorflow as tf

from object_detection.config import files
from object_detection.config import label_map as label_maps
from object_detection.config import pipeline as pipelines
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
_MAP, _EVAL_MAP, _KEYPOINT_MAP = (f"{use}label_map.pbtxt" for use in ("", "eval_", "keypoint_"))
_LINES = "labelmap.txt"
_UNFINISHED = ".unfinished"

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
    found = [] if _is_run(path) else models_in(path)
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
    for message, field, name in _label_map_fields(pipeline):
        copies = [join(folder, name)] + ([join(folder, _MAP)] if name == _EVAL_MAP else [])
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


def write_label_maps(pipeline: TrainEvalPipelineConfig, folder: Path, *, as_lines: bool) -> None:
    """`as_lines` adds the file of mobile scripts, whose line n names TFLite's class n."""
    texts = _label_map_texts(pipeline)
    for name, text in texts.items():
        files.write_text(folder / name, text)
    if _MAP not in texts:
        logger.warning("The config's label map is not at hand, so the export has no class names.")
    if as_lines:
        names = getattr(label_map_of(pipeline), "names", {})
        ids = range(1, pipelines.family(pipeline.model).num_classes + 1)
        lines = (" ".join(names.get(id_, f"class {id_}").splitlines()) + "\n" for id_ in ids)
        files.write_text(folder / _LINES, "".join(lines))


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


def require_room(
    folder: files.PathLike,
    pipeline: TrainEvalPipelineConfig,
    name: str,
    *,
    replaces_config: bool = False,
) -> None:
    """Stops if writing the model `name` would cost a user's file or mislabel another export.

    `replaces_config` is for the scripts, which have always written over a config.
    """
    folder, fix = files.native(folder), "Export to a folder of its own."
    if files.exists(folder) and not tf.io.gfile.isdir(folder):
        raise InputOSError("This is a file, not a folder.", place=folder, fix=fix)
    if _is_run(folder):
        problem = "This folder holds a run's checkpoints, whose list the export would replace."
        raise InputError(problem, place=folder, fix="export to a folder of its own")
    earlier = [os.path.basename(path) for path in models_in(folder)]
    if earlier == [name] or (replaces_config and name in earlier):
        return
    for file, text in _label_map_texts(pipeline).items():
        if files.exists(join(folder, file)) and files.read_text(join(folder, file)) != text:
            raise InputError(
                f"It holds another {file}, which would be lost.", place=folder, fix=fix
            )
    if not files.exists(join(folder, CONFIG)) or (replaces_config and not earlier):
        return
    if not earlier:
        raise InputError(f"It holds a {CONFIG}, which would be lost.", place=folder, fix=fix)
    if _architecture(read_pipeline(folder)) != _architecture(pipeline):
        problem = f"It holds {earlier[0]}, an export with another config."
        raise InputError(problem, place=folder, fix=fix)


@contextlib.contextmanager
def staging(folder: files.PathLike) -> Iterator[Path]:
    """Yields a scratch folder, whose entries reach `folder` only if the block succeeds."""
    folder = files.native(folder)
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        yield Path(scratch)
        targets = {entry: join(folder, entry.name) for entry in Path(scratch).iterdir()}
        try:
            tf.io.gfile.makedirs(folder)
            for entry, target in targets.items():
                _remove(target + _UNFINISHED)
                _copy(entry, target + _UNFINISHED)
            for target in targets.values():
                _remove(target)
                tf.io.gfile.rename(target + _UNFINISHED, target)
        except tf.errors.OpError as error:
            for target in targets.values():
                with contextlib.suppress(tf.errors.OpError):
                    _remove(target + _UNFINISHED)
            raise InputOSError(
                f"The export cannot be written: {error.message}.",
                place=folder,
                fix="Name a folder that you may write to, on a disk with room.",
            ) from None


def _copy(source: Path, target: str) -> None:
    if source.is_file():
        tf.io.gfile.copy(str(source), target)
        return
    tf.io.gfile.makedirs(target)
    for entry in source.iterdir():
        _copy(entry, join(target, entry.name))


def _remove(path: str) -> None:
    if tf.io.gfile.isdir(path) and not os.path.islink(path):
        tf.io.gfile.rmtree(path)
    elif tf.io.gfile.exists(path):
        tf.io.gfile.remove(path)


def _is_run(folder: str) -> bool:
    state = join(folder, CHECKPOINT)  # In an export, this is a folder.
    return files.exists(state) and not tf.io.gfile.isdir(state)


def _architecture(pipeline: TrainEvalPipelineConfig) -> Any:
    """The model block, without what may differ between exports of one model."""
    bare = TrainEvalPipelineConfig(model=pipeline.model)
    set_max_detections(bare, 1)
    for message, field, _ in _label_map_fields(bare):
        message.ClearField(field)
    return bare.model


def _label_map_fields(pipeline: TrainEvalPipelineConfig) -> list[tuple[Any, str, str]]:
    """The messages that name a label map, each with its field and the name of the copy."""
    fields = [
        (pipeline.train_input_reader, "label_map_path", _MAP),
        *((reader, "label_map_path", _EVAL_MAP) for reader in pipeline.eval_input_reader[:1]),
        (pipeline.model.center_net, "keypoint_label_map_path", _KEYPOINT_MAP),
    ]
    return [entry for entry in fields if getattr(*entry[:2])]


def _label_map_texts(pipeline: TrainEvalPipelineConfig) -> dict[str, str]:
    paths = {name: getattr(message, field) for message, field, name in _label_map_fields(pipeline)}
    texts = {name: files.read_text(path) for name, path in paths.items() if files.exists(path)}
    if _EVAL_MAP in texts and texts.setdefault(_MAP, texts[_EVAL_MAP]) == texts[_EVAL_MAP]:
        del texts[_EVAL_MAP]
    return texts
