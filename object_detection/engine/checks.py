"""The one set of checks: before training, before evaluation, and behind the `check` command."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Callable, Sequence
from typing import Any

from object_detection.builders import (
    model_builder,
    optimizer_builder,
    preprocessor_builder,
    tiling_builder,
)
from object_detection.checkpoints import classes, finding, restoring
from object_detection.checkpoints.contents import Contents
from object_detection.checkpoints.pretrained import loading as pretrained
from object_detection.compat import adapters
from object_detection.config import checks as config_checks
from object_detection.config import files, label_map, label_map_checks, spelling, support
from object_detection.config.label_map import LabelMap
from object_detection.core.errors import InputError, InputOSError
from object_detection.core.findings import Findings
from object_detection.data import record_files, record_findings, record_survey
from object_detection.data.record_survey import Survey
from object_detection.engine import data_checks, pixel_ranges, reader_files
from object_detection.engine.training import gradients, variable_groups
from object_detection.ops.tiles import Tiling
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.model_pb2 import DetectionModel
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.train_pb2 import TrainConfig

# Given a description and a total, if it is known, yields the function that counts one as done.
Progress = Callable[[str, int | None], contextlib.AbstractContextManager[Callable[..., None]]]

TRAIN_READER = "train_input_reader"

_SECONDS_FOR_RECORDS = 4.0
_SECONDS_FOR_EVAL_RECORDS_IN_TRAINING = 1.0


@dataclasses.dataclass
class Checked(Findings):
    """Findings, and the survey of each reader whose files were found, by the reader's field."""

    surveys: dict[str, Survey] = dataclasses.field(default_factory=dict)
    # Whether an eval reader was checked and has its files.
    evaluable: bool = False


def before_training(
    pipeline: TrainEvalPipelineConfig,
    model_dir: str,
    *,
    resuming: bool,
    evaluating: bool,
    model: Any = None,
) -> Checked:
    """Checks a training run. With `model`, the fine-tune checkpoint is compared with it.

    Training needs no eval data, so missing eval files alone only clear `evaluable`, with a warning.
    """
    checked = Checked()
    evaluating = evaluating and bool(pipeline.eval_input_reader)
    checked.extend(_check_config(pipeline, training=True, eval_index=0 if evaluating else None))
    if os.path.isfile(model_dir):
        fix = "Name a new or empty folder."
        checked.errors.append(
            InputOSError("The model_dir is a file.", place=str(model_dir), fix=fix)
        )
    if "[" in os.fspath(model_dir):
        checked.warnings.append(
            f"{model_dir}: TensorFlow cannot read checkpoints from a path with square brackets."
            " Rename the folder before the run is evaluated, resumed or exported."
        )
    _check_keypoint_map(pipeline, checked)
    _check_tiling(pipeline, checked)
    spare = _SECONDS_FOR_EVAL_RECORDS_IN_TRAINING if evaluating else 0
    _check_training_data(pipeline, checked, _SECONDS_FOR_RECORDS - spare)
    if not resuming:
        _check_fine_tuning(pipeline, model, checked)
    if not evaluating:
        return checked
    field = eval_field(pipeline, 0)
    missing = reader_files.missing(pipeline.eval_input_reader[0], field)
    if missing and checked.ok:
        reasons = "".join(f"\n  {error.place}: {error.problem}" for error in missing)
        checked.warnings.append(f"Training goes on without evaluation.{reasons}")
    else:
        _check_evaluation_data(pipeline, 0, checked, spare)
    return checked


