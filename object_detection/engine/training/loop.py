"""The outer loop: steps, and between them reports, checkpoints, evaluations and signals."""

from __future__ import annotations

import contextlib
import dataclasses
import enum
import math
import time
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from object_detection.core.errors import InputError, RunError
from object_detection.core.log import logger
from object_detection.core.types import Batch
from object_detection.engine.training import failures, memory
from object_detection.engine.training.feed import Feed
from object_detection.engine.training.plan import Plan
from object_detection.engine.training.precision import LossScale
from object_detection.engine.training.preflight import Setup
from object_detection.engine.training.progress import Display, Meter, Timing
from object_detection.engine.training.saver import Saver
from object_detection.engine.training.signals import Signals
from object_detection.engine.training.step import StepResult, TrainingStep
from object_detection.engine.training.summaries import Summaries
from object_detection.engine.training.validation import Validation
from object_detection.nn import optimizers

_STEPS_BETWEEN_LOG_LINES = 100
_PROFILED_STEPS = range(3, 8)  # Counted from this process's start. The first ones warm up.


class StopReason(enum.IntEnum):
    """Why a worker cannot take the next step. Of several workers' reasons, the highest counts."""

    NONE = 0
    DATA_ENDED = 1
    INTERRUPTED = 2


@dataclasses.dataclass
class Loop:
    setup: Setup
    plan: Plan
    saver: Saver
    update: TrainingStep
    loss_scale: LossScale | None
    validation: Validation | None

    def __post_init__(self) -> None:
        self.step = self.setup.start.step
        self.options, self.devices = self.plan.options, self.plan.devices
        self._meter = Meter(self.plan.config.batch_size)
        self._display, self._signals = Display(self._meter), Signals()
        folder = self.plan.folder.join("train") if self.devices.is_chief else None
        self.summaries = Summaries(folder, self._meter, self.options.original_log_lines)
        self._profiling = contextlib.ExitStack()
        self._fault: InputError | None = None
        self._first_step_seconds = 0.0
        self.stopped_early = False

    def run(self) -> None:
        """Trains to the plan's last step, and leaves the step that it reaches saved."""
        with contextlib.ExitStack() as stack:
            stack.callback(self._signals.release)
            stack.callback(self.summaries.close)
            stack.enter_context(self._profiling)
            if self.validation:
                stack.callback(self.validation.close)
            self.saver.save(self.step)
            # An earlier process may have died between a save and its evaluation.
            self._evaluate(due=self.step > 0 and self.plan.evaluates_at(self.step))
            stop = StopReason.NONE
            if self._has_steps_left():
                feed = self._open_and_trace()
                with self._display.open():
                    stop = self._take_steps(feed)
            self._end_iteration()
            self.saver.save(self.step)
            if stop == StopReason.INTERRUPTED:
                self._end_interrupted()
            if stop == StopReason.DATA_ENDED:
                ended = f"The data ended at step {self.step} of {self.plan.last_step}"
                logger.warning("%s: train_input_reader.num_epochs is not 0.", ended)
            self._signals.deliver()
            self._evaluate(due=not self.stopped_early)

    def _open_and_trace(self) -> Feed:
        logger.info("Opening the input.")
        feed = Feed(self.setup.pipeline, self.setup.detector, self.devices, self.step)
        logger.info("Tracing the training step.")
        graph = self.update.trace(feed.element_spec)
        if self.validation:
            self.validation.check_loss(self.update.loss_tags)
        if self.devices.kind == "CPU":
            needed = memory.of_step(graph)
            failures.warn_if_memory_is_short(needed, self.setup.batch_layout())
            memory.use_huge_pages(needed)
        logger.info("Running step %d.", self.step + 1)
        return feed

    def _has_steps_left(self) -> bool:
        return self.plan.has_steps_after(self.step) and not self.stopped_early

    def _take_steps(self, feed: Feed) -> StopReason:
        while self._has_steps_left():
            started = time.perf_counter()
            batches, stop = self._fetch(feed)
            if stop:
                return stop
            waiting = time.perf_counter() - started
            self._train_on(batches, started, waiting)
            self._signals.hold()
            self._after_step(batches)
        return StopReason.NONE

    def _fetch(self, feed: Feed) -> tuple[Sequence[Batch], StopReason]:
        batches, stop = None, StopReason.INTERRUPTED
        if not self._signals.received:
            try:
                batches = feed.next()
                stop = StopReason.NONE if batches else StopReason.DATA_ENDED
            except InputError as fault:
                self._fault = fault
        return batches or (), StopReason(max(self.devices.all_gather(stop)))

    def _train_on(self, batches: Sequence[Batch], started: float, waiting: float) -> None:
        rate = self.plan.rate_at(self.step)
        scale = self.loss_scale.value if self.loss_scale else 1.0
        with self._profiled():
            result = self.update(batches, self.step, rate, scale)
        self.step += 1
        gradient_norm = float(np.linalg.norm(result.gradient_norms.astype(np.float64)))
        self._require_finite(result, math.isfinite(gradient_norm), float(rate))
        timing = Timing(time.perf_counter() - started, waiting)
        self._first_step_seconds = self._first_step_seconds or timing.seconds
        self._meter.add(result.losses, timing)
        diagnostics = {"gradient_norm": gradient_norm}
        if self.loss_scale:
            diagnostics["loss_scale"] = scale
        self.summaries.add(result.losses, diagnostics, timing.seconds)

    def _require_finite(self, result: StepResult, gradients_are_finite: bool, rate: float) -> None:
        if self.loss_scale:
            gradients_are_finite = self.loss_scale.adapt(gradients_are_finite)
        if gradients_are_finite and all(map(math.isfinite, result.losses.values())):
            return
        variable = self.update.updated[np.argmin(np.isfinite(result.gradient_norms))]
        raise failures.diverged(
            self.step,
            result.losses,
            optimizers.name_of(variable),
            rate=rate,
            dtype=self.update.options.dtype,
            checkpoint=self.saver.prefix,
        )

    def _after_step(self, batches: Sequence[Batch]) -> None:
        step, plan = self.step, self.plan
        plan.refit(step, self._meter.seconds_per_step, self._evaluation_seconds())
        self._display.show(step, plan.last_step if plan.is_known else None)
        is_last = not plan.has_steps_after(step)
        iteration, rest = divmod(step, self.options.steps_per_iteration)
        if is_last or not rest:
            pictured = iteration + bool(rest) <= plan.config.max_image_summaries
            images = None
            if pictured and self.options.record_images:
                batch = self.devices.strategy.experimental_local_results(batches[0])[0]
                images = batch.inputs.images
            self._end_iteration(images)
        if is_last or not step % _STEPS_BETWEEN_LOG_LINES:
            self.summaries.log(step, float(plan.rate_at(step)))
        if plan.saves_at(step):
            self.saver.save(step)
            self._evaluate(due=plan.evaluates_at(step) and not is_last)

    def _end_iteration(self, images: tf.Tensor | None = None) -> None:
        rate = float(self.plan.rate_at(self.step))
        if self.summaries.end_iteration(self.step, rate, images) and self.devices.is_chief:
            figures = self.summaries.last.items()
            self.options.listener(self.step, {f"train/{tag}": value for tag, value in figures})

    def _evaluate(self, due: bool) -> None:
        if not self.plan.evaluates:
            return
        if self.validation and due and not self._signals.received:
            self._signals.release()  # All is saved, so a signal need not wait for the scores.
            self.validation.run(self.step, self.saver.prefix, self.plan.state)
        should_stop = bool(self.validation and self.validation.should_stop_early(self.plan.state))
        if any(self.devices.all_gather(should_stop)) and self.plan.has_steps_after(self.step):
            self.stopped_early = True

    def _evaluation_seconds(self) -> float:
        if self.validation is None:
            return 0.0
        # Before the first evaluation, guess the first step's time: both mostly build a graph.
        return self.validation.seconds or self._first_step_seconds

    def _end_interrupted(self) -> None:
        saved = f"Step {self.step} is saved, and the same command resumes from it."
        if self._fault:
            logger.info("%s", saved)
            raise self._fault
        if self._signals.received:
            logger.info("Stopping on %s. %s", self._signals.received.name, saved)
            self._signals.deliver()
            raise RunError(f"Training was interrupted. {saved}")  # The caller's handler returned.
        raise RunError(f"Another worker stopped, and its log says why. {saved}")

    def _profiled(self) -> contextlib.AbstractContextManager[object]:
        if not (self.options.profile and self.devices.is_chief):
            return contextlib.nullcontext()
        steps_taken = self._meter.steps
        steps_left = self.plan.last_step - self.step
        if steps_taken == _PROFILED_STEPS.stop:
            self._profiling.close()
        elif steps_taken == min(_PROFILED_STEPS.start, steps_taken + steps_left - 1):
            folder = self.plan.folder.join("train")
            self._profiling.callback(logger.info, "A TensorBoard profile is in %s.", folder)
            self._profiling.enter_context(tf.profiler.experimental.Profile(folder))
        return tf.profiler.experimental.Trace("train", step_num=self.step, _r=1)
