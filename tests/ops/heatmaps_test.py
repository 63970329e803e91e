from math import exp, sqrt

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from object_detection.ops import heatmaps


def test_the_radius_is_the_least_root_divided_by_two():
    # For 10 x 10 at an overlap of 0.7, the third quadratic is 2.8r² + 28r - 30.
    radius = (-28 + sqrt(28**2 + 4 * 2.8 * 30)) / 2
    sizes = tf.constant([[10.0, 10], [1, 1], [0, 0]])
    np.testing.assert_allclose(heatmaps.gaussian_radius(sizes, 0.7), [radius, radius / 10, 0], 1e-5)
    np.testing.assert_allclose(heatmaps.gaussian_sigma(sizes), [5 / 6, 1 / 6, 1 / 6], 1e-6)


def test_a_gaussian_is_exactly_its_height_at_the_floored_point():
    got = heatmaps.gaussians(tf.constant([0.9, 1.2]), tf.constant(1.0), tf.constant(0.5), (2, 3))
    expected = [[exp(-0.5), 1, exp(-0.5)], [exp(-1), exp(-0.5), exp(-1)]]
    np.testing.assert_allclose(got, 0.5 * np.array(expected), 1e-6)
    assert got[0, 1] == 0.5


def test_maps_merge_within_their_image_and_class():
    maps = tf.reshape([[[1.0, 5], [4, 2]], [[7, 0], [3, 3]]], [2, 2, 1, 2])
    got = heatmaps.merge_by_class(maps, tf.constant([[2, 2], [0, 1]]), 3)
    np.testing.assert_array_equal(got[:, 0], [[[0, 0, 4], [0, 0, 5]], [[7, 3, 0], [0, 3, 0]]])


def test_labels_are_all_entries_unless_a_graph_needs_static_shapes():
    classes = tf.constant([[[0, 1, 0.25], [0.5, 0, 0]]])
    every = [[[0, 1, 0]], [[1, 0, 2]], [[1, 0.5, 0.25]]]
    free = tf.function(heatmaps.labels, input_signature=[tf.TensorSpec([None, None, 3])])
    np.testing.assert_array_equal(heatmaps.labels(classes), every)
    np.testing.assert_array_equal(free(classes), every)
    np.testing.assert_array_equal(tf.function(heatmaps.labels)(classes), np.array(every)[..., :2])


def test_a_box_covers_cells_up_to_its_end():
    boxes = tf.constant([[[0, 0.5, 1, 3], [1, 0, 2, 1], [0, 0, 0, 0]]])
    got = heatmaps.covered(
        boxes, tf.constant([[[True, False], [True, True], [True, True]]]), (2, 4)
    )
    np.testing.assert_array_equal(got[0, ..., 0], [[0, 1, 1, 0], [1, 0, 0, 0]])
    np.testing.assert_array_equal(got[0, ..., 1], [[0, 0, 0, 0], [1, 0, 0, 0]])


def test_cells_around_a_point_form_a_disc_that_the_grid_cuts():
    cells, on_grid = heatmaps.cells_around(tf.constant([0.7, 2.1]), 1, (4, 3))
    np.testing.assert_array_equal(cells, [[0, 2], [0, 1], [0, 2], [0, 2], [1, 2]])
    np.testing.assert_array_equal(on_grid, [0, 1, 1, 0, 1])
    assert heatmaps.cells_around(tf.zeros([2]), 3, (9, 9))[0].shape == (29, 2)


def test_each_row_reads_its_own_channels_or_the_shared_ones():
    maps, cells = tf.reshape(tf.range(8.0), [1, 1, 2, 4]), tf.constant([[[[0, 1]], [[0, 0]]]])
    np.testing.assert_array_equal(heatmaps.at_own_cells(maps, cells, 2), [[[[4, 5]], [[2, 3]]]])
    shared = heatmaps.at_own_cells(maps[..., :2], cells, 2)
    np.testing.assert_array_equal(shared, [[[[4, 5]], [[0, 1]]]])


@pytest.mark.parametrize(
    ("window", "expected"), [(1, [5, 3, 4, 1, 2]), (3, [5, 0, 4, 0, 2]), (5, [5, 0, 0, 0, 0])]
)
def test_only_peaks(window, expected):
    scores = tf.reshape([5.0, 3, 4, 1, 2], [1, 1, 5, 1])
    np.testing.assert_array_equal(heatmaps.max_pool_nms(scores, window)[0, 0, :, 0], expected)


@given(st.tuples(*[st.integers(1, 4)] * 4), st.integers(1, 20), st.integers(0, 99))
def test_the_highest_scores_are_those_of_a_full_sort(shape, count, seed):
    scores = np.random.default_rng(seed).uniform(0.1, 1, shape).astype(np.float32)
    best, cells, channels = (x.numpy() for x in heatmaps.top_k(tf.constant(scores), count))
    for image, found in enumerate(best):
        expected = np.sort(scores[image], axis=None)[::-1][:count]
        np.testing.assert_array_equal(found, np.pad(expected, (0, count - len(expected))))
        there = scores[image, cells[image, :, 0], cells[image, :, 1], channels[image]]
        np.testing.assert_array_equal(there[: len(expected)], expected)
