"""The models that a user can name."""

from object_detection.config.support import EXTRACTORS, METRICS, unsupported

__all__ = ["EXTRACTORS", "METRICS", "unsupported"]
