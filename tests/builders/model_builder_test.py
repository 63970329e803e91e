import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.config import families

CLASS_NAMES = {
    "ssd": "SSDMetaArch",
    "faster_rcnn": "FasterRCNNMetaArch",
    "center_net": "CenterNetMetaArch",
    "yolo": "YoloMetaArch",
}


@pytest.mark.parametrize(("family", "class_name"), CLASS_NAMES.items())
def test_a_family_gives_its_class_and_a_preprocessor_that_pads_alike(family, class_name):
    config = testing.tiny_model_config(family)
    resizer = families.block(config).image_resizer.keep_aspect_ratio_resizer
    resizer.min_dimension = resizer.max_dimension = 64
    resizer.pad_to_max_dimension = True
    model = model_builder.build(config, is_training=False)
    images = tf.random.stateless_uniform([1, 32, 64, 3], (0, 0), maxval=255)

    alone = model_builder.build_preprocessor(config)(images)

    assert type(model).__name__ == class_name
    assert alone.true_shapes.numpy().tolist() == [[32, 64, 3]]
    np.testing.assert_array_equal(alone.images, model.preprocess(images)[0])
