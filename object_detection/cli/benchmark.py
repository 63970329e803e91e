"""Export a model in each format, and print its size, latency and mAP on this machine.

object-detection benchmark run/
object-detection benchmark run/ --formats onnx,openvino_int8 --data photos/

The latency is the median time from pixels to boxes for one image, or for one tile if the model has
tiles. The mAP is that on up to 500 evaluation images. A format that is not installed, or that does
not take the model, is named with the reason. The exports are not kept. --json prints a line for
each format, with `format`, `bytes`, `latency_ms`, `map` and `problem`.
"""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING

from object_detection.cli import output, shared_flags, startup
from object_detection.core.errors import RunError

if TYPE_CHECKING:
    from object_detection.exporting.benchmark import Row


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL_DIR", help=f"a run's model_dir, or {shared_flags.PRETRAINED}")
    add("--formats", metavar="A,B", help="only these of `export --format` (default: all but web)")
    shared_flags.add_checkpoint(parser)
    add("--data", help="records or annotations to score and calibrate on, in place of the config's")
    add("--split", choices=("train", "val", "test"), help="which part of --data to score")
    shared_flags.add_reading(parser, format_flag="--data_format")


def run(args: argparse.Namespace) -> None:
    startup.load_tensorflow()
    from object_detection.api.evaluating import named_data
    from object_detection.exporting import benchmark, command

    data = named_data(args.data, args.split, shared_flags.reading(args))
    request = command.Request(args.model, "", checkpoint=args.checkpoint, data=data)
    formats = args.formats.replace(" ", "").split(",") if args.formats else benchmark.FORMATS
    rows: list[Row] = []
    try:
        for row in benchmark.rows(request, list(dict.fromkeys(formats)), output.progress):
            rows.append(row)
    finally:  # Ctrl-C keeps what has been measured.
        _print(rows, args.json)
    if all(row.problem for row in rows):
        raise RunError("No format could be measured.")


def _print(rows: Sequence[Row], as_json: bool) -> None:
    table = [
        [
            name,
            f"{size / 1e6:.1f} MB",
            f"{latency:.1f} ms",
            "-" if score is None else f"{score:.3f}",
        ]
        for name, size, latency, score, _ in rows
        if size is not None
    ]
    if as_json:
        for row in rows:
            output.print_json(row._asdict())
    else:
        if table:
            output.print_table(["Format", "Size", "Latency", "mAP"], table, align="<>>>")
        for row in rows:
            if row.problem:
                print(f"Left out {row.format}: {row.problem}")
