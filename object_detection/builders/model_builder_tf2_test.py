"""The install check: builds and runs a small model of each family, and refuses bad configs.

python -m object_detection.builders.model_builder_tf2_test
"""

from __future__ import annotations

import unittest

import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.protos import model_pb2

_CLASS_NAMES = {
    "ssd": "SSDMetaArch",
    "faster_rcnn": "FasterRCNNMetaArch",
    "center_net": "CenterNetMetaArch",
    "yolo": "YoloMetaArch",
}


class ModelBuilderTest(unittest.TestCase):
    def test_each_family_builds_and_detects(self) -> None:
        for family, class_name in _CLASS_NAMES.items():
            with self.subTest(family):
                model = model_builder.build(testing.tiny_model_config(family), is_training=False)
                self.assertEqual(type(model).__name__, class_name)
                boxes = model(tf.zeros([2, 48, 64, 3]))["detection_boxes"]
                self.assertEqual((boxes.shape[0], boxes.shape[2]), (2, 4))

    def test_another_type_of_message_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "not a model_pb2.DetectionModel"):
            model_builder.build(testing.tiny_model_config().ssd, is_training=True)  # type: ignore[arg-type]

    def test_an_empty_model_is_refused(self) -> None:
        with self.assertRaisesRegex(ValueError, "model: It is empty"):
            model_builder.build(model_pb2.DetectionModel(), is_training=True)

    def test_an_unknown_extractor_is_refused(self) -> None:
        for family in _CLASS_NAMES:
            config = testing.tiny_model_config(family)
            getattr(config, family).feature_extractor.type = "no_such_network"
            with self.subTest(family), self.assertRaisesRegex(ValueError, "no_such_network"):
                model_builder.build(config, is_training=True)


if __name__ == "__main__":
    unittest.main(verbosity=2)
