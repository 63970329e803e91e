"""The one set of checks: before training, before evaluation, and behind the `check` command."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Sequence

from object_detection.builders import (
    model_builder,
    optimizer_builder,
    preprocessor_builder,
    tiling_builder,
)
from object_detection.checkpoints import classes, finding, restoring
from object_detection.checkpoints.contents import Contents
from object_detection.checkpoints.pretrained import detectors
from object_detection.checkpoints.pretrained import loading as pretrained
from object_detection.compat import adapters
from object_detection.config import checks as config_checks
from object_detection.config import families, label_map, label_map_checks, value_checks
from object_detection.config.label_map import LabelMap
from object_detection.core import files, wording
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import Progress
from object_detection.core.model import DetectionModel as Model
from object_detection.data.records import surveying, tfrecord, verdicts
from object_detection.data.records.surveying import Survey
from object_detection.engine import pixel_ranges
from object_detection.engine.checks import readers, records
from object_detection.engine.training import gradients, variable_groups
from object_detection.ops.tiles import Tiling
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.train_pb2 import TrainConfig

TRAIN_READER = "train_input_reader"

_SECONDS_FOR_RECORDS = 4.0
_SECONDS_FOR_EVAL_RECORDS_IN_TRAINING = 1.0


@dataclasses.dataclass
class Checked(Findings):
    """Findings, and the survey of each reader whose files were found, by the reader's field."""

    surveys: dict[str, Survey] = dataclasses.field(default_factory=dict)
    # Whether an eval reader was checked and has its files.
    evaluable: bool = False
    progress: Progress | None = None  # Shown by the surveys that have no time limit.


def before_training(
    pipeline: TrainEvalPipelineConfig,
    model_dir: str,
    *,
    resuming: bool,
    evaluating: bool,
    model: Model | None = None,
) -> Checked:
    """Checks a training run. With `model`, the fine-tune checkpoint is compared with it.

    Training needs no eval data, so missing eval files alone only clear `evaluable`, with a warning.
    """
    evaluating = evaluating and bool(pipeline.eval_input_reader)
    checked = of_config(pipeline, training=True, eval_index=0 if evaluating else None)
    if "[" in os.fspath(model_dir):
        checked.warnings.append(
            f"{model_dir}: TensorFlow cannot read checkpoints from a path with square brackets."
            " Rename the folder before the run is evaluated, resumed or exported."
        )
    spare = _SECONDS_FOR_EVAL_RECORDS_IN_TRAINING if evaluating else 0
    _check_training_data(pipeline, checked, _SECONDS_FOR_RECORDS - spare)
    if not resuming:
        _check_fine_tuning(pipeline, model, checked)
    if not evaluating:
        return checked
    field = eval_field(pipeline, 0)
    missing = readers.missing(pipeline.eval_input_reader[0], field)
    if missing and checked.ok:
        reasons = "".join(f"\n  {error.place}: {error.problem}" for error in missing)
        checked.warnings.append(f"Training goes on without evaluation.{reasons}")
    else:
        _check_evaluation_data(pipeline, 0, checked, spare)
    return checked


def before_evaluation(pipeline: TrainEvalPipelineConfig, eval_index: int = 0) -> Checked:
    """Checks an evaluation. It needs neither the training records nor the fine-tune checkpoint."""
    checked = of_config(pipeline, training=False, eval_index=eval_index)
    count = len(pipeline.eval_input_reader)
    if 0 <= eval_index < count:
        _check_evaluation_data(pipeline, eval_index, checked, _SECONDS_FOR_RECORDS)
    else:
        checked.errors.append(
            InputError(
                f"The eval_index is {eval_index}, but the config has {count} of these readers.",
                place="eval_input_reader",
                fix="Add one that names the evaluation records, or count from 0.",
            )
        )
    return checked


def all_data(
    pipeline: TrainEvalPipelineConfig, model: Model | None, progress: Progress | None
) -> Checked:
    """Checks every record of every reader, and the training setup and weights against `model`."""
    checked = Checked(progress=progress)
    _check_model(pipeline.model, checked)
    if pipeline.HasField(TRAIN_READER):
        pixel_ranges.settle(pipeline)
        _check_training_data(pipeline, checked, seconds=None)
    for index in range(len(pipeline.eval_input_reader)):
        _check_evaluation_data(pipeline, index, checked, seconds=None)
    if detectors.needs_download(start := pipeline.train_config.fine_tune_checkpoint):
        if detectors.may_be_a_mistyped_path(start):
            checked.warnings.append(
                f"{restoring.PATH_FIELD}: There is no file or folder {start}, so training will"
                " look for it on Hugging Face. If it is a path, correct it."
            )
        else:
            checked.notes.append(f"{start} was not checked. Training fetches it.")
    elif report := _check_fine_tuning(pipeline, model, checked):
        checked.notes.append(str(report))
    if model is not None and pipeline.HasField("train_config"):
        _check_training_setup(pipeline.train_config, model, checked)
    return checked


def full_survey(
    paths: list[str],
    names: LabelMap | None,
    reader: InputReader | None,
    description: str,
    progress: Progress | None,
    tiling: Tiling | None = None,
) -> Survey:
    if progress is None:
        return surveying.survey(paths, names, reader, tiling=tiling)
    total = None
    if not any(map(files.is_url, paths)):  # Counting remote records would download them twice.
        with contextlib.suppress(InputError):  # The survey reports the damage.
            total = tfrecord.count(paths)
    with progress(description, total) as advance:
        return surveying.survey(paths, names, reader, progress=advance, tiling=tiling)


def eval_field(pipeline: TrainEvalPipelineConfig, index: int) -> str:
    several = len(pipeline.eval_input_reader) > 1
    return f"eval_input_reader[{index}]" if several else "eval_input_reader"


