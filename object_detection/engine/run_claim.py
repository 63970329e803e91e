"""Keeps a new run from writing over files that were in its folder before it."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
from collections.abc import Iterable

from object_detection.checkpoints import finding
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.engine.run_folder import RunFolder
from object_detection.outputs import Output
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_OWN_FILES = (
    "state.json",
    "pipeline.config",
    "label_map*.pbtxt",
    "trained_classes.json",
    "backbone_weights.txt",
    "mlflow.json",
)
_BEST_FILES = ("checkpoint", "trained_classes.json", "ckpt-*.index", "ckpt-*.data-*")
_HEADER = b"# Written by object-detection"


def claim(folder: RunFolder, overwrite: bool, inputs: Iterable[str] = ()) -> Output | None:
    """Changes nothing. If `overwrite` lets files go, staging the result removes them."""
    if _has_our_run(folder):
        return None
    output = Output(
        folder.path,
        overwrite=overwrite,
        inputs=inputs,
        recognises=_is_from_a_start,
        keeps_ledger=False,
    )
    # Whole checkpoints are for `resuming` to judge, and so is a list of ones that are gone.
    patterns = [f"run/{name}" for name in _OWN_FILES]
    if not finding.in_folder(folder.path):
        patterns.append("ckpt-*.data-*")
        state = folder.join(finding.STATE_FILE)
        if not finding.recorded_names(folder.path) and not files.glob(state + "/*"):
            patterns.append(finding.STATE_FILE)
    in_the_way = output.matching(*patterns)
    output.claim([*output.matching(*(f"best/{name}" for name in _BEST_FILES)), "best/checkpoint"])
    output.claim(["run/state.json"])
    output.retire(in_the_way)
    return output if in_the_way else None


def save_final_config(pipeline: TrainEvalPipelineConfig, folder: RunFolder) -> None:
    """Writes `pipeline.config`, as the caller asks. One that a user wrote is kept beside it."""
    path = folder.join("pipeline.config")
    if files.exists(path) and not (earlier := files.read_bytes(path)).startswith(_HEADER):
        copies = (f"{path}.{number}" for number in itertools.count(1))
        copy = next(name for name in copies if not files.exists(name))
        files.write_bytes(copy, earlier)
        logger.warning("save_final_config replaces %s. The earlier one is now %s.", path, copy)
    pipelines.save(pipeline, path)


def _is_from_a_start(path: str) -> bool:
    """What a run writes before its state, and leaves if it is killed then."""
    starts = {
        "backbone_weights.txt": b"Backbone weights from ",
        "trained_classes.json": b'{"classes": [',
    }
    name = os.path.basename(path)
    return name in starts and files.read_bytes(path).startswith(starts[name])


def _has_our_run(folder: RunFolder) -> bool:
    """Either of its two files shows it, as the other may be lost or damaged."""
    with contextlib.suppress(InputError, ValueError, TypeError):
        state = json.loads(files.read_bytes(folder.join("run", "state.json")))
        if {"location", "seed", "evaluations"} <= set(state):
            return True
    with contextlib.suppress(InputError):
        path = folder.join("run", "pipeline.config")
        used = pipelines.load(path, findings=Findings())
        return files.read_bytes(path).startswith(_HEADER) and used.train_config.HasField("seed")
    return False
