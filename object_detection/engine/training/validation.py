"""Evaluation during training, the best checkpoint, and early stopping."""

from __future__ import annotations

import contextlib
import functools
import math
import time
from collections.abc import Sequence

import tensorflow as tf

from object_detection.builders import model_builder
from object_detection.checkpoints import restoring
from object_detection.compat import adapters
from object_detection.core import wording
from object_detection.core.errors import InputAssertionError, InputError
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.core.tf_internals import outside_strategy
from object_detection.engine import fingerprints
from object_detection.engine.evaluation.evaluator import Evaluator, summary_folder
from object_detection.engine.run_state import Evaluation, RunState, Scorecard
from object_detection.engine.training import best
from object_detection.engine.training.failures import TOTAL_LOSS
from object_detection.engine.training.plan import Plan
from object_detection.scoring import outcomes
from object_detection.scoring.thresholds import Sweep

_SAME_SCORE = 1e-4  # Another device gives nearly the same figure, but not the same.


def improvement(metric: str, value: float, over: float | None) -> float:
    """By how much `value` is better than `over`. NaN is worse than anything."""
    if math.isnan(value):
        return -math.inf
    if over is None:
        return math.inf
    return over - value if _is_loss(metric) else value - over


def _is_loss(metric: str) -> bool:
    return "loss" in metric.partition("/")[0].lower()


def evaluations_without_progress(metric: str, values: Sequence[float], min_delta: float) -> int:
    best_value, count = None, 0
    for value in values:
        count += 1
        if improvement(metric, value, best_value) > min_delta:
            best_value, count = value, 0
    return count


