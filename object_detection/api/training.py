"""`object_detection.train`."""

from __future__ import annotations

import dataclasses
import os
import re
import time
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from object_detection.api.evaluating import require_keywords
from object_detection.cli import startup
from object_detection.config import catalogue, limits, overrides
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.files import PathLike
from object_detection.core.log import logger
from object_detection.core.progress import progress
from object_detection.engine.training.options import TrainingOptions
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

if TYPE_CHECKING:
    from object_detection.engine.autoconfig.continuing import Earlier

# These are meant for the model that `init` shows, so the time must not choose another.
_MODEL_SETTING = re.compile(
    r"\s*(model\b|train_config\.(pretrained_backbone|optimizer|freeze|update_trainable))"
)
# The ResNet, its stages, and box losses that compare codes, which a distribution does not have.
_RESNET_SETTING = re.compile(
    r"(?i)resnet|\blayer[1-4[(.]|\bconv1\b|distance_box_coder"
    r"|localization_loss\W+(?!decoded_iou)[a-z]"
)


@dataclasses.dataclass(frozen=True)
class Run:
    """A finished run. It stands for its folder wherever a path is taken.

    Attributes:
        path: its folder.
        step: the last step.
        metrics: that step's figures, by TensorBoard tag.
        best_step: that of the best checkpoint, or None if the run was not evaluated.
        best_score: that checkpoint's value of the metric that picks it, by default the mAP.
        threshold: the score with its best F1 on the validation images, or None.
        table: its figures by class, as rows of text under a header.
        files: the paths of `results.csv` and `curves.png`.
    """

    path: str
    step: int
    metrics: dict[str, float] = dataclasses.field(repr=False)
    best_step: int | None
    best_score: float | None
    threshold: float | None
    table: list[list[str]] = dataclasses.field(repr=False)
    files: list[str] = dataclasses.field(repr=False)

    def __fspath__(self) -> str:
        return self.path


def train(
    source: PathLike,
    model_dir: PathLike,
    *,
    model: str | None = None,
    goal: str | None = None,
    start_from: PathLike | None = None,
    minutes: float | None = None,
    settings: Mapping[str, object] | Iterable[str] = (),
    pretrained: bool = True,
    mirror: bool = True,
    checkpoint_every_n: int | None = None,
    profile: bool = False,
    overwrite: bool = False,
    verbose: bool = False,
    **reading: Any,
) -> Run:
    """Trains on data or by a config, or resumes, as `object-detection train` does.

    `start_from` is `--from`, and `settings` is `--set`, as in `{"train_config.batch_size": 8}`.
    `reading` may have `images`, `format`, `label_map`, `upright` and `skip_bad_images`.
    """
    require_keywords("train", reading, "format", "label_map")
    source, model_dir = os.fspath(source), os.fspath(model_dir)
    options = TrainingOptions(
        checkpoint_every_n=checkpoint_every_n,
        evaluate_by_default=True,
        original_log_lines=verbose,
        minutes=minutes,
        started=time.monotonic(),
        profile=profile,
        overwrite=overwrite,
        config_path=source,
    )
    assignments = overrides.as_assignments(settings)
    choices = {"model": model, "goal": goal, "from": start_from, "nopretrained": not pretrained}
    if start_from and len(given := _flags(choices)) > 1:
        fix = "Leave the others out: --from keeps the model and its weights."
        raise InputError(f"These do not go together: {', '.join(given)}.", fix=fix)
    # Faults in a config or a name need not wait for TensorFlow.
    if model and not os.path.exists(model_dir):  # A run outlives the folder that it once named.
        catalogue.require_known(model)
    pipeline = None
    if not _is_data(source):
        pipeline = _from_config(source, choices | {"nomirror": not mirror} | reading, assignments)
    startup.start_tensorflow()
    from object_detection.engine import autoconfig
    from object_detection.engine.training import devices

    with devices.choose_strategy().scope():
        if pipeline is None:
            pipeline = autoconfig.for_run(
                source,
                model_dir,
                model,
                goal=goal,
                progress=progress,
                overwrite=overwrite,
                pretrained=pretrained,
                mirror=mirror,
                start=_fine_tune_checkpoint(assignments),
                earlier=_earlier(start_from) if start_from else None,
                for_resnet=any(map(_is_meant_for_resnet, assignments)),
                is_tuned=any(map(_MODEL_SETTING.match, assignments)),
                minutes=minutes,
                **reading,
            )
            _change(pipeline, assignments)
        return run_to_the_end(pipeline, model_dir, options)


