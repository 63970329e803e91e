"""Backbone weights from each kind of file. Nothing is downloaded."""

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf
import tf_keras
from huggingface_hub.errors import LocalEntryNotFoundError

from object_detection.builders import model_builder
from object_detection.checkpoints.pretrained import hub, loading
from object_detection.compat import adapters
from object_detection.config import catalogue
from object_detection.core.detector import INFERENCE
from object_detection.core.errors import InputError
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.backbones.timm_resnet import STYLE, TimmResNet
from object_detection.protos.train_pb2 import PretrainedBackbone
from object_detection.testing.configs import tiny_model_config

RANDOM = np.random.default_rng(0)
PIXELS = np.float32(RANDOM.normal(size=(1, 37, 46, 3)))


def build_resnet():
    """ResNet-18 up to `layer2`."""
    config = catalogue.find("anchorfree_resnet18").config().model
    config.ssd.feature_extractor.fpn.max_level = 3
    config.ssd.anchor_generator.multiscale_anchor_generator.max_level = 3
    return model_builder.build(config, is_training=False)


@pytest.fixture(scope="module")
def resnet():
    return build_resnet()


def features(model, pixels=PIXELS):
    return adapters.detector_of(model).extractor.backbone(tf.constant(pixels), INFERENCE)[0].numpy()


@pytest.fixture(scope="module")
def state():
    """Random weights under timm's keys, with PyTorch's axes."""
    arrays = {"fc.weight": np.zeros((10, 4))}

    def add(conv, norm, before, after, size):
        arrays[f"{conv}.weight"] = RANDOM.normal(
            0, 1 / size / before**0.5, (after, before, size, size)
        )
        for key in ("weight", "bias", "running_mean", "running_var"):
            arrays[f"{norm}.{key}"] = RANDOM.uniform(0.5, 1.5, after)
        arrays[f"{norm}.num_batches_tracked"] = np.zeros(())

    add("conv1", "bn1", 3, 64, 7)
    units = {"1.0": (64, 64), "1.1": (64, 64), "2.0": (64, 128), "2.1": (128, 128)}
    for unit, (before, after) in units.items():
        add(f"layer{unit}.conv1", f"layer{unit}.bn1", before, after, 3)
        add(f"layer{unit}.conv2", f"layer{unit}.bn2", after, after, 3)
    add("layer2.0.downsample.0", "layer2.0.downsample.1", 64, 128, 1)
    return {key: array.astype(np.float32) for key, array in arrays.items()}


