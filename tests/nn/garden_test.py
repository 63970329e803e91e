"""Model Garden's backbones. Without the extra, only the error that asks for it is tested."""

import importlib.util
import shutil
import sys

import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.compat import adapters
from object_detection.core.detector import Mode
from object_detection.core.errors import InputError
from object_detection.engine.training import trainer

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
    pipeline, run, unbroken = testing.tiny_pipeline(tmp_path), tmp_path / "run", tmp_path / "whole"
    use_backbone(pipeline.model, name)
    pipeline.train_config.seed, options = 1, trainer.TrainingOptions(checkpoint_every_n=2)
    trainer.train(pipeline, unbroken, options)
    shutil.copytree(unbroken, run, ignore=shutil.ignore_patterns("ckpt-3.*"))
    halfway = saved(run / "ckpt-2")
    assert trainer.train(pipeline, run, options).step == 4
    resumed = saved(run)
    np.testing.assert_equal(resumed, saved(unbroken))
    for kind in "kernel", "moving_mean":
        assert any(not np.array_equal(halfway[k], resumed[k]) for k in resumed if f"/{kind}/" in k)
    line = command("export", run, "--out", tmp_path / "out", "--format", file_format)
    assert line["agreement"] == 1 and line["compared_detections"] > 0


def saved(path):
    """The backbone's values in a checkpoint, or in a folder's last."""
    reader = tf.train.load_checkpoint(str(path))
    keys = (key for key in reader.get_variable_to_shape_map() if "classification_backbone" in key)
    return {key: reader.get_tensor(key) for key in keys}
