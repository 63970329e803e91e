import pytest
import tensorflow as tf


def _layer(shape, value, name="kernel"):
    return tf.train.Checkpoint(
        **{name: tf.Variable(tf.fill(shape, value))}, bias=tf.Variable(tf.fill(shape[-1:], value))
    )


class Skeleton(tf.Module):
    """Eight variables, all equal to `value`, at the paths that an SSD has them."""

    def __init__(self, value, num_classes=2, width=4, neck_kernel="kernel"):
        self.num_classes = num_classes
        self.backbone_layer = lambda: self._feature_extractor.classification_backbone.stem
        self._feature_extractor = tf.train.Checkpoint(
            classification_backbone=tf.train.Checkpoint(stem=_layer([7, 7, 3, width], value)),
            fpn_features_generator=[_layer([1, 1, width, 4], value, neck_kernel)],
        )
        self._box_predictor = tf.train.Checkpoint(
            _box_encoder_layers=[_layer([1, 1, 4, 3 * 4], value)],
            _class_predictor_layers=[_layer([1, 1, 4, 3 * (num_classes + 1)], value)],
        )

    def restore_from_objects(self, fine_tune_checkpoint_type):
        objects = {
            "classification": {
                "feature_extractor": self._feature_extractor.classification_backbone
            },
            "detection": {"model": tf.train.Checkpoint(_feature_extractor=self._feature_extractor)},
            "full": {"model": self},
        }
        if fine_tune_checkpoint_type not in objects:
            raise ValueError(f"There is no type {fine_tune_checkpoint_type}.")
        return objects[fine_tune_checkpoint_type]

    def values(self):
        """The value in each layer: backbone, neck, box head, class head."""
        neck = self._feature_extractor.fpn_features_generator[0]
        heads = (
            self._box_predictor._box_encoder_layers + self._box_predictor._class_predictor_layers
        )
        return [
            float(tf.reduce_mean(layer.bias)) for layer in [self.backbone_layer(), neck, *heads]
        ]


@pytest.fixture
def skeleton():
    return Skeleton
