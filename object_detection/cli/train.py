"""Train a detector, evaluating as it goes. The same command again resumes.

object-detection train pipeline.config --model_dir run
object-detection train pipeline.config --model_dir run --minutes 30
object-detection train pipeline.config --model_dir run --set train_config.batch_size=4
"""

from __future__ import annotations

import argparse
import time
from typing import TYPE_CHECKING

from object_detection.cli import output, startup
from object_detection.config import overrides
from object_detection.config import pipeline as pipelines
from object_detection.core.log import logger
from object_detection.engine.training.options import TrainingOptions
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

if TYPE_CHECKING:
    from object_detection.engine.trainer import Outcome


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="CONFIG", help="a pipeline config")
    parser.add_argument("--model_dir", metavar="DIR", required=True, help="the run's folder")
    parser.add_argument(
        "--minutes", metavar="N", type=float, help="fit the schedule to this much time"
    )
    parser.add_argument(
        "--set",
        metavar="PATH=VALUE",
        action="append",
        default=[],
        help="change a field of the config, such as train_config.batch_size=8; may be repeated",
    )
    parser.add_argument(
        "--checkpoint_every_n",
        metavar="N",
        type=int,
        help="steps between checkpoints (default: 1000, or fewer in a short run)",
    )
    parser.add_argument(
        "--profile", action="store_true", help="write a TensorBoard profile of a few steps"
    )


def run(args: argparse.Namespace) -> None:
    options = TrainingOptions(
        checkpoint_every_n=args.checkpoint_every_n,
        evaluate_by_default=True,
        original_log_lines=args.verbose,
        minutes=args.minutes,
        started=time.monotonic(),
        profile=args.profile,
    )
    pipeline = _pipeline(args)
    startup.load_tensorflow()
    from object_detection.engine import trainer
    from object_detection.engine.training import devices

    with devices.choose_strategy().scope():
        outcome = trainer.train(pipeline, args.model_dir, options)
    print_outcome(outcome, args.json)


def print_outcome(outcome: Outcome, as_json: bool) -> None:
    if as_json:
        output.print_json({"step": outcome.step, **outcome.metrics})
        return
    figures = [(tag, f"{value:.4g}") for tag, value in outcome.metrics.items()]
    output.print_table(("step", str(outcome.step)), figures, align="<>")


def _pipeline(args: argparse.Namespace) -> TrainEvalPipelineConfig:
    logger.info("Reading %s.", args.source)
    pipeline = pipelines.load(args.source)
    for assignment in args.set:
        overrides.set_field(pipeline, assignment)
    return pipeline
