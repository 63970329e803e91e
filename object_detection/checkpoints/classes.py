"""Which class each output of a checkpoint stands for, and whether a config agrees.

A checkpoint holds no class names. A run keeps them in `run/label_map.pbtxt`, where a user may
rename a class. A copy in `run/trained_classes.json` reveals any other edit of that file.
"""

from __future__ import annotations

import contextlib
import json
import os
from typing import NamedTuple

import tensorflow as tf

from object_detection.config import label_map as label_maps
from object_detection.config.label_map import LabelMap
from object_detection.config.label_map_checks import compare
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger, warn_once
from object_detection.core.wording import listed
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.string_int_label_map_pb2 import StringIntLabelMap

_MAP, _RECORD = "label_map.pbtxt", "trained_classes.json"
_join = tf.io.gfile.join


class _Record(NamedTuple):
    text: str  # Of the label map that the run was last trained with.
    last: LabelMap
    ever: LabelMap  # `last`, and the classes that were dropped when the run was resumed.


def path_in(pipeline: TrainEvalPipelineConfig, eval_index: int = 0) -> str | None:
    """The label map that names the model's outputs, if its file exists."""
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader[eval_index:]]
    paths = (reader.label_map_path for reader in readers if reader.label_map_path)
    return next(filter(files.exists, paths), None)


def of_pipeline(pipeline: TrainEvalPipelineConfig, eval_index: int = 0) -> LabelMap | None:
    path = path_in(pipeline, eval_index)
    return label_maps.load(path, Findings()) if path else None


def of_checkpoint(prefix: str) -> LabelMap | None:
    """The classes of a checkpoint in a run, in its `best/` or a copy of that, or in an export."""
    folder = os.path.dirname(prefix if files.is_url(prefix) else os.path.realpath(prefix))
    parent, name = os.path.split(folder)
    if known := of_run(folder) or (of_run(parent) if name == "best" else None):
        return known
    if record := _read_record(_join(folder, _RECORD)):
        return record.ever
    # A label map beside a model that we did not export may well be for other data.
    is_export = name == "checkpoint" and files.exists(_join(parent, "saved_model.json"))
    if is_export and files.exists(_join(parent, _MAP)):
        return label_maps.load(_join(parent, _MAP), Findings())
    return None


def largest_id(prefix: str) -> int:
    """Of the checkpoint's classes, or 0 if they are not known."""
    with contextlib.suppress(InputError):  # Whatever needs their names reports it.
        if known := of_checkpoint(prefix):
            return known.max_id
    return 0


def of_run(model_dir: str, repair: bool = False) -> LabelMap | None:
    """Every class that the run has learned. `repair` writes a damaged label map anew."""
    path = _join(model_dir, "run", _MAP)
    record = _read_record(_join(model_dir, "run", _RECORD))
    if record is None:
        return _without_record(path)
    try:
        kept = label_maps.load(path, Findings())
    except InputError:
        damage = "is damaged" if files.exists(path) else "is missing"
    else:
        changes = compare(record.ever, kept)
        if changes.moved:
            raise InputError(
                f"It has changed since training, and now has other ids: {listed(changes.moved)}.",
                place=path,
                fix="Undo the change, or delete the file: the run then writes it anew.",
            )
        if not (lost := compare(record.last, kept).dropped):
            if changes.renamed:
                warn_of_new_names(path, changes.renamed)
            return _merged(kept, record.ever)
        damage = f"has lost {listed(lost)}"
    if not repair:
        warn_once(f"{path} {damage}, so the run's record of its classes is used.")
        return LabelMap(record.ever.proto, path)
    logger.warning("%s %s. It is written anew from the run's record.", path, damage)
    if files.exists(path):
        files.write_bytes(f"{path}.damaged", files.read_bytes(path))
    files.write_text(path, record.text)
    return LabelMap(record.ever.proto, path)


