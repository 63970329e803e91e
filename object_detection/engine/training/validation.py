"""Evaluation during training, the best checkpoint, and early stopping."""

from __future__ import annotations

import contextlib
import functools
import math
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import tensorflow as tf

from object_detection.checkpoints import restoring
from object_detection.compat import adapters
from object_detection.config import spelling
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.engine import building
from object_detection.engine.evaluator import Evaluator, summary_folder
from object_detection.engine.run_folder import Evaluation, RunFolder, RunState
from object_detection.engine.training.devices import Devices, outside_strategy
from object_detection.engine.training.failures import TOTAL_LOSS
from object_detection.engine.training.shelf import Shelf
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


def gain(metric: str, value: float, over: float | None) -> float:
    """By how much `value` is better than `over`. NaN is worse than anything."""
    if math.isnan(value):
        return -math.inf
    if over is None:
        return math.inf
    return over - value if _is_loss(metric) else value - over


def _is_loss(metric: str) -> bool:
    return "loss" in metric.partition("/")[0].lower()


def evaluations_without_progress(metric: str, values: Sequence[float], min_delta: float) -> int:
    record, count = None, 0
    for value in values:
        count += 1
        if gain(metric, value, record) > min_delta:
            record, count = value, 0
    return count


class Validation:
    """Scores saved checkpoints with a model of its own, just as a separate evaluation does.

    So it cannot disturb training, and a user's model gets `is_training=False`. Of several
    workers, only the chief has one.
    """

    def __init__(
        self,
        pipeline: TrainEvalPipelineConfig,
        build_model: Callable[..., Any],
        folder: RunFolder,
        devices: Devices,
        *,
        pictures: bool,
        quiet: bool,
    ) -> None:
        self._pipeline, self._config = pipeline, pipeline.train_config.evaluation
        self._build_model, self._folder = build_model, folder
        self._pictures, self._quiet = pictures, quiet
        self._alone = devices.has_peers or devices.kind == "TPU"
        self._writer: tf.summary.SummaryWriter | None = None
        self.seconds: float | None = None  # How long the latest evaluation took.

    def check_metric(self, evaluator: Evaluator) -> str:
        """The tag that picks the best checkpoint. `evaluator` may be one that never runs."""
        metric = self._config.metric or evaluator.main_tag
        if not _is_loss(metric):  # The model's loss terms are known only once it is traced.
            self.require_among(metric, [*evaluator.tags(), TOTAL_LOSS])
        return metric

    def check_loss(self, loss_tags: Sequence[str]) -> None:
        if _is_loss(self._config.metric):
            self.require_among(self._config.metric, loss_tags)

    @staticmethod
    def require_among(metric: str, tags: Sequence[str]) -> None:
        if metric not in tags:
            ending = [tag for tag in tags if tag.endswith(metric)]
            nearest = ending[0] if ending else spelling.nearest(metric, tags)
            raise InputError(
                f'Evaluation gives no "{metric}".',
                place="train_config.evaluation.metric",
                fix=f'Did you mean "{nearest}"?' if nearest else f"Use {spelling.listed(tags)}.",
            )

    def is_out_of_patience(self, state: RunState) -> bool:
        values = [evaluation.value for evaluation in state.evaluations]
        idle = evaluations_without_progress(
            state.metric, values, self._config.early_stopping_min_delta
        )
        return 0 < self._config.early_stopping_patience <= idle

    def run(self, step: int, prefix: str, state: RunState) -> None:
        """Scores the checkpoint of `step`, unless `state` has that, and records the result."""
        if state.evaluations and state.evaluations[-1].step == step:
            return
        started = time.monotonic()
        with self._scope():
            model, evaluator = self._model_and_evaluator
            averaged = self._pipeline.eval_config.use_moving_averages
            restoring.restore_whole(model, prefix, averaged=averaged)
            metrics = evaluator.run(step, self._summary_writer(), self._pictures, self._quiet)
        self.require_among(state.metric, list(metrics))
        evaluation = Evaluation(step, metrics[state.metric])
        # The copy comes first: a run that dies before the record evaluates this step again.
        if gain(state.metric, evaluation.value, state.best and state.best.value) > 0:
            Shelf(self._folder.best_folder, keep=1).add_copy(prefix)
            state.best = evaluation
        state.evaluations.append(evaluation)
        state.last_metrics = metrics
        self._folder.save_state(state)
        self.seconds = time.monotonic() - started
        self._log(evaluation, metrics, state)

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    @contextlib.contextmanager
    def _scope(self) -> Iterator[None]:
        with outside_strategy() if self._alone else contextlib.nullcontext():
            yield

    @functools.cached_property
    def _model_and_evaluator(self) -> tuple[Any, Evaluator]:
        model = building.model_of(self._pipeline, self._build_model, is_training=False)
        detector = adapters.detector_of(model)
        evaluator = Evaluator(detector, self._pipeline)
        if isinstance(detector, adapters.UsersModel):
            evaluator.warm_up()  # It may make its variables only when it is called.
        return model, evaluator

    def _summary_writer(self) -> tf.summary.SummaryWriter:
        if self._writer is None:
            folder = summary_folder(self._folder.path, self._pipeline.eval_input_reader[0])
            self._writer = tf.summary.create_file_writer(folder)
        return self._writer

    def _log(self, evaluation: Evaluation, metrics: dict[str, float], state: RunState) -> None:
        shown = {tag: metrics[tag] for tag in (state.metric, TOTAL_LOSS)}
        figures = ", ".join(f"{tag} {value:.4f}" for tag, value in shown.items())
        verdict = ""
        if state.best == evaluation:
            verdict = " It is the best so far."
        elif state.best:
            verdict = f" The best is {state.best.value:.4f}, at step {state.best.step:,}."
        logger.info("Evaluation at step %s: %s.%s", f"{evaluation.step:,}", figures, verdict)
