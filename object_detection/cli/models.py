"""List the model names, with input size, parameters, what each predicts, and its weights.

Given a name, print a pipeline config for that model:

  object-detection models efficientdet_d0 > pipeline.config

The mAP is for boxes on COCO, as its source publishes it. --json adds `weights`, `backbone_weights`,
`revision`, `licence`, `coco_map` and `coco_map_source`, each null where there is none.
"""

from __future__ import annotations

import argparse

from object_detection.cli import output
from object_detection.config import catalogue, published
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
        _print_all()


def _print_all() -> None:
    header = ["Name", "Input", "Parameters", "Predicts", "mAP", "Source", "Licence", "Weights"]
    output.print_table(header, [_row(model) for model in catalogue.models()], align="<>><>")
    print()
    sources = (model.weights.source for model in catalogue.models() if model.weights)
    output.print_table(["Source", "Address"], list(dict.fromkeys(filter(None, sources))))


def _weights(model: catalogue.Model) -> published.Weights | None:
    """The whole model's, or else its backbone's."""
    return model.weights or published.BY_ADDRESS.get(model.hub_model or "")


def _facts(model: catalogue.Model) -> dict[str, object]:
    keys = ("name", "family", "extractor", "input_size", "parameters", "predicts")
    weights, source = _weights(model), model.weights and model.weights.source
    return {key: getattr(model, key) for key in keys} | {
        "weights": model.weights and model.weights.address,
        "backbone_weights": model.hub_model,
        "revision": (weights and weights.revision) or None,
        "licence": weights and weights.licence,
        "coco_map": model.weights and model.weights.coco_map,
        "coco_map_source": source and source.url,
    }


def _row(model: catalogue.Model) -> list[str]:
    height, width = model.input_size
    millions = "?" if model.parameters is None else f"{model.parameters / 1e6:.1f} M"
    size = width_by_height(width=width, height=height)
    whole, weights = model.weights, _weights(model)
    score = ["", ""]
    if whole and whole.coco_map and whole.source:
        score = [f"{whole.coco_map:.1f}", whole.source.title]
    start = f"{model.hub_model} (backbone only)" if model.hub_model else "none"
    origin = [weights.licence if weights else "", whole.address if whole else start]
    return [model.name, size, millions, ", ".join(model.predicts), *score, *origin]
