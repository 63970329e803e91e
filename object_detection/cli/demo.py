"""Draw a small data set, train a detector on it, evaluate it, and picture its detections.

It takes about a minute and downloads nothing. Its folder is an example to start from: it holds
records, a label map, a pipeline.config and the run.
"""

from __future__ import annotations

import argparse
import importlib.resources
from pathlib import Path

from object_detection.cli import startup, train
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.engine.training.options import TrainingOptions
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_TRAIN_IMAGES, _HELD_OUT_IMAGES = 600, 64
_IMAGE_SIZE = (256, 256)
_ROWS, _COLUMNS = 2, 4
_MARKER = ".demo"  # Tells the demo's own folder from one with a user's files in it.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", default="demo", help="the folder (default: demo)")


def run(args: argparse.Namespace) -> None:
    folder = _claim(Path(args.out).expanduser())
    startup.load_tensorflow()
    from object_detection.engine import trainer

    pipeline = _prepare(folder)
    options = TrainingOptions(
        checkpoint_every_n=None, evaluate_by_default=True, original_log_lines=args.verbose
    )
    outcome = trainer.train(pipeline, folder / "run", options)
    _draw_detections(pipeline, folder / "run", folder / "detections.png")
    train.print_outcome(outcome, args.json)
    logger.info("Detections on held-out images are in %s.", folder / "detections.png")


def _claim(folder: Path) -> Path:
    if folder.is_dir() and any(folder.iterdir()) and not (folder / _MARKER).exists():
        raise InputError(
            "this folder holds other files", place=str(folder), fix="name a new one with --out"
        )
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).touch()
    return folder


def _prepare(folder: Path) -> TrainEvalPipelineConfig:
    from object_detection.data.drawn_records import write_drawn_records

    logger.info(
        "Drawing %d images to train on and %d to hold out.", _TRAIN_IMAGES, _HELD_OUT_IMAGES
    )
    data = write_drawn_records(folder.resolve(), _TRAIN_IMAGES, _HELD_OUT_IMAGES, size=_IMAGE_SIZE)
    text = (importlib.resources.files("object_detection.cli") / "demo.config").read_text("utf-8")
    pipeline = pipelines.parse(text, place="demo.config")
    readers = (pipeline.train_input_reader, pipeline.eval_input_reader[0])
    for reader, records in zip(readers, (data.train, data.val), strict=True):
        reader.label_map_path = data.label_map
        reader.tf_record_input_reader.input_path.append(records)
    pipelines.save(pipeline, folder / "pipeline.config")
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
