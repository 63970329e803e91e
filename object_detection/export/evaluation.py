"""Scores an export through the exported file, as the `evaluate` command does."""

from __future__ import annotations

import tempfile

from object_detection.core.log import logger
from object_detection.engine.checks import run_checks
from object_detection.engine.evaluation import eval_log, run_evaluation
from object_detection.engine.evaluation.pictures import Painter
from object_detection.engine.evaluation.report import Report
from object_detection.engine.evaluation.run_evaluation import Progress, Request
from object_detection.export import examples, folder
from object_detection.inference import loading
from object_detection.scoring.scoreboard import Evaluation
from object_detection.scoring.types import ImageResult


def evaluate(request: Request, progress: Progress) -> tuple[int | None, Evaluation]:
    """Scores a run or an export. Returns the step, if it is known, and the scores."""
    path = folder.find_model(request.model)
    if path is None:
        return run_evaluation.evaluate_run(request, progress)
    report_file = request.report_file()
    model = loading.open_export(path, request.checkpoint)
    pipeline = model.pipeline
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as spool:
        reader = run_evaluation.prepare_reader(pipeline, request, scratch)
        pipeline.eval_config.include_metrics_per_category = True
        run_checks.before_evaluation(pipeline).report()
        logger.info("Evaluating %s", path)
        report = Report(spool)
        with progress("Images scored", run_evaluation.image_count(reader)) as advance:

            def observe(image: ImageResult) -> None:
                advance()
                if request.report:
                    report.add(image)

            evaluation = examples.score(model.tiled(), pipeline, reader, observe)
        eval_log.explain(evaluation, said=set())
        if report_file:
            data = request.data or ", ".join(reader.tf_record_input_reader.input_path)
            painter = Painter(evaluation.names, keypoint_edges=model.keypoint_edges)
            report_file.write(report.page(evaluation, painter, {"Model": path, "Data": data}))
            logger.info("The report is in %s", request.report)
    return model.step, evaluation
