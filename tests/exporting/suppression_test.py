import numpy as np
import pytest
import tensorflow as tf

from object_detection.exporting.suppression import PortableSuppression
from object_detection.ops.nms import NonMaxSuppression


@pytest.mark.parametrize("boxes_per_anchor", [1, 3])
@pytest.mark.parametrize("options", [{}, {"max_per_class": 5}, {"class_agnostic": True}])
def test_portable_suppression_equals_the_usual_one(boxes_per_anchor, options):
    random = np.random.default_rng(0)
    corners = random.uniform(-20, 100, (1, 80, boxes_per_anchor, 2))
    boxes = np.float32(
        np.concatenate([corners, corners + random.uniform(20, 60, corners.shape)], 3)
    )
    given = [
        tf.constant(x, tf.float32) for x in (boxes, random.random((1, 80, 3)), [[0, 0, 90, 70]])
    ]
    options = {"iou_threshold": 0.3, "max_per_class": 20, "max_total": 20} | options
    expected, found = NonMaxSuppression(**options)(*given), PortableSuppression(**options)(*given)
    assert expected.count[0] > 8
    for want, got in zip(expected, found, strict=True):
        np.testing.assert_allclose(got, want)
