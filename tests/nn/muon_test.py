import numpy as np
import pytest
import tensorflow as tf

from object_detection.nn import muon


@pytest.mark.parametrize("shape", [(3, 3, 4, 6), (1, 1, 5, 12), (7, 7)])
@pytest.mark.parametrize("size", [1e-6, 1e3])
def test_a_step_keeps_the_directions_of_the_momentum_and_evens_their_lengths(shape, size):
    rows, columns = np.prod(shape[:-1]), shape[-1]
    random = np.random.default_rng(0).normal(size=[rows, columns])
    left, lengths, right = np.linalg.svd(random, full_matrices=False)
    momentum = left * np.geomspace(size, size / 100, len(lengths)) @ right
    step = muon.step(tf.constant(momentum.reshape(shape), tf.float32)).numpy()
    assert step.shape == shape
    along = left.T @ step.reshape(rows, columns) @ right.T / (0.5 * np.sqrt(max(rows, columns)))
    np.testing.assert_allclose(along, np.diag(np.diag(along)), atol=1e-3)
    assert np.diag(along).min() > 0.68 and np.diag(along).max() < 1.21


def test_no_momentum_makes_no_step():
    np.testing.assert_array_equal(muon.step(tf.zeros([3, 2])), np.zeros([3, 2]))
