"""Exports a model in each format, and measures it on this machine."""

from __future__ import annotations

import dataclasses
import os
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from object_detection.config import export_formats
from object_detection.core.errors import InputError, RunError
from object_detection.core.log import Progress
from object_detection.exporting import command
from object_detection.exporting.sample_images import SampleImages
from object_detection.inference import loading, trained
from object_detection.inference.runtimes import Runtime

# The web folder holds the ONNX file, and runs in a browser.
FORMATS = [row.name for row in export_formats.FORMATS if row.suppresses and row.name != "web"]

_WARM_UP_CALLS, _SECONDS = 2, 2.0


class Row(NamedTuple):
    """A format without figures has a `problem`. `map` is None without evaluation data."""

    format: str
    bytes: int | None = None
    latency_ms: float | None = None
    map: float | None = None
    problem: str | None = None


def rows(request: command.Request, formats: Sequence[str], progress: Progress) -> Iterator[Row]:
    """`request` names the model and the data."""
    for name in formats:
        export_formats.named(name)
    pipeline = trained.find(request.model, request.checkpoint).pipeline
    with tempfile.TemporaryDirectory() as scratch:
        samples = SampleImages(pipeline, request.data, scratch)
        images, _ = samples.to_compare_on()
        for name in formats:
            one = dataclasses.replace(request, format=name, out=os.path.join(scratch, name))
            try:
                exported = command.export(one, progress)
            except (InputError, RunError) as error:
                yield Row(name, problem=" ".join(str(error).split()))
                continue
            model = loading.open_export(exported.path, None)
            score = exported.description.get("int8_map")
            if score is None:
                score = command.mean_ap(model, samples, name, progress)
            yield Row(name, exported.bytes, _latency_ms(model.run, images), score)


def _latency_ms(run: Runtime, images: Sequence[np.ndarray]) -> float:
    """The median, from pixels to boxes."""
    for _ in range(_WARM_UP_CALLS):
        run(images[0])
    seconds: list[float] = []
    while sum(seconds) < _SECONDS:
        for image in images:
            started = time.perf_counter()
            run(image)
            seconds.append(time.perf_counter() - started)
    return round(1000 * statistics.median(seconds), 2)
