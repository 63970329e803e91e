import hypothesis
import numpy as np
import tensorflow as tf
from hypothesis import strategies as st

from object_detection.ops import crop

RAMP = tf.reshape(tf.range(25.0), [1, 5, 5, 1])  # 5 a row, 1 a column.


def test_the_outer_samples_lie_on_the_edges_of_the_box():
    crops = crop.crop(RAMP, [[0.25, 0.0, 0.5, 0.75]], [0], (2, 3))
    np.testing.assert_allclose(crops[0, ..., 0], [[5, 6.5, 8], [10, 11.5, 13]], atol=1e-4)


@hypothesis.given(st.floats(0, 0.99), st.integers(2, 40), st.integers(2, 20))
def test_a_box_on_the_border_keeps_its_last_samples(start, cells, side):
    ones = tf.ones([1, cells, cells, 1])
    crops = crop.crop(ones, [[start, start, 1.0, 1.0]], [0], (side, side))
    np.testing.assert_allclose(crops, 1, atol=1e-6)


def test_each_halving_of_a_box_takes_the_next_finer_level():
    sides = [0, 10, 55, 57, 111, 113, 223, 225, 447, 449, 5000]
    boxes = tf.constant([[0, 0, side / 2, side * 2] for side in sides])
    assert crop.pyramid_levels(boxes, 5).numpy().tolist() == [0, 0, 0, 1, 1, 2, 2, 3, 3, 4, 4]


def test_regions_come_from_their_own_image_and_level_in_order():
    values = tf.Variable([[1.0, 2.0], [10.0, 20.0], [100.0, 200.0]])  # By level, then image.
    small, large = [0, 0, 0.1, 0.1], [0, 0, 1, 1]
    with tf.GradientTape() as tape:
        maps = [values[n, :, None, None, None] * tf.ones([2, 8 >> n, 8 >> n, 1]) for n in range(3)]
        boxes = tf.constant([[large, small], [small, small]])
        crops = crop.crop_regions(maps, boxes, tf.constant([500.0, 500.0]), 3)
    assert crops.shape == (4, 3, 3, 1)
    np.testing.assert_allclose(crops[:, 1, 1, 0], [100, 1, 2, 2], rtol=1e-5)
    np.testing.assert_allclose(tape.gradient(crops, values), [[9, 18], [0, 0], [9, 0]], atol=1e-4)
