"""Compares pretrained weights with a backbone, reports on them, and assigns those that fit."""

from __future__ import annotations

import dataclasses
import os
import pathlib
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from object_detection.checkpoints import finding
from object_detection.checkpoints.pretrained import hub, hub_weights, keras_files, readers
from object_detection.checkpoints.pretrained.origin import Origin
from object_detection.checkpoints.pretrained.readers import FileWeights, Target, Value
from object_detection.core import files, wording
from object_detection.core.errors import InputError
from object_detection.core.model import DetectionModel
from object_detection.protos.train_pb2 import PretrainedBackbone

FIELD = "train_config.pretrained_backbone"

# By the file's ending. Any other path is taken for a TensorFlow checkpoint.
_READERS = {
    ".safetensors": readers.read_safetensors,
    ".h5": keras_files.read,
    ".hdf5": keras_files.read,
    ".keras": keras_files.read,
}
_NAMES_ON_SCREEN = 3

_Pair = tuple[tf.Variable, Value]


@dataclasses.dataclass(frozen=True)
class Match:
    """What `source` has for each variable of a backbone."""

    source: str
    found: list[_Pair]
    mismatched: list[_Pair]
    missing: list[tf.Variable]
    unused: Sequence[str]
    origin: Origin | None = None  # Of weights from Hugging Face.

    @property
    def total(self) -> int:
        return len(self.found) + len(self.mismatched) + len(self.missing)

    def assign(self) -> None:
        hub_weights.assign([(variable, value.array) for variable, value in self.found])

    def summary(self) -> str:
        lines = [f"{self.source} has {len(self.found)} of the backbone's {self.total} variables."]
        for title, items in self._remarks().items():
            examples = f" ({wording.listed(items, _NAMES_ON_SCREEN)})" if items else ""
            lines.append(f"{title}: {len(items)}{examples}.")
        return "\n  ".join(lines)

    def in_full(self) -> str:
        found = [f"{_name(variable)} from {value.key}" for variable, value in self.found]
        sections = [
            "\n  ".join([f"{title}: {len(items)}", *items])
            for title, items in (self._remarks() | {"Found": found}).items()
        ]
        return (
            "\n\n".join([f"Backbone weights from {self.origin or self.source}", *sections]) + "\n"
        )

    def _remarks(self) -> dict[str, Sequence[str]]:
        return {
            "Missing": [_name(variable) for variable in self.missing],
            "Wrong shape": [
                f"{_name(variable)} is {list(variable.shape)} but {key} is {list(array.shape)}"
                for variable, (key, array) in self.mismatched
            ],
            "In the file but not used": self.unused,
        }


def match(model: DetectionModel, config: PretrainedBackbone) -> Match:
    """Reads the weights, and downloads them if need be. The model stays as it is."""
    target = Target(model, _backbone_of(model))
    if config.hub_model:
        path = hub.fetch(config.hub_model)
        weights = readers.read_safetensors(path, target)
        origin = hub.origin_of(config.hub_model, path)
    else:
        weights, origin = _read(config, target), None
    result = Match(config.hub_model or config.weights_path, [], [], [], weights.unused, origin)
    for variable in target.variables:
        if (value := weights.values.get(id(variable))) is None:
            result.missing.append(variable)
        elif tuple(variable.shape) != value.array.shape:
            result.mismatched.append((variable, value))
        elif not np.isfinite(value.array).all():
            problem = f"It holds NaN or infinity in {value.key}."
            raise InputError(problem, place=result.source, fix="Use other weights.")
        else:
            result.found.append((variable, value))
    if weights.foreign is not None and not config.HasField("min_found_fraction"):
        _require_exact_fit(result, weights.foreign)
    if len(result.found) < max(round(config.min_found_fraction * result.total), 1):
        raise InputError(
            f"Too few weights fit. {result.summary()}",
            place=FIELD,
            fix="Use the weights of the config's own backbone. To take just those that fit, lower"
            f" min_found_fraction from {config.min_found_fraction:.3g}.",
        )
    return result


def _require_exact_fit(result: Match, foreign: Sequence[str]) -> None:
    if foreign or len(result.found) < result.total:
        summary = dataclasses.replace(result, unused=foreign).summary()
        raise InputError(
            f"These are not the weights of this backbone. {summary}",
            place=FIELD,
            fix="Use the weights of the config's own backbone. To take just those that fit, set"
            " min_found_fraction.",
        )


def _backbone_of(model: DetectionModel) -> tf.Module:
    try:
        return model.restore_from_objects("classification")["feature_extractor"]
    except (ValueError, KeyError):
        raise InputError(
            "This model has no backbone that a classifier's weights could fill.",
            place=FIELD,
            fix="Remove the block, and use fine_tune_checkpoint.",
        ) from None


def _read(config: PretrainedBackbone, target: Target) -> FileWeights:
    if not config.weights_path:
        raise InputError("It names no weights.", place=FIELD, fix="Set hub_model or weights_path.")
    path = files.native(config.weights_path)
    reader = _READERS.get(pathlib.PurePath(path).suffix.lower())
    if finding.is_darknet(path):
        reader = readers.read_darknet
    if reader is None:
        return readers.read_checkpoint(finding.resolve(path, f"{FIELD}.weights_path"), target)
    if files.is_url(path):
        raise InputError("It is not a local file.", place=path, fix="Copy it to this machine.")
    if not os.path.isfile(path):
        raise files.missing(config.weights_path)
    return reader(path, target)


def _name(variable: tf.Variable) -> str:
    return variable.name.removesuffix(":0")
