"""Internal: trains a tiny model of each family on several devices, and compares their losses."""

from __future__ import annotations

import contextlib
import dataclasses
import tempfile
from collections.abc import Iterator, Sequence

import numpy as np
import tensorflow as tf
import tf_keras

from object_detection.builders import batch_builder, model_builder
from object_detection.compat import adapters
from object_detection.config import families
from object_detection.core.types import Batch
from object_detection.engine.training import precision, step
from object_detection.engine.training.failures import TOTAL_LOSS
from object_detection.nn import optimizers
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.testing import configs

REFERENCE = "CPU:0"
STEPS = 3

# How far a step's loss may be from the reference's, as a share of that.
_TOLERANCES = {tf.float32: 0.01, tf.float16: 0.03, tf.bfloat16: 0.05}
# The rate is chosen to lower the loss by this share in a step. With less, wrong gradients would
# not show. With more, rounding errors would grow from step to step.
_FALL = 0.03
_LOSS_SCALE = 128.0  # Low enough for no step to be skipped.


@dataclasses.dataclass(frozen=True)
class Trial:
    """One model's steps on one device."""

    model: str
    device: str
    dtype: tf.DType
    losses: Sequence[float] = ()  # The total of each step.
    expected: Sequence[float] = ()  # The reference's.
    error: str | None = None  # TensorFlow's, if the steps did not run.

    @property
    def difference(self) -> float:
        """The largest over the steps, as a share of the reference's loss. NaN if one has none."""
        if not self.losses or not self.expected:
            return np.nan
        with np.errstate(all="ignore"):
            return float(np.max(np.abs(np.divide(self.losses, self.expected) - 1)))

    @property
    def tolerance(self) -> float:
        return _TOLERANCES[self.dtype]

    @property
    def is_reference(self) -> bool:
        return (self.device, self.dtype) == (REFERENCE, tf.float32)

    @property
    def ok(self) -> bool:
        """The reference has nothing to agree with, so its loss must fall."""
        agrees = self.difference <= self.tolerance
        return agrees and (not self.is_reference or self.losses[-1] < self.losses[0])


def models() -> list[str]:
    """The last tiny model of each family, which has the most heads."""
    return [list(family.tiny_models)[-1] for family in families.FAMILIES.values()]


def setups(devices: Sequence[str]) -> list[tuple[str, tf.DType]]:
    """Each device in float32, and an accelerator also in the type that training would give it."""
    found = []
    for device in devices:
        kind = tf.DeviceSpec.from_string(device).device_type
        half = tf.float32 if kind == "CPU" else precision.fastest_on(kind, [])
        found += [(device, dtype) for dtype in dict.fromkeys([tf.float32, half])]
    return [setup for setup in found if setup != (REFERENCE, tf.float32)]


def compare(model: str, others: Sequence[tuple[str, tf.DType]]) -> Iterator[Trial]:
    """The reference's trial, then one for each device and type, from the same weights and batch."""
    with tempfile.TemporaryDirectory() as folder, tf.device(REFERENCE):
        pipeline = _pipeline(folder, model)
        tf_keras.utils.set_random_seed(0)
        batch = _first_batch(pipeline)
        reference = _Learner(pipeline, batch, REFERENCE, tf.float32)
        weights = [variable.numpy() for variable in reference.variables]
        start = reference.step(rate=0.0)
        rate = _FALL * start.losses[TOTAL_LOSS] / np.sum(np.square(start.gradient_norms))
        expected = reference.losses(weights, rate)
        yield Trial(model, REFERENCE, tf.float32, expected, expected)
        for device, dtype in others:
            try:
                losses = _Learner(pipeline, batch, device, dtype).losses(weights, rate)
                yield Trial(model, device, dtype, losses, expected)
            except tf.errors.OpError as error:
                yield Trial(model, device, dtype, expected=expected, error=error.message)


def _pipeline(folder: str, model: str) -> TrainEvalPipelineConfig:
    pipeline = configs.tiny_pipeline(folder, model, train_images=4, val_images=1, sides=(0.25, 0.3))
    if steady_loss := families.of(pipeline.model).steady_loss:
        steady_loss(pipeline.model)
    return pipeline


def _first_batch(pipeline: TrainEvalPipelineConfig) -> Batch:
    config, preprocess = pipeline.train_config, model_builder.build_preprocessor(pipeline.model)
    batches = batch_builder.training_batches(
        config,
        pipeline.train_input_reader,
        pipeline.model,
        preprocess,
        batch_size=config.batch_size,
        seed=0,
    )
    return next(iter(batches))


class _Learner:
    """The trainer's own step on one device. It always sees the same batch."""

    def __init__(
        self, pipeline: TrainEvalPipelineConfig, batch: Batch, device: str, dtype: tf.DType
    ) -> None:
        self._batch, self._device = batch, device
        self._scale = _LOSS_SCALE if dtype == tf.float16 else 1.0
        kind = tf.DeviceSpec.from_string(device).device_type
        options = step.StepOptions.from_config(pipeline.train_config, kind, dtype)
        spec = tf.data.Dataset.from_tensors(batch).element_spec
        with tf.device(device), tf.distribute.OneDeviceStrategy(device).scope():
            detector = adapters.detector_of(model_builder.build(pipeline.model, is_training=True))
            # Adam would make a whole step of each rounding error in a gradient near zero.
            optimizer = optimizers.Momentum(rules=optimizers.ParameterGroups(), momentum=0.5)
            trained, self.variables = detector.trainable_variables, detector.variables
            optimizer.create_slots(trained)
            self._update = step.TrainingStep(detector, optimizer, trained, options)
            self._update.trace(spec)

    def step(self, rate: float) -> step.StepResult:
        with tf.device(self._device), _exact_float32():
            return self._update([self._batch], 0, tf.constant(rate, tf.float32), self._scale)

    def losses(self, weights: Sequence[np.ndarray], rate: float) -> list[float]:
        for variable, value in zip(self.variables, weights, strict=True):
            variable.assign(value)
        return [self.step(rate).losses[TOTAL_LOSS] for _ in range(STEPS)]


@contextlib.contextmanager
def _exact_float32() -> Iterator[None]:
    """Newer GPUs round float32 to 10 bits in convolutions, unless they are told not to."""
    was = tf.config.experimental.tensor_float_32_execution_enabled()
    tf.config.experimental.enable_tensor_float_32_execution(False)
    try:
        yield
    finally:
        tf.config.experimental.enable_tensor_float_32_execution(was)
