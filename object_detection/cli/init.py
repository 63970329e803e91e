"""Write a pipeline config that is fitted to your data and this machine.

DATA is annotations in any format that `convert` reads, or a folder of records and their label map.
"""

from __future__ import annotations

import argparse
from typing import Any

from object_detection.cli import output, shared_flags, startup
from object_detection.config import catalogue, goals
from object_detection.core.log import logger


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("data", metavar="DATA", help="annotations, or a folder of records")
    parser.add_argument("--out", metavar="DIR", required=True, help="for the config and records")
    add_data_arguments(parser)


def add_data_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--model",
        metavar="NAME",
        help=f"one of `models`, or {shared_flags.PRETRAINED} (default: by --goal)",
    )
    add("--goal", choices=goals.GOALS, help="what you will deploy (default on a CPU: balanced)")
    add("--nopretrained", action="store_true", help="start from random weights")
    add("--nomirror", action="store_true", help="never flip images: for text, cards and hands")
    add("--label_map", metavar="FILE", help="use these class ids, and drop other classes")
    shared_flags.add_overwrite(parser)
    shared_flags.add_reading(parser)


def data_options(args: argparse.Namespace) -> dict[str, Any]:
    own = {"model": args.model, "goal": args.goal, "label_map": args.label_map}
    return own | shared_flags.reading(args)


def run(args: argparse.Namespace) -> None:
    if args.model:  # A typo need not wait for TensorFlow.
        catalogue.require_known(args.model)
    startup.load_tensorflow()
    from object_detection.engine import autoconfig

    path = autoconfig.init(
        args.data,
        args.out,
        progress=output.progress,
        overwrite=args.overwrite,
        pretrained=not args.nopretrained,
        mirror=not args.nomirror,
        **data_options(args),
    )
    if args.json:
        output.print_json({"config": path})
    else:
        print(path)
        logger.info("To train, give that file to `object-detection train`, with a --model_dir.")
