import numpy as np
import pytest
import tensorflow as tf

from object_detection.utils.visualization_utils import draw_bounding_boxes_on_image_tensors as draw

CHARTREUSE, AQUA = [127, 255, 0], [0, 255, 255]
BOXES = tf.constant([[[0.5, 0.25, 0.9, 0.75]]] * 3)
FOUND = (BOXES, [[1], [2], [1]], [[0.9], [0.3], [0.1]], {})


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_each_image_gets_its_own_detections_above_the_threshold(channels):
    images = tf.zeros([3, 80, 80, channels], tf.uint8)
    drawn = tf.function(lambda images: draw(images, *FOUND))(images).numpy()
    assert drawn.shape == (3, 80, 80, 3)
    assert drawn[:, 60, 20].tolist() == [CHARTREUSE, AQUA, [0, 0, 0]]


def test_images_lose_their_padding_and_regain_their_size():
    images = np.zeros((3, 8, 8, 3), np.uint8)
    images[:, :4] = 70
    drawn = draw(images, *FOUND, [[100, 200]] * 3, [[4, 8, 3]] * 3).numpy()
    assert drawn[0, 80, 50].tolist() == CHARTREUSE
    assert drawn[2].shape == (100, 200, 3) and (drawn[2] == 70).all()
    assert images.max() == 70


def test_normalised_images_are_refused():
    with pytest.raises(ValueError, match="original_image"):
        draw(tf.zeros([3, 8, 8, 3]), *FOUND)