def of_config(pipeline: TrainEvalPipelineConfig, training: bool, eval_index: int | None) -> Checked:
    """The checks that need no records."""
    checked = Checked()
    checked.extend(
        config_checks.check_pipeline(
            pipeline,
            training=training,
            evaluating=eval_index is not None,
            eval_index=eval_index,
            extra_extractors=model_builder.users_extractors(pipeline.model),
        )
    )
    _check_model(pipeline.model, checked)
    return checked


def _check_model(model: DetectionModel, checked: Checked) -> None:
    """Its keypoint label map and its tiles."""
    path = families.keypoint_map_path(model)
    if path and families.predicts_keypoints(model) and not files.exists(path):
        family = families.of(model)
        field = f"model.{family.name}.{family.keypoint_map_field}"
        checked.errors.append(tfrecord.no_such_file(path, field))
    if families.is_known(model) and not value_checks.errors_in(model, "model"):
        with checked.catching():
            tiling_builder.build(model)


def _check_training_data(
    pipeline: TrainEvalPipelineConfig, checked: Checked, seconds: float | None
) -> None:
    options = pipeline.train_config.data_augmentation_options
    if not any(value_checks.errors_in(option, "") for option in options):
        with checked.catching():
            preprocessor_builder.build(options, pipeline.train_input_reader.num_keypoints)
    survey = _survey(pipeline.model, pipeline.train_input_reader, TRAIN_READER, checked, seconds)
    if survey and families.is_known(pipeline.model):
        checked.extend(records.for_training(pipeline, survey, TRAIN_READER))


def _check_evaluation_data(
    pipeline: TrainEvalPipelineConfig, index: int, checked: Checked, seconds: float | None
) -> None:
    reader, field = pipeline.eval_input_reader[index], eval_field(pipeline, index)
    survey = _survey(pipeline.model, reader, field, checked, seconds)
    if survey is None:
        return
    checked.evaluable = True
    if families.is_known(pipeline.model):
        checked.extend(records.for_evaluation(pipeline, reader, survey, field))
    training_path = pipeline.train_input_reader.label_map_path
    if survey.label_map and training_path not in ("", reader.label_map_path):
        with contextlib.suppress(InputError):  # Evaluation does not need the training files.
            training_map = label_map.load(training_path, Findings())
            checked.extend(label_map_checks.train_against_eval(training_map, survey.label_map))
    training = checked.surveys.get(TRAIN_READER)
    if training and _resolved(training.paths) & _resolved(survey.paths):
        checked.notes.append(f"{field} reads training records, so its scores will be too high.")
    elif training and (shared := _places_of_shared_images(survey, training)):
        checked.notes.append(
            f"{field}: the training records hold {wording.counted(len(shared), 'image')} of these"
            f" too, so its scores will be too high: {wording.listed(shared, 3)}."
        )


def _places_of_shared_images(survey: Survey, other: Survey) -> list[str]:
    return [place for key, place in survey.places_by_image.items() if key in other.places_by_image]


def _resolved(paths: Sequence[str]) -> set[str]:
    return {path if files.is_url(path) else os.path.realpath(path) for path in paths}


def _survey(
    model: DetectionModel, reader: InputReader, field: str, checked: Checked, seconds: float | None
) -> Survey | None:
    """Checks a reader's files. Returns their survey, unless some are missing or the map is bad."""
    errors_before = len(checked.errors)
    checked.errors += readers.missing(reader, field)
    names = readers.names(reader, field, checked)
    usable = len(checked.errors) == errors_before
    paths = readers.records(reader)
    tiling = None
    with contextlib.suppress(InputError):  # `_check_model` reports it.
        tiling = tiling_builder.build(model)
    if seconds is None:
        survey = full_survey(paths, names, reader, field, checked.progress, tiling)
    else:
        survey = surveying.survey(paths, names, reader, seconds=seconds, tiling=tiling)
    found = verdicts.judge(survey, paths[0] if len(paths) == 1 else field)
    found.errors = [readers.blame_records(error, reader, field) for error in found.errors]
    checked.extend(found)
    if not usable:
        return None
    checked.surveys[field] = survey
    return survey


def _check_training_setup(config: TrainConfig, model: Model, checked: Checked) -> None:
    """What a run finds out by building it."""
    with checked.catching():
        optimizer_builder.build(config.optimizer)
        gradients.clipping_of(config)
    with checked.catching():
        variable_groups.trained_variables(config, adapters.detector_of(model))
    backbone = config.pretrained_backbone
    if config.fine_tune_checkpoint:
        if config.HasField("pretrained_backbone"):
            checked.notes.append(
                "pretrained_backbone is not read, as there is a fine_tune_checkpoint."
            )
    elif backbone.hub_model:
        checked.notes.append(f"{backbone.hub_model} was not checked. Training fetches it.")
    elif backbone.weights_path:
        with checked.catching():
            checked.notes.append(pretrained.match(model, backbone).summary())


def _check_fine_tuning(
    pipeline: TrainEvalPipelineConfig, model: Model | None, checked: Checked
) -> restoring.Report | None:
    path = pipeline.train_config.fine_tune_checkpoint
    checkpoint_type = pipeline.train_config.fine_tune_checkpoint_type
    with checked.catching():
        if path and model is not None:
            names = classes.of_pipeline(pipeline)
            return restoring.preview_fine_tune(model, path, checkpoint_type, names)
        if not path or detectors.recognises(path):  # Without a model, nothing is worth fetching.
            return None
        if not finding.is_darknet(prefix := finding.resolve(path, restoring.PATH_FIELD)):
            restoring.type_to_use(Contents(prefix), checkpoint_type)
    return None
