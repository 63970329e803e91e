"""Fills a whole detector from the model.safetensors of a folder in the format of `transformers`."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import tensorflow as tf

from object_detection.core.errors import InputAssertionError, InputError
from object_detection.core.model import DetectionModel

Values = list[tuple[tf.Variable, np.ndarray]]


def read(model: DetectionModel, path: str, sources: Mapping[int, int] | None = None) -> Values:
    """The value for each variable. The model stays as it is.

    With `sources`, the classes may differ: each of its ids takes the rows of that id in the file.
    """
    read_weights = getattr(getattr(model, "_detector", None), "read_hub_weights", None)
    if read_weights is None:
        raise InputAssertionError(
            "These are the weights of another family of detectors than the config builds.",
            place=path,
            fix="Give them to `init` or `train` as --model, which writes a config that fits.",
        )
    values: Values = read_weights(path, sources)
    for variable, array in values:
        if not np.isfinite(array).all():
            problem = f"It holds NaN or infinity for {variable.name.removesuffix(':0')}."
            raise InputError(problem, place=path, fix="Use other weights.")
    return values


def assign(values: Values) -> None:
    for variable, array in values:
        variable.assign(array.astype(variable.dtype.as_numpy_dtype, copy=False))
