"""Makes an optimizer, with its learning rate, from an `Optimizer` message."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import tensorflow as tf

from object_detection.builders import schedule_builder
from object_detection.config import schema
from object_detection.nn import optimizers
from object_detection.nn.optimizers import checked_pattern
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

    constant = schema.chosen(config, _PLACE)[1].learning_rate.HasField("constant_learning_rate")
    rate = schedule(tf.zeros([])) if constant else current_rate
    optimizer: optimizers.Optimizer = _plain_optimizer(config, rate)
    if config.use_moving_average:
        optimizer = optimizers.MovingAverage(optimizer, config.moving_average_decay)
    return optimizer, [rate]


def _plain_optimizer(config: optimizer_pb2.Optimizer, rate: Rate) -> optimizers.Optimizer:
    name, chosen = schema.chosen(config, _PLACE)
    shared: dict[str, Any] = {"learning_rate": rate, "rules": _rules(config)}
    if name == "adam_optimizer":
        return optimizers.Adam(
            beta_1=chosen.beta_1, beta_2=chosen.beta_2, epsilon=chosen.epsilon, **shared
        )
    momentum = chosen.momentum_optimizer_value
    if name == "momentum_optimizer":
        return optimizers.Momentum(momentum=momentum, nesterov=chosen.use_nesterov, **shared)
    return optimizers.RMSProp(rho=chosen.decay, momentum=momentum, epsilon=chosen.epsilon, **shared)


def _rules(config: optimizer_pb2.Optimizer) -> optimizers.ParameterGroups:
    decay = config.weight_decay
    undecayed = [checked_pattern(p, f"{_PLACE}.weight_decay.exclude") for p in decay.exclude]
    if not decay.include_biases_and_norms:
        undecayed += [optimizers.BIASES, optimizers.NORM_PARAMETERS]
    multipliers = [
        (checked_pattern(entry.pattern, f"{_PLACE}.learning_rate_multiplier"), entry.multiplier)
        for entry in config.learning_rate_multiplier
    ]
    rate = decay.rate if config.HasField("weight_decay") else 0.0
    place = f"{_PLACE}.adam_optimizer.muon_variables"
    muon = [checked_pattern(pattern, place) for pattern in config.adam_optimizer.muon_variables]
    return optimizers.ParameterGroups(
        rate, tuple(undecayed), tuple(multipliers), tuple(filter(None, muon))
    )
