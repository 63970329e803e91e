import numpy as np
import pytest
import tensorflow as tf

from object_detection.detectors.common.postprocessing import ScoreConverter
from object_detection.ops import anchors, boxes, coders

FIRST = tf.constant([[0.0, 0, 2, 2], [0, 0, 0, 0]])
SECOND = tf.constant([[1.0, 1, 3, 5], [4, 4, 5, 5], [0, 0, 0, 0]])


def test_overlaps():
    np.testing.assert_allclose(boxes.pairwise_iou(FIRST, SECOND), [[1 / 11, 0, 0], [0, 0, 0]])
    np.testing.assert_allclose(boxes.pairwise_ioa(FIRST, SECOND), [[1 / 8, 0, 0], [0, 0, 0]])
    assert boxes.pairwise_negative_squared_distance(FIRST, SECOND)[0, 0] == -12
    assert boxes.generalized_iou(FIRST[0], SECOND[0]).numpy() == pytest.approx(1 / 11 - 4 / 15)


@pytest.mark.parametrize(
    ("coder", "code"),
    [
        (coders.CenterSizeCoder(), [5, 10, 0, 5 * np.log(2)]),
        (coders.CornerCoder(0.5), [2, 2, 2, 6]),
    ],
)
def test_a_coder_gives_the_code_and_takes_it_back(coder, code):
    np.testing.assert_allclose(coder.encode(SECOND[0], FIRST[0]), code, atol=1e-5)
    np.testing.assert_allclose(coder.decode(tf.constant(code, tf.float32), FIRST[0]), SECOND[0])


def test_the_square_coder_keeps_centre_and_area():
    coder, box = coders.SquareCoder(), tf.constant([0.0, 0, 2, 8])
    code = coder.encode(box, FIRST[0])
    np.testing.assert_allclose(code, [0, 15, 5 * np.log(2)], atol=1e-5)
    np.testing.assert_allclose(coder.decode(code, FIRST[0]), [-1, 2, 3, 6], atol=1e-5)


def test_keypoints_are_coded_like_the_centre():
    coder, points = coders.KeypointCoder(num_keypoints=2), tf.constant([[1.0, 2], [0, 3]])
    codes = coder.encode_keypoints(points, FIRST[0])
    np.testing.assert_allclose(codes, [0, 5, -5, 10], atol=1e-5)
    whole = tf.concat([tf.zeros(4), codes], 0)
    np.testing.assert_allclose(coder.decode_keypoints(whole, FIRST[0]), points, atol=1e-5)


def test_anchors_run_over_rows_then_columns_then_shapes():
    grid = anchors.Grid(((2.0, 2.0), anchors.shape_of(2, 4)), stride=(10, 20), offset=(1, 2))
    got = anchors.PixelAnchors((grid,))([(2, 2)], (20, 40))
    np.testing.assert_allclose(got[:3], [[0, 1, 2, 3], [0.5, 0, 1.5, 4], [0, 21, 2, 23]])
    np.testing.assert_allclose(got[4], [10, 1, 12, 3])


def test_the_offset_is_dropped_on_an_axis_that_the_stride_does_not_divide():
    grid = anchors.Grid(((8.0, 8.0),), stride=(8, 8), offset=(4, 4))
    generator = anchors.PixelAnchors((grid,), normalize=True, offset_needs_even_fit=True)
    np.testing.assert_allclose(generator([(2, 3)], (16, 20))[0], [0, -0.2, 0.5, 0.2], atol=1e-6)


def test_relative_anchors_are_square_in_pixels():
    got = anchors.RelativeAnchors((((0.5, 0.5),),))([(1, 2)], (100, 200))
    np.testing.assert_allclose(got, [[0.25, 0.125, 0.75, 0.375], [0.25, 0.625, 0.75, 0.875]])


def test_calibration_curves():
    curve, values = ((0.2, 0.0), (0.6, 0.8), (1.0, 1.0)), tf.constant([[0.1, 0.4], [0.8, 2.0]])
    everywhere, second_column = {"curve": curve}, {"curves_by_column": {1: curve}}
    np.testing.assert_allclose(
        ScoreConverter(**everywhere)(values), [[0, 0.4], [0.9, 1]], atol=1e-6
    )
    np.testing.assert_allclose(
        ScoreConverter(**second_column)(values), [[0.1, 0.4], [0.8, 1]], atol=1e-6
    )
