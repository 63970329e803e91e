"""Each route for the CPU against the plain one."""

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from object_detection.core.detector import Mode
from object_detection.nn import blocks, losses
from object_detection.nn.backbones.efficientnet import SqueezeExciteProjection
from object_detection.nn.cpu import winograd
from object_detection.nn.style import Norm, Style, swish


def normal(seed, *shape, mean=0.0):
    return tf.constant(np.random.default_rng(seed).normal(mean, 1, shape), tf.float32)


def with_gradients(function, *sources):
    """The result, and the gradients of a fixed random weighting of it."""
    with tf.GradientTape() as tape:
        tape.watch(sources)
        result = function()
    return [result, *tape.gradient(result, sources, normal(9, *result.shape))]


def assert_all_close(found, expected, share=2e-5):
    for ours, plain in zip(found, expected, strict=True):
        np.testing.assert_allclose(ours, plain, rtol=0, atol=share * np.abs(plain).max() + 1e-7)


@given(*[st.integers(1, high) for high in (3, 11, 11, 5, 5)])
def test_winograd_equals_the_convolution_at_any_size(batch, height, width, before, after):
    x, kernel = normal(0, batch, height, width, before), normal(1, 3, 3, before, after)
    assert_all_close(
        with_gradients(lambda: winograd.convolve(x, kernel), x, kernel),
        with_gradients(lambda: tf.nn.conv2d(x, kernel, 1, "SAME"), x, kernel),
    )


def test_winograd_takes_a_gradient_of_unknown_shape():
    x, kernel = normal(0, 1, 5, 6, 2), normal(1, 3, 3, 2, 3)

    def gradients(convolve):
        @tf.function(input_signature=[tf.TensorSpec(None)], autograph=False)
        def traced(upstream):
            with tf.GradientTape() as tape:
                tape.watch(inside := [tf.identity(x), tf.identity(kernel)])
                result = convolve(*inside)
            return tape.gradient(result, inside, upstream)

        return traced(normal(2, 1, 5, 6, 3))

    assert_all_close(
        gradients(winograd.convolve), gradients(lambda *a: tf.nn.conv2d(*a, 1, "SAME"))
    )


def compare_routes(block, x, training=True):
    """Traces both routes, compares all that they compute, and gives the op types of the CPU's."""
    random = np.random.default_rng(2)
    for variable in block.variables:
        if "kernel" not in variable.name:
            variable.assign(random.uniform(0.5, 1.5, variable.shape))
    start = [variable.numpy() for variable in block.variables]
    kept = [variable for variable in block.variables if not variable.trainable]
    # A bias before a batch norm has no gradient, only rounding errors.
    trained = [v for v in block.variables if v.trainable and not (kept and "bias" in v.name)]
    results = []
    for mode in Mode(training), Mode(training, for_cpu=True):
        for variable, value in zip(block.variables, start, strict=True):
            variable.assign(value)
        traced = tf.function(
            lambda x, mode=mode: with_gradients(lambda: block(x, mode), x, *trained),
            autograph=False,
        ).get_concrete_function(x)
        results.append(traced(x) + [variable.numpy() for variable in kept])
    assert_all_close(*results[::-1], share=1e-4)
    return {operation.type for operation in traced.graph.get_operations()}


@pytest.mark.parametrize("bias", [False, True])
def test_a_widening_block_trains_without_a_pass_for_its_batch_norm(bias):
    style = Style(norm=Norm(momentum=0.7), activation=swish, bias=bias)
    block = blocks.conv_block("conv", 8, 64, 1, style)
    x = normal(0, 2, 128, 128, 8, mean=3.0)
    types = compare_routes(block, x + tf.roll(x, 1, -1))  # Its channels are correlated.
    assert "FusedBatchNormV3" not in types and "SoftplusGrad" in types


@pytest.mark.parametrize(("norm", "training"), [(None, True), (Norm(), True), (Norm(), False)])
def test_a_wide_3x3_block_needs_no_convolution_op(norm, training):
    block = blocks.conv_block("conv", 256, 256, 3, Style(norm=norm))
    assert "Conv2D" not in compare_routes(block, normal(0, 2, 15, 14, 256), training)


@pytest.mark.parametrize(
    "options", [{"stride": 2}, {"dilation": 2}, {"padding": "VALID"}, {"separable": True}]
)
def test_other_3x3_blocks_keep_the_convolution_op(options):
    block = blocks.conv_block("conv", 256, 256, 3, Style(), **options)
    assert "Conv2D" in compare_routes(block, normal(0, 2, 15, 14, 256))


@pytest.mark.parametrize(
    ("size", "options"),
    [(1, {}), (1, {"stride": 2}), (3, {"separable": True}), (3, {"separable": True, "stride": 2})],
)
def test_1x1_kernels_train_as_matrix_products(size, options):
    block = blocks.conv_block("conv", 6, 5, size, Style(), **options)
    assert "Conv2D" not in compare_routes(block, normal(0, 2, 21, 20, 6))


@pytest.mark.parametrize("frozen", [False, True])
def test_gates_go_into_the_kernel(frozen):
    block = SqueezeExciteProjection("block", 6, 2, 5, Style(norm=Norm(frozen=frozen)))
    x = normal(0, 2, 21, 20, 6) + normal(1, 2, 1, 1, 6)
    assert "BatchMatMulV2" in compare_routes(block, x)


@given(
    gamma=st.sampled_from([0.0, 1.5, 2.0]),
    alpha=st.sampled_from([None, 0.25]),
    weight_columns=st.sampled_from([1, 4]),
    share_of_targets=st.sampled_from([0.0, 0.1, 1.0]),
)
def test_focal_loss_of_sparse_targets_equals_the_dense_one(
    gamma, alpha, weight_columns, share_of_targets
):
    random, loss = np.random.default_rng(0), losses.SigmoidFocal(gamma, alpha)
    logits, weights = 8 * normal(0, 2, 30, 4), tf.abs(normal(1, 2, 30, weight_columns))
    targets = random.choice([0.3, 1.0], logits.shape) * (
        random.random(logits.shape) < share_of_targets
    )
    targets = tf.constant(targets, tf.float32)
    assert_all_close(
        with_gradients(lambda: loss.of_sparse_targets(logits, targets, weights), logits),
        with_gradients(lambda: loss(logits, targets, weights), logits),
    )
