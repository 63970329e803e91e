"""Internal: adapters between `Detector` and the public `DetectionModel`."""
