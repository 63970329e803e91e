"""List the model names, with input size, parameters and what each predicts.

Given a name, print a pipeline config for that model:

  object-detection models efficientdet_d0 > pipeline.config
"""

from __future__ import annotations

import argparse

from object_detection.cli import output
from object_detection.config import catalogue
from object_detection.core.wording import width_by_height


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="print this model's config")


def run(args: argparse.Namespace) -> None:
    if args.name:
        model = catalogue.find(args.name)
        if args.json:
            output.print_json(_facts(model) | {"config": model.config_text()})
        else:
            print(model.config_text(), end="")
    elif args.json:
        for model in catalogue.models():
            output.print_json(_facts(model))
    else:
        rows = [_row(model) for model in catalogue.models()]
        output.print_table(["Name", "Input", "Parameters", "Predicts"], rows, align="<>>")


def _facts(model: catalogue.Model) -> dict[str, object]:
    keys = ("name", "family", "extractor", "input_size", "parameters", "predicts")
    return {key: getattr(model, key) for key in keys}


def _row(model: catalogue.Model) -> list[str]:
    height, width = model.input_size
    millions = "?" if model.parameters is None else f"{model.parameters / 1e6:.1f} M"
    size = width_by_height(width=width, height=height)
    return [model.name, size, millions, ", ".join(model.predicts)]
