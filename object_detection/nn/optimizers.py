"""The legacy Keras optimizers, whose state existing checkpoints hold, with four additions.

They are decoupled weight decay, a learning rate for each variable, Muon, and moving averages.
`apply_gradients` works as in Keras. The trainer calls `update_replica`, which applies the same
rules to the calling replica's copy of each variable: that takes one op a variable, and can run
inside `tf.cond` and XLA under any mirrored strategy.
"""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Iterable, Sequence

import tensorflow as tf
from tf_keras.optimizers import legacy

from object_detection.core.errors import InputError
from object_detection.core.tf_internals import (
    BETA_1,
    BETA_2,
    RATE,
    Coefficients,
    OpenOptimizer,
    placement,
)
from object_detection.nn import muon

# Under this name, existing checkpoints hold the optimizer that moving averages wrap.
AVERAGED_OPTIMIZER = "ema_base_optimizer"
BIASES = r"(^|[/_])bias(es)?$"
NORM_PARAMETERS = r"(^|[/_])(gamma|beta)$"

_AVERAGE = "average"


def name_of(variable: tf.Variable) -> str:
    """The name that patterns are matched against. It is the same on every replica."""
    return re.sub(r"(/replica_\d+)?:\d+$", "", variable.name)


def checked_pattern(pattern: str, place: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise InputError(
            f'"{pattern}" is not a regular expression: {error}.',
            place=place,
            fix='Give a part of a name, such as "FeatureExtractor". Any text is ".*".',
        ) from None
    return pattern


def matches(variable: tf.Variable, patterns: Iterable[str]) -> bool:
    name = name_of(variable)
    return any(re.search(pattern, name) for pattern in patterns)


@dataclasses.dataclass(frozen=True)
class ParameterGroups:
    """Weight decay, rate multipliers and Muon, by patterns of variable names."""

    weight_decay: float = 0.0
    undecayed: tuple[str, ...] = ()
    rate_multipliers: tuple[tuple[str, float], ...] = ()
    muon_variables: tuple[str, ...] = ()

    def decay_of(self, variable: tf.Variable) -> float:
        if self.weight_decay and not matches(variable, self.undecayed):
            return self.weight_decay
        return 0.0

    def multiplier_of(self, variable: tf.Variable) -> float:
        found = (value for pattern, value in self.rate_multipliers if matches(variable, [pattern]))
        return next(found, 1.0)

    def takes_muon(self, variable: tf.Variable) -> bool:
        return variable.shape.rank > 1 and matches(variable, self.muon_variables)


def _subtract(variable: tf.Variable, factor: tf.Tensor, change: tf.Tensor) -> tf.Operation:
    """Takes `factor * change` off this replica's copy of `variable`, in one op."""
    if factor.dtype != variable.dtype:
        factor = tf.cast(factor, variable.dtype)
    return tf.raw_ops.ResourceApplyGradientDescent(var=variable.handle, alpha=factor, delta=change)


class Optimizer(OpenOptimizer):
    """What the trainer needs of an optimizer."""

    rules: ParameterGroups

    def update_replica(
        self, gradients: Sequence[tf.Tensor], variables: Sequence[tf.Variable], rate: tf.Tensor
    ) -> None:
        """Applies dense `gradients`, already summed over the replicas, at the given rate."""
        raise NotImplementedError


class _WithRules(Optimizer):
    """A mixin that applies `rules` to a Keras optimizer."""

    def __init__(self, *, rules: ParameterGroups, **options: object) -> None:
        super().__init__(**options)
        self.rules = rules

    def update_replica(
        self, gradients: Sequence[tf.Tensor], variables: Sequence[tf.Variable], rate: tf.Tensor
    ) -> None:
        shared: dict[tuple[str, tf.DType], Coefficients] = {}
        for gradient, variable in zip(gradients, variables, strict=True):
            key = placement(variable)
            if key not in shared:
                shared[key] = self.coefficients(variable) | {RATE: tf.cast(rate, variable.dtype)}
            self.update_variable(gradient, variable, shared[key])
            if variable.constraint is not None:
                allowed = variable.constraint(variable)
                tf.raw_ops.AssignVariableOp(resource=variable.handle, value=allowed)
        one = tf.constant(1, tf.int64)
        tf.raw_ops.AssignAddVariableOp(resource=self.iterations.handle, value=one)

    def update_variable(
        self, gradient: tf.Tensor, variable: tf.Variable, coefficients: Coefficients
    ) -> tf.Operation:
        def rate_times(factor: float) -> tf.Tensor:
            if ("rate", factor) not in coefficients:  # One op for all variables that share it.
                coefficients["rate", factor] = coefficients[RATE] * factor
            return coefficients["rate", factor]

        # Scaling the gradient instead would do nothing under Adam or RMSProp.
        multiplier = self.rules.multiplier_of(variable)
        own = coefficients if multiplier == 1 else coefficients | {RATE: rate_times(multiplier)}
        if decay := self.rules.decay_of(variable):
            _subtract(variable, rate_times(multiplier * decay), variable)
        return self._descend(gradient, variable, own)

    def _descend(
        self, gradient: tf.Tensor, variable: tf.Variable, coefficients: Coefficients
    ) -> tf.Operation:
        return super().update_variable(gradient, variable, coefficients)


class Momentum(_WithRules, legacy.SGD):
    pass


class Adam(_WithRules, legacy.Adam):
    """Muon keeps both of Adam's means up to date, so a run can resume with either."""

    def _descend(
        self, gradient: tf.Tensor, variable: tf.Variable, coefficients: Coefficients
    ) -> tf.Operation:
        if not self.rules.takes_muon(variable):
            return super()._descend(gradient, variable, coefficients)
        mean, mean_square = (self.get_slot(variable, name) for name in ("m", "v"))
        decay = coefficients[BETA_1]
        momentum = gradient + decay * (mean - gradient)
        tf.raw_ops.AssignVariableOp(resource=mean.handle, value=momentum)
        _subtract(mean_square, 1 - coefficients[BETA_2], mean_square - tf.square(gradient))
        nesterov = gradient + decay * (momentum - gradient)
        return _subtract(variable, coefficients[RATE], muon.step(nesterov))


class RMSProp(_WithRules, legacy.RMSprop):
    pass


class MovingAverage(Optimizer):
    """Wraps an optimizer, and keeps an exponential moving average (EMA) of each variable."""

    def __init__(self, base: Optimizer, decay: float) -> None:
        super().__init__(name="MovingAverage")
        self.base, self.average_decay, self.rules = base, decay, base.rules
        self.also_save(AVERAGED_OPTIMIZER, base)

    @property
    def iterations(self) -> tf.Variable:
        return self.base.iterations

    @property
    def learning_rate(self) -> tf.Tensor:
        return self.base.learning_rate

    lr = learning_rate

    def get_config(self) -> dict[str, object]:
        return {"base": self.base.get_config(), "decay": self.average_decay}

    def hyperparameters(self) -> list[tf.Variable]:
        return self.base.hyperparameters()

    def create_slots(self, trained: Sequence[tf.Variable]) -> None:
        self.base.create_slots(trained)
        self.create_averages(trained)

    def create_averages(self, variables: Iterable[tf.Variable]) -> None:
        for variable in variables:
            self.add_slot(variable, _AVERAGE, lambda *_, of=variable, **__: of.read_value())

    def average_of(self, variable: tf.Variable) -> tf.Variable:
        return self.get_slot(variable, _AVERAGE)

    def update_replica(
        self, gradients: Sequence[tf.Tensor], variables: Sequence[tf.Variable], rate: tf.Tensor
    ) -> None:
        self.base.update_replica(gradients, variables, rate)
        self._update_averages(variables)

    def apply_gradients(
        self,
        grads_and_vars: Iterable[tuple[tf.Tensor, tf.Variable]],
        *args: object,
        **options: object,
    ) -> tf.Operation:
        pairs = list(grads_and_vars)
        variables = [variable for _, variable in pairs]
        with tf.init_scope():
            self.create_averages(variables)
        applied = self.base.apply_gradients(pairs, *args, **options)
        self._update_averages(variables)
        return applied

    def _update_averages(self, variables: Sequence[tf.Variable]) -> None:
        updates = tf.cast(self.iterations, tf.float32)
        share = 1 - tf.minimum(self.average_decay, (1 + updates) / (10 + updates))
        for variable in variables:
            average = self.average_of(variable)
            _subtract(average, share, average - variable)