def before_evaluation(pipeline: TrainEvalPipelineConfig, eval_index: int = 0) -> Checked:
    """Checks an evaluation. It needs neither the training records nor the fine-tune checkpoint."""
    checked = Checked()
    checked.extend(_check_config(pipeline, training=False, eval_index=eval_index))
    _check_keypoint_map(pipeline, checked)
    _check_tiling(pipeline, checked)
    readers = len(pipeline.eval_input_reader)
    if 0 <= eval_index < readers:
        _check_evaluation_data(pipeline, eval_index, checked, _SECONDS_FOR_RECORDS)
    else:
        checked.errors.append(
            InputError(
                f"The eval_index is {eval_index}, but the config has {readers} of these readers.",
                place="eval_input_reader",
                fix="Add one that names the evaluation records, or count from 0.",
            )
        )
    return checked


def all_data(pipeline: TrainEvalPipelineConfig, model: Any, progress: Progress | None) -> Checked:
    """Checks every record of every reader, and the training setup and weights against `model`."""
    checked = Checked()
    _check_keypoint_map(pipeline, checked)
    _check_tiling(pipeline, checked)
    if pipeline.HasField(TRAIN_READER):
        pixel_ranges.settle(pipeline)
        _check_training_data(pipeline, checked, None, progress)
    for index in range(len(pipeline.eval_input_reader)):
        _check_evaluation_data(pipeline, index, checked, None, progress)
    if report := _check_fine_tuning(pipeline, model, checked):
        checked.notes.append(str(report))
    if model is not None and pipeline.HasField("train_config"):
        _check_training_setup(pipeline.train_config, model, checked)
    return checked


def survey_wholly(
    paths: list[str],
    names: LabelMap | None,
    reader: InputReader | None,
    description: str,
    progress: Progress | None,
    tiling: Tiling | None = None,
) -> Survey:
    if progress is None:
        return record_survey.survey(paths, names, reader, tiling=tiling)
    total = None
    if not any(map(files.is_url, paths)):  # Counting remote records would download them twice.
        with contextlib.suppress(InputError):  # The survey reports the damage.
            total = record_files.count(paths)
    with progress(description, total) as advance:
        return record_survey.survey(paths, names, reader, progress=advance, tiling=tiling)


def eval_field(pipeline: TrainEvalPipelineConfig, index: int) -> str:
    several = len(pipeline.eval_input_reader) > 1
    return f"eval_input_reader[{index}]" if several else "eval_input_reader"


def _check_config(
    pipeline: TrainEvalPipelineConfig, training: bool, eval_index: int | None
) -> Findings:
    return config_checks.check_pipeline(
        pipeline,
        training=training,
        evaluating=eval_index is not None,
        eval_index=eval_index,
        extra_extractors=_registered_extractors(pipeline),
    )


def _registered_extractors(pipeline: TrainEvalPipelineConfig) -> list[str]:
    """The types that `model_builder` knows for this family, which users can add to."""
    tables = {
        "ssd": model_builder.SSD_KERAS_FEATURE_EXTRACTOR_CLASS_MAP,
        "faster_rcnn": model_builder.FASTER_RCNN_KERAS_FEATURE_EXTRACTOR_CLASS_MAP,
        "center_net": model_builder.CENTER_NET_EXTRACTOR_FUNCTION_MAP,
    }
    family = pipeline.model.WhichOneof("model") or ""
    return [name for name in tables.get(family, ()) if name not in support.EXTRACTORS[family]]


def _check_keypoint_map(pipeline: TrainEvalPipelineConfig, checked: Checked) -> None:
    center_net = pipeline.model.center_net
    path = center_net.keypoint_label_map_path
    with checked.catching():
        if center_net.keypoint_estimation_task and not files.exists(path):
            raise record_files.no_such_file(path, "model.center_net.keypoint_label_map_path")


def _check_tiling(pipeline: TrainEvalPipelineConfig, checked: Checked) -> None:
    if _has_model(pipeline):
        with checked.catching():
            tiling_builder.build(pipeline.model)


