"""One update of the weights, traced once.

Whatever changes between steps is an argument: the step, the learning rate and the loss scale. So
a schedule can be fitted again without a second trace, and the graph holds no counters of its own.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np
import tensorflow as tf

from object_detection.compat.adapters import UsersModel
from object_detection.core.detector import Detector, Mode
from object_detection.core.errors import InputError
from object_detection.core.types import Batch
from object_detection.engine.training import fixed_order
from object_detection.engine.training import gradients as gradient_ops
from object_detection.engine.training.devices import local_devices
from object_detection.engine.training.failures import TOTAL_LOSS
from object_detection.nn import layers, optimizers
from object_detection.protos.train_pb2 import TrainConfig

REGULARIZATION_LOSS = "Loss/regularization_loss"
_Function: TypeAlias = tf.types.experimental.PolymorphicFunction


@dataclasses.dataclass(frozen=True)
class StepOptions:
    seed: int = 0
    dtype: tf.DType = tf.float32
    accumulation_steps: int = 1  # How many batches' gradients make one update.
    regularize: bool = True
    bias_multiplier: float = 1.0
    clipping: gradient_ops.Clipping | None = None
    use_xla: bool = False
    for_cpu: bool = False  # See `Mode`.

    @classmethod
    def from_config(cls, config: TrainConfig, device_kind: str, dtype: tf.DType) -> StepOptions:
        return cls(
            seed=config.seed,
            dtype=dtype,
            accumulation_steps=config.gradient_accumulation_steps,
            regularize=config.add_regularization_loss,
            bias_multiplier=config.bias_grad_multiplier or 1.0,
            clipping=gradient_ops.clipping_of(config),
            use_xla=config.use_xla,
            for_cpu=device_kind == "CPU" and not config.use_xla,
        )


class StepResult(NamedTuple):
    losses: dict[str, float]
    gradient_norms: np.ndarray  # Before clipping, for each of `TrainingStep.updated`.


def losses_of(
    detector: Detector, batch: Batch, mode: Mode, regularize: bool
) -> dict[str, tf.Tensor]:
    """The model's loss terms, its regularisation if it has any, and their total."""
    predictions = detector.predict(batch.inputs, mode, batch.groundtruth)
    terms = detector.losses(predictions, batch.inputs.true_shapes, batch.groundtruth, mode)
    losses = {tag: tf.cast(term, tf.float32) for tag, term in terms.items()}
    penalties = detector.regularization_losses() if regularize else []
    return with_total(losses, [tf.cast(penalty, tf.float32) for penalty in penalties])


def with_total(losses: dict[str, tf.Tensor], penalties: list[tf.Tensor]) -> dict[str, tf.Tensor]:
    """Adds two entries: the sum of the regularisation `penalties`, if any, and the total."""
    if penalties:
        losses = {**losses, REGULARIZATION_LOSS: tf.add_n(penalties)}
    return {**losses, TOTAL_LOSS: tf.add_n(list(losses.values()))}


def create_variables(detector: UsersModel, batch_or_spec: Batch) -> None:
    """Keras layers make their variables when first called. A trace does so, and changes none."""
    strategy = tf.distribute.get_strategy()

    def forward(batch: Batch) -> None:
        detector.step = tf.constant(0, tf.int64)
        losses_of(detector, batch, Mode(training=True), regularize=False)

    function = tf.function(lambda batch: strategy.run(forward, (batch,)), autograph=False)
    function.get_concrete_function(signature_of(batch_or_spec))


def signature_of(element_spec: Batch) -> Batch:
    """A dataset's `element_spec` with None again for the fields that its elements lack."""
    return tf.nest.map_structure(
        lambda spec: spec if tf.nest.flatten(spec, expand_composites=True) else None, element_spec
    )


