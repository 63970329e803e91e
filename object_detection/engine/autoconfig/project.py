"""Writes a fitted config, and finds it again when the same command resumes a run."""

from __future__ import annotations

import json
import os
from pathlib import Path

from object_detection.checkpoints import finding
from object_detection.checkpoints.pretrained import hub
from object_detection.config import catalogue, files
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.data.convert import Progress
from object_detection.engine.autoconfig import facts, fitted, records
from object_detection.engine.run_folder import RunFolder
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

DEFAULT_MODEL = "anchorfree_resnet18"

_CONFIG, _RECORDS, _ORIGIN = "pipeline.config", "data", "origin.json"


def init(
    data: files.PathLike,
    out: files.PathLike,
    model: str | None = None,
    *,
    images: files.PathLike | None = None,
    progress: Progress | None = None,
) -> str:
    """Writes `pipeline.config` in the folder `out`, never over an existing one. Returns its path.

    `data` is annotations, which become records in `out/data`, or a folder of records and their
    label map. `model` is a name from the catalogue, and `images` is as in `convert`.
    """
    folder, source = _local(out), _local(data)
    path = folder / _CONFIG
    if path.exists():
        fix = "Train with it, delete it, or name another folder."
        raise InputError("This config would be overwritten.", place=str(path), fix=fix)
    named = catalogue.find(model or DEFAULT_MODEL)
    pretrained = _has_weights(named, asked=model is not None)
    found = records.prepare(str(source), folder / _RECORDS, images, progress)
    text = fitted.config_text(
        named,
        found,
        facts.of_data(found),
        facts.of_machine(),
        keep_size=model == named.name,
        pretrained=pretrained,
    )
    origin = {"data": str(source), "model": model or DEFAULT_MODEL, "folder": str(folder)}
    files.write_text(folder / _RECORDS / _ORIGIN, json.dumps(origin) + "\n")
    files.write_text(path, text)
    logger.info("Wrote %s.", path)
    return str(path)


def for_run(
    data: files.PathLike,
    model_dir: files.PathLike,
    model: str | None = None,
    *,
    images: files.PathLike | None = None,
    progress: Progress | None = None,
) -> TrainEvalPipelineConfig:
    """The config to train on `data` with: that of `init`, or the one that it wrote there before."""
    folder = _local(model_dir)
    if not (folder / _CONFIG).exists():
        if finding.in_folder(str(folder)):
            fix = "Resume it with the config that it began with, or name an empty folder."
            raise InputError("It holds another run's checkpoints.", place=str(folder), fix=fix)
        with RunFolder(folder).locked():
            return pipelines.load(init(data, folder, model, images=images, progress=progress))
    was = _folder_at_init(folder, _local(data), model)
    logger.info("Using %s and its records, as they were written before.", folder / _CONFIG)
    pipeline = pipelines.load(folder / _CONFIG)
    RunFolder(folder).follow_move(pipeline, Path(was).as_posix())
    return pipeline


def _folder_at_init(folder: Path, data: Path, model: str | None) -> str:
    """Where `folder` was then. It raises unless its config is for this data and this model."""
    config, fix = folder / _CONFIG, "Give that config in place of the data, or name another folder."
    try:
        origin = json.loads((folder / _RECORDS / _ORIGIN).read_bytes())
        was, its_data, its_model = origin["folder"], origin["data"], origin["model"]
    except (OSError, ValueError, LookupError, TypeError):
        problem = "This config is not known to be for this data, and is never overwritten."
        raise InputError(problem, place=str(config), fix=fix) from None
    # Data that is no longer there may have moved, with the run or without it.
    if os.path.exists(its_data) and not (data.exists() and data.samefile(its_data)):
        raise InputError(f"It is for other data: {its_data}.", place=str(config), fix=fix)
    if model and catalogue.find(model) != catalogue.find(its_model):
        raise InputError(f"It is for another model: {its_model}.", place=str(config), fix=fix)
    return was


def _has_weights(model: catalogue.Model, asked: bool) -> bool:
    if not model.hub_model:
        logger.info(
            "%s starts from random weights, which takes long. If you have a checkpoint of it, set"
            " train_config.fine_tune_checkpoint.",
            model.name,
        )
        return False
    try:
        hub.fetch(model.hub_model)
    except hub.UnavailableError as error:
        if asked:
            fix = "Check the connection. Without --model, training starts from random weights."
            raise hub.UnavailableError(
                error.problem, place=f"--model {model.name}", fix=fix
            ) from None
        logger.warning(
            "Training will start from random weights, and learn far more slowly: %s", error.problem
        )
        return False
    return True


def _local(path: files.PathLike) -> Path:
    if files.is_url(path):
        fix = "Run `init` on a local copy, then point the config's paths at the bucket."
        raise InputError("This is not a local path.", place=os.fspath(path), fix=fix)
    return Path(os.path.abspath(files.native(path)))
