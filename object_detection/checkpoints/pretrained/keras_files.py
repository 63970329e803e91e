"""Reads the weights files of Keras: .h5, .weights.h5 and .keras.

Their layers have names of their own, so they are matched by kind and order: the file's third batch
norm fills the backbone's third.
"""

from __future__ import annotations

import collections
import contextlib
import re
import zipfile
from collections.abc import Iterator, Sequence
from typing import IO

import h5py

from object_detection.checkpoints.pretrained.readers import FileWeights, Target, Value
from object_detection.core.errors import InputOSError


def read(path: str, target: Target) -> FileWeights:
    try:
        with _opened(path) as file:
            saved = list(_numbered_layers(file) if "layers" in file else _listed_layers(file))
    except (OSError, KeyError, zipfile.BadZipFile) as error:
        raise InputOSError(
            f"It cannot be read as the weights of a Keras model: {error}.",
            place=path,
            fix="Copy the file again, or write it with the model's `save_weights`.",
        ) from None
    waiting: dict[str, collections.deque[list[Value]]] = collections.defaultdict(collections.deque)
    for layer in filter(None, saved):
        waiting[_kind([value.array.shape for value in layer])].append(layer)
    values: dict[int, Value] = {}
    for own in target.layers:
        variables = list(own.values())
        if queue := waiting[_kind([variable.shape for variable in variables])]:
            # What is optional comes last in a convolution (the bias), and first in a norm.
            step = -1 if "moving_mean" in own else 1
            values.update(zip(map(id, variables[::step]), queue.popleft()[::step], strict=False))
    used = {value.key for value in values.values()}
    return FileWeights(
        values, [value.key for layer in saved for value in layer if value.key not in used]
    )


def _kind(shapes: Sequence[Sequence[int]]) -> str:
    ranks = [len(shape) for shape in shapes]
    if ranks[0] == 4:
        is_depthwise = shapes[0][-1] == 1
        return "separable" if ranks.count(4) == 2 else "depthwise" if is_depthwise else "plain"
    return "norm" if set(ranks) == {1} else "other"


@contextlib.contextmanager
def _opened(path: str) -> Iterator[h5py.File]:
    with contextlib.ExitStack() as stack:
        source: str | IO[bytes] = path
        if path.lower().endswith(".keras"):
            archive = stack.enter_context(zipfile.ZipFile(path))
            source = stack.enter_context(archive.open("model.weights.h5"))
        yield stack.enter_context(h5py.File(source, "r"))


def _listed_layers(file: h5py.File) -> Iterator[list[Value]]:
    """The older format lists layers, and each layer its weights, in attributes."""
    group = file.get("model_weights", file)
    for name in group.attrs["layer_names"]:
        arrays = (group[name][key] for key in group[name].attrs["weight_names"])
        yield [Value(array.name, array[()]) for array in arrays]


def _numbered_layers(file: h5py.File) -> Iterator[list[Value]]:
    """The newer one counts the layers of each class: `conv2d`, `conv2d_1` and so on."""

    def number(name: str) -> int:
        found = re.search(r"_(\d+)$", name)
        return int(found[1]) if found else 0

    for name in sorted(file["layers"], key=number):
        arrays = file["layers"][name].get("vars", {})
        yield [Value(arrays[key].name, arrays[key][()]) for key in sorted(arrays, key=int)]