class TrainingStep:
    """Runs under the strategy that is current when it is made. The optimizer's slots must exist."""

    def __init__(
        self,
        detector: Detector,
        optimizer: optimizers.Optimizer,
        variables: Sequence[tf.Variable],
        options: StepOptions,
    ) -> None:
        self._detector, self._optimizer, self.options = detector, optimizer, options
        self._variables = list(variables)
        self._strategy = tf.distribute.get_strategy()
        self._replicas = self._strategy.num_replicas_in_sync
        self._compiled = options.use_xla and self._replicas == 1
        self._device = local_devices()[0]
        # Users' layers may branch on tensors. Ours do not, and trace faster without AutoGraph.
        self._autograph = bool(layers.wrapped_objects(detector))
        # Tracing sets these two. A variable that the loss does not depend on is not updated.
        self.updated: list[tf.Variable] = []
        self.loss_tags: list[str] = []
        self._sums: list[tf.Variable] = []

    def trace(self, element_spec: Batch) -> tf.Graph:
        """Traces for the batches of an iterator, and returns the graph that has the network."""
        batch = signature_of(element_spec)
        number, scalar = tf.TensorSpec([], tf.int64), tf.TensorSpec([], tf.float32)
        if self.options.accumulation_steps == 1:
            self._traced = self.function.get_concrete_function(batch, number, scalar, scalar)
        else:
            self._sums = [_zeros_on_each_replica(variable) for variable in self._variables]
            accumulate = self._distributed(self._accumulate)
            apply = self._distributed(self._apply_accumulated)
            self._traced = accumulate.get_concrete_function(batch, number, scalar)
            self._traced_apply = apply.get_concrete_function(scalar, scalar)
        return self._traced.graph

    @functools.cached_property
    def function(self) -> _Function:
        """The `tf.function` of `(batch, step, rate, loss_scale)` for an update from one batch."""
        return self._distributed(self._single_step)

    def __call__(
        self, batches: Sequence[Batch], step: int, rate: tf.Tensor, loss_scale: float = 1.0
    ) -> StepResult:
        """`step` counts the updates before this one. Each accumulation step takes one batch."""
        count = self.options.accumulation_steps
        with (
            # XLA runs a function on the device that calls it, whatever the strategy inside it says.
            tf.device(self._device) if self._compiled else contextlib.nullcontext(),
            fixed_order.running() if self.options.for_cpu else contextlib.nullcontext(),
        ):
            scale = tf.constant(loss_scale, tf.float32)
            micro_steps = [tf.constant(step * count + index, tf.int64) for index in range(count)]
            if count == 1:
                figures = self._traced(batches[0], micro_steps[0], rate, scale).numpy()
                losses, norms = np.split(figures, [len(self.loss_tags)])
            else:
                pairs = zip(batches, micro_steps, strict=True)
                shares = [self._traced(batch, micro_step, scale) for batch, micro_step in pairs]
                norms = self._traced_apply(rate, scale).numpy()
                losses = np.sum([share.numpy() for share in shares], axis=0)
        return StepResult(dict(zip(self.loss_tags, losses.tolist(), strict=True)), norms)

    def _distributed(self, on_replica: Callable[..., tf.Tensor]) -> _Function:
        strategy = self._strategy

        def on_all_replicas(*arguments: Batch | tf.Tensor) -> tf.Tensor:
            with fixed_order.tracing() if self.options.for_cpu else contextlib.nullcontext():
                figures = strategy.run(on_replica, arguments)
            # Every replica returns the same figures.
            return strategy.experimental_local_results(figures)[0]

        compiled = self._compiled or None
        return tf.function(on_all_replicas, autograph=self._autograph, jit_compile=compiled)

    def _single_step(
        self, batch: Batch, micro_step: tf.Tensor, rate: tf.Tensor, scale: tf.Tensor
    ) -> tf.Tensor:
        losses, gradients = self._local_gradients(batch, micro_step, scale)
        losses, *gradients = self._all_reduce([losses, *gradients])
        return tf.concat([losses, self._update(gradients, rate, scale)], 0)

    def _accumulate(self, batch: Batch, micro_step: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
        losses, gradients = self._local_gradients(batch, micro_step, scale)
        for total, gradient in zip(self._sums_of_updated(), gradients, strict=True):
            total.assign_add(gradient, read_value=False)
        return self._all_reduce([losses])[0]

    def _apply_accumulated(self, rate: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
        totals = self._sums_of_updated()
        norms = self._update(
            self._all_reduce([total.read_value() for total in totals]), rate, scale
        )
        for total in totals:
            total.assign(tf.zeros(total.shape, total.dtype), read_value=False)
        return norms

    def _sums_of_updated(self) -> list[tf.Variable]:
        totals = dict(zip(map(id, self._variables), self._sums, strict=True))
        return [totals[id(variable)] for variable in self.updated]

    def _local_gradients(
        self, batch: Batch, micro_step: tf.Tensor, scale: tf.Tensor
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        differentiate = self._differentiate
        if self.options.use_xla and self._replicas > 1:  # XLA cannot compile the all-reduce.
            differentiate = tf.function(differentiate, autograph=self._autograph, jit_compile=True)
        replica = tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.int64)
        seed = tf.stack([self.options.seed, micro_step * self._replicas + replica])
        return differentiate(batch, micro_step, seed, scale)

    def _differentiate(
        self, batch: Batch, micro_step: tf.Tensor, seed: tf.Tensor, scale: tf.Tensor
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """This batch's share of each loss, and of the scaled gradient of each of `updated`."""
        options = self.options
        share = 1 / (self._replicas * options.accumulation_steps)
        if isinstance(self._detector, UsersModel):
            self._detector.step = micro_step // options.accumulation_steps
        elif options.for_cpu:  # A CPU gains more from skipping padding than from static shapes.
            batch = batch._replace(groundtruth=batch.groundtruth.trimmed())
        with tf.GradientTape(watch_accessed_variables=False) as tape:
            tape.watch(self._variables)
            mode = Mode(training=True, seed=seed, dtype=options.dtype, for_cpu=options.for_cpu)
            losses = losses_of(self._detector, batch, mode, options.regularize)
        gradients = tape.gradient(losses[TOTAL_LOSS], self._variables, scale * share)
        pairs = zip(self._variables, gradients, strict=True)
        self.updated = [variable for variable, gradient in pairs if gradient is not None]
        self.loss_tags = list(losses)
        if not self.updated:
            raise InputError(
                "The loss depends on none of the variables that train.",
                fix="Check freeze_variables, and that the model's loss uses its predictions.",
            )
        dense = [tf.convert_to_tensor(gradient) for gradient in gradients if gradient is not None]
        return tf.stack(list(losses.values())) * share, dense

    def _all_reduce(self, tensors: list[tf.Tensor]) -> list[tf.Tensor]:
        if self._replicas == 1:
            return tensors
        return tf.distribute.get_replica_context().all_reduce("SUM", tensors)

    def _update(self, gradients: list[tf.Tensor], rate: tf.Tensor, scale: tf.Tensor) -> tf.Tensor:
        """Applies the summed gradients, and returns their norms."""
        options, scaled = self.options, self.options.dtype == tf.float16
        factors = None
        if scaled or options.bias_multiplier != 1:
            is_bias = [optimizers.matches(v, [optimizers.BIASES]) for v in self.updated]
            factors = tf.where(is_bias, options.bias_multiplier, 1.0) / scale
        gradients, norms = gradient_ops.scale_and_clip(gradients, factors, options.clipping)

        def apply() -> None:
            self._optimizer.update_replica(gradients, self.updated, rate)

        if scaled:  # With loss scaling, an overflow only skips the update.
            tf.cond(tf.math.is_finite(tf.reduce_sum(norms)), apply, lambda: None)
        else:
            apply()
        return norms


def _zeros_on_each_replica(variable: tf.Variable) -> tf.Variable:
    return tf.Variable(
        tf.zeros(variable.shape, variable.dtype),
        trainable=False,
        synchronization=tf.VariableSynchronization.ON_READ,
        aggregation=tf.VariableAggregation.SUM,
    )
