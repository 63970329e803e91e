"""How long a run lasts, its learning rate at each step, and when it saves and evaluates."""

from __future__ import annotations

import math
import time

import tensorflow as tf

from object_detection.builders import schedule_builder
from object_detection.core.log import logger
from object_detection.engine.run_state import Fit, RunState
from object_detection.engine.training.preflight import Setup
from object_detection.engine.training.time_budget import TimeBudget
from object_detection.protos.train_pb2 import TrainConfig

_ROUND_INTERVALS = (1000, 500, 200, 100, 50, 20, 10)
# In a run that is fitted to a time, an evaluation on the way must be worth its time.
_FEWEST_STEPS_BETWEEN_EVALUATIONS = 500
_STEPS_THAT_SHOW_THE_PACE = 8
_FEWEST_STEPS_TO_LEARN = 150


class Plan:
    """Fitting to a time changes `pipeline.train_config` in place."""

    def __init__(self, setup: Setup, state: RunState) -> None:
        self.pipeline, self.options, self.devices = setup.pipeline, setup.options, setup.devices
        self.config, self.folder, self.state = setup.config, setup.folder, state
        self.evaluates = setup.evaluates
        self._fitting = fitting = setup.fitting
        state.fit = fitting.fit
        self._use_schedule_of(fitting.at_start())
        self._budget: TimeBudget | None = None
        self._first_step, self._is_announced = setup.start.step, False
        self._kept_interval, self._has_warned = 0, False
        self.is_known = not fitting.minutes  # False until a time has been turned into steps.
        if fitting.minutes:
            started = self.options.started or time.monotonic()
            self._budget = TimeBudget(fitting.minutes, started, setup.start.step)
        elif (fit := fitting.fit) and fit.minutes:
            logger.info("Keeping the fit to %g minutes: %s steps.", fit.minutes, f"{fit.steps:,}")
        elif fit:
            steps = f"{fit.steps:,} steps"
            logger.info("The schedule, which was fitted to a time, is now fitted to %s.", steps)

    @property
    def last_step(self) -> int:
        return self.config.num_steps

    def has_steps_after(self, step: int) -> bool:
        return step < self.last_step or not self.is_known

    def how_to_train_on(self, step: int) -> str:
        """The advice for a run that has ended at `step`."""
        if self.options.minutes:
            return "To train on, give --minutes another number: it trains for that much longer."
        advice = f"To train on, change train_config.num_steps to more than {step}"
        rate = schedule_builder.rate_of(self.config)
        if rate.HasField("cosine_decay_learning_rate") and not self.state.fit:
            return f"{advice}, and the schedule's total_steps to the same."
        return f"{advice}."

    def rate_at(self, step: int) -> tf.Tensor:
        with tf.device("CPU:0"):
            return self._schedule(tf.constant(step, tf.float32))

    def saves_at(self, step: int) -> bool:
        return not step % self._checkpoint_interval or self.evaluates_at(step)

    def evaluates_at(self, step: int) -> bool:
        is_near_end = 0 < self.last_step - step < _FEWEST_STEPS_BETWEEN_EVALUATIONS / 2
        if is_near_end and self._spares_evaluations:
            return False
        return self.evaluates and not step % self._evaluation_interval

    @property
    def _spares_evaluations(self) -> bool:
        """Whether the run is fitted to a time, and leaves the steps of its evaluations to us."""
        wanted = self.config.evaluation
        is_timed = self._budget is not None or self.state.fit is not None
        return is_timed and bool(wanted.times) and not wanted.every_n_steps

    @property
    def _checkpoint_interval(self) -> int:
        short = (steps for steps in _ROUND_INTERVALS if 4 * steps <= self.last_step)
        return self.options.checkpoint_every_n or next(short, _ROUND_INTERVALS[-1])

    @property
    def _evaluation_interval(self) -> int:
        every, times = self.config.evaluation.every_n_steps, self.config.evaluation.times
        if every or not times:
            return every or self._checkpoint_interval
        if self._kept_interval:
            return self._kept_interval
        # A round number, so that a new fit to the time seldom moves it.
        fewest = _ROUND_INTERVALS[-1]
        if self._spares_evaluations:
            fewest = _FEWEST_STEPS_BETWEEN_EVALUATIONS
        steps = max(self.last_step / times, fewest)
        unit = 10 ** (len(str(int(steps))) - 1) // 2
        return math.ceil(steps / unit) * unit

    def refit(self, step: int, seconds_per_step: float, evaluation_seconds: float) -> None:
        """Under `--minutes`, estimates the last step anew, and stretches the schedule to it."""
        budget = self._budget
        if budget is None or step != budget.next_plan:
            return
        # Once it has been used, another interval could bring two evaluations close together.
        if self.is_known and step - self._first_step > self._evaluation_interval:
            self._kept_interval = self._evaluation_interval
        steps = budget.steps_that_fit(
            step, seconds_per_step, evaluation_seconds, self._evaluation_interval
        )
        steps = self.devices.all_gather(steps)[0]
        budget.planned(step, steps)
        self._use_schedule_of(self._fitting.stretched(steps))
        self.is_known = True
        self.state.fit = Fit(budget.minutes, self._fitting.configured.num_steps, steps)
        self.record()
        is_sure = step - self._first_step >= _STEPS_THAT_SHOW_THE_PACE or budget.next_plan is None
        if is_sure and not self._is_announced:
            self._is_announced = True
            length = "The schedule is fitted to %g minutes: about %s steps."
            logger.info(length, budget.minutes, f"{steps:,}")
            self._warn_if_short(steps)
        elif budget.next_plan is None:  # The machine may have slowed down.
            self._warn_if_short(steps)

    def _warn_if_short(self, steps: int) -> None:
        if steps < _FEWEST_STEPS_TO_LEARN and not self._has_warned:
            self._has_warned = True
            logger.warning(
                "The run is too short to learn much, which takes %d steps or more. Raise --minutes,"
                " stop other programs, or choose a smaller model.",
                _FEWEST_STEPS_TO_LEARN,
            )

    def _use_schedule_of(self, config: TrainConfig) -> None:
        self.config.CopyFrom(config)
        self._schedule = schedule_builder.build(self.config.optimizer)

    def record(self) -> None:
        if self.devices.is_chief:
            self.folder.save_state(self.state)
            self.folder.save_pipeline(self.pipeline)
