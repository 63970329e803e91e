import numpy as np
import pytest
import tensorflow as tf

from object_detection.ops import resize


@pytest.mark.parametrize(
    ("resizer", "padded", "true"),
    [
        (resize.FixedShape(10, 12), (10, 12, 3), (10, 12, 3)),
        (resize.FixedShape(10, 12, grayscale=True), (10, 12, 1), (10, 12, 1)),
        (resize.KeepAspectRatio(10, 100), (10, 25, 3), (10, 25, 3)),
        (resize.KeepAspectRatio(30, 30, pad_to_square=True), (30, 30, 3), (12, 30, 3)),
        (resize.LimitSize(25), (10, 25, 3), (10, 25, 3)),
        (resize.LimitSize(60), (20, 50, 3), (20, 50, 3)),
        (resize.LimitSize(40, grow=True), (40, 100, 3), (40, 100, 3)),
        (resize.PadToMultiple(16), (32, 64, 3), (20, 50, 3)),
    ],
)
def test_sizes(resizer, padded, true):
    images, shapes = resizer(tf.ones([2, 20, 50, 3]))
    assert images.shape == (2, *padded)
    np.testing.assert_array_equal(shapes, [true, true])


def test_there_are_no_half_pixel_centres():
    row = tf.reshape([0.0, 4.0], [1, 1, 2, 1])
    np.testing.assert_allclose(resize.resize(row, (1, 4))[0, 0, :, 0], [0, 2, 4, 4])


def test_padding_takes_its_colour():
    resizer = resize.KeepAspectRatio(2, 2, pad_to_square=True, pad_values=(7.0, 8.0, 9.0))
    images, _ = resizer(tf.ones([1, 1, 2, 3]))
    np.testing.assert_allclose(images[0, :, 0], [[1, 1, 1], [7, 8, 9]])
