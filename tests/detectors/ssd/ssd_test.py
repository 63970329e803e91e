from math import log

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.compat.adapters import detector_of
from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.common.targets import AnchorAssigner
from object_detection.detectors.ssd.loss import ExpectedNegatives, SSDLoss
from object_detection.nn import losses
from object_detection.ops import boxes, coders, matching

ANCHORS = tf.constant([[0, 0, 0.5, 0.5], [0, 0.5, 0.5, 1], [0.5, 0, 1, 0.5], [0.5, 0.5, 1, 1.0]])
TRUTH = GroundTruth(
    boxes=tf.constant([[[0, 0, 0.5, 0.4], [0, 0, 0, 0]]]),
    classes=tf.constant([[[0.0, 1], [0, 0]]]),
    weights=tf.constant([[2.0, 0]]),
    count=tf.constant([1]),
)


def targets(truth=TRUTH, **options):
    parts = (boxes.pairwise_iou, matching.ArgMaxMatcher(), coders.CornerCoder(0.1))
    return AnchorAssigner(*parts, **options)(ANCHORS, truth)


def test_targets():
    got = targets(negative_weight=0.5)
    np.testing.assert_allclose(got.codes[0], [[0, 0, 0, -1]] + [[0] * 4] * 3, atol=1e-6)
    np.testing.assert_allclose(got.classes[0], [[0, 0, 1]] + [[1, 0, 0]] * 3)
    np.testing.assert_allclose(got.code_weights[0], [2, 0, 0, 0])
    np.testing.assert_allclose(got.class_weights[0, :, 0], [2, 0.5, 0.5, 0.5])
    assert not np.any(targets(marks_background=False).classes[0, 1:])


def test_confidences_as_targets_weigh_unmentioned_classes_less():
    got = targets(TRUTH._replace(confidences=TRUTH.classes), implicit_weight=0.25)
    np.testing.assert_allclose(got.classes[0, :2], [[0, 0, 1], [1, 0, 0]])
    np.testing.assert_allclose(got.class_weights[0, :2], [[2, 0.5, 2], [1, 0.25, 0.25]])


@pytest.mark.parametrize(
    ("options", "negatives"),
    [
        ({}, 3),
        ({"positive_fraction": 0.5}, 1),
        ({"expected_negatives": ExpectedNegatives(1.5, 0, spread=False)}, 1.5),
        ({"expected_negatives": ExpectedNegatives(1, 2.5, spread=True)}, 2.5),
    ],
)
def test_losses_are_divided_by_the_weight_of_the_positives(options, negatives):
    loss = SSDLoss(losses.SmoothL1(), losses.Softmax(), box_weight=3, per_code=True, **options)
    got = loss(tf.zeros([1, 4, 4]), tf.zeros([1, 4, 3]), ANCHORS[None], targets(), Mode())
    assert got["Loss/localization_loss"].numpy() == pytest.approx(3 * 0.5 / 4)
    assert got["Loss/classification_loss"].numpy() == pytest.approx((2 + negatives) * log(3) / 2)


PER_LEVEL = """
  feature_extractor { type: "ssd_mobilenet_v2_keras" num_layers: 3 use_depthwise: true }
  anchor_generator { ssd_anchor_generator { num_layers: 3 aspect_ratios: 1 aspect_ratios: 2 } }
  box_predictor { convolutional_box_predictor { conv_hyperparams {} } }
  loss { classification_loss { weighted_sigmoid {} } hard_example_miner {} }
  image_resizer { keep_aspect_ratio_resizer { min_dimension: 48 max_dimension: 64 } }
"""
RETINANET = """
  feature_extractor {
    type: "ssd_resnet50_v1_fpn_keras" depth_multiplier: 0.05 fpn { max_level: 6 }
  }
  anchor_generator { multiscale_anchor_generator { max_level: 6 } }
  matcher { bipartite_matcher {} }
  post_processing { batch_non_max_suppression { soft_nms_sigma: 0.5 } }
"""
EFFICIENTDET = """
  feature_extractor {
    type: "ssd_efficientnet-b0_bifpn_keras"
    bifpn { min_level: 2 max_level: 3 num_iterations: 1 num_filters: 8 }
  }
  anchor_generator { multiscale_anchor_generator { min_level: 2 } }
  add_background_class: false
"""
KEYPOINTS = """
  box_coder { keypoint_box_coder { num_keypoints: 2 } }
  box_predictor { weight_shared_convolutional_box_predictor { box_code_size: 8 } }
"""


def config_with(changes):
    config = testing.tiny_model_config()
    text_format.Merge(changes, config.ssd)
    return config


@pytest.mark.parametrize("changes", [PER_LEVEL, RETINANET, EFFICIENTDET, KEYPOINTS], ids=range(4))
def test_every_kind_keeps_the_contract(changes):
    config = config_with(changes)
    testing.check_detection_model(lambda: model_builder.build(config, False), num_keypoints=2)


def test_boxes_are_relative_to_the_unpadded_image():
    model = model_builder.build(testing.tiny_model_config(), False)
    predictions = {
        "preprocessed_inputs": tf.zeros([1, 64, 64, 3]),
        "anchors": ANCHORS,
        "box_encodings": tf.zeros([1, 4, 4]),
        "class_predictions_with_background": 200 * tf.one_hot([[0, 2, 1, 0]], 4) - 100,
    }
    found = model.postprocess(predictions, [[32, 48, 3]])
    np.testing.assert_allclose(found["detection_boxes"][0, 0], [0, 2 / 3, 1, 1], atol=1e-6)
    assert (found["detection_classes"][0, 0], found["detection_anchor_indices"][0, 0]) == (1, 1)
    assert found["detection_scores"][0, 1] < 1e-6  # The third anchor lies in the padding.


def test_the_loss_and_its_gradients_compile_with_xla():
    detector = detector_of(model_builder.build(testing.tiny_model_config(num_classes=2), True))
    inputs = detector.preprocess(tf.random.stateless_uniform([1, 64, 64, 3], [1, 2], 0, 255))

    def step():
        with tf.GradientTape() as tape:
            predictions = detector.predict(inputs)
            total = sum(detector.losses(predictions, inputs.true_shapes, TRUTH).values())
        return total, tf.norm(tape.gradient(total, detector.trainable_variables[-1]))

    compiled = tf.function(step, jit_compile=True, autograph=False)
    np.testing.assert_allclose(compiled(), step(), rtol=1e-3)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("anchor_generator { multiscale_anchor_generator { max_level: 5 } }", "levels 3 to 5, but"),
        (
            "anchor_generator { ssd_anchor_generator { num_layers: 3 aspect_ratios: 1 } }",
            "for 3 feature maps",
        ),
        ("feature_extractor { fpn { min_level: 1 max_level: 1 } }", "no levels 1 to 1"),
        ("loss { hard_example_miner {} }", "Focal loss"),
        ("box_coder { square_box_coder {} }", "Set it to 3"),
        ("matcher { argmax_matcher { unmatched_threshold: 0.7 } }", "Lower `unmatched_threshold`"),
        ("explicit_background_class: true", "both true"),
        (
            "post_processing { batch_non_max_suppression { max_total_detections: 5 } }",
            "is 10, above",
        ),
        ('feature_extractor { type: "ssd_inception_v2" }', "TensorFlow 1"),
        ("image_resizer { fixed_shape_resizer { height: 0 } }", "fixed_shape_resizer.height"),
    ],
)
def test_a_bad_config_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        model_builder.build(config_with(changes), True)
