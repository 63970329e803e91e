"""Each backbone alone, and under each family."""

import dataclasses
import importlib.util

import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.checkpoints import architectures, matching
from object_detection.compat import adapters
from object_detection.config import families
from object_detection.config.backbones import BACKBONES
from object_detection.config.checks import check_pipeline
from object_detection.core.detector import INFERENCE
from object_detection.nn.backbones.backbone import Backbone, Options, Stage
from object_detection.nn.backbones.inception_resnet import InceptionResNetV2
from object_detection.nn.backbones.resnet import ResNet
from object_detection.nn.keras_layer import KerasLayer
from object_detection.nn.layers import BatchNorm
from object_detection.nn.style import Norm, Regularizer, Style

# The first row of each network is its smallest.
SMALLEST = sorted({row.network: name for name, row in reversed(BACKBONES.items())}.values())
TITLES = {
    "darknet53": "Darknet-53",
    "darknet_tiny": "tiny Darknet",
    "dinov2_small": "DINOv2 small",
    "efficientnet_b0": "EfficientNet-B0",
    "hgnet_v2_b0": "HGNetV2",
    "hourglass_10": "Hourglass",
    "inception_resnet_v2": "Inception-ResNet v2",
    "keras_resnet50": "ResNet-50",
    "mobiledet_cpu": "MobileDet",
    "mobilenet_v1": "MobileNet v1",
    "mobilenet_v2": "MobileNet v2",
    "mobilenet_v3_small": "MobileNet v3 Small",
    "mobilenet_v4_small": "MobileNet v4",
    "resnet18_v2": "ResNet-18",
    "resnet50": "ResNet-50",
    "spinenet49": "SpineNet",
    "timm_resnet18": "ResNet-18",
}
needs_garden = pytest.mark.skipif(not importlib.util.find_spec("official"), reason="needs [garden]")
GARDEN = [name for name in SMALLEST if BACKBONES[name].network.startswith("garden.")]
CASES = [
    pytest.param(name, id=f"garden_{name}", marks=needs_garden) if name in GARDEN else name
    for name in SMALLEST
]


def use_backbone(config, name):
    """Gives a tiny model that backbone, with levels 2 to 5 where its config chooses them."""
    extractor = families.block(config).feature_extractor
    extractor.type, extractor.depth_multiplier = name, 0.125
    if config.HasField("ssd"):
        extractor.fpn.min_level, extractor.fpn.max_level = 2, 5
        anchors = config.ssd.anchor_generator.multiscale_anchor_generator
        anchors.min_level, anchors.max_level = 2, 5
    if config.HasField("faster_rcnn"):
        anchors = config.faster_rcnn.first_stage_anchor_generator.multiscale_anchor_generator
        extractor.fpn.max_level = anchors.max_level = 5
    if config.HasField("yolo") and name != "darknet_tiny":
        config.yolo.anchors.add(widths=[56], heights=[56])
    return config


def cells(maps):
    return [tuple(x.shape[1:3]) for x in maps]


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("family", ["ssd", "faster_rcnn", "center_net", "yolo"])
def test_every_family_runs_saves_and_restores_on_every_backbone(family, name, tmp_path):
    model = model_builder.build(use_backbone(testing.tiny_model_config(family), name), False)
    images, shapes = model.preprocess(tf.random.stateless_uniform([1, 64, 64, 3], [1, 2], 0, 255))
    found = model.postprocess(model.predict(images, shapes), shapes)
    assert found["detection_boxes"].shape == (1, 10, 4)
    assert np.isfinite(found["detection_scores"]).all()

    checkpoint = tf.train.Checkpoint(model=model)
    values, path = [v.numpy() for v in model.variables], checkpoint.write(str(tmp_path / "ckpt"))
    for variable, value in zip(model.variables, values, strict=True):
        variable.assign(value + 1)
    checkpoint.read(path).assert_consumed()
    assert all(map(np.array_equal, model.variables, values))
    saved = {key: tuple(v.shape) for key, v in matching.variables_by_path(checkpoint).items()}
    assert f" with {TITLES[name]}" in architectures.describe(saved)