class Validation:
    """Scores saved checkpoints with a model of its own, just as a separate evaluation does.

    So it cannot disturb training, and a user's model gets `is_training=False`. Of several
    workers, only the chief has one.
    """

    def __init__(self, plan: Plan, build_model: model_builder.ModelBuilder) -> None:
        self._pipeline, self._config = plan.pipeline, plan.config.evaluation
        self._build_model, self._folder = build_model, plan.folder
        self._options = plan.options
        self._needs_own_scope = plan.devices.has_peers or plan.devices.kind == "TPU"
        self._scoring = fingerprints.of_scoring(plan.pipeline)
        self._writer: tf.summary.SummaryWriter | None = None
        self.seconds: float | None = None  # How long the latest evaluation took.

    def check_metric(self, evaluator: Evaluator) -> str:
        """The tag that picks the best checkpoint. `evaluator` may be one that never runs."""
        metric = self._config.metric or evaluator.tags()[0]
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
            nearest = ending[0] if ending else wording.nearest(metric, tags)
            raise InputError(
                f'Evaluation gives no "{metric}".',
                place="train_config.evaluation.metric",
                fix=f'Did you mean "{nearest}"?' if nearest else f"Use {wording.listed(tags)}.",
            )

    def should_stop_early(self, state: RunState) -> bool:
        values = [evaluation.value for evaluation in state.evaluations]
        idle = evaluations_without_progress(
            state.metric, values, self._config.early_stopping_min_delta
        )
        return 0 < self._config.early_stopping_patience <= idle

    def resume(self, step: int, metric: str, state: RunState) -> None:
        """Makes `state` and `best/` agree with each other and with how this run scores."""
        kept = best.read(self._folder)
        is_unscored = kept is not None and kept.step != (state.best and state.best.step)
        if state.best and kept is None:
            best.replace_lost(
                self._folder, state, lambda past: improvement(state.metric, past.value, 0)
            )
        if not self._drop_stale_scores(step, state, metric) and is_unscored:
            logger.warning("The run has no score for what %s holds.", self._folder.best_folder)
            self._score_best(step, state)

    def run(self, step: int, prefix: str, state: RunState) -> None:
        """Scores the checkpoint of `step`, unless `state` has that, and records the result."""
        self._drop_stale_scores(step, state, state.metric)  # Records can be replaced at any time.
        if state.evaluations and state.evaluations[-1].step == step:
            return
        started = time.monotonic()
        metrics, card = self._score(step, prefix, state.metric, summarize=True)
        evaluation = Evaluation(step, metrics[state.metric])
        # The copy comes first: a run that dies before the record evaluates this step again.
        if improvement(state.metric, evaluation.value, state.best and state.best.value) > 0:
            best.keep(self._folder, prefix)
            state.best = evaluation
        state.evaluations.append(evaluation)
        state.last_metrics = metrics
        state.keep_scorecard(card)
        self._folder.save_state(state)
        self.seconds = time.monotonic() - started
        self._log(evaluation, metrics, state)
        self._options.listener(step, {f"val/{tag}": value for tag, value in metrics.items()})

    def _drop_stale_scores(self, step: int, state: RunState, metric: str) -> bool:
        """Drops earlier scores if the metric or the data changed. True if it rescored `best/`."""
        records = fingerprints.of_records(self._pipeline.eval_input_reader[0])
        changes = state.scoring_changes(self._scoring, records)
        if metric != state.metric:
            changes.append(f"the metric ({metric} in place of {state.metric})")
        is_known = state.validation_records is not None
        state.metric, state.scoring, state.validation_records = metric, self._scoring, records
        earlier, history = state.best, state.evaluations
        if not (earlier or history) or (is_known and not changes):
            return False
        if changes:
            logger.warning(
                "This has changed since the last evaluation: %s. Earlier scores no longer count.",
                wording.listed(changes),
            )
        state.evaluations = []
        self._score_best(step, state)
        if changes:
            return True
        # An older run has no fingerprints. Its data is the same if `best/` scores as it did.
        now = state.best
        if earlier and now and abs(now.value - earlier.value) <= _SAME_SCORE * max(now.value, 1):
            state.best, state.evaluations = Evaluation(now.step, earlier.value), history
        else:
            logger.warning(
                "Earlier scores no longer count, as the validation set may have changed."
            )
        return True

    def _score_best(self, step: int, state: RunState) -> None:
        """Scores the checkpoint in `best/` again, in a run that is at `step`."""
        state.best = None
        if (kept := best.read(self._folder)) is None:
            return
        try:
            metrics, card = self._score(kept.step or 0, kept.prefix, state.metric, summarize=False)
        except InputAssertionError:  # It is of another model.
            best.set_aside(self._folder, None)
            return
        state.best = Evaluation(kept.step or 0, metrics[state.metric])
        state.keep_scorecard(card)
        if not state.evaluations and state.best.step < step:
            state.evaluations = [state.best]  # Early stopping counts from it.
        score = f"of step {state.best.step:,}, scores {state.metric} {state.best.value:.4f}"
        logger.info("The best checkpoint so far, %s.", score)

    def _score(
        self, step: int, prefix: str, metric: str, summarize: bool
    ) -> tuple[dict[str, float], Scorecard]:
        sweep = Sweep()
        with outside_strategy() if self._needs_own_scope else contextlib.nullcontext():
            model, evaluator = self._model_and_evaluator
            averaged = self._pipeline.eval_config.use_moving_averages
            restoring.restore_model(model, prefix, averaged=averaged)
            writer = self._summary_writer() if summarize else None
            quiet = not self._options.original_log_lines
            evaluation = evaluator.score(
                step,
                writer,
                self._options.record_images,
                quiet,
                lambda image: sweep.add(outcomes.match(image)),
            )
        self.require_among(metric, list(evaluation.tags))
        threshold = sweep.best.threshold if sweep.best else None
        return evaluation.tags, Scorecard(step, threshold, evaluation.class_table())

    def close(self) -> None:
        if self._writer is not None:
            self._writer.close()

    @functools.cached_property
    def _model_and_evaluator(self) -> tuple[DetectionModel, Evaluator]:
        model = model_builder.of_pipeline(self._pipeline, self._build_model, is_training=False)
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
