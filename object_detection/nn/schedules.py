"""Learning rates as functions of the step. Each takes and returns a float32 scalar."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable

import tensorflow as tf

Schedule = Callable[[tf.Tensor], tf.Tensor]


def _ramp(step: tf.Tensor, start: float, end: float, steps: int) -> tf.Tensor:
    return start + step * ((end - start) / steps)


@dataclasses.dataclass(frozen=True)
class Constant:
    rate: float

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        return tf.constant(self.rate, tf.float32)


@dataclasses.dataclass(frozen=True)
class Cosine:
    """Rises to `rate`, holds it, then follows half a cosine to 0 at `total_steps`."""

    rate: float
    total_steps: int
    warmup_rate: float = 0.0
    warmup_steps: int = 0
    hold_steps: int = 0

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        decay_start = self.warmup_steps + self.hold_steps
        progress = tf.nn.relu(step - decay_start) / max(self.total_steps - decay_start, 1)
        rate = (1 + tf.cos(math.pi * progress)) * (self.rate / 2)
        if self.warmup_steps:
            rising = _ramp(step, self.warmup_rate, self.rate, self.warmup_steps)
            rate = tf.where(step < self.warmup_steps, rising, rate)
        return tf.where(step > self.total_steps, 0.0, rate)


@dataclasses.dataclass(frozen=True)
class Exponential:
    """After a burn-in, multiplies `rate` by `factor` every `decay_steps`."""

    rate: float
    decay_steps: int
    factor: float
    staircase: bool = True
    burnin_rate: float = 0.0
    burnin_steps: int = 0
    min_rate: float = 0.0

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        periods = tf.nn.relu(step - self.burnin_steps) / self.decay_steps
        rate = self.rate * tf.pow(self.factor, tf.floor(periods) if self.staircase else periods)
        rate = tf.where(step < self.burnin_steps, self.burnin_rate or self.rate, rate)
        return tf.maximum(rate, self.min_rate)


@dataclasses.dataclass(frozen=True)
class Manual:
    """Each of `rates` starts at its boundary. With `warmup`, a ramp leads to the first."""

    initial_rate: float
    boundaries: tuple[int, ...]
    rates: tuple[float, ...]
    warmup: bool = False

    def __call__(self, step: tf.Tensor) -> tf.Tensor:
        rate = tf.constant(self.initial_rate, tf.float32)
        if self.warmup:
            rate = _ramp(step, self.initial_rate, self.rates[0], self.boundaries[0])
        for boundary, later_rate in zip(self.boundaries, self.rates, strict=True):
            rate = tf.where(step < boundary, rate, later_rate)
        return rate
