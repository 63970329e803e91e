"""Detects objects with a trained model, in a run folder or an export of any format.

model = inference.load("run")
result = model.detect("photo.jpg")
print(result.class_names, result.scores, result.boxes)
result.draw().save("found.jpg")

TensorFlow is imported only when a model that needs it is loaded.
"""

from object_detection.inference.detecting import Model
from object_detection.inference.loading import load
from object_detection.inference.results import Detection, Result

__all__ = ["Detection", "Model", "Result", "load"]
