"""Train a detector, evaluating as it goes. The same command again resumes.

object-detection train FOLDER_OF_DATA --model_dir run --minutes 10
object-detection train FOLDER_OF_DATA --model_dir run --model detr_resnet50
object-detection train pipeline.config --model_dir run
object-detection train pipeline.config --model_dir run --minutes 30
object-detection train pipeline.config --model_dir run --set train_config.batch_size=4

Data is first converted and given a config, as by `init`. A repeated command reads that config, with
your edits. --json ends with one line that has `step` and every TensorBoard tag.
"""

from __future__ import annotations

import argparse
import os
import time
from typing import TYPE_CHECKING

from object_detection.cli import init, output, startup
from object_detection.config import limits, overrides
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.engine.training.options import TrainingOptions
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

if TYPE_CHECKING:
    from object_detection.engine.training.trainer import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="CONFIG_OR_DATA", help="a pipeline config, or data as for `init`"
    )
    parser.add_argument("--model_dir", metavar="DIR", required=True, help="the run's folder")
    init.add_data_arguments(parser)
    parser.add_argument(
        "--minutes", metavar="N", type=float, help="fit the schedule to end after this long"
    )
    parser.add_argument(
        "--set",
        metavar="PATH=VALUE",
        action="append",
        default=[],
        help="change a field of the config, for this command only; may be repeated",
    )
    parser.add_argument(
        "--checkpoint_every_n",
        metavar="N",
        type=int,
        help="steps between checkpoints (default: 1000, or fewer in a short run)",
    )
    parser.add_argument(
        "--profile", action="store_true", help="profile steps 4 to 8, for TensorBoard"
    )


def run(args: argparse.Namespace) -> None:
    options = TrainingOptions(
        checkpoint_every_n=args.checkpoint_every_n,
        evaluate_by_default=True,
        original_log_lines=args.verbose,
        minutes=args.minutes,
        started=time.monotonic(),
        profile=args.profile,
        overwrite=args.overwrite,
        config_path=args.source,
    )
    # Faults in a config or a name need not wait for TensorFlow.
    pipeline = None if _is_data(args) else _from_config(args)
    startup.load_tensorflow()
    from object_detection.engine.training import devices, trainer

    with devices.choose_strategy().scope():
        outcome = trainer.train(pipeline or _from_data(args), args.model_dir, options)
    print_outcome(outcome, args.json)


def print_outcome(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        output.print_json({"step": outcome.step, **outcome.metrics})
        return
    figures = [(tag, f"{value:.4g}") for tag, value in outcome.metrics.items()]
    output.print_table(("step", str(outcome.step)), figures, align="<>")


def _is_data(args: argparse.Namespace) -> bool:
    if not os.path.exists(args.model_dir):  # A run outlives the folder that --model once named.
        init.require_known_model(args)
    from object_detection.data import annotations
    from object_detection.engine import file_checks

    kind = file_checks.kind_of(args.source)
    if kind == file_checks.ANNOTATIONS:  # As is any folder, and any file of no other kind.
        return os.path.isdir(files.native(args.source)) or annotations.recognises(args.source)
    return kind == file_checks.RECORDS


def _from_data(args: argparse.Namespace) -> TrainEvalPipelineConfig:
    from object_detection.engine import autoconfig

    pipeline = autoconfig.for_run(
        args.source,
        args.model_dir,
        progress=output.progress,
        overwrite=args.overwrite,
        pretrained=not args.nopretrained,
        mirror=not args.nomirror,
        start=_fine_tune_checkpoint(args.set),
        **init.data_options(args),
    )
    return _changed(pipeline, args.set)


def _fine_tune_checkpoint(assignments: list[str]) -> str:
    field = "train_config.fine_tune_checkpoint"
    own = [text for text in assignments if text.partition("=")[0].strip() == field]
    return _changed(TrainEvalPipelineConfig(), own).train_config.fine_tune_checkpoint


def _from_config(args: argparse.Namespace) -> TrainEvalPipelineConfig:
    flags = init.data_options(args) | {"nopretrained": args.nopretrained, "nomirror": args.nomirror}
    if given := [f"--{name}" for name, value in flags.items() if value]:
        raise InputError(
            f"This is a config, but these flags go with data: {', '.join(given)}.",
            place=args.source,
            fix="Leave them out, or change the config with --set.",
        )
    logger.info("Reading %s.", args.source)
    return _changed(pipelines.load(args.source), args.set)


def _changed(pipeline: TrainEvalPipelineConfig, assignments: list[str]) -> TrainEvalPipelineConfig:
    for assignment in assignments:
        overrides.set_field(pipeline, assignment)
    limits.require_within(pipeline)
    return pipeline
