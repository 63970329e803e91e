"""Readers of the files that a backbone's weights come in. Keras's has a module of its own."""

from __future__ import annotations

import dataclasses
import functools
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from object_detection.checkpoints import matching
from object_detection.checkpoints.contents import Contents
from object_detection.checkpoints.darknet import weights as darknet_weights
from object_detection.checkpoints.pretrained import pytorch
from object_detection.core.model import DetectionModel
from object_detection.nn.backbones.backbone import Backbone
from object_detection.nn.layers import found_in

# Where a DETR of `transformers` keeps its timm backbone.
_INSIDE_DETR = re.compile(r"^model\.backbone\.(conv_encoder\.)?model\.")


@dataclasses.dataclass(frozen=True)
class Target:
    """A model, and the part of it that a classification checkpoint fills."""

    model: DetectionModel
    backbone: tf.Module

    @functools.cached_property
    def layers(self) -> list[dict[str, tf.Variable]]:
        """The backbone's layers in their order in checkpoints, each with its variables by key."""
        layers: dict[str, dict[str, tf.Variable]] = {}
        root = tf.train.Checkpoint(backbone=self.backbone)
        for path, variable in matching.variables_by_path(root).items():
            layer, _, key = path.rpartition("/")
            layers.setdefault(layer, {})[key] = variable
        return list(layers.values())

    @property
    def variables(self) -> list[tf.Variable]:
        return [variable for layer in self.layers for variable in layer.values()]


class Value(NamedTuple):
    key: str  # What the file calls it.
    array: np.ndarray  # With its axes in TensorFlow's order.


class FileWeights(NamedTuple):
    """What a file has for each variable, by the variable's `id`. Shapes are not yet compared."""

    values: Mapping[int, Value]
    unused: Sequence[str] = ()  # The keys of the file's other values.
    # For a file that must fit exactly, those of `unused` that are of another network.
    foreign: Sequence[str] | None = None


def read_safetensors(path: str, target: Target) -> FileWeights:
    """With PyTorch's keys and axes. Each backbone names its layers."""
    arrays = {_INSIDE_DETR.sub("", key): x for key, x in pytorch.read_tensors(path).items()}
    # A user's own extractor has no `Backbone`, so nothing in the file is found for it.
    backbone = next(found_in([getattr(target.model, "_detector", None)], Backbone), None)
    return FileWeights({}, list(arrays)) if backbone is None else from_pytorch(arrays, backbone)


def from_pytorch(arrays: Mapping[str, np.ndarray], backbone: Backbone) -> FileWeights:
    """What the tensors of a PyTorch network have for each variable of `backbone`."""
    values, unread = {}, dict(arrays)
    for layer in backbone.layers():
        for name, variable in layer.weights.items():
            key = f"{backbone.published_name(layer)}.{pytorch.key_of(name)}"
            if (array := unread.pop(key, None)) is not None:
                values[id(variable)] = Value(key, pytorch.with_our_axes(name, array))
    unused = [key for key in unread if not key.endswith("num_batches_tracked")]
    if backbone.spare_keys is None:
        return FileWeights(values, unused)
    return FileWeights(values, unused, [key for key in unused if not backbone.is_spare(key)])


def read_darknet(path: str, target: Target) -> FileWeights:
    """Of a backbone alone, or of a whole detector."""
    values = darknet_weights.parse(target.model, path).values
    return FileWeights(
        {id(saved.variable): Value(saved.key, saved.array) for saved in values},
        [saved.key for saved in values if saved.part != "backbone"],
    )


def read_checkpoint(prefix: str, target: Target) -> FileWeights:
    """A TensorFlow checkpoint of a classifier, or of a detector."""
    contents, wanted = Contents(prefix), set(map(id, target.variables))

    def keys_under(root: tf.train.Checkpoint) -> dict[int, str]:
        result = matching.match(contents, root)
        pairs = result.matched + result.mismatched
        return {id(pair.variable): pair.key for pair in pairs if id(pair.variable) in wanted}

    keys = max(map(keys_under, _roots(target)), key=len)
    values = {number: Value(key, contents.value(key)) for number, key in keys.items()}
    return FileWeights(values, sorted(set(contents.variable_keys) - set(keys.values())))


def _roots(target: Target) -> list[tf.train.Checkpoint]:
    """The places at which programs save a backbone in a checkpoint."""
    under, backbone = tf.train.Checkpoint, target.backbone
    return [
        under(feature_extractor=backbone),
        under(model=target.model),
        under(model=under(_feature_extractor=under(classification_backbone=backbone))),
        under(model=backbone),
        under(**tf.train.TrackableView.children(backbone)),  # As Keras's save_weights does.
    ]
