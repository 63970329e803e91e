"""Trains the model of a pipeline in a folder, under the current distribution strategy."""

from __future__ import annotations

import contextlib
import dataclasses

import tensorflow as tf

from object_detection.builders import model_builder
from object_detection.builders.model_builder import ModelBuilder
from object_detection.checkpoints import classes, finding, restoring, resuming
from object_detection.checkpoints.pretrained.origin import Origin
from object_detection.compat import adapters
from object_detection.config import families
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.engine import fingerprints, hardware, run_claim
from object_detection.engine.evaluation.evaluator import Evaluator
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.run_state import Evaluation, RunState, Scorecard
from object_detection.engine.training import (
    best,
    failures,
    multi_scale,
    precision,
    preflight,
    variable_groups,
)
from object_detection.engine.training import step as training_step
from object_detection.engine.training.checkpoint_manager import CheckpointManager
from object_detection.engine.training.devices import training_scope
from object_detection.engine.training.loop import Loop
from object_detection.engine.training.options import USUAL_CHECKPOINTS_KEPT, TrainingOptions
from object_detection.engine.training.plan import Plan
from object_detection.engine.training.saver import Saver
from object_detection.engine.training.validation import Validation
from object_detection.nn import layers, optimizers
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.train_pb2 import FLOAT16

__all__ = ["Outcome", "TrainingOptions", "train"]


@dataclasses.dataclass(frozen=True)
class Outcome:
    step: int
    # By TensorBoard tag. A loss that both have is the evaluation's, not the last batch's.
    metrics: dict[str, float]
    best: Evaluation | None
    performance: dict[str, float]
    dtype: tf.DType
    scorecard: Scorecard | None  # Of the best checkpoint.
    is_chief: bool


def train(
    pipeline: TrainEvalPipelineConfig,
    model_dir: files.PathLike,
    options: TrainingOptions | None = None,
    build_model: ModelBuilder = model_builder.build,
) -> Outcome:
    """Trains to `train_config.num_steps`, or resumes the run that is in `model_dir`."""
    folder, options = RunFolder(model_dir), options or TrainingOptions()
    with (
        training_scope() as devices,
        folder.locked() if devices.is_chief else contextlib.nullcontext(),
        failures.explaining_lost_workers() if devices.has_peers else contextlib.nullcontext(),
    ):
        logger.info("Training in %s, on %s.", folder.path, devices)
        hardware.warn_once_of_unused_gpu()
        in_the_way = run_claim.claim(folder, options.overwrite, _input_files(pipeline, options))
        if in_the_way and devices.is_chief:
            with in_the_way.staging():  # Staging nothing removes the files that were claimed.
                pass
        return _Trainer(preflight.Setup(pipeline, folder, options, devices, build_model)).run()


def _input_files(pipeline: TrainEvalPipelineConfig, options: TrainingOptions) -> list[str]:
    readers = [pipeline.train_input_reader, *pipeline.eval_input_reader]
    paths = [options.config_path, *(reader.label_map_path for reader in readers)]
    paths.append(families.keypoint_map_path(pipeline.model))
    with contextlib.suppress(InputError):  # The checks report it.
        if start := pipeline.train_config.fine_tune_checkpoint:
            paths += finding.files_of(finding.resolve(start))
    return list(filter(None, paths))


