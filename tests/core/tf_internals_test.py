"""What each private name of TensorFlow must do. Run this on any release that is to be supported."""

import numpy as np
import pytest
import tensorflow as tf
from tf_keras.optimizers import legacy

from object_detection.core import tf_internals

TWO_CPUS = ["/cpu:0", "/cpu:1"]


@pytest.mark.parametrize("compiled", [False, True])
def test_a_trace_knows_whether_it_is_for_xla_even_in_a_branch(compiled):
    seen = []

    def note():
        seen.append(tf_internals.is_tracing_for_xla())
        return tf.constant(0)

    function = tf.function(
        lambda flag: note() + tf.cond(flag, note, note), autograph=False, jit_compile=compiled
    )
    function.get_concrete_function(tf.TensorSpec([], tf.bool))
    assert seen == [compiled] * 3
    assert not tf_internals.is_tracing_for_xla()


def magnitude(x):
    if x < 0:
        x = -x
    return x


def test_autograph_converts_a_function_and_its_callees_in_a_trace_that_has_it_off():
    def doubled(x):
        return 2 * magnitude(x)

    with pytest.raises(TypeError, match="bool"):
        tf.function(doubled, autograph=False)(tf.constant(-3))
    converted = tf.function(lambda x: tf_internals.with_autograph(doubled)(x), autograph=False)
    assert [int(converted(tf.constant(x))) for x in (-3, 4)] == [6, 8]


def test_constant_weights_keep_their_values_and_the_branches():
    weight = tf.Variable(3.0)
    function = tf.function(lambda x: tf.cond(x > 0, lambda: x * weight, lambda: -x))
    frozen = tf_internals.with_constant_weights(function.get_concrete_function(tf.TensorSpec([])))
    weight.assign(100.0)
    assert [float(frozen(tf.constant(x))[0]) for x in (2.0, -5.0)] == [6, 5]
    types = {operation.type for operation in frozen.graph.get_operations()}
    assert not frozen.variables and types & {"If", "StatelessIf"} and "Switch" not in types
    (branch,) = (op for op in frozen.graph.get_operations() if op.type.endswith("If"))
    assert branch.get_attr("_lower_using_switch_merge")


def test_a_checkpoints_nodes_lead_to_its_values_and_slots(tmp_path):
    weight, optimizer = tf.Variable(7.0), legacy.SGD(momentum=0.5)
    optimizer.add_slot(weight, "momentum").assign(2.0)
    root = tf.train.Checkpoint(weight=weight, optimizer=optimizer)
    read = tf.train.load_checkpoint(root.write(str(tmp_path / "ckpt"))).get_tensor
    nodes = tf_internals.checkpoint_nodes(read)
    children = {child.local_name: child.node_id for child in nodes[0].children}
    [slot] = nodes[children["optimizer"]].slot_variables
    assert (slot.slot_name, slot.original_variable_node_id) == ("momentum", children["weight"])
    values = [
        read(nodes[node].attributes[0].checkpoint_key)
        for node in (children["weight"], slot.slot_variable_node_id)
    ]
    assert values == [7, 2]


def test_a_strategy_is_suspended_and_returns_after_an_error():
    strategy = tf.distribute.MirroredStrategy(TWO_CPUS)
    with strategy.scope():
        with pytest.raises(KeyError), tf_internals.outside_strategy():
            assert not tf.distribute.has_strategy()
            plain = tf.Variable(0.0)
            raise KeyError
        assert tf.distribute.get_strategy() is strategy
        mirrored = tf.Variable(0.0)
    assert [len(strategy.experimental_local_results(v)) for v in (plain, mirrored)] == [1, 2]


def test_one_strategy_after_another_sums_other_shapes():
    def summed_ones(length):
        strategy = tf.distribute.MirroredStrategy(TWO_CPUS)
        tf_internals.renew_collective_group(strategy)

        def on_replica():
            return tf.distribute.get_replica_context().all_reduce("SUM", tf.ones([length]))

        function = tf.function(lambda: strategy.run(on_replica), autograph=False)
        operations = function.get_concrete_function().graph.get_operations()
        assert any(operation.type.startswith("Collective") for operation in operations)
        return strategy.experimental_local_results(function())[0].numpy().tolist()

    assert [summed_ones(length) for length in (1, 3)] == [[2], [2, 2, 2]]


class Momentum(tf_internals.OpenOptimizer, legacy.SGD):
    pass


def test_slots_and_hyperparameters_exist_before_a_step_and_extras_are_saved(tmp_path):
    weight, optimizer = tf.Variable([1.0, 2.0]), Momentum(0.25, momentum=0.5)
    optimizer.create_slots([weight])
    assert optimizer.get_slot(weight, "momentum").numpy().tolist() == [0, 0]
    assert sorted(map(float, optimizer.hyperparameters())) == [0, 0.25, 0.5]  # With Keras's decay.
    optimizer.also_save("extra", tf.Variable(9.0))
    prefix = tf.train.Checkpoint(optimizer=optimizer).write(str(tmp_path / "ckpt"))
    assert tf.train.load_variable(prefix, "optimizer/extra/.ATTRIBUTES/VARIABLE_VALUE") == 9


@pytest.mark.parametrize("kind", [legacy.SGD, legacy.Adam, legacy.RMSprop])
def test_an_update_at_a_given_rate_equals_that_of_keras_at_that_rate(kind):
    opened = type("Opened", (tf_internals.OpenOptimizer, kind), {})(learning_rate=99.0)
    ours, theirs, gradient = tf.Variable([1.0]), tf.Variable([1.0]), tf.constant([2.0])
    opened.create_slots([ours])
    coefficients = opened.coefficients(ours) | {tf_internals.RATE: tf.constant(0.125)}
    opened.update_variable(gradient, ours, coefficients)
    kind(learning_rate=0.125).apply_gradients([(gradient, theirs)])
    assert float(theirs[0]) < 0.9
    np.testing.assert_allclose(ours, theirs, rtol=1e-6)


def test_apply_gradients_hands_dense_and_sparse_gradients_to_update_variable():
    class Doubling(Momentum):
        def update_variable(self, gradient, variable, coefficients):
            return super().update_variable(2 * gradient, variable, coefficients)

    dense, sparse = tf.Variable([0.0]), tf.Variable([0.0, 0.0, 0.0])
    slices = tf.IndexedSlices(tf.constant([1.0, 2.0, 4.0]), tf.constant([2, 0, 2]))
    Doubling(0.5).apply_gradients([(tf.constant([3.0]), dense), (slices, sparse)])
    assert (dense.numpy().tolist(), sparse.numpy().tolist()) == ([-3], [-2, 0, -5])


def test_a_substitute_replaces_traced_ops_in_gradients_and_branches_until_it_is_removed():
    def product(op):
        return op.inputs[0] * op.inputs[1] if op.type == "AddN" else None

    def figures(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = 3 * x + 5 * x
        return tape.gradient(y, x), tf.cond(x > 0, lambda: tf.add_n([x, x]), lambda: x)

    def traced():
        return [float(x) for x in tf.function(figures, autograph=False)(tf.constant(4.0))]

    with tf_internals.substituting_ops(product):
        assert traced() == [15, 16]
        assert float(tf.add_n([tf.constant(4.0)] * 2)) == 8
    assert traced() == [8, 8]
