"""Lets the `evaluate` command score an export, through the exported file."""

from __future__ import annotations

from object_detection.engine.evaluation import command
from object_detection.engine.evaluation.evaluator import BaseEvaluator, RuntimeEvaluator
from object_detection.inference import export_folder, loading
from object_detection.protos.input_reader_pb2 import InputReader


def export_or_checkpoint(request: command.Request) -> command.Subject:
    path = export_folder.find_model(request.model)
    if path is None:
        return command.checkpoint_of(request)
    model = loading.open_export(path, request.checkpoint)

    def load(reader: InputReader) -> tuple[BaseEvaluator, int | None]:
        return RuntimeEvaluator(model.tiled(), model.pipeline, reader), model.step

    return command.Subject("Model", path, model.pipeline, load)
