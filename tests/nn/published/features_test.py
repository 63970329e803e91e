"""MobileNet v3 and DINOv2 against recorded features, and how strictly their weights load."""

import dataclasses
import json
import pathlib
import runpy
import types

import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.checkpoints.pretrained import loading, readers
from object_detection.config.backbones import BACKBONES, ExtractorType
from object_detection.core.detector import INFERENCE, Mode
from object_detection.core.errors import InputError
from object_detection.detectors.common.builders import backbones
from object_detection.exporting import onnx, tflite
from object_detection.nn.backbones.backbone import Options
from object_detection.nn.backbones.dinov2 import DINOv2, Settings
from object_detection.protos.train_pb2 import PretrainedBackbone

recording = types.SimpleNamespace(
    **runpy.run_path(str(pathlib.Path(__file__).with_name("recording.py")))
)
RECORDED = dict(np.load(recording.FILE))
TINY = Settings(8, 2, blocks=3, patch=4, positions=5)
TRANSFORMERS = {
    "dinov2": TINY,
    "windowed": dataclasses.replace(TINY, windows=2, global_blocks=(1,), antialias=True),
}


def tensors(case):
    shapes = json.loads(RECORDED[f"{case}/shapes"].item())
    return {key: recording.drawn(key, shape) for key, shape in shapes.items()}


def loaded(case, **changes):
    if case in TRANSFORMERS:
        backbone = DINOv2(Options(), dataclasses.replace(TRANSFORMERS[case], **changes))
        backbone.output_stages(["block_1", "block_3"])
    else:
        backbone = backbones.build(ExtractorType(BACKBONES[case], "none"), range(2, 6), Options())
    weights = readers.from_pytorch(tensors(case), backbone)
    assert weights.foreign == []
    for variable in backbone.variables:
        variable.assign(weights.values[id(variable)].array)
    return backbone


@pytest.mark.parametrize("case", recording.IMAGE_SIZES)
def test_the_features_are_those_of_the_published_code(case):
    maps = loaded(case)(tf.constant(recording.image(case)), INFERENCE)
    assert len(maps) == sum(key.startswith(case) for key in RECORDED) - 1
    for index, x in enumerate(maps):
        expected = RECORDED[f"{case}/{index}"]
        np.testing.assert_allclose(x[..., : recording.KEPT_CHANNELS], expected, atol=2e-5)


def changed_cells(backbone, size, pixel):
    """The cells of the first output that depend on one pixel."""
    images = np.zeros((2, *size, 3), np.float32)
    images[(1, *pixel)] = 5
    without, with_it = backbone(tf.constant(images), INFERENCE)[0]
    return np.argwhere(np.abs(with_it - without).max(-1) > 1e-5).tolist()


def test_a_window_is_a_block_of_neighbours_in_an_oblong_image_too():
    cells = changed_cells(loaded("windowed"), (8, 24), (0, 13))  # Of 2 by 6 patches.
    assert cells == [[0, 3], [0, 4], [0, 5]]


@pytest.mark.parametrize("pixel", [(15, 16), (16, 15), (40, 191), (31, 192)])
def test_a_patch_of_14_covers_16_pixels_right_to_the_far_side(pixel):
    backbone = DINOv2(Options(), dataclasses.replace(TINY, patch=14, stride=16))
    backbone.output_stages(["block_0"])
    assert changed_cells(backbone, (41, 199), pixel) == [[pixel[0] // 16, pixel[1] // 16]]


def test_a_transformer_trains_in_half_precision_with_the_dropout_of_its_seed():
    backbone = loaded("windowed", dropout=0.1, attention_dropout=0.1, drop_path=0.1)
    images = tf.cast(recording.image("windowed"), tf.bfloat16)

    def gradients(seed):
        with tf.GradientTape() as tape:
            x = backbone(images, Mode(True, tf.constant([0, seed], tf.int64), tf.bfloat16))[-1]
        assert x.dtype == tf.bfloat16
        return np.concatenate([np.ravel(g) for g in tape.gradient(x, backbone.variables)])

    first = gradients(1)
    assert np.isfinite(first).all()
    assert np.array_equal(first, gradients(1)) and not np.allclose(first, gradients(2))


@pytest.fixture(scope="module")
def transformer():
    backbone = loaded("windowed", stride=8)
    return (lambda x: {"map": backbone(x, INFERENCE)[-1]}), backbone.variables


def test_onnx_runs_a_transformer_at_any_size(transformer):
    runtime, (run, _) = pytest.importorskip("onnxruntime"), transformer
    spec = tf.TensorSpec([1, None, None, 3], name="x")
    session = runtime.InferenceSession(onnx._converted(run, spec))
    for size in (30, 64), (48, 13):
        x = recording.drawn("image", (1, *size, 3))
        expected = run(tf.constant(x))["map"]
        np.testing.assert_allclose(session.run(None, {"x": x})[0], expected, atol=1e-4)


def test_tflite_runs_a_transformer(transformer):
    (run, variables), x = transformer, recording.drawn("image", (1, 30, 64, 3))
    model = tflite._converted(run, [tf.TensorSpec(x.shape, name="x")], variables)
    runner = Interpreter(model_content=model.serialized({"map": "map"})).get_signature_runner()
    np.testing.assert_allclose(runner(x=x)["map"], run(tf.constant(x))["map"], atol=1e-4)


@pytest.fixture(scope="module")
def match(tmp_path_factory):
    """Matches changed tensors with a MobileNet whose last stages are cut off."""
    config, path = testing.tiny_model_config(), tmp_path_factory.mktemp("w") / "a.safetensors"
    config.ssd.feature_extractor.type = "mobilenet_v3_small"
    config.ssd.feature_extractor.override_base_feature_extractor_hyperparams = False
    model = model_builder.build(config, is_training=False)

    def match(changes, **fields):
        arrays = tensors("mobilenet_v3_small") | changes
        safetensors.numpy.save_file({k: v for k, v in arrays.items() if v is not None}, path)
        return loading.match(model, PretrainedBackbone(weights_path=str(path), **fields))

    return match


def test_the_classifier_and_stages_that_are_cut_off_may_stay_unread(match):
    result = match({})
    assert len(result.found) == result.total
    assert {"classifier.bias", "blocks.5.0.conv.weight"} <= set(result.unused)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"blocks.0.0.conv_dw.bias": np.zeros(16)}, r"not used: 1 \(.*conv_dw\.bias"),
        ({"bn1.bias": None}, r"Missing: 1 \(.*stem/BatchNorm/beta"),
        ({"bn1.bias": np.zeros(3)}, r"but bn1\.bias is \[3\]"),
    ],
)
def test_one_tensor_that_is_unread_or_unfilled_stops_unless_a_share_is_set(match, changes, named):
    with pytest.raises(InputError, match=named):
        match(changes)
    result = match(changes, min_found_fraction=0.9)
    assert len(result.found) >= result.total - 1
