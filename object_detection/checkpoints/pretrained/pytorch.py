"""How PyTorch names and arranges a layer's tensors, and the safetensors files that hold them."""

from __future__ import annotations

import numpy as np
import safetensors
import tensorflow as tf

from object_detection.core import files
from object_detection.core.errors import InputOSError

# Other variables have the same name on both sides.
_KEYS = {
    "kernel": "weight",
    "depthwise_kernel": "weight",
    "embeddings": "weight",
    "gamma": "weight",
    "beta": "bias",
    "moving_mean": "running_mean",
    "moving_variance": "running_var",
}
# By a variable's name and rank. PyTorch's kernels are [out, in] or [out, in, height, width].
_AXES = {
    ("kernel", 2): (1, 0),
    ("kernel", 4): (2, 3, 1, 0),
    ("depthwise_kernel", 4): (2, 3, 0, 1),
}
_FLOATS = {"F64": tf.float64, "F32": tf.float32, "F16": tf.float16, "BF16": tf.bfloat16}


def key_of(name: str) -> str:
    """The end of the key of the variable that a layer calls `name`."""
    return _KEYS.get(name, name)


def with_our_axes(name: str, array: np.ndarray) -> np.ndarray:
    axes = _AXES.get((name, array.ndim))
    return array.transpose(axes) if axes else array


def read_tensors(path: str) -> dict[str, np.ndarray]:
    """As float32, without the batch norms' counts of steps."""
    fix = "Delete the file, and copy or download it again."
    try:
        stored = safetensors.deserialize(files.read_bytes(path))
    except safetensors.SafetensorError as error:
        problem = f"It cannot be read as safetensors: {error}."
        raise InputOSError(problem, place=path, fix=fix) from None
    tensors = {}
    for key, tensor in sorted(stored, key=lambda pair: pair[0]):
        if key.endswith("num_batches_tracked"):
            continue
        if (dtype := _FLOATS.get(tensor["dtype"])) is None:
            problem = f"{key} has the type {tensor['dtype']}, which is not implemented."
            raise InputOSError(problem, place=path, fix="Use weights that are not quantised.")
        values = np.frombuffer(tensor["data"], dtype.as_numpy_dtype).reshape(tensor["shape"])
        tensors[key] = values.astype(np.float32, copy=False)
    return tensors
