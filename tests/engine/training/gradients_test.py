import math

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from object_detection.core.errors import InputError
from object_detection.engine.training import gradients
from object_detection.protos import train_pb2


def prepared(settings, factors=None):
    clipping = gradients.clipping_of(text_format.Merge(settings, train_pb2.TrainConfig()))
    given = [tf.constant([3.0, -4.0]), tf.constant([[12.0]])]
    result, norms = gradients.scale_and_clip(given, factors and tf.constant(factors), clipping)
    return np.concatenate([np.ravel(gradient) for gradient in result]), norms.numpy()


@pytest.mark.parametrize(
    ("clipping", "expected"),
    [
        ("by_value: 3.5", [3, -3.5, 3.5]),
        ("by_norm: 6", [3, -4, 6]),
        ("by_norm: 3.5 norm_type: L1", [1.5, -2, 3.5]),
        ("by_norm: 2 norm_type: L_INFINITY", [1.5, -2, 2]),
        ("by_global_norm: 6.5", [1.5, -2, 6]),
        ("by_global_norm: 14", [3, -4, 12]),
        ("by_global_norm: 9.5 norm_type: L1", [1.5, -2, 6]),
        ("by_global_norm: 3 norm_type: L_INFINITY", [0.75, -1, 3]),
    ],
)
def test_clipping(clipping, expected):
    result, norms = prepared(f"gradient_clipping {{ {clipping} }}")
    np.testing.assert_allclose(result, expected, rtol=1e-6)
    np.testing.assert_allclose(norms, [5, 12], rtol=1e-6)


def test_the_old_field_clips_the_global_l2_norm():
    np.testing.assert_allclose(
        prepared("gradient_clipping_by_norm: 1.3")[0], [0.3, -0.4, 1.2], 1e-6
    )


def test_factors_come_before_clipping():
    result, norms = prepared("gradient_clipping { by_norm: 5 }", factors=[2.0, 0.25])
    np.testing.assert_allclose(result, [3, -4, 3], rtol=1e-6)
    np.testing.assert_allclose(norms, [10, 3], rtol=1e-6)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_clipping_by_value_does_not_hide_a_gradient_that_is_not_finite(bad):
    _, norms = gradients.scale_and_clip(
        [tf.constant([1.0, bad])], None, gradients.Clipping("by_value", 1)
    )
    assert not np.isfinite(norms[0])


@pytest.mark.parametrize("clipping", ["norm_type: L1", "by_value: 0", "by_norm: -1"])
def test_a_block_without_a_limit_stops(clipping):
    with pytest.raises(InputError, match=r"train_config\.gradient_clipping"):
        prepared(f"gradient_clipping {{ {clipping} }}")
