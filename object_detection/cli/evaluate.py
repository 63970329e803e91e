"""Score a trained model, overall and class by class.

object-detection evaluate run/                      the best checkpoint, on the run's own data
object-detection evaluate run/ --checkpoint last
object-detection evaluate run/ --data photos/ --report report.html
object-detection evaluate lite/model.tflite         through the exported file
object-detection evaluate detr_resnet50 --data photos/

Class names in --data are matched to the model's label map. Nothing is written into the model's
folder. --json prints `step` and every TensorBoard tag, with null for NaN.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from object_detection import api
from object_detection.cli import output, shared_flags

if TYPE_CHECKING:
    from object_detection.scoring.scoreboard import Evaluation


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=shared_flags.ANY_MODEL)
    shared_flags.add_data_to_score(parser, "the config's evaluation data")
    shared_flags.add_checkpoint(parser)
    parser.add_argument(
        "--eval_index", type=int, default=0, metavar="N", help="which eval_input_reader, from 0"
    )
    parser.add_argument(
        "--report",
        metavar="FILE.html",
        help="also write curves, thresholds, confusions, the worst images and doubtful labels",
    )
    parser.add_argument(
        "--suspects", metavar="FILE.json", help="also list the labels that are likely wrong"
    )
    shared_flags.add_overwrite(parser)
    shared_flags.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    scores = api.evaluate(
        args.model,
        args.data,
        split=args.split,
        checkpoint=args.checkpoint,
        report=args.report,
        suspects=args.suspects,
        eval_index=args.eval_index,
        overwrite=args.overwrite,
        **shared_flags.reading(args),
    )
    if args.json:
        output.print_json({"step": scores.step, **scores.metrics})
    else:
        print_evaluation(scores._evaluation, scores.step)


def print_evaluation(evaluation: Evaluation, step: int | None) -> None:
    print(f"{'Scored' if step is None else f'Step {step}:'} {evaluation.counts}.")
    for scores in evaluation.sets:
        if scores.table:
            print(f"\n{scores.title}\n{scores.table}")
    print()
    header, *rows = evaluation.class_table()
    output.print_table(header, rows, align="<".ljust(len(header), ">"))
    if evaluation.losses:
        print()
        output.print_table(
            ["Loss", "Mean"], [(t, f"{v:.4f}") for t, v in evaluation.losses.items()]
        )
