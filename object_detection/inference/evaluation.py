"""Scores a run's checkpoint, or an export through its file, as the `evaluate` command does."""

from __future__ import annotations

import dataclasses
import math
import tempfile

from object_detection.builders import model_builder
from object_detection.compat import adapters
from object_detection.core.errors import InputError
from object_detection.core.log import Progress, logger
from object_detection.engine.checks import runs
from object_detection.engine.evaluation import datasets, logs
from object_detection.engine.evaluation.evaluator import BaseEvaluator, Evaluator, RuntimeEvaluator
from object_detection.engine.evaluation.report import Report, ReportFile
from object_detection.engine.run_folder import RunFolder
from object_detection.inference import loading, trained
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.scoreboard import Evaluation
from object_detection.scoring.types import ImageResult


@dataclasses.dataclass(frozen=True)
class Request:
    """The arguments of the command."""

    model: str
    checkpoint: str | None = None
    data: datasets.Data | None = None
    report: str | None = None
    eval_index: int = 0
    overwrite: bool = False


def evaluate(request: Request, progress: Progress) -> tuple[int | None, Evaluation]:
    """Returns the step, if it is known, and the scores."""
    report_file = ReportFile(request.report, request.overwrite) if request.report else None
    export, is_published = None, False
    if path := loading.find_export(request.model):
        export = loading.open_export(path, request.checkpoint)
        pipeline, is_published = export.pipeline, export.is_published
    elif source := trained.published(request.model, request.checkpoint):
        pipeline, path, is_published = source.pipeline, source.prefix, True
    else:
        folder = RunFolder(request.model)
        pipeline, path = folder.pipeline(), folder.checkpoint(request.checkpoint)
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as spool:
        reader = prepare_reader(pipeline, request, scratch)
        pipeline.eval_config.include_metrics_per_category = True
        pipeline.eval_config.retain_original_images = bool(request.report)
        runs.before_evaluation(pipeline).report()

        logger.info("Evaluating %s", path)
        if export:
            evaluator: BaseEvaluator = RuntimeEvaluator(export.tiled(), pipeline, reader)
            step = export.step
        else:
            channels = reader.num_additional_channels
            model = model_builder.build(pipeline.model, False, num_additional_channels=channels)
            step = trained.restore(model, pipeline, path)
            evaluator = Evaluator(adapters.detector_of(model), pipeline)
        report = Report(spool)
        with progress("Images scored", datasets.image_count(reader)) as advance:

            def observe(image: ImageResult, batch: int, index: int) -> None:
                advance()
                if request.report:
                    report.add(image)

            evaluation = evaluator.evaluate(
                observe, math.inf if request.report else 0, is_published
            )
        logs.explain(evaluation, said=set())
        if report_file:
            records = ", ".join(reader.tf_record_input_reader.input_path)
            kind = "Model" if export else "Checkpoint"
            facts = {
                kind: path + ("" if step is None else f" (step {step:,})"),
                "Data": request.data.path if request.data else records,
            }
            report_file.write(report.page(evaluation, evaluator.painter(), facts))
            logger.info("The report is in %s", request.report)
    return step, evaluation


def prepare_reader(
    pipeline: TrainEvalPipelineConfig, request: Request, scratch: str
) -> InputReader:
    """Leaves `pipeline` with just the reader to score, and returns that."""
    readers, reader = pipeline.eval_input_reader, InputReader()
    if not readers and not request.data:
        problem = "Its config has no eval_input_reader."
        raise InputError(problem, place=request.model, fix="Name the data to score with --data.")
    if not 0 <= request.eval_index < max(len(readers), 1):
        problem = f"It counts from 0, and the config has {len(readers)} of eval_input_reader."
        raise InputError(problem, place="--eval_index")
    reader.CopyFrom(readers[request.eval_index] if readers else pipeline.train_input_reader)
    if request.data:
        datasets.redirect(reader, request.data, pipeline, scratch)
    elif not reader.tf_record_input_reader.input_path:
        problem = "Its config names no records."
        raise InputError(problem, place=request.model, fix="Name the data to score with --data.")
    del readers[:]
    readers.append(reader)
    return readers[0]
