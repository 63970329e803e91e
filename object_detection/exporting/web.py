"""Writes a folder whose page detects in the browser."""

from __future__ import annotations

from object_detection.builders import tiling_builder
from object_detection.core import files
from object_detection.core.log import logger
from object_detection.exporting import onnx, web_runtime
from object_detection.exporting.job import Job, Written
from object_detection.inference import page, trained
from object_detection.inference.detecting import Loaded
from object_detection.scoring import thresholds


def write(job: Job) -> Written:
    """The page reads the export's own threshold from the description beside the model."""
    runtime = web_runtime.files()  # Before the slow part, as it may need the network.
    written = onnx.write(job)
    if tiling_builder.build(job.pipeline.model):
        logger.warning("This model detects in tiles, and the page gives it each picture whole.")
    names = Loaded(job.pipeline, trained.runtime(written.detector), None).class_names()
    contents = page.files("in_browser.js", names, thresholds.DEFAULT)
    beside = runtime | {"worker.js": page.read("worker.js")}
    for name, content in (contents | {f"web/{name}": beside[name] for name in beside}).items():
        files.write_bytes(job.path.parent / name, content)
    logger.info("To try the page, run `python -m http.server --bind 127.0.0.1` in its folder.")
    return written
