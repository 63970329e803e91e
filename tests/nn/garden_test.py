"""Model Garden's backbones. Without the extra, only the error that asks for it is tested."""

import importlib.util
import sys

import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.compat import adapters
from object_detection.config import pipeline as pipelines
from object_detection.core.detector import Mode
from object_detection.core.errors import InputError

needs_garden = pytest.mark.skipif(not importlib.util.find_spec("official"), reason="needs [garden]")
NAMES = ["mobilenet_v4_small", "mobiledet_cpu", "spinenet49"]


def use_backbone(model, name):
    extractor = model.ssd.feature_extractor
    extractor.type, extractor.depth_multiplier = name, 0.25
    return model


@pytest.mark.parametrize("name", NAMES)
def test_without_the_extra_the_error_says_what_to_install(name, monkeypatch):
    monkeypatch.setitem(sys.modules, "official.vision.modeling.backbones", None)
    with pytest.raises(InputError, match=r'(?s)from Model Garden.*pip install "\.\[garden\]"'):
        model_builder.build(use_backbone(testing.tiny_model_config(), name), False)


@needs_garden
@pytest.mark.parametrize("frozen", [False, True])
def test_the_config_freezes_the_batch_norms(frozen):
    config = use_backbone(testing.tiny_model_config(), NAMES[0])
    config.ssd.freeze_batchnorm = frozen
    backbone = adapters.detector_of(model_builder.build(config, True)).extractor.backbone
    backbone(tf.ones([2, 64, 64, 3]), Mode(training=True))
    mean = next(v for v in backbone.variables if "moving_mean" in v.name)
    assert mean.numpy().any() != frozen


@needs_garden
@pytest.mark.parametrize(
    ("name", "file_format"), list(zip(NAMES, ["tflite", "saved_model", "onnx"], strict=True))
)
def test_a_resumed_run_ends_as_an_unbroken_one_and_exports(name, file_format, command, tmp_path):
    pipeline, config = testing.tiny_pipeline(tmp_path), tmp_path / "given.config"
    use_backbone(pipeline.model, name)
    pipeline.train_config.seed, pipeline.train_config.evaluation.enabled = 1, False
    pipelines.save(pipeline, config)
    run, first = tmp_path / "run", ("--set", "train_config.num_steps=2")
    command("train", config, "--model_dir", run, *first)
    halfway = saved(run)
    assert command("train", config, "--model_dir", run)["step"] == 4
    command("train", config, "--model_dir", tmp_path / "unbroken")
    resumed = saved(run)
    np.testing.assert_equal(resumed, saved(tmp_path / "unbroken"))
    assert any(not np.array_equal(halfway[key], value) for key, value in resumed.items())
    line = command("export", run, "--out", tmp_path / "out", "--format", file_format)
    assert line["agreement"] == 1 and line["compared_detections"] > 0


def saved(run):
    """The backbone's values in the last checkpoint."""
    reader = tf.train.load_checkpoint(str(run))
    keys = (key for key in reader.get_variable_to_shape_map() if "classification_backbone" in key)
    return {key: reader.get_tensor(key) for key in keys}
