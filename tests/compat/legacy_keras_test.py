"""Code for Keras 2, run as the migration page says: unedited, with one variable set."""

import os
import subprocess
import sys

OLD_CODE = """
import tensorflow as tf
from object_detection import testing
from object_detection.builders import model_builder
from object_detection.meta_architectures import ssd_meta_arch

class OldNet(ssd_meta_arch.SSDKerasFeatureExtractor):
    def __init__(self, fpn_min_level, fpn_max_level, additional_layer_depth, **settings):
        super().__init__(**settings)
        image = tf.keras.Input([None, None, 3])
        x = tf.keras.layers.Conv2D(8, 8, strides=8, **self._conv_hyperparams.params())(image)
        x = self._conv_hyperparams.build_batch_norm(training=self._is_training)(x)
        self.net = tf.keras.Model(image, tf.nn.relu6(x))  # Keras 3 refuses a plain op here.

    def preprocess(self, images):
        return images / 255

    def _extract_features(self, images):
        return [self.net(images)]

tf.keras.backend.clear_session()
tf.keras.backend.set_learning_phase(True)
tf.keras.utils.set_random_seed(0)
model_builder.SSD_KERAS_FEATURE_EXTRACTOR_CLASS_MAP["old"] = OldNet
config = testing.tiny_model_config()
config.ssd.feature_extractor.type = "old"
model = model_builder.build(config, is_training=True)
assert isinstance(model, tf.keras.layers.Layer)
optimizer = tf.keras.optimizers.legacy.SGD(lr=0.01, momentum=0.9, decay=1e-6)
images = tf.random.uniform([2, 64, 64, 3], 0, 255)
kernel = model.feature_extractor.net.weights[0]

def step():
    model.provide_groundtruth([tf.constant([[0.2, 0.2, 0.5, 0.5]])] * 2, [tf.one_hot([1], 3)] * 2)
    with tf.GradientTape() as tape:
        inputs, shapes = model.preprocess(images)
        loss = tf.add_n(list(model.loss(model.predict(inputs, shapes), shapes).values()))
    before = kernel.numpy()
    optimizer.minimize(loss, model.trainable_variables, tape=tape)
    return float(loss), (kernel.numpy() != before).any()

losses, moved = zip(*(step() for _ in range(5)))
assert all(moved) and losses[-1] < losses[0], losses
model._feature_extractor.trainable = False
assert not step()[1]
print("Trained.")
"""


def test_old_keras_code_trains_unedited():
    done = subprocess.run(
        [sys.executable, "-c", OLD_CODE],
        env=os.environ | {"TF_USE_LEGACY_KERAS": "1"},
        capture_output=True,
        text=True,
    )
    assert done.stdout.endswith("Trained.\n"), done.stderr