@pytest.mark.parametrize("name", CASES)
def test_levels_have_their_strides_at_odd_sizes_and_norms_freeze(name):
    config = use_backbone(testing.tiny_model_config("ssd"), name)
    config.ssd.feature_extractor.override_base_feature_extractor_hyperparams = False
    config.ssd.freeze_batchnorm = True
    backbone = adapters.detector_of(model_builder.build(config, True)).extractor.backbone
    maps = backbone(tf.ones([1, 41, 70, 3]), INFERENCE)
    assert cells(maps) == [(11, 18), (6, 9), (3, 5), (2, 3)]
    assert [x.shape[-1] for x in maps] == backbone.out_channels
    frozen = {layer.frozen for layer in backbone.layers() if isinstance(layer, BatchNorm)}
    frozen |= {layer.frozen for layer in backbone.layers() if isinstance(layer, KerasLayer)}
    assert frozen == (set() if name == "dinov2_small" else {True})  # It has no batch norm.


@pytest.mark.parametrize("family", ["ssd", "faster_rcnn", "center_net", "yolo"])
def test_the_checks_know_every_backbone(family, tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path, family)
    for name in BACKBONES:
        pipeline.model.CopyFrom(use_backbone(testing.tiny_model_config(family), name))
        assert check_pipeline(pipeline, training=True, evaluating=True).errors == []


@pytest.mark.parametrize("family", ["faster_rcnn", "center_net", "yolo"])
def test_a_backbone_has_the_same_keys_in_every_family(family):
    def keys(family):
        config = use_backbone(testing.tiny_model_config(family), "timm_resnet18")
        parts = model_builder.build(config, False).restore_from_objects("classification")
        paths = matching.variables_by_path(tf.train.Checkpoint(**parts))
        return {path: variable.name for path, variable in paths.items()}

    assert keys(family) == keys("ssd")


class OneLevel(Backbone):
    """Like a vision transformer, it has a stride of 16 only."""

    def __init__(self, options):
        self.set_stages([Stage("only", lambda x, mode: x[:, ::16, ::16], 1, stride=16)])


def test_missing_levels_are_resampled_from_the_nearest():
    backbone = OneLevel(Options())
    backbone.output_levels([3, 4, 5])
    image = np.zeros((1, 8, 40, 1), np.float32)
    image[0, 0, ::16, 0] = 1, 3, 2
    maps = backbone(tf.constant(image), INFERENCE)
    assert [x[0, :, :, 0].numpy().tolist() for x in maps] == [
        [[1, 1, 3, 3, 2]],
        [[1, 3, 2]],
        [[3, 2]],
    ]
    assert backbone.out_strides == [8, 16, 32]


def test_options_change_the_default_style_or_replace_it():
    default, given = (
        Style(regularizer=Regularizer(l2=1), norm=Norm(0.5)),
        Style(regularizer=Regularizer(l1=2)),
    )
    options = Options(regularized=False, frozen_norm=True, norm_momentum=0.7)
    assert Options().style(default) == default
    assert options.style(default) == Style(norm=Norm(0.7, frozen=True))
    assert dataclasses.replace(options, override=given).style(default) == given


def test_a_resnet_shortcut_comes_before_the_last_convolution_of_its_unit():
    network = ResNet(Options(variant=50, scope="r", multiplier=0.02))
    names = [layer.name for layer in network.checkpoint_order()]
    unit = "r/resnet_v1_50/conv2_block1"
    assert names[6:10] == [f"{unit}_{n}_conv{norm}" for norm in ("", "/BatchNorm") for n in (0, 3)]


@pytest.mark.parametrize(("atrous", "size"), [(True, (5, 7)), (False, (3, 4))])
def test_inception_resnet_has_the_stride_asked_for(atrous, size):
    backbone = InceptionResNetV2(Options(scope="net", multiplier=1 / 32, atrous=atrous))
    backbone.output_stages(["block17"])
    (x,) = backbone(tf.ones([1, 40, 50, 3]), INFERENCE)
    assert x.shape == (1, *size, 1088 // 32)
    top = backbone.stages[-1].module
    assert top(x, INFERENCE).shape == (1, *((side + 1) // 2 for side in size), 1536 // 32)
    # Checkpoints number parallel layers from the longest branch, level by level.
    convs = [layer.name for layer in top.checkpoint_order() if "kernel" in layer.weights]
    order = ["2/conv2d_0", "0/conv2d_0", "1/conv2d_0", "2/conv2d_1", "0/conv2d_1"]
    assert convs[:5] == [f"net/InceptionResnetV2/mixed_7a/branch_{name}" for name in order]
