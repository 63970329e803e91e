"""Which variables train or are frozen, and which batch norms are frozen or synchronised."""

from __future__ import annotations

import collections
from collections.abc import Sequence

import tensorflow as tf
import tf_keras

from object_detection.core import wording
from object_detection.core.detector import Detector
from object_detection.core.errors import InputError, raise_together
from object_detection.core.model import DetectionModel
from object_detection.nn import layers, optimizers
from object_detection.nn.optimizers import ParameterGroups
from object_detection.protos import train_pb2

_EXAMPLE_NAMES = 6


def trained_variables(config: train_pb2.TrainConfig, detector: Detector) -> list[tf.Variable]:
    """Those that `update_trainable_variables` lists, less those of `freeze_variables`.

    A pattern that matches nothing is a fault, as a typing error would go unnoticed.
    """
    fields = {
        "freeze_variables": config.freeze_variables,
        "update_trainable_variables": config.update_trainable_variables,
        "optimizer.weight_decay.exclude": config.optimizer.weight_decay.exclude,
        "optimizer.adam_optimizer.muon_variables": config.optimizer.adam_optimizer.muon_variables,
        "optimizer.learning_rate_multiplier": [
            entry.pattern for entry in config.optimizer.learning_rate_multiplier
        ],
    }
    errors = []
    for field, patterns in fields.items():
        for pattern in filter(None, patterns):
            optimizers.checked_pattern(pattern, f"train_config.{field}")
            if not any(optimizers.matches(variable, [pattern]) for variable in detector.variables):
                errors.append(_unmatched(pattern, f"train_config.{field}", detector.variables))
    raise_together(errors)
    trained = [v for v in detector.trainable_variables if not _is_frozen(config, v)]
    if not trained:
        raise InputError(
            "No variable is left to train.",
            place="train_config.freeze_variables",
            fix=f"Freeze less. {_examples(detector.variables)}",
        )
    return trained


def averaged_variables(detector: Detector) -> list[tf.Variable]:
    """The trainable ones, and those of our layers that a script froze by `trainable = False`."""
    parts = detector.layers() if isinstance(detector, layers.Module) else []
    frozen = [layer for layer in parts if layer.trackable() is None and not layer.trainable]
    switched_off = [
        variable for layer in frozen for variable in layer.variables if variable.trainable
    ]
    return [*detector.trainable_variables, *switched_off]


def _is_frozen(config: train_pb2.TrainConfig, variable: tf.Variable) -> bool:
    wanted = [pattern for pattern in config.update_trainable_variables if pattern]
    if wanted and not optimizers.matches(variable, wanted):
        return True
    return optimizers.matches(variable, filter(None, config.freeze_variables))


def freeze_statistics(
    config: train_pb2.TrainConfig, model: DetectionModel, detector: Detector
) -> None:
    """Batch norms whose variables are all frozen use, and so keep, their stored statistics."""
    if not (config.freeze_variables or config.update_trainable_variables):
        return
    for norm in layers.found_in([detector], layers.BatchNorm):
        norm.frozen |= all(_is_frozen(config, variable) for variable in norm.variables)
    for holder in _users_modules(model, detector):
        for layer in holder.submodules if isinstance(holder, tf.Module) else ():
            if isinstance(layer, tf_keras.layers.BatchNormalization):
                layer.trainable &= not all(_is_frozen(config, weight) for weight in layer.weights)


def has_synchronized_norms(model: DetectionModel, detector: Detector) -> bool:
    if any(n.synchronized and not n.frozen for n in layers.found_in([detector], layers.BatchNorm)):
        return True
    return any(
        getattr(layer, "synchronized", False) and getattr(layer, "trainable", True)
        for holder in _users_modules(model, detector)
        for layer in tf.train.TrackableView(holder).descendants()
    )


def _users_modules(model: DetectionModel, detector: Detector) -> list[tf.Module]:
    """The parts of a model that a user wrote: all of it, or such as its feature extractor."""
    return layers.wrapped_objects(detector) if isinstance(detector, layers.Module) else [model]


def describe(detector: Detector, trained: Sequence[tf.Variable], rules: ParameterGroups) -> str:
    values = sum(variable.shape.num_elements() for variable in trained)
    frozen = len(detector.trainable_variables) - len(trained)
    groups = [f"{len(trained)} train ({values:,} values), {frozen} frozen"]
    if rules.weight_decay:
        decayed = sum(bool(rules.decay_of(variable)) for variable in trained)
        groups.append(
            f"{decayed} with weight decay {rules.weight_decay:g}, {len(trained) - decayed} without"
        )
    if rules.rate_multipliers:
        counts = collections.Counter(map(rules.multiplier_of, trained))
        groups.append(", ".join(f"{n} at {m:g} times the rate" for m, n in sorted(counts.items())))
    if rules.muon_variables:
        groups.append(f"{sum(map(rules.takes_muon, trained))} by Muon")
    return f"Variables: {'; '.join(groups)}."


def _unmatched(pattern: str, place: str, variables: Sequence[tf.Variable]) -> InputError:
    parts = {part for variable in variables for part in optimizers.name_of(variable).split("/")}
    nearest = wording.nearest(pattern.strip(".*^$"), parts)
    fix = f'Did you mean "{nearest}"?' if nearest else "Correct it or remove it."
    return InputError(
        f'"{pattern}" matches no variable.', place=place, fix=f"{fix} {_examples(variables)}"
    )


def _examples(variables: Sequence[tf.Variable]) -> str:
    names = [optimizers.name_of(variable) for variable in variables if variable.trainable]
    stride = max(1, (len(names) - 1) // (_EXAMPLE_NAMES - 1))
    shown = names[::stride][:_EXAMPLE_NAMES]
    return "The names look like:" + "".join(f"\n    {name}" for name in shown)
