import numpy as np
import tensorflow as tf

from object_detection.ops import keypoints

POINTS = tf.constant([[1.0, 2], [np.nan, np.nan], [4, 6]])


def test_unlabelled_points_stay_out_of_centres_and_boxes():
    points, labelled = keypoints.labelled(POINTS)
    np.testing.assert_array_equal(labelled, [1, 0, 1])
    np.testing.assert_array_equal(
        keypoints.weighted_center(points, labelled * [3, 9, 1]), [1.75, 3]
    )
    np.testing.assert_array_equal(keypoints.enclosing_boxes(points, labelled > 0), [1, 2, 4, 6])
    np.testing.assert_array_equal(keypoints.enclosing_boxes(points), [0, 0, 4, 6])


def test_an_object_without_points_gives_zeros():
    points, labelled = keypoints.labelled(POINTS[1:2])
    np.testing.assert_array_equal(keypoints.weighted_center(points, labelled), [0, 0])
    np.testing.assert_array_equal(keypoints.enclosing_boxes(points, labelled > 0), [0, 0, 0, 0])


def test_distances_and_containment():
    points = tf.gather(POINTS, [0, 2])
    np.testing.assert_array_equal(keypoints.pairwise_distances(points[:1], points), [[0, 5]])
    np.testing.assert_array_equal(keypoints.inside(points, tf.constant([1.0, 0, 4, 5])), [1, 0])