def _check_training_data(
    pipeline: TrainEvalPipelineConfig,
    checked: Checked,
    seconds: float | None,
    progress: Progress | None = None,
) -> None:
    with checked.catching():
        options = pipeline.train_config.data_augmentation_options
        preprocessor_builder.build(options, pipeline.train_input_reader.num_keypoints)
    survey = _survey(
        pipeline.model, pipeline.train_input_reader, TRAIN_READER, checked, seconds, progress
    )
    if survey and _has_model(pipeline):
        checked.extend(data_checks.for_training(pipeline, survey, TRAIN_READER))


def _check_evaluation_data(
    pipeline: TrainEvalPipelineConfig,
    index: int,
    checked: Checked,
    seconds: float | None,
    progress: Progress | None = None,
) -> None:
    reader, field = pipeline.eval_input_reader[index], eval_field(pipeline, index)
    survey = _survey(pipeline.model, reader, field, checked, seconds, progress)
    if survey is None:
        return
    checked.evaluable = True
    if _has_model(pipeline):
        checked.extend(data_checks.for_evaluation(pipeline, reader, survey, field))
    training_path = pipeline.train_input_reader.label_map_path
    if survey.label_map and training_path not in ("", reader.label_map_path):
        with contextlib.suppress(InputError):  # Evaluation does not need the training files.
            training_map = label_map.load(training_path, Findings())
            checked.extend(label_map_checks.train_against_eval(training_map, survey.label_map))
    training = checked.surveys.get(TRAIN_READER)
    if training and _real(training.paths) & _real(survey.paths):
        checked.notes.append(f"{field} reads training records, so its scores will be too high.")
    elif training and (shared := _places_of_shared_images(survey, training)):
        checked.notes.append(
            f"{field}: the training records hold {spelling.counted(len(shared), 'image')} of these"
            f" too, so its scores will be too high: {spelling.listed(shared, 3)}."
        )


def _places_of_shared_images(survey: Survey, other: Survey) -> list[str]:
    return [place for key, place in survey.places_by_image.items() if key in other.places_by_image]


def _real(paths: Sequence[str]) -> set[str]:
    return {path if files.is_url(path) else os.path.realpath(path) for path in paths}


def _has_model(pipeline: TrainEvalPipelineConfig) -> bool:
    return pipeline.model.WhichOneof("model") not in (None, "experimental_model")


def _survey(
    model: DetectionModel,
    reader: InputReader,
    field: str,
    checked: Checked,
    seconds: float | None,
    progress: Progress | None,
) -> Survey | None:
    """Checks a reader's files. Returns their survey, unless some are missing or the map is bad."""
    errors_before = len(checked.errors)
    checked.errors += reader_files.missing(reader, field)
    names = reader_files.names(reader, field, checked)
    usable = len(checked.errors) == errors_before
    paths = reader_files.records(reader)
    tiling = None
    with contextlib.suppress(InputError):  # `_check_tiling` reports it.
        tiling = tiling_builder.build(model)
    if seconds is None:
        survey = survey_wholly(paths, names, reader, field, progress, tiling)
    else:
        survey = record_survey.survey(paths, names, reader, seconds=seconds, tiling=tiling)
    found = record_findings.judge(survey, paths[0] if len(paths) == 1 else field)
    found.errors = [reader_files.blame_records(error, reader, field) for error in found.errors]
    checked.extend(found)
    if not usable:
        return None
    checked.surveys[field] = survey
    return survey


def _check_training_setup(config: TrainConfig, model: Any, checked: Checked) -> None:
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
    pipeline: TrainEvalPipelineConfig, model: Any, checked: Checked
) -> restoring.Report | None:
    path = pipeline.train_config.fine_tune_checkpoint
    checkpoint_type = pipeline.train_config.fine_tune_checkpoint_type
    with checked.catching():
        if path and model is not None:
            names = classes.of_pipeline(pipeline)
            return restoring.preview_fine_tune(model, path, checkpoint_type, names)
        if path and not finding.is_darknet(prefix := finding.resolve(path, restoring.PATH_FIELD)):
            restoring.type_to_use(Contents(prefix), checkpoint_type)
    return None
