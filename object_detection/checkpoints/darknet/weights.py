"""Darknet's .weights format: a header, then each convolution's values as float32.

The file names no layer and no shape. Only its length tells which layers it holds, and for how many
classes, so it is always read against a model.
"""

from __future__ import annotations

import dataclasses
import itertools
import os
import struct
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.checkpoints.darknet import network as networks
from object_detection.checkpoints.darknet.network import Convolution, Network
from object_detection.config.families.yolo import CHANNELS_BEFORE_CLASSES
from object_detection.config.yolo_anchors import PER_SCALE
from object_detection.core import files
from object_detection.core.errors import InputAssertionError, InputError, InputOSError
from object_detection.core.model import DetectionModel
from object_detection.core.wording import counted

MAX_BYTES = 2 * 2**30  # YOLOv3 takes 248 MB.

# The version's three numbers, then how many images training has seen: in 32 bits before 0.2.
_HEADER, _OLD_HEADER = struct.Struct("<3iq"), struct.Struct("<4i")
_FLOAT = np.dtype("<f4")
# The published files, by their number of values.
_PUBLISHED = {
    62_001_757: "YOLOv3 for 80 classes (yolo_darknet53)",
    40_620_640: "the Darknet-53 backbone (yolo_darknet53)",
    8_858_734: "YOLOv3-tiny for 80 classes (yolo_darknet_tiny)",
}


class Saved(NamedTuple):
    """What a file has for one variable."""

    variable: tf.Variable
    key: str
    array: np.ndarray  # With its axes in TensorFlow's order.
    part: str


@dataclasses.dataclass(frozen=True)
class Weights:
    """A file's values, laid out for a model."""

    path: str
    network: Network
    values: list[Saved]
    num_classes: int | None  # None if the file ends before the layers that predict.

    def require_whole(self, fix: str) -> None:
        """Raises unless the file has every variable of the model, in its shape."""
        classes = counted(self.network.num_classes, "class")
        if self.num_classes is None:
            problem = "It holds only the first layers of a network, not a whole detector."
        elif self.num_classes != self.network.num_classes:
            problem = (
                f"It holds YOLOv3 for {counted(self.num_classes, 'class')}, but the config builds"
                f" it for {classes}."
            )
            fix = f"Set num_classes to {self.num_classes}, or {fix[0].lower()}{fix[1:-1]}."
        elif any(saved.array.shape != tuple(saved.variable.shape) for saved in self.values):
            problem = f"It holds {PER_SCALE} anchors a scale, unlike the config."
        else:
            return
        raise InputAssertionError(problem, place=self.path, fix=fix)


def read_weights(
    model: DetectionModel, path: files.PathLike, *, backbone_only: bool = False
) -> None:
    """Fills a model from a whole file, or its backbone from any file that has one.

    If the file does not fit, an `InputError` is raised and the model stays as it is.
    """
    weights = parse(model, path)
    values = weights.values
    if not backbone_only:
        weights.require_whole("Use the weights of the config's own model.")
    else:
        values = [saved for saved in values if saved.part == "backbone"]
        if len(values) < len(_backbone_variables(weights.network)):
            fix = "Name it in fine_tune_checkpoint, which takes the layers that there are."
            raise InputAssertionError("It ends inside the backbone.", place=weights.path, fix=fix)
    assign(values)


def write_weights(
    model: DetectionModel, path: files.PathLike, *, backbone_only: bool = False
) -> None:
    """Writes a whole model as in yolov3.weights, or its backbone as in darknet53.conv.74."""
    chunks = [_HEADER.pack(0, 2, 0, 0)]
    for layer in networks.of_model(model).convolutions:
        if layer.part == "backbone" or not backbone_only:
            *vectors, kernel = (variable.numpy() for variable in _variables(layer).values())
            arrays = [*vectors, kernel.transpose(3, 2, 0, 1)]
            chunks += [array.astype(_FLOAT).tobytes() for array in arrays]
    files.write_bytes(path, b"".join(chunks))


def assign(values: list[Saved]) -> None:
    for saved in values:
        saved.variable.assign(saved.array)