def warn_of_new_names(place: str, renamed: list[str]) -> None:
    warn_once(f"{place} gives trained classes other names: {listed(renamed)}.")


def require_same(prefix: str, pipeline: TrainEvalPipelineConfig, eval_index: int = 0) -> None:
    """Raises if the config would give an output of the checkpoint another class's name."""
    trained = of_checkpoint(prefix)
    given = trained and of_pipeline(pipeline, eval_index)
    if trained is None or given is None:
        return
    changes = compare(trained, given)
    if changes.moved:
        raise InputError(
            f"The classes have other ids than {prefix} was trained with:"
            f" {listed(changes.moved + changes.renamed)}.",
            place=given.place,
            fix=f"Use the ids of {trained.place}. To train on with the new ids, name the checkpoint"
            ' in fine_tune_checkpoint, with the type "full" and an empty model_dir.',
        )
    if changes.renamed:
        raise InputError(
            f"It names other classes than {prefix} was trained on: {listed(changes.renamed)}.",
            place=given.place,
            fix=f"If only the name is new, change it in {trained.place} too. For another class,"
            " fine-tune from the checkpoint in an empty model_dir.",
        )


def record(model_dir: str, pipeline: TrainEvalPipelineConfig, earlier: LabelMap | None) -> None:
    """Notes the classes that a run goes on with. `earlier` are those that it has learned so far."""
    path, given = _join(model_dir, "run", _RECORD), of_pipeline(pipeline)
    if given is None:
        if earlier is None:  # Any such files are from a run whose checkpoints are gone.
            for stale in filter(files.exists, [path, _join(model_dir, "run", _MAP)]):
                tf.io.gfile.remove(stale)
        return
    if earlier:
        changes = compare(earlier, given)
        if changes.added:
            logger.warning("The label map has changed: it adds %s.", listed(changes.added))
        if changes.dropped:
            logger.warning("The label map lacks the run's %s.", listed(changes.dropped))
    _write_record(path, files.read_text(given.place), _merged(given, earlier or given))


def attach(folder: str, known: LabelMap | None) -> None:
    """Records the classes in a folder of checkpoints, so that a copy of it has them too."""
    if known:
        _write_record(_join(folder, _RECORD), "", known)


def _without_record(path: str) -> LabelMap | None:
    if not files.exists(path):
        config = _join(os.path.dirname(path), "pipeline.config")
        if files.exists(config) and f"run/{_MAP}".encode() in files.read_bytes(config):
            warn_once(f"{path} is missing, so it is not known which classes the run has learned.")
        return None
    try:
        return label_maps.load(path, Findings())
    except InputError as error:
        raise InputError(
            f"The run's label map is damaged, so its classes are not known. {error.problem}",
            place=path,
            fix="Copy the label map that the run was trained with over it.",
        ) from None


def _merged(first: LabelMap, second: LabelMap) -> LabelMap:
    """`first`, and the classes of `second` at the ids that it leaves free."""
    others = [item for item in second.proto.item if item.id and item.id not in first.names]
    return LabelMap(StringIntLabelMap(item=[*first.proto.item, *others]), first.place)


def _write_record(path: str, text: str, ever: LabelMap) -> None:
    items = [
        {"id": item.id, "name": item.name, "display_name": item.display_name}
        for item in ever.proto.item
    ]
    files.write_text(path, json.dumps({"classes": items, "label_map": text}) + "\n")


def _read_record(path: str) -> _Record | None:
    if not files.exists(path):
        return None
    try:
        fields = json.loads(files.read_bytes(path))
        ever, text = LabelMap(StringIntLabelMap(item=fields["classes"]), path), fields["label_map"]
        return _Record(text, label_maps.parse(text, path, Findings()) if text else ever, ever)
    except (ValueError, TypeError, LookupError, AttributeError):
        warn_once(f"{path} is damaged, and is passed over. Training writes it anew.")
        return None
