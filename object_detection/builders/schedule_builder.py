"""Internal: the learning rate that a config asks for at each step, and stretching that config."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable

import tensorflow as tf

from object_detection.config import schedule_checks, schema
from object_detection.core.errors import raise_together
from object_detection.protos import optimizer_pb2, train_pb2


def build(config: optimizer_pb2.Optimizer) -> Callable[[tf.Tensor], tf.Tensor]:
    """The rate as a function of the step, both float32 scalars. Raises for a fault in `config`."""
    raise_together(schedule_checks.optimizer_errors(config))
    name, schedule = schedule_checks.chosen_schedule(config)
    return functools.partial(_SCHEDULES[name], copy.deepcopy(schedule))


def _ramp(step: tf.Tensor, start: float, end: float, steps: int) -> tf.Tensor:
    return start + step * ((end - start) / steps)


def _cosine(config: optimizer_pb2.CosineDecayLearningRate, step: tf.Tensor) -> tf.Tensor:
    """Rises to the base rate, holds it, then follows half a cosine to 0 at `total_steps`."""
    base, decay_start = config.learning_rate_base, config.warmup_steps + config.hold_base_rate_steps
    progress = tf.nn.relu(step - decay_start) / max(config.total_steps - decay_start, 1)
    rate = (1 + tf.cos(math.pi * progress)) * (base / 2)
    if config.warmup_steps:
        rising = _ramp(step, config.warmup_learning_rate, base, config.warmup_steps)
        rate = tf.where(step < config.warmup_steps, rising, rate)
    return tf.where(step > config.total_steps, 0.0, rate)


def _exponential(config: optimizer_pb2.ExponentialDecayLearningRate, step: tf.Tensor) -> tf.Tensor:
    """After a burn-in, multiplies the rate by `decay_factor` every `decay_steps`."""
    initial = config.initial_learning_rate
    periods = tf.nn.relu(step - config.burnin_steps) / config.decay_steps
    rate = initial * tf.pow(config.decay_factor, tf.floor(periods) if config.staircase else periods)
    rate = tf.where(step < config.burnin_steps, config.burnin_learning_rate or initial, rate)
    return tf.maximum(rate, config.min_learning_rate)


def _manual(config: optimizer_pb2.ManualStepLearningRate, step: tf.Tensor) -> tf.Tensor:
    """Each entry's rate starts at its step. With `warmup`, a ramp leads to the first."""
    rate, first = tf.constant(config.initial_learning_rate), config.schedule[0]
    if config.warmup:
        rate = _ramp(step, config.initial_learning_rate, first.learning_rate, first.step)
    for entry in config.schedule:
        rate = tf.where(step < entry.step, rate, entry.learning_rate)
    return rate


_SCHEDULES: dict[str, Callable[..., tf.Tensor]] = {
    "constant_learning_rate": lambda config, _: tf.constant(config.learning_rate),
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
    result = copy.deepcopy(config)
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
