"""Reads .safetensors files with PyTorch's keys and axes. Each backbone names its layers."""

from __future__ import annotations

import safetensors
import safetensors.numpy

from object_detection.checkpoints.pretrained.types import FileWeights, Target, Value
from object_detection.core.errors import InputOSError
from object_detection.nn.backbones.backbone import Backbone
from object_detection.nn.layers import found_in

_KEYS = {
    "kernel": "weight",
    "bias": "bias",
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}


def read(path: str, target: Target) -> FileWeights:
    try:
        arrays = safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputOSError(
            f"It cannot be read as safetensors: {error}.",
            place=path,
            fix="Delete the file, and copy or download it again.",
        ) from None
    values = {}
    # A user's own extractor has no `Backbone`, so nothing in the file is found for it.
    for backbone in found_in([getattr(target.model, "_detector", None)], Backbone):
        for layer in backbone.layers():
            for name, variable in layer.weights.items():
                key = f"{backbone.published_name(layer)}.{_KEYS.get(name)}"
                if (array := arrays.pop(key, None)) is not None:
                    # PyTorch's kernels are [out, in, height, width].
                    array = array.transpose(2, 3, 1, 0) if array.ndim == 4 else array
                    values[id(variable)] = Value(key, array)
    return FileWeights(values, [key for key in arrays if not key.endswith("num_batches_tracked")])
