import pathlib
import re

import keras
import numpy as np
import pytest
import tensorflow as tf

from object_detection import exporter_lib_v2, model_lib_v2, testing
from object_detection.builders import model_builder
from object_detection.compat.adapters import detector_of
from object_detection.config import pipeline as pipelines
from object_detection.core.detector import Mode
from object_detection.meta_architectures import ssd_meta_arch

PAGE = pathlib.Path(__file__).parents[2] / "docs" / "extending.md"


class Keras3Net(ssd_meta_arch.SSDKerasFeatureExtractor):
    def __init__(self, fpn_min_level, fpn_max_level, additional_layer_depth, **settings):
        super().__init__(**settings)
        self.conv = keras.layers.Conv2D(
            8, 8, strides=8, kernel_regularizer=keras.regularizers.L2(1)
        )
        self.later = [keras.layers.BatchNormalization(momentum=0.5)]

    def preprocess(self, images):
        return images / 255

    def _extract_features(self, images):
        return [self.later[0](self.conv(images))]


@pytest.fixture(autouse=True)
def extractors(monkeypatch):
    monkeypatch.setattr(
        model_builder, "SSD_KERAS_FEATURE_EXTRACTOR_CLASS_MAP", {"keras3": Keras3Net}
    )
    (code,) = re.findall(r"```python\n(.*?)```", PAGE.read_text("utf-8"), re.DOTALL)
    exec(code, {})


@pytest.mark.parametrize("name", ["small_net", "keras3"])
def test_an_own_extractor_trains_is_saved_and_exports(name, tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path)
    pipeline.model.ssd.feature_extractor.type = name
    pipelines.save(pipeline, tmp_path / "pipeline.config")
    run = str(tmp_path / "run")
    model_lib_v2.train_loop(str(tmp_path / "pipeline.config"), run, train_steps=2)

    before, after = (tf.train.load_checkpoint(f"{run}/ckpt-{number}") for number in (1, 2))
    keys = [key for key in before.get_variable_to_shape_map() if "_feature_extractor" in key]
    for part in ("kernel", "gamma", "moving_mean"):
        own = [key for key in keys if part in key and "SLOT" not in key]
        assert own and all((before.get_tensor(key) != after.get_tensor(key)).any() for key in own)

    exporter_lib_v2.export_inference_graph("image_tensor", pipeline, run, str(tmp_path / "out"))
    model = model_builder.build(pipeline.model, is_training=False)
    tf.train.Checkpoint(model=model).restore(f"{run}/ckpt-2").expect_partial()
    image = np.random.default_rng(0).integers(0, 256, (1, 64, 64, 3), np.uint8)
    exported = tf.saved_model.load(str(tmp_path / "out/saved_model"))(image)
    np.testing.assert_allclose(
        exported["detection_scores"], model(image)["detection_scores"], atol=1e-5
    )


def test_keras_3_layers_follow_the_mode_and_add_their_penalties():
    config = testing.tiny_model_config()
    config.ssd.feature_extractor.type = "keras3"
    model = model_builder.build(config, is_training=True)
    detector, own = detector_of(model), model._feature_extractor
    inputs = detector.preprocess(tf.fill([1, 64, 64, 3], 200.0))
    detector.predict(inputs, Mode(training=False))
    assert not np.any(own.later[0].moving_mean)
    detector.predict(inputs, Mode(training=True))
    assert np.any(own.later[0].moving_mean)
    penalty = np.square(own.conv.kernel.numpy()).sum()
    assert any(np.isclose(term, penalty) for term in model.regularization_losses())
