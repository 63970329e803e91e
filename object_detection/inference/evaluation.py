"""Scores a run's checkpoint, or an export through its file, as the `evaluate` command does."""

from __future__ import annotations

import contextlib
import dataclasses
import math
import os
import tempfile
from collections.abc import Callable
from typing import NamedTuple

from object_detection.builders import model_builder
from object_detection.compat import adapters
from object_detection.core import files, wording
from object_detection.core.errors import InputError
from object_detection.core.log import Progress, logger
from object_detection.data.records import tfrecord
from object_detection.engine.autoconfig.continuing import images_of
from object_detection.engine.checks import runs
from object_detection.engine.evaluation import datasets, logs, report
from object_detection.engine.evaluation.evaluator import BaseEvaluator, Evaluator, RuntimeEvaluator
from object_detection.engine.run_folder import RunFolder
from object_detection.inference import export_folder, loading, trained
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.scoreboard import Evaluation
from object_detection.scoring.types import ImageResult

_MOST_BYTES_SEARCHED = 2**31


@dataclasses.dataclass(frozen=True)
class Request:
    """The arguments of the command."""

    model: str
    checkpoint: str | None = None
    data: datasets.Data | None = None
    report: str | None = None
    eval_index: int = 0
    overwrite: bool = False
    suspects: str | None = None
    observe: Callable[[ImageResult], object] = lambda image: None


class Evaluated(NamedTuple):
    step: int | None
    evaluation: Evaluation
    suspects: list[dict[str, object]]  # Empty unless they or a report were asked for.


class Opened(NamedTuple):
    pipeline: TrainEvalPipelineConfig
    path: str  # Of the checkpoint, or of the exported model.
    is_export: bool
    is_published: bool


def open_model(model: str, checkpoint: str | None) -> Opened:
    """No weights are read yet."""
    if path := loading.find_export(model):
        is_published = "pretrained" in export_folder.read_description(path)
        return Opened(export_folder.read_pipeline(os.path.dirname(path)), path, True, is_published)
    if source := trained.published(model, checkpoint):
        return Opened(source.pipeline, source.prefix, False, True)
    folder = RunFolder(model)
    return Opened(folder.pipeline(), folder.checkpoint(checkpoint), False, False)


def evaluate(request: Request, progress: Progress) -> Evaluated:
    page_file = report.page_file(request.report, request.overwrite) if request.report else None
    list_file, read = None, [request.data.path] if request.data else []
    if request.suspects:
        list_file = report.suspects_file(request.suspects, request.overwrite, read)
    pipeline, path, is_export, is_published = open_model(request.model, request.checkpoint)
    export = loading.open_export(path, request.checkpoint) if is_export else None
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as spool:
        reader = prepare_reader(pipeline, request, scratch)
        if request.data:
            _warn_of_training_images(request.model, pipeline.train_input_reader, reader)
        pipeline.eval_config.include_metrics_per_category = True
        pipeline.eval_config.retain_original_images = False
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
        collected = report.Report(spool) if page_file or list_file else None
        with progress("Images scored", datasets.image_count(reader)) as advance:

            def observe(image: ImageResult, batch: int, index: int) -> None:
                advance()
                request.observe(image)
                if collected:
                    collected.add(image)

            evaluation = evaluator.evaluate(observe, math.inf if page_file else 0, is_published)
        logs.explain(evaluation, said=set())
        suspects = collected.suspect_entries(evaluation.names) if collected else []
        if list_file:
            list_file.write(report.suspects_text(suspects))
            count = wording.counted(len(suspects), "doubtful label")
            logger.info("%s, the likeliest mistakes first, are in %s", count, request.suspects)
        if page_file and collected:
            records = ", ".join(reader.tf_record_input_reader.input_path)
            kind = "Model" if export else "Checkpoint"
            facts = {
                kind: path + ("" if step is None else f" (step {step:,})"),
                "Data": request.data.path if request.data else records,
            }
            photos = (pixels[..., :3] for pixels, _ in datasets.whole_images(pipeline, reader))
            edges = evaluator.painter().keypoint_edges
            page_file.write(collected.page(evaluation, photos, edges, facts))
            logger.info("The report is in %s", request.report)
    return Evaluated(step, evaluation, suspects)


def _warn_of_training_images(model: str, training: InputReader, scored: InputReader) -> None:
    with contextlib.suppress(InputError):  # The training records need not be at hand.
        paths = tfrecord.expand(training.tf_record_input_reader.input_path)
        if any(map(files.is_url, paths)) or sum(map(os.path.getsize, paths)) > _MOST_BYTES_SEARCHED:
            return
        if seen := (images_of(training) or set()) & (images_of(scored) or set()):
            said = "%s trained on %d of these images, so its scores will be too high."
            logger.warning(said, model, len(seen))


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
    elif reader.sample_1_of_n_examples > 1:
        thinned = "The config takes one image in %d. To score them all, name them with --data."
        logger.info(thinned, reader.sample_1_of_n_examples)
    del readers[:]
    readers.append(reader)
    return readers[0]
