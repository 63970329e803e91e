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

from object_detection.cli import output, shared_flags, startup

if TYPE_CHECKING:
    from object_detection.scoring.scoreboard import Evaluation

_ABSENT_CLASSES_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help=shared_flags.ANY_MODEL)
    parser.add_argument(
        "--data",
        help="records (a file, a quoted pattern or a folder) or annotations, in place of the "
        "config's evaluation data",
    )
    parser.add_argument(
        "--split",
        choices=("train", "val", "test"),
        help="which part of DATA to score (default: test, or else val, or else all)",
    )
    shared_flags.add_checkpoint(parser)
    parser.add_argument(
        "--eval_index", type=int, default=0, metavar="N", help="which eval_input_reader, from 0"
    )
    parser.add_argument(
        "--report",
        metavar="FILE.html",
        help="also write curves, score thresholds, a confusion matrix and the worst images",
    )
    shared_flags.add_overwrite(parser)
    shared_flags.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    startup.load_tensorflow()
    from object_detection.data.annotations.sources import Options
    from object_detection.engine.evaluation.datasets import of_flags
    from object_detection.inference.evaluation import Request, evaluate

    data = of_flags(args.data, args.split, Options(**shared_flags.reading(args)))
    request = Request(
        args.model, args.checkpoint, data, args.report, args.eval_index, args.overwrite
    )
    step, evaluation = evaluate(request, output.progress)
    if args.json:
        output.print_json({"step": step, **evaluation.tags})
    else:
        print_evaluation(evaluation, step)


def print_evaluation(evaluation: Evaluation, step: int | None) -> None:
    print(f"{'Scored' if step is None else f'Step {step}:'} {evaluation.counts}.")
    for scores in evaluation.sets:
        if scores.table:
            print(f"\n{scores.title}\n{scores.table}")
    print()
    header = evaluation.table_header()
    present = [id_ for id_ in evaluation.names if evaluation.counts.objects[id_]]
    is_long = len(evaluation.names) - len(present) > _ABSENT_CLASSES_SHOWN  # A note lists them.
    rows = [*map(evaluation.class_row, present if is_long else evaluation.names)]
    rows.append(evaluation.total_row())
    output.print_table(header, rows, align="<".ljust(len(header), ">"))
    if evaluation.losses:
        print()
        output.print_table(
            ["Loss", "Mean"], [(t, f"{v:.4f}") for t, v in evaluation.losses.items()]
        )
