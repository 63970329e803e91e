"""Internal: makes a learning-rate schedule from its config, and stretches that config."""

from __future__ import annotations

import math
from collections.abc import Callable

from object_detection.config import schedule_checks, schema
from object_detection.core.errors import raise_together
from object_detection.nn import schedules
from object_detection.protos import optimizer_pb2, train_pb2


def build(config: optimizer_pb2.Optimizer) -> schedules.Schedule:
    """Raises for any fault that the checks find in the optimizer's block."""
    raise_together(schedule_checks.optimizer_errors(config))
    name, schedule = schedule_checks.chosen_schedule(config)
    return _BUILDERS[name](schedule)


def _constant(config: optimizer_pb2.ConstantLearningRate) -> schedules.Schedule:
    return schedules.Constant(config.learning_rate)


def _cosine(config: optimizer_pb2.CosineDecayLearningRate) -> schedules.Schedule:
    return schedules.Cosine(
        config.learning_rate_base,
        config.total_steps,
        config.warmup_learning_rate,
        config.warmup_steps,
        config.hold_base_rate_steps,
    )


def _exponential(config: optimizer_pb2.ExponentialDecayLearningRate) -> schedules.Schedule:
    return schedules.Exponential(
        config.initial_learning_rate,
        config.decay_steps,
        config.decay_factor,
        config.staircase,
        config.burnin_learning_rate,
        config.burnin_steps,
        config.min_learning_rate,
    )


def _manual(config: optimizer_pb2.ManualStepLearningRate) -> schedules.Schedule:
    boundaries = tuple(entry.step for entry in config.schedule)
    rates = tuple(entry.learning_rate for entry in config.schedule)
    return schedules.Manual(config.initial_learning_rate, boundaries, rates, config.warmup)


_BUILDERS: dict[str, Callable[..., schedules.Schedule]] = {
    "constant_learning_rate": _constant,
    "cosine_decay_learning_rate": _cosine,
    "exponential_decay_learning_rate": _exponential,
    "manual_step_learning_rate": _manual,
}


def rate_of(config: train_pb2.TrainConfig) -> optimizer_pb2.LearningRate:
    return schema.chosen(config.optimizer, "train_config.optimizer")[1].learning_rate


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
