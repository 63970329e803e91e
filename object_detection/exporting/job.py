"""What the writer of a format takes and returns."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from object_detection.core.detector import Detector
from object_detection.core.model import DetectionModel
from object_detection.exporting.sample_images import SampleImages
from object_detection.inference.export_folder import Description
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


class Job(NamedTuple):
    model: DetectionModel
    pipeline: TrainEvalPipelineConfig
    path: Path  # To write.
    samples: SampleImages
    input_type: str  # Of a SavedModel.


class Written(NamedTuple):
    detector: Detector  # The one that the file must agree with.
    description: Description  # How the file is fed and read.
