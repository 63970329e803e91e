"""The transformers' parts against NumPy, in half precision, and in the export formats."""

import math

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from object_detection.core.detector import INFERENCE, Mode
from object_detection.exporting import onnx, tflite
from object_detection.nn.attention import MLP, Attention, LayerNorm, gelu
from object_detection.nn.style import Style

RANDOM = np.random.default_rng(0)
QUERIES, KEYS, VALUES = (np.float32(RANDOM.normal(size=(2, n, 8))) for n in (3, 5, 5))


def randomized(module):
    for variable in module.variables:
        variable.assign(np.random.default_rng(len(variable.name)).normal(0, 0.5, variable.shape))
    return module


def dense(layer, x):
    return x @ layer.kernel.numpy() + layer.bias.numpy()


def attend(attention, mask=None, mode=INFERENCE, dtype=tf.float32):
    return attention(*(tf.cast(x, dtype) for x in (QUERIES, KEYS, VALUES)), mode, mask)


@pytest.fixture(scope="module")
def attention():
    return randomized(Attention("attention", 8, 2, Style(), dropout=0.5))


def test_gelu_is_x_times_the_normal_distribution_function():
    np.testing.assert_allclose(gelu(tf.constant([-1.0, 0, 2])), [-0.158655, 0, 1.9545], atol=1e-5)


def test_a_layer_norm_uses_each_tokens_own_moments():
    norm = LayerNorm("norm", 2, epsilon=5.0)
    norm.gamma.assign([3, 6])
    norm.beta.assign([0, 1])
    found = norm(tf.constant([[[[1.0, 5.0], [7.0, 7.0]]]]))  # The first has a variance of 4.
    np.testing.assert_allclose(found, [[[[-2, 5], [0, 1]]]], atol=1e-6)


def test_a_layer_norm_takes_values_whose_squares_overflow_float16():
    found = LayerNorm("norm", 2)(tf.constant([[-900, 900]], tf.float16))
    assert found.dtype == tf.float16 and found.numpy().tolist() == [[-1, 1]]


def test_the_mlp_has_its_activation_between_two_dense_layers():
    mlp = randomized(MLP("mlp", 8, 16, Style(), activation=tf.nn.relu, dropout=0.5))
    expected = dense(mlp.project, dense(mlp.expand, KEYS).clip(0))
    np.testing.assert_allclose(mlp(tf.constant(KEYS), INFERENCE), expected, atol=1e-5)


@pytest.mark.parametrize("mask_shape", [None, (2, 1, 5), (1, 3, 5)])
def test_each_head_averages_the_values_of_the_keys_that_it_may_see(attention, mask_shape):
    mask = mask_shape and np.arange(math.prod(mask_shape)).reshape(mask_shape) % 3 > 0
    seen = np.broadcast_to(True if mask is None else mask, (2, 3, 5))
    query, key = dense(attention.query, QUERIES), dense(attention.key, KEYS)
    value, read = dense(attention.value, VALUES), np.zeros((2, 3, 8))
    for image, row in np.ndindex(2, 3):
        for head in slice(0, 4), slice(4, 8):
            weights = np.exp(key[image, :, head] @ query[image, row, head] / 2) * seen[image, row]
            read[image, row, head] = weights @ value[image, :, head] / weights.sum()
    np.testing.assert_allclose(attend(attention, mask), dense(attention.output, read), atol=1e-5)


@pytest.mark.parametrize("dtype", [tf.float16, tf.bfloat16])
def test_half_precision_is_near_even_where_a_query_sees_no_key(attention, dtype):
    mask = np.tri(3, 5, -1, dtype=bool)[None]
    found = attend(attention, mask, dtype=dtype)
    assert found.dtype == dtype
    np.testing.assert_allclose(tf.cast(found, tf.float32), attend(attention, mask), atol=0.1)


def test_dropout_follows_the_seed(attention):
    first, again, other = (
        attend(attention, mode=Mode(True, tf.constant([0, seed], tf.int64))) for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again) and not np.allclose(first, other)


@pytest.fixture(scope="module")
def block(attention):
    norm, mlp = randomized(LayerNorm("norm", 8)), randomized(MLP("mlp", 8, 16, Style()))

    def run(tokens):
        x = attention(tokens, tokens, norm(tokens), INFERENCE, tokens[:, None, :, 0] > -0.5)
        return {"tokens": mlp(x, INFERENCE)}

    return run, attention.variables + norm.variables + mlp.variables


def test_onnx_runs_them_on_any_number_of_tokens(block):
    runtime, (run, _) = pytest.importorskip("onnxruntime"), block
    session = runtime.InferenceSession(onnx._converted(run, tf.TensorSpec([2, None, 8], name="x")))
    for tokens in QUERIES, KEYS:
        expected = run(tf.constant(tokens))["tokens"]
        np.testing.assert_allclose(session.run(None, {"x": tokens})[0], expected, atol=1e-4)


def test_tflite_runs_them_with_its_built_in_operations(block):
    run, variables = block
    model = tflite._converted(run, [tf.TensorSpec(KEYS.shape, name="x")], variables)
    interpreter = Interpreter(model_content=model.serialized({"tokens": "tokens"}))
    found = interpreter.get_signature_runner()(x=KEYS)["tokens"]
    np.testing.assert_allclose(found, run(tf.constant(KEYS))["tokens"], atol=1e-4)
