import numpy as np
import pytest
import tensorflow as tf
from PIL import Image, ImageEnhance, ImageOps

from object_detection.data.augment import tones

PIXELS = np.random.default_rng(0).integers(30, 200, (40, 50, 3), dtype=np.uint8)
PIXELS[..., 2] = 77  # A flat channel has nothing to stretch.


@pytest.mark.parametrize(
    ("ours", "arguments", "pillows", "tolerance"),
    [
        (tones.auto_contrast, [], ImageOps.autocontrast, 1),
        (tones.equalize, [], ImageOps.equalize, 0),
        (tones.posterize, [2.4], lambda image: ImageOps.posterize(image, 2), 0),
        (tones.solarize, [153.0], lambda image: ImageOps.solarize(image, 153), 0),
        (tones.solarize_add, [66.0], lambda image: image.point(lambda v: v + 66 * (v < 128)), 0),
        (tones.colour, [1.5], lambda image: ImageEnhance.Color(image).enhance(1.5), 1),
        (tones.brightness, [1.5], lambda image: ImageEnhance.Brightness(image).enhance(1.5), 1),
        (tones.sharpness, [1.5], lambda image: ImageEnhance.Sharpness(image).enhance(1.5), 1),
    ],
)
def test_agrees_with_pillow(ours, arguments, pillows, tolerance):
    result = ours(tf.constant(PIXELS), *map(tf.constant, arguments)).numpy()
    expected = np.asarray(pillows(Image.fromarray(PIXELS)))
    np.testing.assert_allclose(result.astype(int), expected, atol=tolerance)


def test_contrast_turns_about_white_in_an_image_of_ordinary_size():
    image = tf.fill([256, 256, 3], tf.constant(155, tf.uint8))
    assert tones.contrast(image, tf.constant(1.5))[0, 0, 0] == 105
