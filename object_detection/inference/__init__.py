"""Detects objects with a trained model, in a run folder or an export of any format.

model = inference.load("run")
result = model.detect("photo.jpg")
print(result.class_names, result.scores, result.boxes)
result.draw().save("found.jpg")
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from object_detection.inference.predictor import Model, load
    from object_detection.inference.results import Result

__all__ = ["Model", "Result", "load"]


def __getattr__(name: str) -> object:
    # Late, so that `predict` can refuse its arguments before TensorFlow loads.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from object_detection.inference import predictor, results

    return getattr(results if name == "Result" else predictor, name)
