"""Internal: the one way in which commands write. docs/files.md has the rules."""

from object_detection.outputs.output import Output

__all__ = ["Output"]
