"""What the writer of a format takes and returns."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from object_detection.core.detector import Detector
from object_detection.core.model import DetectionModel
from object_detection.data.pixel_range import PixelRange
from object_detection.export.sample_images import SampleImages
from object_detection.inference.export_folder import Description


class Job(NamedTuple):
    model: DetectionModel
    path: Path  # To write.
    samples: SampleImages
    input_type: str  # Of a SavedModel.
    deep_range: PixelRange | None  # For a format that decodes image files.


class Written(NamedTuple):
    detector: Detector  # The one that the file must agree with.
    description: Description  # How the file is fed and read.
