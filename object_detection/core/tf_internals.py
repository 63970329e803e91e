"""Internal: every private name of TensorFlow and `tf_keras` that the package uses.

Any release may change them. No other module names one, and tests/core/tf_internals_test.py checks
what each does, so that file tells whether a new release can be supported.
"""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import TypeVar

import tensorflow as tf
from tensorflow.core.protobuf.trackable_object_graph_pb2 import TrackableObjectGraph
from tensorflow.python.framework import convert_to_constants, op_callbacks
from tf_keras.optimizers import legacy

# What a Keras optimizer works out once a step for all variables. The learning rate is under RATE.
Coefficients = dict[Hashable, tf.Tensor]
RATE = "lr_t"
BETA_1, BETA_2 = "beta_1_t", "beta_2_t"  # Only Adam has these.
_ApplyState = dict[tuple[str, tf.DType], Coefficients]  # By `placement`.
_Tensors = Sequence[tf.Tensor]
_Result = TypeVar("_Result")

OBJECT_GRAPH_KEY = "_CHECKPOINTABLE_OBJECT_GRAPH"  # TF1's checkpoints have no such value.

_MAY_BE_LOWERED = "_lower_using_switch_merge"
_GROUP_NUMBERS = itertools.count(1000, 100)


def is_tracing_for_xla() -> bool:
    """Whether the ops that are made now are for `jit_compile=True` or a TPU."""
    return tf.__internal__.get_enclosing_xla_context() is not None


def with_autograph(function: Callable[..., _Result]) -> Callable[..., _Result]:
    """`function` with its `if` and `while` converted, even in a trace that has AutoGraph off."""
    context = tf.__internal__.autograph.control_status_ctx()
    enabled = type(context)(type(context.status).ENABLED)
    return tf.__internal__.autograph.tf_convert(function, enabled)


def with_constant_weights(
    function: tf.types.experimental.ConcreteFunction,
) -> tf.types.experimental.ConcreteFunction:
    """A copy that holds the weights as constants. It keeps its branches, and returns a list."""
    # The steps of `convert_variables_to_constants_v2`, which either lowers loops and branches to
    # `Switch` and `Merge` or forbids that for good. Each reader must stay free to choose: tf2onnx
    # needs them whole, and TensorFlow.js misreads the outputs of `top_k` unless they are lowered.
    graph, converted = convert_to_constants._replace_variables_by_constants(
        convert_to_constants._FunctionConverterDataInEager(
            function, lower_control_flow=False, aggressive_inlining=False
        )
    )
    for node in itertools.chain(graph.node, *(each.node_def for each in graph.library.function)):
        if _MAY_BE_LOWERED in node.attr:
            node.attr[_MAY_BE_LOWERED].b = True
    return convert_to_constants._construct_concrete_function(function, graph, converted)


@contextlib.contextmanager
def substituting_ops(substitute: Callable[[tf.Operation], tf.Tensor | None]) -> Iterator[None]:
    """Shows `substitute` each op of one output that is traced, those of gradients too.

    If it returns a tensor, the code that made the op gets that in place of the op's own.
    """

    def callback(
        kind: str, inputs: _Tensors, attrs: object, outputs: _Tensors, *_: object, **__: object
    ) -> _Tensors:
        if len(outputs or ()) != 1 or not tf.is_symbolic_tensor(outputs[0]):
            return outputs
        other = substitute(outputs[0].op)
        return outputs if other is None else [other]

    op_callbacks.add_op_callback(callback)
    try:
        yield
    finally:
        op_callbacks.remove_op_callback(callback)


def checkpoint_nodes(
    read_value: Callable[[str], object],
) -> Sequence[TrackableObjectGraph.TrackableObject]:
    """The object graph of the checkpoint whose values `read_value` gives by key."""
    return TrackableObjectGraph.FromString(read_value(OBJECT_GRAPH_KEY)).nodes


@contextlib.contextmanager
def outside_strategy() -> Iterator[None]:
    """Suspends the caller's `strategy.scope()`."""
    graph = tf.compat.v1.get_default_graph()
    stacks = graph._distribution_strategy_stack, graph._variable_creator_stack
    graph._distribution_strategy_stack, graph._variable_creator_stack = [], []
    try:
        yield
    finally:
        graph._distribution_strategy_stack, graph._variable_creator_stack = stacks


def renew_collective_group(strategy: tf.distribute.MirroredStrategy) -> None:
    """Lets a process train under one `MirroredStrategy` after another, as notebooks do.

    TensorFlow numbers the collective ops of each from the same start, then refuses those whose
    shapes differ from an earlier strategy's.
    """
    extended = strategy.extended
    by_default = getattr(extended, "_collective_ops", None)
    if by_default is not None and by_default is extended._cross_device_ops:
        extended._collective_key_base = next(_GROUP_NUMBERS)
        renewed = extended._make_collective_ops_with_fallbacks()
        extended._collective_ops = extended._cross_device_ops = renewed


def placement(variable: tf.Variable) -> tuple[str, tf.DType]:
    """The device and the type. Variables for which both are the same share `Coefficients`."""
    return variable.device, variable.dtype.base_dtype


class OpenOptimizer(legacy.Optimizer):
    """A mixin that gives public names to the private methods of a legacy Keras optimizer."""

    def create_slots(self, trained: Sequence[tf.Variable]) -> None:
        self._create_all_weights(trained)

    def hyperparameters(self) -> list[tf.Variable]:
        """The variables, such as the momentum, that come from the config but are saved too."""
        return [value for value in self._hyper.values() if isinstance(value, tf.Variable)]

    def also_save(self, name: str, value: tf.Variable | legacy.Optimizer) -> None:
        self._track_trackable(value, name)

    def coefficients(self, variable: tf.Variable) -> Coefficients:
        state: _ApplyState = {placement(variable): {}}
        self._prepare_local(*placement(variable), state)
        return state[placement(variable)]

    def update_variable(
        self, gradient: tf.Tensor, variable: tf.Variable, coefficients: Coefficients
    ) -> tf.Operation:
        """Applies one dense gradient. `apply_gradients` comes here too, for sparse ones as well."""
        state = {placement(variable): coefficients}
        return super()._resource_apply_dense(gradient, variable, state)

    def _resource_apply_dense(
        self, grad: tf.Tensor, var: tf.Variable, apply_state: _ApplyState
    ) -> tf.Operation:
        return self.update_variable(grad, var, apply_state[placement(var)])

    def _resource_apply_sparse_duplicate_indices(
        self, grad: tf.Tensor, var: tf.Variable, indices: tf.Tensor, apply_state: _ApplyState
    ) -> tf.Operation:
        dense = tf.math.unsorted_segment_sum(grad, indices, var.shape[0])
        return self._resource_apply_dense(dense, var, apply_state)
