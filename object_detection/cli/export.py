"""Export a trained model, and check the export against its checkpoint.

object-detection export run/ --out exported/                   a SavedModel
object-detection export run/ --out lite/ --format tflite_int8
object-detection export run/ --out onnx/ --format onnx --checkpoint last

--json prints `format`, `path`, `bytes`, `agreement`, `latency_ms` and the rest of the description.
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from object_detection import api
from object_detection.cli import output, shared_flags
from object_detection.config.export_formats import FORMATS, SAVED_MODEL

if TYPE_CHECKING:
    from object_detection.inference.export_folder import Input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "model",
        metavar="MODEL_DIR",
        help=f"a run's model_dir, a config with --checkpoint, or {shared_flags.PRETRAINED}",
    )
    parser.add_argument("--out", metavar="DIR", required=True, help="the folder to write")
    summaries = {row.name: row.summary for row in FORMATS if row.suppresses}
    parser.add_argument(
        "--format",
        choices=tuple(summaries),
        default=SAVED_MODEL.name,
        help="; ".join(f"{name}: {summary}" for name, summary in summaries.items())
        + " (default: %(default)s)",
    )
    shared_flags.add_checkpoint(parser)
    parser.add_argument(
        "--data", help="records or annotations to check and calibrate on, in place of the config's"
    )
    parser.add_argument(
        "--max_detections", type=int, metavar="N", help="for each image (default: the config's)"
    )
    parser.add_argument(
        "--input_type",
        help="of a SavedModel: image_tensor (the default), float_image_tensor, "
        "encoded_image_string_tensor or tf_example",
    )
    parser.add_argument(
        "--nosuppression",
        action="store_true",
        help="; ".join(row.summary for row in FORMATS if not row.suppresses),
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="PATH=VALUE",
        help="change a field of the config for this export; may be repeated",
    )
    parser.add_argument(
        "--split", choices=("train", "val", "test"), help="which part of --data to check on"
    )
    shared_flags.add_overwrite(parser)
    shared_flags.add_reading(parser, format_flag="--data_format")


def run(args: argparse.Namespace) -> None:
    reading = shared_flags.reading(args)
    exported = api.export(
        args.model,
        args.out,
        args.format,
        checkpoint=args.checkpoint,
        data=args.data,
        split=args.split,
        data_format=reading.pop("format"),
        input_type=args.input_type,
        max_detections=args.max_detections,
        suppression=not args.nosuppression,
        settings=args.set,
        overwrite=args.overwrite,
        **reading,
    )
    if args.json:
        output.print_json({"path": exported.path, "bytes": exported.bytes, **exported.description})
    else:
        _print(exported)


def _print(exported: api.Export) -> None:
    facts = exported.description
    print(f"Wrote {exported.path} ({exported.bytes / 1e6:.1f} MB).")
    print(
        f"It finds {facts['agreement']:.1%} of the checkpoint's {facts['compared_detections']} "
        f"detections on {facts['compared_on']}, in {facts['latency_ms']:.0f} ms an image."
    )
    if "int8_map" in facts:
        print(f"mAP:      {facts['float_map']:.3f} in float, {facts['int8_map']:.3f} in int8")
    print(f"Input:    {_input(facts['input'])}")
    if "outputs" in facts:
        print(f"Outputs:  {', '.join(facts['outputs'])}, in this order")
    if "threshold" in facts:
        print(f"Scores:   keep those from {facts['threshold']:g}, which had the best F1")
    file = "the lines of labelmap.txt" if facts["first_class"] == 0 else "label_map.pbtxt"
    print(f"Classes:  count from {facts['first_class']}, like {file}")


def _input(given: Input) -> str:
    if "name" in given:
        batch = given.get("batch") or "batch"
        return f"{given['name']}: uint8 RGB, [{batch}, height, width, 3], of any size"
    if "height" not in given:
        return f"{given['type']}, of any size"
    text = "{type} RGB, {height} high and {width} wide, {layout}, in {range[0]}..{range[1]}"
    if "scale" in given:
        text += " (scale {scale:.6f}, zero point {zero_point})"
    if given["padding"]:
        text += "; keep the aspect ratio, and pad at the bottom and right with {padding[color]}"
    return text.format(**given)
