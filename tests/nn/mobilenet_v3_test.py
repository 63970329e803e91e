import numpy as np
import pytest
import tensorflow as tf

from object_detection.core.detector import Mode
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.backbones.mobilenet_v3 import MobileNetV3


@pytest.mark.parametrize("variant", [0, 1])
def test_the_route_for_int8_gives_the_same_maps(variant):
    backbone, random = MobileNetV3(Options(variant=variant)), np.random.default_rng(0)
    backbone.output_levels([1, 2, 3])
    for variable in backbone.variables:
        if variable.shape.rank == 1:
            variable.assign_add(random.uniform(-0.5, 1, variable.shape).astype(np.float32))
    images = tf.constant(random.normal(0, 2, (1, 33, 32, 3)), tf.float32)
    for plain, routed in zip(
        *(backbone(images, Mode(for_int8=x)) for x in (False, True)), strict=True
    ):
        assert not np.array_equal(routed, plain)
        np.testing.assert_allclose(routed, plain, rtol=1e-3, atol=1e-4 * np.abs(plain).max())