class _Trainer:
    def __init__(self, setup: preflight.Setup) -> None:
        self.setup, self.pipeline, self.config = setup, setup.pipeline, setup.config
        self.folder, self.options, self.devices = setup.folder, setup.options, setup.devices
        self.model, self.detector, self.start = setup.model, setup.detector, setup.start
        self.validation: Validation | None = None

    def run(self) -> Outcome:
        with failures.explaining_exhaustion(self.setup.batch_layout()):
            loop = self._prepare_loop()
            loop.run()
        return self._finish(loop)

    def _load_pretrained(self) -> Origin | None:
        """Returns where the weights were published, if they were."""
        if path := self.config.fine_tune_checkpoint:
            kind, names = self.config.fine_tune_checkpoint_type, classes.of_pipeline(self.pipeline)
            return restoring.fine_tune(self.model, path, kind, names).origin
        if weights := self.setup.backbone_weights:
            weights.assign()
            report = self.folder.join("run", "backbone_weights.txt")
            if self.devices.is_chief:
                files.write_text(report, weights.in_full())
            logger.info("%s\n  The full list is in %s.", weights.summary(), report)
            self.setup.backbone_weights = None  # It holds a copy of each weight.
            return weights.origin
        logger.info("There is no fine_tune_checkpoint, so training starts from random weights.")
        return None

    def _prepare_loop(self) -> Loop:
        """Brings model, optimizer and folder to the step at which training starts."""
        devices, start = self.devices, self.start
        if len(set(devices.all_gather(start.step if start.resuming else -1))) > 1:
            raise InputError(
                "The workers find different checkpoints in it.",
                place=self.folder.path,
                fix="Give all of them one model_dir, on storage that they share.",
            )
        state = self._state_at_start()
        plan = Plan(self.setup, state)
        metric = ""  # It picks the best checkpoint.
        if self.setup.evaluates and devices.is_chief:
            self.validation = Validation(plan, self.setup.build_model)
            metric = self.validation.check_metric(Evaluator(self.detector, self.pipeline))
        if not start.resuming and (origin := self._load_pretrained()):
            state.pretrained = origin._asdict()

        update, loss_scale = self._make_step()
        kept = self.options.checkpoint_max_to_keep
        if kept == USUAL_CHECKPOINTS_KEPT:
            kept = self.config.checkpoints_to_keep or kept
        manager = CheckpointManager(self.folder.path, kept)
        saver = Saver(self.model, self.detector.variables, self.setup.optimizer, manager, devices)
        if start.prefix:
            logger.info("Resuming from %s, at step %d.", start.prefix, start.step)
            saver.restore(start.prefix)
        if devices.is_chief:
            if start.foreign:
                resuming.set_foreign_aside(self.folder.path)
            if not start.resuming:
                self._set_earlier_best_aside()
            classes.record(self.folder.path, self.pipeline, self.setup.learned)
            self._note_training_records(state)
            if self.validation and start.resuming:
                self.validation.resume(start.step, metric, state)
            state.metric = metric or state.metric
            if self.options.save_final_config:
                run_claim.save_final_config(self.pipeline, self.folder)
        plan.record()
        return Loop(self.setup, plan, saver, update, loss_scale, self.validation)

    def _state_at_start(self) -> RunState:
        path = self.config.fine_tune_checkpoint
        state = RunState(fine_tune_checkpoint=path)
        if self.start.resuming:
            state = self.folder.state()
        if path and state.fine_tune_checkpoint not in (None, path):
            logger.warning(
                "fine_tune_checkpoint has changed to %s, but is not loaded: the run in %s resumes."
                " To start from it, use an empty model_dir.",
                path,
                self.folder.path,
            )
        state.seed, state.finished_step = self.config.seed, None
        # The checkpoints of any later evaluations are gone, so those steps are taken again.
        state.evaluations = [past for past in state.evaluations if past.step <= self.start.step]
        kept = {past.step for past in [*state.evaluations, state.best] if past}
        state.scorecards = [card for card in state.scorecards if card.step in kept]
        return state

    def _set_earlier_best_aside(self) -> None:
        """A run whose checkpoints were deleted may have left its only weights in `best/`."""
        folder, had_run = self.folder, self.folder.state().location
        if had_run:
            logger.warning("The run in %s has no checkpoint left, and starts afresh.", folder.path)
        if (had_run or folder.used_config()) and finding.in_folder(folder.best_folder):
            best.set_aside(folder, classes.of_run(folder.path))

    def _note_training_records(self, state: RunState) -> None:
        records = fingerprints.of_records(self.pipeline.train_input_reader)
        if (earlier := state.training_records) and records.differs_from(earlier):
            logger.warning(
                "The training records have changed: %s. Training goes on with the new ones.",
                records.change_from(earlier),
            )
        state.training_records = records

    def _make_step(self) -> tuple[training_step.TrainingStep, precision.LossScale | None]:
        config, detector, optimizer = self.config, self.detector, self.setup.optimizer
        variable_groups.freeze_statistics(config, self.model, detector)
        if config.sync_batch_norm and not layers.synchronize_batch_norms(detector):
            logger.warning("sync_batch_norm has no effect: the model has none of our batch norms.")
        dtype = self._choose_dtype()
        loss_scale = precision.LossScale() if dtype == tf.float16 else None
        if loss_scale:
            optimizer.also_save("loss_scale", loss_scale.state)
        optimizer.create_slots(self.setup.trained)
        if isinstance(optimizer, optimizers.MovingAverage):
            # Of frozen variables too: other programs take a missing average for zero.
            optimizer.create_averages(variable_groups.averaged_variables(detector))
        logger.info("%s", variable_groups.describe(detector, self.setup.trained, optimizer.rules))
        options = training_step.StepOptions.from_config(config, self.devices.kind, dtype)
        compiles_replicas = options.use_xla and self.devices.replicas > 1
        if compiles_replicas and variable_groups.has_synchronized_norms(self.model, detector):
            logger.warning(
                "use_xla has no effect: a synchronised batch norm exchanges statistics between the"
                " %d devices, which a compiled step cannot do. To compile it, turn sync_batch_norm"
                " off.",
                self.devices.replicas,
            )
            options = dataclasses.replace(options, use_xla=False)
        update = training_step.TrainingStep(detector, optimizer, self.setup.trained, options)
        return update, loss_scale

    def _choose_dtype(self) -> tf.DType:
        dtype, reason = precision.choose(self.config, self.devices.kind, self.detector.variables)
        if dtype != tf.float32 and isinstance(self.detector, adapters.UsersModel):
            reason = "a DetectionModel of your own sets the types of its layers itself"
            if self.config.precision != FLOAT16:  # Under FLOAT16 it still gets loss scaling.
                dtype = tf.float32
        if reason or dtype != tf.float32:
            logger.info("Precision: %s%s.", dtype.name, reason and f" ({reason})")
        return dtype

    def _finish(self, loop: Loop) -> Outcome:
        state, step = loop.plan.state, loop.step
        state.finished_step = step
        if self.devices.is_chief:
            self.folder.save_state(state)
        if step > self.start.step and (sizes := multi_scale.sizes_of(self.pipeline, self.detector)):
            logger.info("%s", sizes.table(range(self.start.step, step)))
        if loop.stopped_early:
            count = self.config.evaluation.early_stopping_patience
            logger.info("Stopped early at step %d: %d evaluations made no progress.", step, count)
        elif step == self.start.step:
            logger.info("The run is at step %d already. %s", step, loop.plan.how_to_train_on(step))
        else:
            logger.info("Training finished at step %d.", step)
        if state.best:
            score = f"step {state.best.step}, with {state.metric} {state.best.value:.4f}"
            folder = self.folder.best_folder
            logger.info("The best checkpoint is that of %s. It is in %s.", score, folder)
        is_evaluated = state.evaluations and state.evaluations[-1].step == step
        metrics = {**loop.summaries.last, **(state.last_metrics if is_evaluated else {})}
        performance = loop.summaries.performance()
        card = state.scorecard_at(state.best.step) if state.best else None
        dtype, is_chief = loop.update.options.dtype, self.devices.is_chief
        return Outcome(step, metrics, state.best, performance, dtype, card, is_chief)
