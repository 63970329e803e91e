"""What the commands do, as functions. `object_detection` offers them by their own names.

TensorFlow is imported by the first call that needs it.
"""

from object_detection.api.evaluating import Scores, compare, evaluate
from object_detection.api.exports import Export, export, load
from object_detection.api.training import Run, train

__all__ = ["Export", "Run", "Scores", "compare", "evaluate", "export", "load", "train"]
