"""Scores one checkpoint of a run folder, as the `evaluate` command does."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import tempfile
from collections.abc import Callable

from object_detection.builders import model_builder
from object_detection.checkpoints import classes, restoring
from object_detection.compat import adapters
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.data.annotations.sources import Options
from object_detection.data.pixel_range import PixelRange
from object_detection.data.records import tfrecord
from object_detection.engine.checks import run_checks
from object_detection.engine.evaluation import eval_data, eval_log
from object_detection.engine.evaluation.evaluator import Evaluator
from object_detection.engine.evaluation.report import Report
from object_detection.engine.evaluation.report_file import ReportFile
from object_detection.engine.run_folder import RunFolder
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.scoreboard import Evaluation
from object_detection.scoring.types import ImageResult

# Takes a description and a total, and yields a function to call after each image.
Progress = Callable[[str, int | None], contextlib.AbstractContextManager[Callable[[], object]]]


@dataclasses.dataclass(frozen=True)
class Request:
    """The arguments of the command."""

    model: str
    checkpoint: str | None = None
    data: str | None = None
    split: str | None = None
    reading: Options = dataclasses.field(default_factory=Options)
    report: str | None = None
    eval_index: int = 0
    overwrite: bool = False

    def report_file(self) -> ReportFile | None:
        return ReportFile(self.report, self.overwrite) if self.report else None


def evaluate_run(request: Request, progress: Progress) -> tuple[int | None, Evaluation]:
    """Returns the checkpoint's step, if it has one, and its scores."""
    report_file = request.report_file()
    folder = RunFolder(request.model)
    pipeline, prefix = folder.pipeline(), folder.checkpoint(request.checkpoint)
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as spool:
        reader = prepare_reader(pipeline, request, scratch)
        pipeline.eval_config.include_metrics_per_category = True
        pipeline.eval_config.retain_original_images = bool(request.report)
        run_checks.before_evaluation(pipeline).report()

        logger.info("Evaluating %s", prefix)
        model = model_builder.build(
            pipeline.model, False, num_additional_channels=reader.num_additional_channels
        )
        averaged = pipeline.eval_config.use_moving_averages
        step = restoring.restore_whole(model, prefix, averaged=averaged)
        classes.require_same(prefix, pipeline)
        evaluator, report = Evaluator(adapters.detector_of(model), pipeline), Report(spool)
        with progress("Images scored", image_count(reader)) as advance:

            def observe(image: ImageResult, batch: int, index: int) -> None:
                advance()
                if request.report:
                    report.add(image)

            evaluation = evaluator.evaluate(observe, math.inf if request.report else 0)
        eval_log.explain(evaluation, said=set())
        if report_file:
            facts = {
                "Checkpoint": prefix + ("" if step is None else f" (step {step:,})"),
                "Data": request.data or ", ".join(reader.tf_record_input_reader.input_path),
            }
            report_file.write(report.page(evaluation, evaluator.painter, facts))
            logger.info("The report is in %s", request.report)
    return step, evaluation


def prepare_reader(
    pipeline: TrainEvalPipelineConfig, request: Request, scratch: str
) -> InputReader:
    """Leaves `pipeline` with just the reader to score, and returns that."""
    readers, reader = pipeline.eval_input_reader, InputReader()
    data = eval_data.of_flags(request.data, request.split, request.reading)
    if not readers and not request.data:
        problem = "Its config has no eval_input_reader."
        raise InputError(problem, place=request.model, fix="Name the data to score with --data.")
    if not 0 <= request.eval_index < max(len(readers), 1):
        problem = f"It counts from 0, and the config has {len(readers)} of eval_input_reader."
        raise InputError(problem, place="--eval_index")
    reader.CopyFrom(readers[request.eval_index] if readers else pipeline.train_input_reader)
    if data:
        reader.label_map_path = reader.label_map_path or pipeline.train_input_reader.label_map_path
        eval_data.redirect(reader, data, scratch, PixelRange.of_model(pipeline.model))
    del readers[:]
    readers.append(reader)
    return readers[0]


def image_count(reader: InputReader) -> int:
    records = tfrecord.count(tfrecord.expand(reader.tf_record_input_reader.input_path))
    return math.ceil(records / max(reader.sample_1_of_n_examples, 1))
