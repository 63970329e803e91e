"""Makes an optimizer, with its learning rate, from an `Optimizer` message."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import tensorflow as tf
from google.protobuf.message import Message

from object_detection.builders import schedule_builder
from object_detection.core.errors import InputError
from object_detection.nn import optimizers, schedules
from object_detection.protos import optimizer_pb2

_PLACE = "train_config.optimizer"
Rate: TypeAlias = "tf.Tensor | Callable[[], tf.Tensor]"


def build(
    config: optimizer_pb2.Optimizer, global_step: tf.Variable | None = None
) -> tuple[optimizers.Optimizer, list[Rate]]:
    """Returns a legacy Keras optimizer and `[learning_rate]`.

    The rate is a tensor if it is constant. Otherwise it is a function without arguments that
    reads `global_step`, or the optimizer's own count of updates if there is none.
    """
    schedule = schedule_builder.build(config)

    def current_rate() -> tf.Tensor:
        step = optimizer.iterations if global_step is None else global_step
        return schedule(tf.cast(step, tf.float32))

    constant = isinstance(schedule, schedules.Constant)
    rate = schedule(tf.zeros([])) if constant else current_rate
    optimizer: optimizers.Optimizer = _plain_optimizer(config, rate)
    if config.use_moving_average:
        _require_fractions(config, _PLACE, "moving_average_decay")
        optimizer = optimizers.MovingAverage(optimizer, config.moving_average_decay)
    return optimizer, [rate]


def _plain_optimizer(config: optimizer_pb2.Optimizer, rate: Rate) -> optimizers.Optimizer:
    name, chosen = config.WhichOneof("optimizer"), schedule_builder.chosen_optimizer(config)
    place = f"{_PLACE}.{name}"
    shared: dict[str, Any] = {"learning_rate": rate, "rules": _rules(config)}
    if name == "adam_optimizer":
        _require_fractions(chosen, place, "beta_1", "beta_2")
        return optimizers.Adam(
            beta_1=chosen.beta_1, beta_2=chosen.beta_2, epsilon=chosen.epsilon, **shared
        )
    _require_fractions(chosen, place, "momentum_optimizer_value")
    momentum = chosen.momentum_optimizer_value
    if name == "momentum_optimizer":
        return optimizers.Momentum(momentum=momentum, nesterov=chosen.use_nesterov, **shared)
    _require_fractions(chosen, place, "decay")
    return optimizers.RMSProp(rho=chosen.decay, momentum=momentum, epsilon=chosen.epsilon, **shared)


def _rules(config: optimizer_pb2.Optimizer) -> optimizers.ParameterGroups:
    decay = config.weight_decay
    _require_fractions(decay, f"{_PLACE}.weight_decay", "rate")
    undecayed = [_pattern(pattern, "weight_decay.exclude") for pattern in decay.exclude]
    if not decay.include_biases_and_norms:
        undecayed += [optimizers.BIASES, optimizers.NORM_PARAMETERS]
    multipliers = []
    for entry in config.learning_rate_multiplier:
        if not entry.multiplier >= 0:
            raise InputError(
                f"The multiplier is {entry.multiplier:g}.",
                place=f"{_PLACE}.learning_rate_multiplier",
                fix="Give 0 or more.",
            )
        multipliers.append((_pattern(entry.pattern, "learning_rate_multiplier"), entry.multiplier))
    rate = decay.rate if config.HasField("weight_decay") else 0.0
    return optimizers.ParameterGroups(rate, tuple(undecayed), tuple(multipliers))


def _pattern(pattern: str, field: str) -> str:
    return optimizers.checked_pattern(pattern, f"{_PLACE}.{field}")


def _require_fractions(message: Message, place: str, *fields: str) -> None:
    for field in fields:
        if not 0 <= (value := getattr(message, field)) <= 1:
            raise InputError(
                f"The value is {value:g}.", place=f"{place}.{field}", fix="Give one from 0 to 1."
            )
