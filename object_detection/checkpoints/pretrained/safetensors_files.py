"""Reads .safetensors files whose keys and axes are those of timm's and torchvision's ResNets."""

from __future__ import annotations

import re

import safetensors
import safetensors.numpy

from object_detection.checkpoints.pretrained.types import Offer, Target, Value
from object_detection.core.errors import InputOSError

_LAYER = re.compile(
    r"/resnet\d+/(?P<unit>layer\d/\d+/)?(conv(?P<number>\d)|downsample)(?P<norm>/BatchNorm)?/\w+:"
)
_KEYS = {
    "kernel": "weight",
    "bias": "bias",
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}


def read(path: str, target: Target) -> Offer:
    try:
        arrays = safetensors.numpy.load_file(path)
    except (safetensors.SafetensorError, TypeError) as error:
        raise InputOSError(
            f"It cannot be read as safetensors: {error}.",
            place=path,
            fix="Delete the file, and copy or download it again.",
        ) from None
    values = {}
    for layer in target.layers:
        for name, variable in layer.items():
            key = f"{_layer_key(variable.name)}.{_KEYS.get(name)}"
            if (array := arrays.pop(key, None)) is not None:
                # PyTorch's kernels are [out, in, height, width].
                array = array.transpose(2, 3, 1, 0) if array.ndim == 4 else array
                values[id(variable)] = Value(key, array)
    return Offer(values, [key for key in arrays if not key.endswith("num_batches_tracked")])


def _layer_key(variable_name: str) -> str | None:
    found = _LAYER.search(variable_name)
    if found is None:
        return None
    unit = (found["unit"] or "").replace("/", ".")
    if found["number"]:
        return f"{unit}{'bn' if found['norm'] else 'conv'}{found['number']}"
    return f"{unit}downsample.{1 if found['norm'] else 0}"
