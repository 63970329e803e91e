"""Detects objects with a trained model, in a run folder or an export of any format.

model = inference.load("run")
result = model.detect("photo.jpg")
print(result.class_names, result.scores, result.boxes)
result.draw().save("found.jpg")
"""

from object_detection.export.predictor import Model, load
from object_detection.export.results import Result

__all__ = ["Model", "Result", "load"]
