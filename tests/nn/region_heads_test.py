import numpy as np
import pytest
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.heads import region_heads
from object_detection.nn.style import Style


@pytest.mark.parametrize(("cells", "size"), [((4, 3), (9, 11)), ((1, 1), (3, 2)), ((7, 7), (4, 1))])
def test_the_resizing_convolution_equals_a_resize_and_a_convolution(cells, size):
    conv = region_heads.ResizingConv("conv", 5, 3, Style(), size)
    x = tf.random.stateless_normal([2, *cells, 5], [0, 1])
    resized = tf.raw_ops.ResizeBilinear(images=x, size=size, align_corners=True)
    np.testing.assert_allclose(conv(x), tf.nn.conv2d(resized, conv.kernel, 1, "SAME"), atol=1e-5)


def test_the_default_mask_depth_lies_between_features_and_classes():
    assert region_heads.balanced_depth(1536, 90) == 256
    assert region_heads.balanced_depth(2048, 3) == 32


def test_upsampling_last_repeats_cells_a_whole_number_of_times():
    options = region_heads.MaskOptions(Style(), (7, 9), 2, 4, convolutions=2, upsample_last=True)
    head = region_heads.MaskHead(3, options)
    assert len(head.blocks) == 3
    assert head(tf.ones([5, 3, 3, 3]), Mode()).shape == (5, 6, 9, 2)
