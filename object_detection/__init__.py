"""Trains, evaluates and exports object detectors from protobuf pipeline configs."""

from object_detection.core import not_offered as _not_offered

__version__ = "1.0.0"

_not_offered.advise_on_failed_imports()
