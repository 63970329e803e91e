"""Draw a small data set, train a detector on it, evaluate it, and picture its detections.

It takes about a minute and downloads nothing. Its folder is an example to start from: it holds
records, a label map, a pipeline.config and the run.
"""

from __future__ import annotations

import argparse
import importlib.resources
from pathlib import Path

from object_detection.api.training import run_to_the_end
from object_detection.cli import shared_flags, startup, train
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.engine.training.options import TrainingOptions
from object_detection.outputs import Output, format_v1
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_TRAIN_IMAGES, _HELD_OUT_IMAGES = 600, 64
_IMAGE_SIZE = (256, 256)
_ROWS, _COLUMNS = 2, 4
_CONFIG, _PICTURE = "pipeline.config", "detections.png"
_MARKER = ".demo"  # Tells the demo's own folder from one with a user's files in it.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", default="demo", help="the folder (default: demo)")
    shared_flags.add_overwrite(parser)


def run(args: argparse.Namespace) -> None:
    folder = Path(args.out).expanduser().resolve()
    output = _claim(folder, args.overwrite)
    startup.load_tensorflow()
    pipeline = _prepare(output)
    options = TrainingOptions(
        checkpoint_every_n=None,
        evaluate_by_default=True,
        original_log_lines=args.verbose,
        overwrite=args.overwrite,
    )
    done = run_to_the_end(pipeline, folder / "run", options)
    with output.staging() as draft:
        _draw_detections(pipeline, folder / "run", draft / _PICTURE)
    train.print_run(done, args.json)
    logger.info("Detections on held-out images are in %s.", Path(args.out, _PICTURE))


def _claim(folder: Path, overwrite: bool) -> Output:
    output = Output(folder, overwrite=overwrite, recognises=_is_from_release)
    if output.matching("*") and not (folder / _MARKER).exists() and not overwrite:
        fix = "Name a new one with --out, or add --overwrite."
        raise InputError("This folder holds other files.", place=str(folder), fix=fix)
    output.claim([_CONFIG, _PICTURE, _MARKER])
    return output


def _is_from_release(path: str) -> bool:
    from object_detection.data.records import drawn_records

    folder, name = Path(path).parent, Path(path).name
    if name == _MARKER or not (folder / _MARKER).exists():
        return name == _MARKER and not files.read_bytes(path)
    if name == _CONFIG:
        return format_v1.were_written_together(path, str(folder / "val.record"))
    if name == _PICTURE:
        return format_v1.is_unlisted(str(folder), _CONFIG)
    return drawn_records.recognises(path)


def _prepare(output: Output) -> TrainEvalPipelineConfig:
    from object_detection.data.records import drawn_records

    logger.info(
        "Drawing %d images to train on and %d to hold out.", _TRAIN_IMAGES, _HELD_OUT_IMAGES
    )
    text = (importlib.resources.files("object_detection.cli") / "demo.config").read_text("utf-8")
    pipeline = pipelines.parse(text, place="demo.config")
    output.retire([_PICTURE])
    with output.staging() as draft:
        data = drawn_records.write_drawn_records(
            output, _TRAIN_IMAGES, _HELD_OUT_IMAGES, size=_IMAGE_SIZE
        )
        readers = (pipeline.train_input_reader, pipeline.eval_input_reader[0])
        for reader, records in zip(readers, (data.train, data.val), strict=True):
            reader.label_map_path = data.label_map
            reader.tf_record_input_reader.input_path.append(records)
        pipelines.save(pipeline, draft / _CONFIG)
        (draft / _MARKER).touch()
    return pipeline


def _draw_detections(pipeline: TrainEvalPipelineConfig, run_folder: Path, path: Path) -> None:
    import numpy as np
    from PIL import Image

    from object_detection import inference
    from object_detection.builders import dataset_builder

    model = inference.load(run_folder)
    records = dataset_builder.build(pipeline.eval_input_reader[0]).take(_ROWS * _COLUMNS)
    drawn = [np.asarray(model.detect(record["image"]).draw()) for record in records]
    rows = [np.hstack(drawn[row * _COLUMNS : (row + 1) * _COLUMNS]) for row in range(_ROWS)]
    Image.fromarray(np.vstack(rows)).save(path)
