"""Trains, evaluates and exports object detectors from protobuf pipeline configs."""

__version__ = "1.0.0"
