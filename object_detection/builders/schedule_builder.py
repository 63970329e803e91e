"""Internal: makes a learning-rate schedule from its config, and stretches that config."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable
from typing import Any

from object_detection.config import schedule_checks
from object_detection.core.errors import InputError
from object_detection.nn import schedules
from object_detection.protos import optimizer_pb2, train_pb2


def chosen_optimizer(config: optimizer_pb2.Optimizer) -> Any:
    """The message of the optimizer that `config` names."""
    name = config.WhichOneof("optimizer")
    if name is None:
        raise InputError(
            "No optimizer is chosen.",
            place="train_config.optimizer",
            fix="Add a momentum_optimizer, adam_optimizer or rms_prop_optimizer block.",
        )
    return getattr(config, name)


def build(config: optimizer_pb2.Optimizer) -> schedules.Schedule:
    rate = chosen_optimizer(config).learning_rate
    name = rate.WhichOneof("learning_rate")
    place = f"train_config.optimizer.{config.WhichOneof('optimizer')}.learning_rate"
    if name is None:
        raise InputError(
            "No learning rate is given.",
            place=place,
            fix="Add a block such as constant_learning_rate { learning_rate: 0.001 }.",
        )
    return _BUILDERS[name](getattr(rate, name), f"{place}.{name}")


def _constant(config: optimizer_pb2.ConstantLearningRate, place: str) -> schedules.Schedule:
    return schedules.Constant(config.learning_rate)


def _cosine(config: optimizer_pb2.CosineDecayLearningRate, place: str) -> schedules.Schedule:
    if error := next(schedule_checks.cosine_errors(config, place), None):
        raise error
    return schedules.Cosine(
        config.learning_rate_base,
        config.total_steps,
        config.warmup_learning_rate,
        config.warmup_steps,
        config.hold_base_rate_steps,
    )


def _exponential(
    config: optimizer_pb2.ExponentialDecayLearningRate, place: str
) -> schedules.Schedule:
    if not config.decay_steps:
        raise InputError("decay_steps is 0.", place=place, fix="Set it to 1 or more.")
    return schedules.Exponential(
        config.initial_learning_rate,
        config.decay_steps,
        config.decay_factor,
        config.staircase,
        config.burnin_learning_rate,
        config.burnin_steps,
        config.min_learning_rate,
    )


def _manual(config: optimizer_pb2.ManualStepLearningRate, place: str) -> schedules.Schedule:
    boundaries = tuple(entry.step for entry in config.schedule)
    if not boundaries:
        raise InputError(
            "The schedule is empty.",
            place=place,
            fix="Add schedule { step: ... learning_rate: ... }, or use constant_learning_rate.",
        )
    if any(later <= earlier for earlier, later in itertools.pairwise((0, *boundaries))):
        raise InputError(
            f"The schedule's steps are {list(boundaries)}.",
            place=place,
            fix="Start above 0, where initial_learning_rate holds, and list them in rising order.",
        )
    rates = tuple(entry.learning_rate for entry in config.schedule)
    return schedules.Manual(config.initial_learning_rate, boundaries, rates, config.warmup)


_BUILDERS: dict[str, Callable[..., schedules.Schedule]] = {
    "constant_learning_rate": _constant,
    "cosine_decay_learning_rate": _cosine,
    "exponential_decay_learning_rate": _exponential,
    "manual_step_learning_rate": _manual,
}


def rate_of(config: train_pb2.TrainConfig) -> optimizer_pb2.LearningRate:
    return chosen_optimizer(config.optimizer).learning_rate


def warm_up_steps(config: train_pb2.TrainConfig) -> int:
    rate = rate_of(config)
    manual = rate.manual_step_learning_rate
    if manual.warmup and manual.schedule:
        return manual.schedule[0].step
    if rate.HasField("cosine_decay_learning_rate"):
        return rate.cosine_decay_learning_rate.warmup_steps
    return rate.exponential_decay_learning_rate.burnin_steps


def stretched(
    config: train_pb2.TrainConfig, steps: int, longest_warm_up: int | None = None
) -> train_pb2.TrainConfig:
    """A copy of `config` that goes through its whole schedule in `steps` steps."""
    most = math.inf if longest_warm_up is None else longest_warm_up
    result = train_pb2.TrainConfig()
    result.CopyFrom(config)
    result.num_steps = steps
    rate = rate_of(result)
    factor = steps / (config.num_steps or steps)
    if rate.HasField("cosine_decay_learning_rate"):
        cosine = rate.cosine_decay_learning_rate
        factor = steps / max(cosine.total_steps, 1)
        cosine.total_steps = steps
        cosine.warmup_steps = round(min(cosine.warmup_steps * factor, most))
        cosine.hold_base_rate_steps = round(cosine.hold_base_rate_steps * factor)
    elif rate.HasField("exponential_decay_learning_rate"):
        exponential = rate.exponential_decay_learning_rate
        exponential.decay_steps = _whole_steps(exponential.decay_steps * factor, 1)
        exponential.burnin_steps = _whole_steps(min(exponential.burnin_steps * factor, most), 0)
    elif rate.HasField("manual_step_learning_rate"):
        manual, previous = rate.manual_step_learning_rate, 0
        for entry in manual.schedule:
            step = entry.step * factor
            is_warm_up = manual.warmup and not previous
            previous = entry.step = _whole_steps(
                min(step, most) if is_warm_up else step, previous + 1
            )
    return result


def _whole_steps(steps: float, least: int) -> int:
    return max(least, min(round(steps), 2**31))  # The fields have 32 bits.
