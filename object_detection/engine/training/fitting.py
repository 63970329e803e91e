"""Fitting a run to `--minutes`: its learning rate schedule is stretched to another length."""

from __future__ import annotations

import dataclasses

from object_detection.builders import schedule_builder
from object_detection.engine.run_state import Fit
from object_detection.protos.train_pb2 import TrainConfig


@dataclasses.dataclass(frozen=True)
class Fitting:
    configured: TrainConfig  # Its `num_steps` is the length that its schedule was written for.
    fit: Fit | None = None  # The number of steps, if it is known already.
    minutes: float | None = None  # A time that has yet to be turned into steps.
    longest_warm_up: int | None = None

    def stretched(self, steps: int) -> TrainConfig:
        return schedule_builder.stretched(self.configured, steps, self.longest_warm_up)

    def at_start(self) -> TrainConfig:
        if self.fit or (self.minutes and self.configured.num_steps):
            return self.stretched(self.fit.steps if self.fit else self.configured.num_steps)
        return self.configured


def decide(
    config: TrainConfig, minutes: float | None, fit: Fit | None, used: TrainConfig | None, step: int
) -> Fitting:
    """How a run at `step` goes on. `fit` and `used` are the fit and the config it had so far."""
    configured = TrainConfig()
    configured.CopyFrom(config)
    warm_up = schedule_builder.warm_up_steps(used) if used else None
    # A warm-up that is over stays over, however long the run becomes.
    fitting = Fitting(configured, fit, minutes, warm_up if step >= (warm_up or 1) else None)
    if fit is None:
        return fitting
    same_length = config.num_steps == fit.configured_steps
    if minutes:
        is_kept = same_length and minutes == fit.minutes
        return dataclasses.replace(fitting, minutes=None) if is_kept else fitting
    if not config.num_steps or (same_length and fit.minutes):
        return fitting

    # The user has changed num_steps, which now sets the length in place of the minutes.
    configured.num_steps = fit.configured_steps
    rate = schedule_builder.rate_of(fitting.stretched(fit.steps))
    is_edited = used is not None and rate != schedule_builder.rate_of(used)
    # An edited schedule is meant for the new num_steps. A cosine one states its own length.
    if is_edited and not rate.HasField("cosine_decay_learning_rate"):
        configured.num_steps = config.num_steps
        return Fitting(configured)
    return dataclasses.replace(fitting, fit=Fit(0, fit.configured_steps, config.num_steps))
