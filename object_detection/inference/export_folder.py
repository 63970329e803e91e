"""An export's folder: models, each with a description, beside their config and label maps."""

from __future__ import annotations

import json
import os
import posixpath
from pathlib import Path
from typing import TypedDict

from object_detection.config import export_formats, families
from object_detection.config import label_map as label_maps
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError, InputOSError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

SAVED_MODEL, CHECKPOINT, CONFIG = export_formats.SAVED_MODEL.file, "checkpoint", "pipeline.config"
LABEL_MAP, _EVAL_MAP, _KEYPOINT_MAP = (
    f"{use}label_map.pbtxt" for use in ("", "eval_", "keypoint_")
)
LINES = "labelmap.txt"
LABEL_FILES = (LABEL_MAP, _EVAL_MAP, _KEYPOINT_MAP, LINES)


class Padding(TypedDict):
    """Images shrink or grow until a side reaches its limit, and the rest is filled."""

    short_side: int
    long_side: int
    color: list[float]  # RGB in 0..255
    at: str


class Input(TypedDict, total=False):
    """How a model is fed. All but the first three are for a model of one input size."""

    type: str
    name: str
    batch: int | None  # None for any.
    height: int
    width: int
    resize_method: str
    padding: Padding | None  # None if images are stretched.
    layout: str
    range: list[int]
    scale: float  # With `zero_point`, for a quantised input.
    zero_point: int


class Description(TypedDict, total=False):
    """The JSON file beside a model."""

    format: str
    step: int | None
    pretrained: dict[str, str]  # The `address` and `revision` of a published detector.
    input: Input
    outputs: list[str]  # For a format whose outputs go by position.
    first_class: int
    threshold: float  # The score with the best F1 on the run's validation images.
    # What the check against the checkpoint found.
    agreement: float
    compared_on: str
    compared_detections: int
    latency_ms: float
    float_map: float
    int8_map: float


def join(folder: str, name: str) -> str:
    return (posixpath if files.is_url(folder) else os.path).join(folder, name)


def find_model(path: files.PathLike) -> str | None:
    """The exported model that `path` is or holds. None for anything else, such as a run."""
    found = models_in(path)
    if len(found) > 1:
        logger.info("Using %s. To use another of its exports, name that file.", found[0])
    return found[0] if found else None


def models_in(path: files.PathLike) -> list[str]:
    path = os.path.normpath(files.native(path)) if not files.is_url(path) else str(path).rstrip("/")
    if export_formats.of_file(path) and not files.is_folder(path):
        if not files.exists(path):
            raise files.missing(path)
        return [path]
    if os.path.basename(path) == "saved_model.pb" and files.exists(path):
        path = os.path.dirname(path)
    if files.exists(join(path, "saved_model.pb")):
        return [path if files.is_url(path) else os.path.abspath(path)]
    inside = (join(path, name) for name in export_formats.FILES)
    return [] if is_run(path) else list(filter(files.exists, inside))


def read_pipeline(folder: str) -> TrainEvalPipelineConfig:
    """An export's config, which then points at the label maps that came with it."""
    if not files.exists(join(folder, CONFIG)):
        raise InputOSError(
            f"There is no {CONFIG} beside the exported model.",
            place=folder or ".",
            fix="Copy the whole folder that the export wrote.",
        )
    pipeline = pipelines.load(join(folder, CONFIG), findings=Findings())
    for name, path in label_map_paths(pipeline).items():
        copies = [join(folder, name)] + ([join(folder, LABEL_MAP)] if name == _EVAL_MAP else [])
        path = next(filter(files.exists, copies), path)
        if name == _KEYPOINT_MAP:
            families.set_keypoint_map_path(pipeline.model, path)
        else:
            _readers(pipeline)[name].label_map_path = path
    return pipeline


def label_map_of(pipeline: TrainEvalPipelineConfig) -> label_maps.LabelMap | None:
    """The map that names the model's classes, if it is at hand."""
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader]
    paths = [reader.label_map_path for reader in readers if reader.label_map_path]
    path = next(filter(files.exists, paths), None)
    return label_maps.load(path, Findings()) if path else None


def read_description(model: str) -> Description:
    """What `write_description` recorded. The exports of other programs have none."""
    if not files.exists(model + ".json"):
        return {}
    try:
        return {**json.loads(files.read_text(model + ".json"))}
    except (json.JSONDecodeError, TypeError) as error:
        problem = f"The file is damaged: {error}."
        raise InputError(problem, place=model + ".json", fix="Export the model again.") from None


def threshold_of(model: str) -> float | None:
    threshold = read_description(model).get("threshold")
    if threshold is not None and not (isinstance(threshold, int | float) and 0 <= threshold <= 1):
        fix = "Write a score from 0 to 1, or remove it."
        raise InputError(f"`threshold` is {threshold!r}.", place=model + ".json", fix=fix)
    return threshold


def write_description(model: Path, description: Description) -> None:
    files.write_text(f"{model}.json", json.dumps(description, indent=2) + "\n")


def label_map_texts(pipeline: TrainEvalPipelineConfig, *, as_lines: bool) -> dict[str, str]:
    """The files that name the classes. `as_lines` adds that of mobile scripts."""
    paths = label_map_paths(pipeline)
    texts = {name: files.read_text(path) for name, path in paths.items() if files.exists(path)}
    if _EVAL_MAP in texts and texts.setdefault(LABEL_MAP, texts[_EVAL_MAP]) == texts[_EVAL_MAP]:
        del texts[_EVAL_MAP]
    if LABEL_MAP not in texts:
        logger.warning("The config's label map is not at hand, so the export has no class names.")
    if as_lines:
        count = families.block(pipeline.model).num_classes
        texts[LINES] = class_lines(label_map_of(pipeline), count)
    return texts


def class_lines(label_map: label_maps.LabelMap | None, count: int) -> str:
    """Line n names TFLite's class n."""
    names = label_map.names if label_map else {}
    ids = range(1, count + 1)
    return "".join(" ".join(names.get(id_, f"class {id_}").splitlines()) + "\n" for id_ in ids)


def label_map_paths(pipeline: TrainEvalPipelineConfig) -> dict[str, str]:
    """The label maps that a config names, by the names of their copies."""
    paths = {name: reader.label_map_path for name, reader in _readers(pipeline).items()}
    paths[_KEYPOINT_MAP] = families.keypoint_map_path(pipeline.model)
    return {name: path for name, path in paths.items() if path}


def is_run(folder: str) -> bool:
    return files.is_file(join(folder, CHECKPOINT))  # In an export, this is a folder.


def _readers(pipeline: TrainEvalPipelineConfig) -> dict[str, InputReader]:
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader]
    return dict(zip((LABEL_MAP, _EVAL_MAP), readers, strict=False))
