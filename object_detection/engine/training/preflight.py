"""Builds and checks all that a run needs, before anything in its folder changes."""

from __future__ import annotations

import contextlib
import dataclasses
import random
from collections.abc import Callable, Iterator

import numpy as np
import tensorflow as tf
import tf_keras

from object_detection.builders import optimizer_builder
from object_detection.checkpoints import classes, resuming
from object_detection.checkpoints.pretrained import loading as pretrained
from object_detection.compat import adapters
from object_detection.config.label_map import LabelMap
from object_detection.core.detector import Detector
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.engine import building, pixel_ranges
from object_detection.engine.checks import runs
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.training import (
    feed,
    gradients,
    multi_scale,
    time_budget,
    variable_groups,
)
from object_detection.engine.training import step as training_step
from object_detection.engine.training.devices import Devices
from object_detection.engine.training.options import TrainingOptions
from object_detection.nn import optimizers
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.train_pb2 import TrainConfig


@dataclasses.dataclass
class Ready:
    """A model with fresh weights, an optimizer without slots, and where they are to start."""

    model: DetectionModel
    detector: Detector
    trained: list[tf.Variable]
    optimizer: optimizers.Optimizer
    start: resuming.Start
    backbone_weights: pretrained.Match | None
    evaluates: bool
    fitting: time_budget.Fitting
    learned: LabelMap | None  # The classes of the run that is resumed.


def prepare(
    pipeline: TrainEvalPipelineConfig,
    folder: RunFolder,
    options: TrainingOptions,
    devices: Devices,
    build_model: Callable[..., DetectionModel],
) -> Ready:
    """Raises one error for all the faults that it finds. Gives `pipeline` a seed if it has none."""
    config, findings = pipeline.train_config, Findings()
    _choose_seed(config, folder, devices)
    logger.info("Building the model.")
    # A builder gets only a block that has passed its checks. Those are reported further down.
    config_findings = runs.of_config(pipeline, training=True, eval_index=None)
    if config_findings.ok_in("train_config.batch_size"):
        with findings.catching():
            devices.per_replica_batch_size(config.batch_size, config.gradient_accumulation_steps)
    with findings.catching():
        _require_an_end(config, folder, options)
    if config_findings.ok_in("train_config.optimizer"):
        with findings.catching():
            optimizer, _ = optimizer_builder.build(config.optimizer)
            gradients.clipping_of(config)  # For its faults.
    model, start, learned, backbone_weights = None, resuming.Start(), None, None
    if config_findings.ok_in("model"):
        with findings.catching():
            model, detector = _build_model(pipeline, devices, build_model)
            with findings.catching():
                trained = variable_groups.trained_variables(config, detector)
            with findings.catching():
                if sizes := multi_scale.sizes_of(pipeline, detector):
                    sizes.require_usable(devices.kind)
            start = resuming.decide(model, folder.path, config.fine_tune_checkpoint)
            if not start.resuming and config_findings.ok_in(pretrained.FIELD):
                backbone_weights = _backbone_weights(config, model)
    if start.prefix:
        with findings.catching():
            learned = classes.of_run(folder.path, repair=devices.is_chief)
            classes.require_same(start.prefix, pipeline)
    pixel_ranges.settle(pipeline, folder.path if start.resuming else None)
    as_run = TrainEvalPipelineConfig()
    as_run.CopyFrom(pipeline)
    if findings.ok and config_findings.ok:
        schedule = _fitting(config, folder, options, start)
        as_run.train_config.CopyFrom(schedule.at_start())

    logger.info("Checking the config and the data.")
    checked = _check_inputs(as_run, folder, options, start, model)
    checked.errors += findings.errors
    checked.report()
    assert model is not None  # Or there was an error to report.
    return Ready(
        model=model,
        detector=detector,
        trained=trained,
        optimizer=optimizer,
        start=start,
        backbone_weights=backbone_weights,
        evaluates=checked.evaluable,
        fitting=schedule,
        learned=learned,
    )


def _fitting(
    config: TrainConfig, folder: RunFolder, options: TrainingOptions, start: resuming.Start
) -> time_budget.Fitting:
    if not start.resuming:
        return time_budget.decide_fitting(config, options.minutes, None, None, 0)
    used = folder.used_config()
    earlier = used.train_config if used else None
    return time_budget.decide_fitting(
        config, options.minutes, folder.state().fit, earlier, start.step
    )


def _choose_seed(config: TrainConfig, folder: RunFolder, devices: Devices) -> None:
    if not config.HasField("seed"):
        earlier = folder.state().seed
        if earlier is None and (used := folder.used_config()):
            earlier = used.train_config.seed
        config.seed = devices.all_gather(random.getrandbits(31) if earlier is None else earlier)[0]
    logger.info("The seed is %d (train_config.seed).", config.seed)


def _require_an_end(config: TrainConfig, folder: RunFolder, options: TrainingOptions) -> None:
    fit = folder.state().fit
    if not (config.num_steps or options.minutes or (fit and not fit.configured_steps)):
        raise InputError(
            "It is 0 or not set, so training would never end.",
            place="train_config.num_steps",
            fix="Set it to the step at which to stop.",
        )


def _build_model(
    pipeline: TrainEvalPipelineConfig, devices: Devices, build_model: Callable[..., DetectionModel]
) -> tuple[DetectionModel, Detector]:
    with _seeded(pipeline.train_config.seed):
        model = building.model_of(pipeline, build_model, is_training=True)
        detector = adapters.detector_of(model)
        if isinstance(detector, adapters.UsersModel):
            batches = feed.worker_batches(pipeline, detector, devices)
            training_step.create_variables(detector, batches.element_spec)
    return model, detector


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


def _check_inputs(
    pipeline: TrainEvalPipelineConfig,
    folder: RunFolder,
    options: TrainingOptions,
    start: resuming.Start,
    model: DetectionModel | None,
) -> runs.Checked:
    config = pipeline.train_config
    decides = config.HasField("evaluation")
    evaluating = config.evaluation.enabled if decides else options.evaluate_by_default
    checked = runs.before_training(
        pipeline, folder.path, resuming=start.resuming, evaluating=evaluating, model=model
    )
    if decides and evaluating and checked.ok and not checked.evaluable:
        checked.errors.append(
            InputError(
                "It asks for evaluation, but there is no eval_input_reader whose files exist.",
                place="train_config.evaluation",
                fix="Add or correct that reader, or set `evaluation { enabled: false }`.",
            )
        )
    if not decides and not evaluating and pipeline.eval_input_reader:
        checked.notes.append(
            "This run is not evaluated. Add `evaluation {}` to train_config to evaluate while it"
            " trains, and to keep the best checkpoint."
        )
    return checked
