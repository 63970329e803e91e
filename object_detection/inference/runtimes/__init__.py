"""Runs an exported file of any format on one image."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable

import numpy as np

from object_detection.config import export_formats
from object_detection.core.errors import InputError
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.scoring.types import Found

Runtime = Callable[[np.ndarray], Found]  # Takes uint8 RGB [h, w, 3].

EXPORT_AGAIN = "Write it again with `object-detection export`."


def of_export(path: str, pipeline: TrainEvalPipelineConfig) -> Runtime:
    """`path` is an exported file, or a SavedModel's own folder."""
    file_format = export_formats.of_file(path) or export_formats.SAVED_MODEL
    return pkgutil.resolve_name(f"{__name__}.{file_format.runtime}")(path, pipeline)


def unreadable(path: str, error: Exception) -> InputError:
    reason = str(error).strip()[:500]
    return InputError(f"This model cannot be loaded: {reason}", place=path, fix=EXPORT_AGAIN)