def parse(model: DetectionModel, path: files.PathLike) -> Weights:
    """Reads and checks every value, and leaves the model as it is."""
    path = os.fspath(path)
    network, floats = networks.of_model(model, path), read_values(path)
    filters, num_classes = _fit(network, len(floats), path)
    values, position = [], 0
    for layer, count in zip(network.convolutions, filters, strict=False):
        for name, variable in _variables(layer).items():
            shape = (*variable.shape[:-1], count)
            array = floats[position:][: int(np.prod(shape))]
            position += len(array)
            key = f"layer {layer.section} {name}"
            if not np.isfinite(array).all() or (name == "rolling_variance" and array.min() < 0):
                raise InputError(
                    f"A value of {key} is not finite, or is a negative variance.",
                    place=path,
                    fix="Use other weights: these have diverged, or are another network's.",
                )
            if name == "weights":
                array = array.reshape(count, shape[2], *shape[:2]).transpose(2, 3, 1, 0)
            values.append(Saved(variable, key, array, layer.part))
    return Weights(path, network, values, num_classes)


def read_values(path: str) -> np.ndarray:
    """All that follows the header."""
    content = files.read_bytes(path, MAX_BYTES)
    if len(content) > _HEADER.size:
        major, minor, *_ = _HEADER.unpack_from(content)
        start = _HEADER.size if (major, minor) >= (0, 2) else _OLD_HEADER.size
        if 0 <= major < 1000 and 0 <= minor < 1000:
            if len(content) % _FLOAT.itemsize == 0:
                return np.frombuffer(content, _FLOAT, offset=start)
            raise InputOSError("It is cut off.", place=path, fix="Copy or download it again.")
    raise InputOSError(
        "It is not a file of Darknet weights.",
        place=path,
        fix="Download it again: a failed download can leave an empty file or a web page.",
    )


def describe(count: int) -> str:
    """What a file with this many values holds, as far as that can be told without a model."""
    known = _PUBLISHED.get(count)
    return f"{count:,} values" + (f", which is {known}" if known else "")


def _variables(layer: Convolution) -> dict[str, tf.Variable]:
    """In the file's order, under Darknet's names."""
    conv, norm = layer.conv, layer.norm
    if norm is None:
        return {"biases": conv.bias, "weights": conv.kernel}
    statistics = {"rolling_mean": norm.mean, "rolling_variance": norm.variance}
    return {"biases": norm.beta, "scales": norm.gamma, **statistics, "weights": conv.kernel}


def _backbone_variables(network: Network) -> list[tf.Variable]:
    return [v for layer in network.of_part("backbone") for v in _variables(layer).values()]


def _per_filter(layer: Convolution) -> int:
    return sum(variable.shape[:-1].num_elements() for variable in _variables(layer).values())


def _fit(network: Network, count: int, path: str) -> tuple[list[int], int | None]:
    """The filters of each layer in a file of `count` values, and its number of classes."""
    layers = network.convolutions
    filters = [layer.conv.out_channels for layer in layers]
    sizes = [number * _per_filter(layer) for number, layer in zip(filters, layers, strict=True)]
    outputs = [index for index, layer in enumerate(layers) if layer.norm is None]
    ends = list(itertools.accumulate(sizes[: outputs[0]]))
    if count in ends:
        return filters[: ends.index(count) + 1], None

    in_outputs = count - sum(sizes) + sum(sizes[index] for index in outputs)
    for anchors in network.anchors, [PER_SCALE] * len(outputs):
        by_layer = dict(zip(outputs, anchors, strict=True))
        per_channel = sum(number * _per_filter(layers[index]) for index, number in by_layer.items())
        channels, rest = divmod(in_outputs, per_channel)
        if not rest and channels > CHANNELS_BEFORE_CLASSES:
            filters = [
                by_layer.get(index, 0) * channels or own for index, own in enumerate(filters)
            ]
            return filters, channels - CHANNELS_BEFORE_CLASSES
    backbone = sum(variable.shape.num_elements() for variable in _backbone_variables(network))
    raise InputAssertionError(
        f"It holds {describe(count)}. The config's network has {sum(sizes):,}, of which"
        f" {backbone:,} are its backbone's, and no other number of classes fits.",
        place=path,
        fix="Set feature_extractor's type and depth_multiplier to the file's, or if it was cut off,"
        " download it again.",
    )
