"""Training for `--minutes`: how many steps fit, and the schedule stretched to that many."""

from __future__ import annotations

import dataclasses
from time import monotonic

from object_detection.builders import schedule_builder
from object_detection.engine.run_state import Fit
from object_detection.protos.train_pb2 import TrainConfig

_SETTLED_SHARE = 0.05


class TimeBudget:
    """Estimates the last step several times, as the speed becomes known and as it changes.

    It does so at given steps, not at given times, so that all workers do it together.
    """

    def __init__(self, minutes: float, started: float, first_step: int) -> None:
        self.minutes = minutes
        self._deadline = started + 60 * minutes
        self._first_step = first_step
        # The first step says nothing of the pace, as it optimises the graph.
        self.next_plan: int | None = first_step + 2

    def steps_that_fit(
        self, step: int, seconds_per_step: float, evaluation_seconds: float, evaluation_every: int
    ) -> int:
        """The step at which to end, with time for the evaluations on the way and at the end."""
        seconds_left = self._deadline - monotonic() - evaluation_seconds
        pace = seconds_per_step + evaluation_seconds / evaluation_every
        return step + max(int(seconds_left / pace), 0)

    def planned(self, step: int, last_step: int) -> None:
        """Chooses the step of the next estimate. They are frequent at the start and the end."""
        done, left = step - self._first_step, last_step - step
        is_settled = left <= _SETTLED_SHARE * (done + left)
        self.next_plan = None if is_settled else step + max(1, min(done, left // 3))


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


def decide_fitting(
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