def run_to_the_end(
    pipeline: TrainEvalPipelineConfig, model_dir: PathLike, options: TrainingOptions
) -> Run:
    """Internal: trains, and then writes the run's table and curves."""
    from object_detection.engine import run_results
    from object_detection.engine.mlflow_log import MlflowLog
    from object_detection.engine.run_folder import RunFolder
    from object_detection.engine.training import trainer

    folder = RunFolder(model_dir)
    log = MlflowLog(folder)
    try:
        outcome = trainer.train(pipeline, model_dir, dataclasses.replace(options, listener=log.add))
    except BaseException as error:
        log.close("KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
        raise
    written = run_results.write(folder, outcome.step) if outcome.is_chief else []
    log.close("FINISHED", [*written, folder.join("run", "pipeline.config")])
    best, card = outcome.best, outcome.scorecard
    return Run(
        folder.path,
        outcome.step,
        outcome.metrics,
        best.step if best else None,
        best.value if best else None,
        card.threshold if card else None,
        card.table if card else [],
        written,
    )


def _is_data(source: str) -> bool:
    from object_detection.data import annotations
    from object_detection.engine import file_checks

    kind = file_checks.kind_of(source)
    if kind == file_checks.ANNOTATIONS:  # As is any folder, and any file of no other kind.
        return os.path.isdir(files.native(source)) or annotations.recognises(source)
    return kind == file_checks.RECORDS


def _earlier(path: PathLike) -> Earlier:
    from object_detection.checkpoints.pretrained import detectors
    from object_detection.engine.autoconfig.continuing import Earlier
    from object_detection.inference import export_folder, trained

    address = files.native(path)
    run, name = os.path.split(address.rstrip("/" + os.sep))
    if name == "best" and export_folder.is_run(run or "."):
        address = run or "."

    def find() -> tuple[TrainEvalPipelineConfig, str]:
        if detectors.recognises(address):
            fix = "Give it to --model. --from is for your own runs and exports."
            raise InputError("This is a pretrained detector.", place=f"--from {address}", fix=fix)
        folder = address
        if exported := export_folder.find_model(address):
            folder = os.path.dirname(exported) or "."
            if not files.is_folder(export_folder.join(folder, export_folder.CHECKPOINT)):
                problem = "This export has no checkpoint, as only a SavedModel comes with one."
                fix = "Name the run's folder, or its export with --format saved_model."
                raise InputError(problem, place=f"--from {address}", fix=fix)
        return trained.find(folder)[:2]

    return Earlier(address if files.is_url(address) else os.path.abspath(address), find)


def _is_meant_for_resnet(assignment: str) -> bool:
    """Whether the setting only makes sense for the model that was the default in release 1."""
    from object_detection.engine.autoconfig import choosing

    field = assignment.partition("=")[0].strip()
    if "pretrained_backbone" in field:
        blank = TrainEvalPipelineConfig()
        _change(blank, [assignment])
        weights = blank.train_config.pretrained_backbone.weights_path
        return not ("mobilenet" in assignment.lower() or choosing.is_mobilenet_file(weights))
    names_a_file = field.endswith(("fine_tune_checkpoint", "_path", "_dir"))
    return not names_a_file and bool(_RESNET_SETTING.search(assignment))


def _fine_tune_checkpoint(assignments: Sequence[str]) -> str:
    field, blank = "train_config.fine_tune_checkpoint", TrainEvalPipelineConfig()
    _change(blank, [text for text in assignments if text.partition("=")[0].strip() == field])
    return blank.train_config.fine_tune_checkpoint


def _flags(values: Mapping[str, object]) -> list[str]:
    return [f"--{name}" for name, value in values.items() if value]


def _from_config(
    path: str, data_flags: Mapping[str, object], assignments: Sequence[str]
) -> TrainEvalPipelineConfig:
    if given := _flags(data_flags):
        raise InputError(
            f"This is a config, but these flags go with data: {', '.join(given)}.",
            place=path,
            fix="Leave them out, or change the config with --set.",
        )
    logger.info("Reading %s.", path)
    pipeline = pipelines.load(path)
    _change(pipeline, assignments)
    return pipeline


def _change(pipeline: TrainEvalPipelineConfig, assignments: Sequence[str]) -> None:
    for assignment in assignments:
        overrides.set_field(pipeline, assignment)
    limits.require_within(pipeline)
