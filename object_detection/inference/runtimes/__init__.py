"""Runs an exported file of any format on one image. Only a SavedModel imports TensorFlow."""

from __future__ import annotations

import functools
import pkgutil
import queue
import threading
from collections.abc import Callable

import numpy as np

from object_detection.config import export_formats
from object_detection.core import parallel
from object_detection.core.errors import InputError
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.types import Found

Runtime = Callable[[np.ndarray], Found]  # Takes uint8 RGB [h, w, 3].

EXPORT_AGAIN = "Write it again with `object-detection export`."

_LONE_CALLS = 8  # After so many in a row, the next is expected to come alone too.


def format_of(path: str) -> export_formats.Format:
    """`path` is an exported file, or a SavedModel's own folder."""
    return export_formats.of_file(path) or export_formats.SAVED_MODEL


def of_export(path: str, pipeline: TrainEvalPipelineConfig) -> Runtime:
    """Several threads may call the result at once."""
    row = format_of(path)
    load = functools.partial(pkgutil.resolve_name(f"{__name__}.{row.runtime}"), path, pipeline)
    return load() if row == export_formats.SAVED_MODEL else Shared(load)


class Shared:
    """A lone call gets all cores. Calls that overlap get a few each, which does more a second.

    `load` takes a number of threads, and returns a runtime for one call at a time.
    """

    def __init__(self, load: Callable[[int], Runtime]) -> None:
        self._load, self._lock = load, threading.Lock()
        self._wide = load(parallel.cores())
        self._narrow = queue.LifoQueue[Runtime | None]()  # Each is loaded when first needed.
        for _ in range(parallel.streams()):
            self._narrow.put(None)
        self._running, self._lone_calls = 0, _LONE_CALLS

    def __call__(self, image: np.ndarray) -> Found:
        with self._lock:
            self._lone_calls = 0 if self._running else self._lone_calls + 1
            self._running += 1
            is_alone = self._lone_calls > _LONE_CALLS
        try:
            return self._wide(image) if is_alone else self._run_narrow(image)
        finally:
            with self._lock:
                self._running -= 1

    def _run_narrow(self, image: np.ndarray) -> Found:
        run = self._narrow.get()
        try:
            run = run or self._load(parallel.cores() // parallel.streams())
            return run(image)
        finally:
            self._narrow.put(run)


def unreadable(path: str, error: Exception) -> InputError:
    reason = str(error).strip()[:500]
    return InputError(f"This model cannot be loaded: {reason}", place=path, fix=EXPORT_AGAIN)
