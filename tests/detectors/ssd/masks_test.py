"""Masks from prototypes, against values worked by hand."""

import math

import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.config import catalogue
from object_detection.core.errors import InputError
from object_detection.core.types import Detections, GroundTruth
from object_detection.detectors.common.targets import Targets
from object_detection.detectors.ssd.masks import MaskCodes, MaskOptions, PrototypeHead
from object_detection.nn.style import Style
from object_detection.ops.matching import Matches

# The first prototype holds each cell's column less 3.5, on a map of 8 by 8.
PROTOTYPES = tf.constant(np.float32(np.eye(16)[0] * (np.indices((8, 8))[1, ..., None] - 3.5)))[None]
RAMP, LEVEL, WAVE = np.eye(32, dtype=np.float32)[[0, 16, 17]]


@pytest.fixture
def head():
    return PrototypeHead(4, 1, 1, MaskOptions(Style(), depth=4, size=3, loss_weight=2))


def test_a_mask_is_its_anchors_sum_of_prototypes_and_cosines_in_its_box(head):
    # The image fills half the width, so the box runs from the centre of column 1 to that of 3.
    boxes = tf.constant([[[0, 3 / 8, 1, 7 / 8]] * 3], tf.float32)
    found = Detections(boxes, None, None, tf.constant([2]), anchor_indices=tf.constant([[1, 0, 0]]))
    codes = MaskCodes(PROTOTYPES, tf.constant([[2 * WAVE + LEVEL, RAMP]]))
    masks = head.masks(codes, found, tf.constant([[1.0, 0.5]]))[0].numpy()
    expected = 1 / (1 + np.exp(-np.array([[-2.5, -1.5, -0.5], [3, 1, -1]])))
    np.testing.assert_allclose(masks[:2], np.repeat(expected[:, None], 3, axis=1), atol=1e-5)
    assert not masks[2].any()


@pytest.mark.parametrize(("mask_weight", "counted"), [(1.0, 1), (0.0, 0)])
def test_the_loss_weighs_an_objects_anchors_by_their_quality(head, mask_weight, counted):
    mask = np.zeros((1, 2, 6, 6), np.uint8)
    mask[0, 0, :3, 3] = 1  # The left third of its box.
    truth = GroundTruth(
        tf.constant([[[0, 0.5, 0.5, 1], [0, 0, 0, 0]]], tf.float32),
        None,
        None,
        tf.constant([1]),
        masks=tf.constant(mask),
        mask_weights=tf.constant([[mask_weight, 0]]),
    )
    matches = Matches(tf.zeros([1, 3], tf.int32), None, None)
    targets = Targets(None, tf.constant([[1.5, 0.5, 0.0]]), None, None, matches, None)
    codes = MaskCodes(PROTOTYPES, tf.constant([[math.log(3) * LEVEL, 0 * LEVEL, 9 * LEVEL]]))
    first, second = -(math.log(3 / 4) + 2 * math.log(1 / 4)) / 3, math.log(2)
    expected = 2 * (1.5 * first + 0.5 * second) / 2
    assert float(head.loss(codes, targets, truth)) == pytest.approx(counted * expected)


def test_only_a_model_with_masks_has_their_keys():
    for family, has_masks in (("ssd", False), ("ssd_masks", True)):
        model = model_builder.build(testing.tiny_model_config(family), False)
        images, shapes = model.preprocess(tf.zeros([1, 64, 64, 3]))
        predictions = model.predict(images, shapes)
        assert ("prototypes" in predictions) == has_masks
        assert ("detection_masks" in model.postprocess(predictions, shapes)) == has_masks


def test_feature_maps_must_be_alike():
    config = catalogue.find("ssd_mobilenet_v1").config().model
    config.ssd.feature_extractor.depth_multiplier = 0.25
    config.ssd.prototype_masks.SetInParent()
    with pytest.raises(InputError, match="Use an extractor with a pyramid"):
        model_builder.build(config, False)
