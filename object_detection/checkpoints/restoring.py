"""Restores checkpoints. All values are read and checked first, so a failure changes nothing."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import os
from collections.abc import Callable, Iterable, Mapping

import tensorflow as tf

from object_detection.checkpoints import architectures, classes, finding, matching, renumbering
from object_detection.checkpoints.contents import Contents
from object_detection.checkpoints.darknet import weights as darknet_weights
from object_detection.checkpoints.pretrained import detectors, hub, hub_weights
from object_detection.checkpoints.pretrained.origin import Origin
from object_detection.config.label_map import LabelMap
from object_detection.config.label_map_checks import compare
from object_detection.core.errors import (
    InputAssertionError,
    InputError,
    InputRuntimeError,
    InputTypeError,
)
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.core.wording import capitalised, counted
from object_detection.protos import train_pb2

PATH_FIELD = "train_config.fine_tune_checkpoint"
TYPE_FIELD = "train_config.fine_tune_checkpoint_type"


@dataclasses.dataclass(frozen=True)
class Report:
    """What fine-tuning takes from a checkpoint: counts of variables, by part of the model."""

    prefix: str
    checkpoint_type: str
    restored: Mapping[str, int]
    new: Mapping[str, int]
    note: str = ""
    origin: Origin | None = None  # Of published weights.

    def __str__(self) -> str:
        def listed(parts: Mapping[str, int]) -> str:
            counts = ", ".join(f"{part} {count}" for part, count in parts.items())
            return f"{sum(parts.values())} variables ({counts})" if parts else "none"

        lines = [
            f'Fine-tuning from {self.origin or self.prefix}, as type "{self.checkpoint_type}".',
            self.note,
            f"Restored: {listed(self.restored)}.",
            f"New: {listed(self.new)}.",
        ]
        return "\n  ".join(filter(None, lines))


# What a restore would do, and the function that does it.
_Plan = tuple[Report, Callable[[], object]]


def fine_tune(
    model: DetectionModel, path: str, checkpoint_type: str, label_map: LabelMap | None = None
) -> Report:
    """Loads the pretrained parts of a `DetectionModel`, and logs which they are.

    `path` may also name published weights, which are then fetched. With the model's `label_map`,
    classes are matched by name where the checkpoint's are known.
    """
    report, load = _plan(model, path, checkpoint_type, label_map)
    load()
    logger.info("%s", report)
    return report


def preview_fine_tune(
    model: DetectionModel, path: str, checkpoint_type: str, label_map: LabelMap | None = None
) -> Report:
    """Raises or reports as `fine_tune` would, and leaves the model as it is."""
    return _plan(model, path, checkpoint_type, label_map)[0]


def load_strictly(
    model: DetectionModel,
    path: str,
    checkpoint_type: str,
    checkpoint_version: int = train_pb2.CheckpointVersion.V2,
) -> Report:
    """As `fine_tune`, but never corrects a `checkpoint_type` that does not suit the checkpoint."""
    source = detectors.find(path)
    if source and source.hub_model:
        return fine_tune(model, path, checkpoint_type)
    prefix = finding.resolve(source.weights if source else path, PATH_FIELD)
    if finding.is_darknet(prefix):
        return fine_tune(model, prefix, checkpoint_type)
    contents = Contents(prefix)
    if checkpoint_version == train_pb2.CheckpointVersion.V1:
        raise InputError(
            "V1 means a name-based checkpoint from TF1, which TF2 models cannot restore.",
            place="train_config.fine_tune_checkpoint_version",
            fix="Set it to V2.",
        )
    report, load = _plan_tensorflow(model, contents, checkpoint_type, may_be_unbuilt=True)
    if not report.restored:
        note = "The model has no variables yet. They get their values as they are created."
        report = dataclasses.replace(report, note=note)
    load()
    logger.info("%s", report)
    return report


def restore_model(model: DetectionModel, prefix: str, averaged: bool = False) -> int | None:
    """Restores every variable of a model, for evaluation or export. Returns the step, if saved.

    With `averaged`, variables take their moving averages. An export's checkpoint has none, as its
    weights are those that were scored.
    """
    if os.path.basename(prefix) == hub.WEIGHTS:
        hub_weights.assign(hub_weights.read(model, prefix))
        return None
    prefix = finding.resolve(prefix)
    if finding.is_darknet(prefix):
        darknet_weights.read_weights(model, prefix)
        return None
    contents = Contents(prefix)
    root = tf.train.Checkpoint(model=model)
    result = matching.match(contents, root)
    if not result.complete or "model" not in contents.children():
        raise _mismatch_error(result, model)
    saved = contents.average_keys if averaged else {}
    averages = [(variable, saved[key]) for _, variable, key in result.matched if key in saved]
    contents.require_finite(result.keys + [key for _, key in averages])
    step = contents.step
    if averaged and not averages and step:
        logger.warning(
            "eval_config.use_moving_averages is set, but %s holds no moving averages, so its plain"
            " weights are used. Training keeps them with optimizer.use_moving_average.",
            contents.prefix,
        )
    root.read(contents.prefix).expect_partial()
    for variable, key in averages:
        variable.assign(contents.value(key))
    return step


def type_to_use(contents: Contents, requested: str) -> str:
    """The `requested` type, or the right one if that is unset or a wrong "classification"."""
    roots = contents.children()
    backbone_only = "feature_extractor" in roots and "model" not in roots
    if backbone_only and requested in ("detection", "full"):
        raise InputRuntimeError(
            f'It is "{requested}", but {contents.prefix} holds only a backbone.',
            place=TYPE_FIELD,
            fix='Set it to "classification".',
        )
    if requested in ("", "classification"):
        holds_detector = "model" in roots and "feature_extractor" not in roots
        return "detection" if holds_detector else "classification"
    return requested


def _plan(model: DetectionModel, path: str, requested: str, label_map: LabelMap | None) -> _Plan:
    source = detectors.find(path)
    if source is None:
        return _plan_file(model, finding.resolve(path, PATH_FIELD), requested, label_map)
    plan = _plan_hub if source.hub_model else _plan_zoo
    report, load = plan(model, source, requested, label_map)
    return dataclasses.replace(report, origin=source.origin), load


def _plan_hub(
    model: DetectionModel, source: detectors.Published, requested: str, label_map: LabelMap | None
) -> _Plan:
    """Takes every layer, whatever the type."""
    _objects_to_restore(model, requested or "full")  # Refuses an unknown type.
    trained, sources, note = source.label_map(), None, ""
    if trained and label_map:
        changes = compare(trained, label_map)
        sources = {id_: was for id_, was in changes.sources.items() if id_ <= model.num_classes}
        note = renumbering.describe(trained, label_map, changes, sources)
    values = hub_weights.read(model, source.weights, sources)
    counts = _count_by_part(model, (variable for variable, _ in values))
    return Report(source.weights, "full", *counts, note), lambda: hub_weights.assign(values)


def _plan_zoo(
    model: DetectionModel, source: detectors.Published, requested: str, label_map: LabelMap | None
) -> _Plan:
    """Without a type, takes the heads too if they fit."""
    prefix = finding.resolve(source.weights, PATH_FIELD)
    if requested:
        return _plan_file(model, prefix, requested, label_map, source)
    with contextlib.suppress(InputAssertionError):
        return _plan_file(model, prefix, "full", label_map, source)
    report, load = _plan_file(model, prefix, "detection", label_map, source)
    note = f"Its heads do not fit this config, so they start anew. {report.note}"
    return dataclasses.replace(report, note=note.strip()), load


def _plan_file(
    model: DetectionModel,
    prefix: str,
    requested: str,
    label_map: LabelMap | None,
    source: detectors.Published | None = None,
) -> _Plan:
    if finding.is_darknet(prefix):
        return _plan_darknet(model, prefix, requested)
    contents = Contents(prefix)
    chosen = type_to_use(contents, requested)
    report, load = _plan_tensorflow(model, contents, chosen, label_map, source)
    if chosen != requested:
        said = f'says "{requested}"' if requested else "is not set"
        note = f"fine_tune_checkpoint_type {said}, but this is a {chosen} checkpoint."
        report = dataclasses.replace(report, note=f"{note} {report.note}".strip())
    return report, load


def _plan_darknet(model: DetectionModel, path: str, requested: str) -> _Plan:
    """Takes all but the layers that predict, or with the type "full" those too."""
    weights = darknet_weights.parse(model, path)
    chosen, values, notes = requested or "detection", weights.values, []
    _objects_to_restore(model, chosen)  # Refuses an unknown type.
    if chosen == "full":
        weights.require_whole('Set fine_tune_checkpoint_type to "detection" to start new heads.')
    else:
        chosen = "classification" if weights.num_classes is None else "detection"
        values = [saved for saved in values if saved.part != "output head"]
        outputs = ", ".join(
            layer.conv.name for layer in weights.network.of_part("output head")[::-1]
        )
        if weights.num_classes:
            notes.append(f"The file is for {counted(weights.num_classes, 'class')}.")
        notes.append(f"The layers that depend on the classes start anew: {outputs}.")
    restored, new = _count_by_part(model, (saved.variable for saved in values))
    report = Report(path, chosen, restored, new, " ".join(notes))
    return report, lambda: darknet_weights.assign(values)


def _plan_tensorflow(
    model: DetectionModel,
    contents: Contents,
    checkpoint_type: str,
    label_map: LabelMap | None = None,
    source: detectors.Published | None = None,
    may_be_unbuilt: bool = False,
) -> _Plan:
    objects = _objects_to_restore(model, checkpoint_type)
    root = tf.train.Checkpoint(**objects)
    result = matching.match(contents, root)
    is_full_model = objects.get("model") is model
    by_name = label_map and renumbering.plan(model, result, label_map, is_full_model, source)
    if by_name and by_name.match.complete:
        result = by_name.match
    overlaps = objects.keys() & contents.children().keys() if may_be_unbuilt else result.matched
    if not (result.complete and overlaps):
        raise _mismatch_error(result, model, checkpoint_type)
    contents.require_finite(result.keys)
    counts = _count_by_part(model, (pair.variable for pair in result.matched))
    report = Report(contents.prefix, checkpoint_type, *counts)
    if by_name:
        return dataclasses.replace(report, note=by_name.note), by_name.load
    is_by_id = label_map and checkpoint_type == "full" and not (source and source.label_map())
    if is_by_id and not classes.of_checkpoint(contents.prefix):
        note = "The checkpoint's class names are not known, so each id keeps its weights."
        report = dataclasses.replace(report, note=note)
    return report, lambda: root.read(contents.prefix).expect_partial()


def _count_by_part(
    model: DetectionModel, variables: Iterable[tf.Variable]
) -> tuple[dict[str, int], dict[str, int]]:
    """How many of `variables` each part of the model has, and how many others."""
    restored_ids = set(map(id, variables))
    restored: collections.Counter[str] = collections.Counter()
    new: collections.Counter[str] = collections.Counter()
    for path, variable in matching.variables_by_path(tf.train.Checkpoint(model=model)).items():
        (restored if id(variable) in restored_ids else new)[architectures.part_of(path)] += 1
    return dict(restored), dict(new)


def _objects_to_restore(model: DetectionModel, checkpoint_type: str) -> Mapping[str, object]:
    try:
        objects = model.restore_from_objects(fine_tune_checkpoint_type=checkpoint_type)
    except InputError:
        raise
    except ValueError as error:  # How a model refuses a type.
        raise InputError(str(error), place=TYPE_FIELD) from error
    _require_modules(objects)
    return objects


def _require_modules(objects: Mapping[str, object]) -> None:
    for name, value in objects.items():
        if isinstance(name, str) and isinstance(value, Mapping):
            _require_modules(value)
        elif not (isinstance(name, str) and _is_module(value)):
            raise InputTypeError(
                "Expected a dict from names to tf.Module or tf.train.Checkpoint objects, but"
                f" received a ({type(name).__name__} -> {type(value).__name__}).",
                place="restore_from_objects",
                fix="Wrap variables, as in {'model': tf.train.Checkpoint(weight=self.weight)}.",
            )


def _is_module(value: object) -> bool:
    # Keras 3's layers are saved like modules, but are not instances of tf.Module.
    is_layer = hasattr(value, "trainable_weights")
    return is_layer or isinstance(value, (tf.Module, tf.train.Checkpoint))


def _mismatch_error(
    result: matching.Match, model: DetectionModel, checkpoint_type: str | None = None
) -> InputError:
    problem, remedy = matching.explain(result, model)
    fixes = [remedy or "use the pipeline.config that came with this checkpoint"]
    if checkpoint_type == "classification" and "model" in result.contents.children():
        fixes = ['set fine_tune_checkpoint_type to "detection": this is a detection checkpoint']
    elif checkpoint_type == "full" and remedy and "num_classes" in remedy:
        fixes.insert(0, 'set fine_tune_checkpoint_type to "detection", which starts new heads')
    elif checkpoint_type is not None:
        fixes.insert(0, "point fine_tune_checkpoint at a checkpoint of the config's model")
    fix = f"{capitalised(', or '.join(fixes))}."
    return InputAssertionError(capitalised(problem), place=result.contents.prefix, fix=fix)