def numpy_features(state):
    """The network as PyTorch defines it, on [channels, height, width]."""

    def windows(x, size, stride, fill=0.0):
        x = np.pad(x, [(0, 0), *[(size // 2,) * 2] * 2], constant_values=fill)
        return np.lib.stride_tricks.sliding_window_view(x, (size, size), (1, 2))[
            :, ::stride, ::stride
        ]

    def conv(x, name, norm, stride=1):
        kernel = state[f"{name}.weight"]
        x = np.tensordot(kernel, windows(x, kernel.shape[-1], stride), ([1, 2, 3], [0, 3, 4]))
        keys = ("weight", "bias", "running_mean", "running_var")
        scale, shift, mean, variance = (state[f"{norm}.{key}"][:, None, None] for key in keys)
        return (x - mean) / np.sqrt(variance + 1e-5) * scale + shift

    x = conv(PIXELS[0].transpose(2, 0, 1), "conv1", "bn1", 2).clip(0)
    x = windows(x, 3, 2, -np.inf).max((3, 4))
    for unit, stride in (("layer1.0", 1), ("layer1.1", 1), ("layer2.0", 2), ("layer2.1", 1)):
        branch = conv(x, f"{unit}.conv1", f"{unit}.bn1", stride).clip(0)
        if stride == 2:
            x = conv(x, f"{unit}.downsample.0", f"{unit}.downsample.1", 2)
        x = (x + conv(branch, f"{unit}.conv2", f"{unit}.bn2")).clip(0)
    return x.transpose(1, 2, 0)[None]


def saved(arrays, folder, **fields):
    safetensors.numpy.save_file(arrays, folder / "model.safetensors")
    return PretrainedBackbone(weights_path=str(folder / "model.safetensors"), **fields)


def test_safetensors_give_the_features_of_an_independent_implementation(resnet, state, tmp_path):
    match = loading.match(resnet, saved(state, tmp_path))
    match.assign()
    np.testing.assert_allclose(features(resnet), numpy_features(state), rtol=1e-3, atol=1e-4)
    assert (len(match.found), match.total, list(match.unused)) == (50, 50, ["fc.weight"])


@pytest.mark.parametrize("prefix", ["model.backbone.conv_encoder.model.", "model.backbone.model."])
def test_a_detrs_file_gives_its_backbone(resnet, state, tmp_path, prefix):
    arrays = {prefix + key: value for key, value in state.items()}
    match = loading.match(resnet, saved(arrays | {"bbox_predictor.bias": np.zeros(4)}, tmp_path))
    assert not match.missing and "bbox_predictor.bias" in match.unused
    match.assign()
    np.testing.assert_allclose(features(resnet), numpy_features(state), rtol=1e-3, atol=1e-4)


def test_resnet_50_has_the_published_size_and_strides_in_its_3x3_convolutions():
    style = STYLE.replace(initializer=tf_keras.initializers.Zeros)
    backbone = TimmResNet(Options(variant=50, scope="x", override=style))
    size = sum(v.shape.num_elements() for v in backbone.variables if v.trainable)
    assert size == 25_557_032 - 2049 * 1000  # Less the classifier.
    strided = [layer.name for layer in backbone.layers() if getattr(layer, "stride", 1) == 2]
    assert strided[1:3] == ["x/resnet50/layer2/0/conv2", "x/resnet50/layer2/0/downsample"]


def test_the_checkpoint_keys_are_fixed(resnet):
    node = resnet._feature_extractor.classification_backbone
    names = [node[f"layer_with_weights-{n}"].kernel.name for n in (0, 2, 10, 12, 13, 18)]
    expected = ["", "layer1/0/", "layer2/0/"]
    expected = [f"{unit}conv1" for unit in expected]
    expected += ["layer2/0/downsample", "layer2/0/conv2", "layer2/1/conv2"]
    assert names == [f"FeatureExtractor/resnet18/{layer}/kernel:0" for layer in expected]


def test_what_is_missing_or_misshapen_is_reported_and_keeps_its_value(resnet, state, tmp_path):
    arrays = {key: value for key, value in state.items() if key != "layer1.1.bn2.bias"}
    arrays["conv1.weight"] = np.ones((64, 1, 7, 7), np.float32)
    match = loading.match(resnet, saved(arrays, tmp_path))
    before = match.mismatched[0][0].numpy()
    match.assign()
    np.testing.assert_array_equal(match.mismatched[0][0], before)
    assert "has 48 of the backbone's 50" in match.summary()
    for text in (match.summary(), match.in_full()):
        assert "layer1/1/conv2/BatchNorm/beta" in text
        assert "is [7, 7, 3, 64] but conv1.weight is [7, 7, 1, 64]" in text
    assert "layer2/0/downsample/kernel from layer2.0.downsample.0.weight" in match.in_full()


def test_too_few_matches_stop_unless_the_config_allows_them(resnet, state, tmp_path):
    half = {key: value for key, value in state.items() if "layer2" not in key}
    with pytest.raises(InputError, match=r"(?s)25 of the backbone's 50.*min_found_fraction"):
        loading.match(resnet, saved(half, tmp_path))
    assert len(loading.match(resnet, saved(half, tmp_path, min_found_fraction=0.5)).found) == 25


def test_weights_that_are_not_finite_stop(resnet, state, tmp_path):
    with pytest.raises(InputError, match=r"NaN.*bn1\.bias"):
        loading.match(resnet, saved(state | {"bn1.bias": np.full(64, np.nan)}, tmp_path))


@pytest.mark.parametrize("name", ["a.safetensors", "a.h5", "a.keras", "a.index"])
def test_a_missing_or_damaged_file_stops_by_name(resnet, tmp_path, name):
    config = PretrainedBackbone(weights_path=str(tmp_path / name))
    with pytest.raises(InputError, match=tmp_path.name):
        loading.match(resnet, config)
    (tmp_path / name).write_bytes(b"<html>Not found</html>")
    with pytest.raises(InputError, match=tmp_path.name):
        loading.match(resnet, config)


@pytest.mark.parametrize("kind", ["classification", "full"])
def test_a_checkpoint_of_a_classifier_or_a_detector_fills_only_the_backbone(resnet, tmp_path, kind):
    other = build_resnet()
    prefix = tf.train.Checkpoint(**other.restore_from_objects(kind)).write(str(tmp_path / "ckpt"))
    match = loading.match(resnet, PretrainedBackbone(weights_path=prefix))
    match.assign()
    assert len(match.found) == 50
    np.testing.assert_array_equal(features(resnet), features(other))


@pytest.fixture(scope="module")
def keras_mobilenet():
    whole = tf_keras.applications.MobileNet((32, 32, 3), include_top=False, weights=None)
    model = tf_keras.Model(whole.input, whole.get_layer("conv_pw_6_relu").output)
    model.set_weights(
        [RANDOM.normal(0.5 * (w.ndim == 1), 0.2, w.shape) for w in model.get_weights()]
    )
    for variable in model.non_trainable_weights[1::2]:
        variable.assign(abs(variable) + 0.5)
    return model


@pytest.mark.parametrize("name", ["m.h5", "m.weights.h5", "m.keras", "checkpoint_of_keras"])
def test_the_files_of_keras_give_its_features(keras_mobilenet, tmp_path, name):
    path, config = str(tmp_path / name), tiny_model_config()
    (keras_mobilenet.save if name == "m.keras" else keras_mobilenet.save_weights)(path)
    config.ssd.feature_extractor.depth_multiplier = 1
    model = model_builder.build(config, is_training=False)
    match = loading.match(model, PretrainedBackbone(weights_path=path))
    match.assign()
    pixels = PIXELS[:, :32, :32]
    theirs = tf_keras.Model(
        keras_mobilenet.input, keras_mobilenet.get_layer("conv_pw_5_relu").output
    )
    assert len(match.found) == match.total and match.unused
    np.testing.assert_allclose(features(model, pixels), theirs(pixels), atol=1e-3)


def test_the_hub_is_asked_only_for_what_is_not_in_the_cache(monkeypatch):
    cache, downloads = {"a/cached": "here"}, []

    def download(model, name, revision, local_files_only=False):
        if not local_files_only:
            downloads.append(model)
            cache["a/online"] = "fetched"
        if model not in cache:
            raise LocalEntryNotFoundError("no connection")
        return cache[model]

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    assert [hub.fetch("a/cached"), hub.fetch("a/online")] == ["here", "fetched"]
    with pytest.raises(InputError, match=r"(?s)a/other.*offline.*weights_path"):
        hub.fetch("a/other")
    assert downloads == ["a/online", "a/other"]
