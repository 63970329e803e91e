"""Saves and restores all that a run needs to go on exactly where it stopped."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from object_detection.checkpoints.contents import Contents
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.engine.training import failures
from object_detection.engine.training.checkpoint_manager import CheckpointManager
from object_detection.engine.training.devices import Devices
from object_detection.nn import optimizers


class Saver:
    """Checkpoints hold `step`, `model`, `optimizer` and `save_counter`, which numbers them.

    The data's position and all random draws follow from the seed and the step.
    """

    def __init__(
        self,
        model: DetectionModel,
        variables: Sequence[tf.Variable],
        optimizer: optimizers.Optimizer,
        manager: CheckpointManager,
        devices: Devices,
    ) -> None:
        self._model, self._variables, self._optimizer = model, variables, optimizer
        self._manager, self._devices = manager, devices
        self._step = tf.Variable(0, dtype=tf.int64, trainable=False, name="step")
        self._checkpoint = tf.train.Checkpoint(step=self._step, model=model, optimizer=optimizer)
        self._counter = self._checkpoint.save_counter
        self.saved_step: int | None = None
        self.prefix = ""

    def restore(self, prefix: str) -> None:
        """Restores the state, but keeps the config's hyperparameters and choice of averaging."""
        contents, optimizer = Contents(prefix), self._optimizer
        saved_optimizer = contents.children().get("optimizer")
        saved_parts = {} if saved_optimizer is None else contents.children(saved_optimizer)
        has_averages = optimizers.AVERAGED_OPTIMIZER in saved_parts
        wants_averages = isinstance(optimizer, optimizers.MovingAverage)
        as_saved: optimizers.Optimizer | tf.train.Checkpoint = optimizer
        if has_averages and not wants_averages:
            as_saved = tf.train.Checkpoint(**{optimizers.AVERAGED_OPTIMIZER: optimizer})
        elif wants_averages and not has_averages:
            as_saved = optimizer.base

        configured = [(variable, variable.numpy()) for variable in optimizer.hyperparameters()]
        root = tf.train.Checkpoint(step=self._step, model=self._model, optimizer=as_saved)
        root.read(prefix).expect_partial()
        for variable, value in configured:
            variable.assign(value)
        if wants_averages and not has_averages:
            logger.info("The checkpoint has no moving averages, so they start from its weights.")
            for variable in self._variables:
                if variable.trainable:
                    optimizer.average_of(variable).assign(variable.read_value())
        if saved_optimizer is None:
            logger.warning("%s holds no optimizer state, which starts from zero.", prefix)

        number = re.search(r"-(\d+)$", prefix)
        self._counter.assign(int(number[1]) if number else 0)
        self.saved_step, self.prefix = contents.step, prefix

    def save(self, step: int) -> None:
        """Does nothing if this step is saved already."""
        if step == self.saved_step:
            return
        values = [variable.read_value() for variable in self._variables]
        for variable, value in zip(self._variables, values, strict=True):
            if value.dtype.is_floating and not np.isfinite(value.numpy()).all():
                raise failures.non_finite_weights(step, optimizers.name_of(variable), self.prefix)
        self._step.assign(step)
        self._counter.assign_add(1)
        name = f"ckpt-{int(self._counter.numpy())}"
        if self._devices.is_chief:
            self.prefix = self._manager.add(name, self._checkpoint.write)
        else:  # Saving averages the batch norm statistics, so every worker must take part.
            with tempfile.TemporaryDirectory() as scratch:
                self._checkpoint.write(os.path.join(scratch, name))
        self.saved_step = step
        if self._devices.replicas > 1:
            self._sync_moving_statistics(values)

    def _sync_moving_statistics(self, values: Sequence[tf.Tensor]) -> None:
        """Gives each replica the mean statistics that were saved, as a resumed run would have."""
        for variable, value in zip(self._variables, values, strict=True):
            if (
                variable.synchronization == tf.VariableSynchronization.ON_READ
                and variable.aggregation == tf.VariableAggregation.MEAN
            ):
                variable.assign(value)
