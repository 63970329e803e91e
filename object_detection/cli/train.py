"""Train a detector, evaluating as it goes. The same command again resumes.

object-detection train FOLDER_OF_DATA --model_dir run --minutes 10
object-detection train FOLDER_OF_DATA --model_dir run --model detr_resnet50
object-detection train MORE_DATA --model_dir run2 --from run
object-detection train pipeline.config --model_dir run
object-detection train pipeline.config --model_dir run --minutes 30
object-detection train pipeline.config --model_dir run --set train_config.batch_size=4

Data is first converted and given a config, as by `init`. A repeated command reads that config, with
your edits. --json ends with one line that has `step` and every TensorBoard tag.
"""

from __future__ import annotations

import argparse
import shlex

from object_detection import api
from object_detection.cli import init, output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source", metavar="CONFIG_OR_DATA", help="a pipeline config, or data as for `init`"
    )
    parser.add_argument("--model_dir", metavar="DIR", required=True, help="the run's folder")
    init.add_data_arguments(parser)
    parser.add_argument(
        "--from",
        dest="start_from",
        metavar="RUN_OR_EXPORT",
        help="go on from your own model, and keep its architecture, its classes and their ids",
    )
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
    done = api.train(
        args.source,
        args.model_dir,
        start_from=args.start_from,
        minutes=args.minutes,
        settings=args.set,
        pretrained=not args.nopretrained,
        mirror=not args.nomirror,
        checkpoint_every_n=args.checkpoint_every_n,
        profile=args.profile,
        overwrite=args.overwrite,
        verbose=args.verbose,
        **init.data_options(args),
    )
    print_run(done, args.json)


def print_run(done: api.Run, as_json: bool) -> None:
    if as_json:
        output.print_json({"step": done.step, **done.metrics})
        return
    if done.table:
        header, *rows = done.table
        print(f"The best checkpoint, of step {done.best_step:,}, on the validation images:\n")
        output.print_table(header, rows, align="<".ljust(len(header), ">"))
        print()
    elif done.best_step is None:
        print(f"Trained to step {done.step:,}, without an evaluation.")
    else:
        print(f"The best checkpoint, of step {done.best_step:,}, scores {done.best_score:.3f}.")
    if done.threshold is not None:
        print(f"`predict` will keep scores from {done.threshold:g}, which gave the best F1.")
    if done.files:
        print(f"The course of the run is in {' and '.join(done.files)}.")
    folder = shlex.quote(f"./{done.path}" if done.path.startswith("-") else done.path)
    print("Next:")
    if done.best_step is not None:
        print(f"  object-detection evaluate {folder} --report report.html")
    print(f"  object-detection predict {folder} PHOTOS --out found")
