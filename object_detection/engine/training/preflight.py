"""Builds and checks all that a run needs, before anything in its folder changes."""

from __future__ import annotations

import contextlib
import copy
import random
from collections.abc import Iterator

import numpy as np
import tf_keras

from object_detection.builders import model_builder, optimizer_builder
from object_detection.checkpoints import classes, resuming
from object_detection.checkpoints.pretrained import loading as pretrained
from object_detection.compat import adapters
from object_detection.config import families
from object_detection.config import pipeline as pipelines
from object_detection.config.label_map import LabelMap
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.engine import pixel_ranges
from object_detection.engine.checks import runs
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.training import (
    failures,
    feed,
    gradients,
    multi_scale,
    time_budget,
    variable_groups,
)
from object_detection.engine.training import step as training_step
from object_detection.engine.training.devices import Devices
from object_detection.engine.training.options import TrainingOptions
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.train_pb2 import TrainConfig


class Setup:
    """A model with fresh weights, an optimizer without slots, and where they are to start.

    Making one raises a single error for all the faults that it finds.
    """

    def __init__(
        self,
        pipeline: TrainEvalPipelineConfig,
        folder: RunFolder,
        options: TrainingOptions,
        devices: Devices,
        build_model: model_builder.ModelBuilder,
    ) -> None:
        self.pipeline = copy.deepcopy(pipeline)  # It gains a seed and a pixel range.
        self.config, self.build_model = self.pipeline.train_config, build_model
        self.folder, self.options, self.devices = folder, options, devices
        self.start = resuming.Start()
        self.backbone_weights: pretrained.Match | None = None
        self.learned: LabelMap | None = None  # The classes of the run that is resumed.
        self._choose_seed()

        logger.info("Building the model.")
        # A builder gets only a block that has passed its checks. `_check_inputs` reports those.
        config_findings = runs.of_config(self.pipeline, training=True, eval_index=None)
        findings = Findings()
        self._build_optimizer(config_findings, findings)
        model = self._build_model(config_findings, findings)
        if self.start.prefix:
            with findings.catching():
                self.learned = classes.of_run(folder.path, repair=devices.is_chief)
                classes.require_same(self.start.prefix, self.pipeline)
        pixel_ranges.settle(self.pipeline, folder.path if self.start.resuming else None)
        as_run = copy.deepcopy(self.pipeline)
        if findings.ok and config_findings.ok:
            self.fitting = self._fitting()
            as_run.train_config.CopyFrom(self.fitting.at_start())

        logger.info("Checking the config and the data.")
        checked = self._check_inputs(as_run, model)
        checked.errors += findings.errors
        checked.report()
        self.evaluates = checked.evaluable

    def batch_layout(self) -> failures.BatchLayout:
        size = pipelines.input_size(families.block(self.pipeline.model).image_resizer)
        steps = self.config.gradient_accumulation_steps
        return failures.BatchLayout(self.config.batch_size, size, self.devices.replicas, steps)

    def _choose_seed(self) -> None:
        if not self.config.HasField("seed"):
            earlier = self.folder.state().seed
            if earlier is None and (used := self.folder.used_config()):
                earlier = used.train_config.seed
            own = random.getrandbits(31) if earlier is None else earlier
            self.config.seed = self.devices.all_gather(own)[0]
        logger.info("The seed is %d (train_config.seed).", self.config.seed)

    def _build_optimizer(self, config_findings: Findings, findings: Findings) -> None:
        """Also checks the size and the number of its steps."""
        config, devices = self.config, self.devices
        if config_findings.ok_in("train_config.batch_size"):
            with findings.catching():
                steps = config.gradient_accumulation_steps
                devices.per_replica_batch_size(config.batch_size, steps)
        with findings.catching():
            fit = self.folder.state().fit
            if not (config.num_steps or self.options.minutes or (fit and not fit.configured_steps)):
                raise InputError(
                    "It is 0 or not set, so training would never end.",
                    place="train_config.num_steps",
                    fix="Set it to the step at which to stop.",
                )
        if config_findings.ok_in("train_config.optimizer"):
            with findings.catching():
                self.optimizer, _ = optimizer_builder.build(config.optimizer)
                gradients.clipping_of(config)  # For its faults.

    def _build_model(self, config_findings: Findings, findings: Findings) -> DetectionModel | None:
        """Also finds its first weights. None if a fault keeps it from being built."""
        if not config_findings.ok_in("model"):
            return None
        pipeline, config, built = self.pipeline, self.config, None
        with findings.catching():
            with _seeded(config.seed):
                self.model = model_builder.of_pipeline(pipeline, self.build_model, is_training=True)
                self.detector = adapters.detector_of(self.model)
                if isinstance(self.detector, adapters.UsersModel):
                    batches = feed.worker_batches(pipeline, self.detector, self.devices)
                    training_step.create_variables(self.detector, batches.element_spec)
            built = self.model
            with findings.catching():
                self.trained = variable_groups.trained_variables(config, self.detector)
            with findings.catching():
                if sizes := multi_scale.sizes_of(pipeline, self.detector):
                    sizes.require_usable(self.devices.kind)
            self.start = resuming.decide(built, self.folder.path, config.fine_tune_checkpoint)
            if not self.start.resuming and config_findings.ok_in(pretrained.FIELD):
                self.backbone_weights = _backbone_weights(config, built)
        return built

    def _fitting(self) -> time_budget.Fitting:
        config, minutes = self.config, self.options.minutes
        if not self.start.resuming:
            return time_budget.decide_fitting(config, minutes, None, None, 0)
        used, fit = self.folder.used_config(), self.folder.state().fit
        earlier = used.train_config if used else None
        return time_budget.decide_fitting(config, minutes, fit, earlier, self.start.step)

    def _check_inputs(
        self, as_run: TrainEvalPipelineConfig, model: DetectionModel | None
    ) -> runs.Checked:
        decides = self.config.HasField("evaluation")
        evaluating = self.config.evaluation.enabled if decides else self.options.evaluate_by_default
        folder, resumes = self.folder.path, self.start.resuming
        checked = runs.before_training(
            as_run, folder, resuming=resumes, evaluating=evaluating, model=model
        )
        if decides and evaluating and checked.ok and not checked.evaluable:
            checked.errors.append(
                InputError(
                    "It asks for evaluation, but there is no eval_input_reader whose files exist.",
                    place="train_config.evaluation",
                    fix="Add or correct that reader, or set `evaluation { enabled: false }`.",
                )
            )
        if not decides and not evaluating and as_run.eval_input_reader:
            checked.notes.append(
                "This run is not evaluated. Add `evaluation {}` to train_config to evaluate while"
                " it trains, and to keep the best checkpoint."
            )
        return checked


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seeds the initialisers, and leaves Python's and NumPy's generators as they were."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    tf_keras.utils.set_random_seed(seed)
    try:
        yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)


def _backbone_weights(config: TrainConfig, model: DetectionModel) -> pretrained.Match | None:
    if not config.HasField("pretrained_backbone"):
        return None
    if config.fine_tune_checkpoint:
        logger.info("pretrained_backbone is not read, as there is a fine_tune_checkpoint.")
        return None
    return pretrained.match(model, config.pretrained_backbone)
