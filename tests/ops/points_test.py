import numpy as np
import pytest
import tensorflow as tf

from object_detection.ops import points

# A 2x2 map and a 1x1 map, with one channel for each of two heads.
CELLS = tf.constant([[[1.0, 10], [2, 20], [3, 30], [4, 40], [5, 50]]])


@pytest.mark.parametrize(
    ("x", "y", "fine", "coarse"),
    [
        (0.25, 0.75, 3, 5 * 0.75 * 0.75),
        (0.5, 0.5, 2.5, 5),
        (1.0, 0.25, 2 / 2, 5 * 0.5 * 0.75),  # Half of it is the zeros around the map.
        (-0.6, 0.5, 0, 0),
    ],
)
def test_a_sample_is_bilinear_between_the_centres_of_cells(x, y, fine, coarse):
    xs, ys = (tf.fill([1, 1, 2, 2], value) for value in (x, y))
    weights = tf.constant([[[[1.0, 0], [0.5, 2]]]])
    sums = points.weighted_samples(CELLS, [(2, 2), (1, 1)], [0, 1], xs, ys, weights)
    np.testing.assert_allclose(sums, [[[fine, 10 * (0.5 * fine + 2 * coarse)]]], atol=1e-5)


def test_a_point_that_is_not_a_number_gives_nan_and_no_error():
    nowhere, ones = tf.fill([1, 1, 2, 1], np.nan), tf.ones([1, 1, 2, 1])
    assert np.isnan(points.weighted_samples(CELLS[:, :4], [(2, 2)], [0], nowhere, ones, ones)).all()


def test_each_image_gets_its_own_rows():
    table, rows = tf.reshape(tf.range(6.0), [2, 3, 1]), tf.constant([[2, 0], [1, 1]], tf.int64)
    assert points.gather_rows(table, rows)[..., 0].numpy().tolist() == [[2, 0], [4, 4]]
