import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection.ops import antialiasing, resize


@pytest.mark.parametrize("portable", [False, True])
@pytest.mark.parametrize("size", [(9, 13), (50, 70), (31, 8), (1, 1)])
def test_it_resizes_as_pillow_does(size, portable):
    pixels = np.random.default_rng(0).integers(0, 256, (31, 45, 3), np.uint8)
    expected = np.asarray(Image.fromarray(pixels).resize(size[::-1], Image.Resampling.BILINEAR))
    gaps = np.abs(antialiasing.resize(np.float32(pixels[None]), size, portable)[0] - expected)
    assert gaps.max() <= 1 and gaps.mean() < 0.05


def test_the_portable_way_rounds_ties_as_the_other_does():
    pixels = np.float32(np.random.default_rng(0).integers(0, 256, (1, 88, 96, 3)))
    usual, portable = (antialiasing.resize(pixels, (48, 52), each) for each in (False, True))
    np.testing.assert_array_equal(portable, usual)


@pytest.mark.parametrize(
    ("rounded", "size", "limits", "expected"),
    [
        (resize.nearest_size, (480, 640), (800, 1333), [800, 1067]),
        (resize.size_with_long_side_down, (480, 640), (800, 1333), [800, 1066]),
        (resize.size_with_long_side_down, (1000, 500), (800, 1333), [1333, 666]),
        (resize.size_with_long_side_down, (640, 640), (800, 1333), [800, 800]),
        (resize.size_with_both_down, (427, 640), (100, 100), [66, 100]),
    ],
)
def test_scaled_sides_are_rounded_by_the_chosen_rule(rounded, size, limits, expected):
    assert rounded(tf.constant(size), *limits).numpy().tolist() == expected
