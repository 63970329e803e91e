"""Trains, evaluates and exports object detectors from protobuf pipeline configs.

run = object_detection.train("photos", "run", minutes=10)
print(object_detection.evaluate(run).map)
model = object_detection.load(object_detection.export(run, "lite", "tflite"))
"""

import importlib as _importlib
from typing import TYPE_CHECKING

from object_detection.core import not_offered as _not_offered

if TYPE_CHECKING:
    from object_detection.api import compare, evaluate, export, load, train

__all__ = ["compare", "evaluate", "export", "load", "train"]
__version__ = "1.0.0"

_not_offered.advise_on_failed_imports()


def __getattr__(name: str) -> object:
    """Late, so that importing the package costs nothing."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_importlib.import_module(f"{__name__}.api"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
