import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from object_detection.core.detector import Mode
from object_detection.nn import blocks, layers
from object_detection.nn.style import Norm, Regularizer, Style

STYLE = Style(norm=Norm(momentum=0.7), activation=tf.nn.relu, bias=True)
X = tf.constant(np.random.default_rng(0).normal(size=(4, 6, 7, 3)), tf.float32)


def randomize(module):
    random = np.random.default_rng(1)
    for variable in module.variables:
        variable.assign(random.uniform(-1 if "kernel" in variable.name else 0.5, 1, variable.shape))


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("kind", ["Conv", "DepthwiseConv", "SeparableConv"])
def test_a_block_equals_keras(kind, training):
    block = blocks.Block(getattr(layers, kind)("conv", 3, 3, 3, STYLE, stride=2), STYLE)
    randomize(block)
    filters = () if kind == "DepthwiseConv" else (3,)
    conv = getattr(tf_keras.layers, f"{kind}2D")(*filters, 3, strides=2, padding="same")
    keras = tf_keras.Sequential([conv, tf_keras.layers.BatchNormalization(momentum=0.7)])
    keras.build(X.shape)
    keras.set_weights([variable.numpy() for variable in block.variables])
    expected = tf.nn.relu(keras(X, training=training))
    np.testing.assert_allclose(block(X, Mode(training)), expected, atol=1e-4)
    for ours, theirs in zip(block.variables, keras.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


def test_explicit_padding_centres_the_kernel_on_even_cells():
    conv = layers.Conv("conv", 1, 1, 3, Style(bias=False), stride=2, padding="EXPLICIT")
    conv.kernel.assign(tf.reshape(tf.one_hot(4, 9), [3, 3, 1, 1]))
    cells = tf.reshape(tf.range(16.0), [1, 4, 4, 1])
    np.testing.assert_allclose(conv(cells)[0, ..., 0], [[0, 2], [8, 10]])


def test_a_frozen_norm_keeps_its_statistics_and_still_trains():
    block = blocks.conv_block("conv", 3, 2, 1, STYLE.replace(norm=Norm(momentum=0.7, frozen=True)))
    with tf.GradientTape() as tape:
        total = tf.reduce_sum(block(X, Mode(training=True)))
    assert np.any(tape.gradient(total, block.norm.gamma))
    assert not np.any(block.norm.mean)


def test_a_synchronized_norm_sees_the_whole_batch():
    alone = layers.BatchNorm("norm", 3, Norm(momentum=0.5))
    expected = alone(X, Mode(training=True))
    # The default, collective ops, would clash with those of another test's strategy.
    strategy = tf.distribute.MirroredStrategy(
        ["/cpu:0", "/cpu:1"], tf.distribute.ReductionToOneDevice()
    )
    with strategy.scope():
        norm = layers.BatchNorm("norm", 3, Norm(momentum=0.5, synchronized=True))
    halves = strategy.experimental_distribute_values_from_function(
        lambda context: tf.split(X, 2)[context.replica_id_in_sync_group]
    )
    results = strategy.run(lambda x: norm(x, Mode(training=True)), args=(halves,))
    np.testing.assert_allclose(strategy.gather(results, 0), expected, atol=1e-5)
    np.testing.assert_allclose(norm.variance.numpy(), alone.variance, atol=1e-5)


def test_penalties():
    conv = layers.Conv("conv", 1, 2, 1, Style(regularizer=Regularizer(l1=0.1, l2=0.01)))
    conv.kernel.assign([[[[3.0, -4.0]]]])
    assert sum(conv.regularization_losses()).numpy() == pytest.approx(0.7 + 0.125)


def test_dropout_follows_the_seed_and_keeps_the_mean():
    dropout, ones = blocks.Dropout("drop", 0.25), tf.ones([4000])
    draws = [dropout(ones, Mode(True, tf.constant([n, 0], tf.int64))).numpy() for n in (1, 1, 2)]
    assert (draws[0] == draws[1]).all() and (draws[0] != draws[2]).any()
    assert draws[0].mean() == pytest.approx(1, abs=0.03)
    assert dropout(ones, Mode()) is ones


def test_folded_norms_give_the_same_result_and_come_back():
    conv = layers.SeparableConv("shared", 3, 3, 3, STYLE)
    chain = blocks.Sequential([blocks.Block(conv, STYLE), blocks.Block(conv, STYLE)])
    randomize(chain)
    before, expected = chain.layers(), chain(X, Mode())
    with blocks.batch_norms_folded(chain):
        assert not any(isinstance(layer, layers.BatchNorm) for layer in chain.layers())
        np.testing.assert_allclose(chain(X, Mode()), expected, atol=1e-5)
    assert chain.layers() == before
    np.testing.assert_array_equal(chain(X, Mode()), expected)


@pytest.fixture
def fused_like_cudnn(monkeypatch):
    """cuDNN stores the unbiased variance whatever the count, and that of one value is 0 / 0."""

    def fused(x, original=tf.raw_ops.FusedBatchNormV3, **arguments):
        y, mean, variance, *rest = original(x=x, **arguments)
        return y, mean, tf.where(tf.size(x) == x.shape[-1], np.nan, variance), *rest

    monkeypatch.setattr(tf.raw_ops, "FusedBatchNormV3", fused)


@pytest.mark.parametrize("shape", [[1, 1, 1, 3], [None, None, None, 3], [1, 3], [None, 3]])
def test_a_norm_over_one_value_a_channel_gives_its_shift_and_finite_statistics(
    shape, fused_like_cudnn
):
    norm = layers.BatchNorm("norm", 3, Norm(momentum=0.75))
    norm.beta.assign([4.0, 5, 6])

    @tf.function(input_signature=[tf.TensorSpec(shape)], autograph=False)
    def train(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = norm(x, Mode(training=True))
        assert y.shape.as_list() == shape
        return y, *tape.gradient(y, [x, norm.gamma, norm.beta])

    results = train(tf.reshape([1.0, -2, 8], [side or 1 for side in shape]))
    expected = [[4, 5, 6], [0] * 3, [0] * 3, [1] * 3, [0.25, -0.5, 2], [0.75] * 3]
    found = [np.ravel(value) for value in (*results, norm.mean, norm.variance)]
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_a_norm_of_unknown_size_treats_more_values_as_one_of_known_size_does():
    known, unknown = (layers.BatchNorm("norm", 3, Norm(momentum=0.5)) for _ in range(2))
    spec = tf.TensorSpec([None, None, None, 3])
    traced = tf.function(lambda x: unknown(x, Mode(training=True)), [spec], autograph=False)
    np.testing.assert_allclose(traced(X), known(X, Mode(training=True)), atol=1e-6)
    np.testing.assert_allclose(unknown.variance, known.variance, atol=1e-6)
