"""How long a run lasts, its learning rate at each step, and when it saves and evaluates."""

from __future__ import annotations

import math
import time

import tensorflow as tf

from object_detection.builders import schedule_builder
from object_detection.core.log import logger
from object_detection.engine.run_folder import Fit, RunFolder, RunState
from object_detection.engine.training.devices import Devices
from object_detection.engine.training.options import TrainingOptions
from object_detection.engine.training.time_budget import TimeBudget
from object_detection.protos import train_pb2
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_ROUND_INTERVALS = (1000, 500, 200, 100, 50, 20, 10)
_CHANGE_WORTH_A_LINE = 0.25


class Plan:
    """Fitting to a time changes `pipeline.train_config` in place."""

    def __init__(
        self,
        pipeline: TrainEvalPipelineConfig,
        options: TrainingOptions,
        folder: RunFolder,
        state: RunState,
        devices: Devices,
        *,
        first_step: int,
        evaluates: bool,
    ) -> None:
        self._pipeline, self._options, self._devices = pipeline, options, devices
        self.config, self.folder, self.state = pipeline.train_config, folder, state
        self.evaluates = evaluates
        self._configured = train_pb2.TrainConfig()
        self._configured.CopyFrom(self.config)
        self._schedule = schedule_builder.build(self.config.optimizer)
        self._budget: TimeBudget | None = None
        self._announced_steps = 0
        self.is_known = True  # False until a time has been turned into steps.
        fit, minutes = state.fit, options.minutes
        if fit and fit.configured_steps == self.config.num_steps and minutes in (None, fit.minutes):
            logger.info("Keeping the fit to %g minutes: %s steps.", fit.minutes, f"{fit.steps:,}")
            self._stretch(fit.steps)
            return
        state.fit = None
        if minutes:
            self._budget = TimeBudget(minutes, options.started or time.monotonic(), first_step)
            self.is_known = False

    @property
    def last_step(self) -> int:
        return self.config.num_steps

    def has_steps_after(self, step: int) -> bool:
        return step < self.last_step or not self.is_known

    def rate_at(self, step: int) -> tf.Tensor:
        with tf.device("CPU:0"):
            return self._schedule(tf.constant(step, tf.float32))

    def saves_at(self, step: int) -> bool:
        return not step % self._checkpoint_interval or self.evaluates_at(step)

    def evaluates_at(self, step: int) -> bool:
        return self.evaluates and not step % self._evaluation_interval

    @property
    def _checkpoint_interval(self) -> int:
        fitting = (steps for steps in _ROUND_INTERVALS if 4 * steps <= self.last_step)
        return self._options.checkpoint_every_n or next(fitting, _ROUND_INTERVALS[-1])

    @property
    def _evaluation_interval(self) -> int:
        every, times = self.config.evaluation.every_n_steps, self.config.evaluation.times
        if every or not times:
            return every or self._checkpoint_interval
        # A round number, so that a new fit to the time seldom moves it.
        steps = max(self.last_step / times, _ROUND_INTERVALS[-1])
        unit = 10 ** (len(str(int(steps))) - 1) // 2
        return math.ceil(steps / unit) * unit

    def refit(self, step: int, seconds_per_step: float, evaluation_seconds: float) -> None:
        budget = self._budget
        if budget is None or step != budget.next_plan:
            return
        steps = budget.steps_that_fit(
            step, seconds_per_step, evaluation_seconds, self._evaluation_interval
        )
        steps = self._devices.of_all(steps)[0]
        budget.planned(step, steps)
        self._stretch(steps)
        self.is_known = True
        self.state.fit = Fit(budget.minutes, self._configured.num_steps, steps)
        self.record()
        if abs(steps - self._announced_steps) > _CHANGE_WORTH_A_LINE * steps:
            self._announced_steps = steps
            logger.info(
                "The schedule is fitted to %g minutes: %s steps.", budget.minutes, f"{steps:,}"
            )

    def _stretch(self, steps: int) -> None:
        self.config.CopyFrom(schedule_builder.stretched(self._configured, steps))
        self._schedule = schedule_builder.build(self.config.optimizer)

    def record(self) -> None:
        if self._devices.is_chief:
            self.folder.save_state(self.state)
            self.folder.save_pipeline(self._pipeline)
