"""Anchor-free boxes, task-aligned assignment and quality losses, against values worked by hand."""

import math

import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from object_detection.builders import model_builder
from object_detection.compat import adapters
from object_detection.config import catalogue, families, overrides
from object_detection.core.detector import Mode
from object_detection.core.errors import InputError
from object_detection.core.types import GroundTruth, Inputs
from object_detection.detectors.common.builders import losses as loss_builder
from object_detection.detectors.ssd.aligned import AlignedAssigner
from object_detection.detectors.ssd.detector import SSDPredictions
from object_detection.nn import losses
from object_detection.ops.coders import DistanceCoder, DistributionCoder
from object_detection.protos import losses_pb2
from object_detection.testing.configs import tiny_model_config

# Four unit cells in a row, with centres at x = 0.5, 1.5, 2.5 and 3.5.
CELLS = tf.constant([[0, x, 1, x + 1] for x in range(4)], tf.float32)


def strip(left, right):
    return [0.0, left, 1.0, right]


def truth_of(boxes, classes=None, weights=None, padding=1):
    count, rows = len(boxes), [[0, padding], [0, 0]]
    one_hot = tf.one_hot(tf.constant(classes or [0] * count, tf.int32), 2)
    return GroundTruth(
        tf.pad(tf.reshape(tf.constant(boxes, tf.float32), [-1, 4]), rows)[None],
        tf.pad(one_hot, rows)[None],
        tf.constant([[*(weights or [1.0] * count), *[0.0] * padding]]),
        tf.constant([count]),
    )


def assign(truth, predicted, scores=(0.5,) * 4, **options):
    logits = [[math.log(score / (1 - score))] * 2 for score in scores]
    assigner = AlignedAssigner(DistanceCoder(), **({"score_power": 1, "iou_power": 1} | options))
    return assigner(CELLS, truth, tf.constant([predicted], tf.float32), tf.constant([logits]))


def test_distances_are_exponentials_in_half_anchors():
    anchor, codes = tf.constant([2.0, 2, 4, 6]), 2 * np.log(np.float32([1, 2, 3, 0.5]))
    # The centre is (3, 4), and half the anchor is 1 by 2.
    np.testing.assert_allclose(DistanceCoder(2).decode(codes, anchor), [2, 0, 6, 5], atol=1e-5)


@given(st.lists(st.floats(0.01, 50), min_size=4, max_size=4))
def test_a_box_around_the_centre_survives_coding(sides):
    box, coder = np.float32(sides) * np.float32([-1, -1, 1, 1]) + 0.5, DistanceCoder(3)
    decoded = coder.decode(coder.encode(box, CELLS[0]), CELLS[0])
    np.testing.assert_allclose(decoded, box, rtol=1e-4, atol=1e-5)


def test_huge_codes_and_boxes_beside_the_centre_stay_finite():
    assert np.isfinite(DistanceCoder().decode(tf.fill([4], 1e4), CELLS[0])).all()
    assert np.isfinite(DistanceCoder().encode(CELLS[3], CELLS[0])).all()


# Its bins stand for a half, one and two halves of the anchor.
THREE_BINS = DistributionCoder(3, reach=math.log(2))


def test_a_distance_is_shared_by_the_two_nearest_bins_and_clipped_to_the_outer_ones():
    box = tf.constant([[0, 1 - math.sqrt(2), 99, 1.1]])
    chances = THREE_BINS.encode(box, tf.constant([[0.0, 0, 2, 2]]))
    expected = [[0, 1, 0], [0, 0.5, 0.5], [0, 0, 1], [1, 0, 0]]
    np.testing.assert_allclose(np.reshape(chances, [4, 3]), expected, atol=1e-6)


@given(st.lists(st.floats(0.1, 10), min_size=4, max_size=4))
def test_a_box_within_reach_survives_binning(sides):
    anchor, coder = tf.constant([[-1.0, -1, 1, 1]]), DistributionCoder(17)
    box = anchor * sides
    logits = tf.math.log(coder.encode(box, anchor) + 1e-20)
    np.testing.assert_allclose(coder.decode(logits, anchor), box, rtol=1e-4)


def test_the_distribution_loss_is_the_mean_cross_entropy_of_the_sides():
    logits = tf.math.log([[1.0, 1, 2] * 3 + [1, 1, 1]])
    chances = tf.constant([[0, 0, 1] * 2 + [0, 0.5, 0.5] + [1, 0, 0]])
    sides = [math.log(2), math.log(2), (math.log(4) + math.log(2)) / 2, math.log(3)]
    assert losses.distribution(logits, chances, tf.constant([3.0])).numpy() == pytest.approx(
        [3 * np.mean(sides)]
    )


def test_even_bins_cost_the_logarithm_of_their_number_and_only_iou_losses_go_with_them():
    changes = "box_coder={ distribution_box_coder {} }", "loss.distribution_weight=3"
    detector = detector_of(small_pipeline(*changes))
    predicted = SSDPredictions(
        tf.zeros([1, 8, 8, 3]), [], CELLS, tf.zeros([1, 4, 68]), tf.zeros([1, 4, 2])
    )
    terms = detector.losses(predicted, None, truth_of([strip(0, 1), strip(2, 3)]))
    assert terms["Loss/distribution_loss"].numpy() == pytest.approx(3 * math.log(17))
    with pytest.raises(InputError, match=r"(?s)localization_loss.*decoded_iou"):
        detector_of(small_pipeline(*changes, "loss.localization_loss={ weighted_smooth_l1 {} }"))


def test_the_best_aligned_cells_inside_an_object_learn_it():
    # IoUs are 1/3, 2/3, 1/2 and 1, so alignments are 0.3, 0.2 and 0.1. The last cell is outside.
    predicted = [strip(0, 1), strip(0, 2), strip(1.5, 3), strip(0, 3)]
    truth = truth_of([strip(0, 3)], classes=[1], weights=[2.0])
    targets = assign(truth, predicted, (0.9, 0.3, 0.2, 0.99), anchors_per_object=2)
    quality = np.array([2 / 3, 2 / 3 * 0.2 / 0.3, 0, 0])
    np.testing.assert_allclose(targets.classes[0], np.outer(quality, [0, 1]), atol=1e-5)
    np.testing.assert_allclose(targets.code_weights[0], 2 * quality, atol=1e-5)
    assert targets.class_weights[0, :, 0].numpy().tolist() == [2, 2, 1, 1]
    assert targets.boxes[0, 1].numpy().tolist() == strip(0, 3)
    np.testing.assert_allclose(np.exp(targets.codes[0, 1]), [1, 3, 1, 3], rtol=1e-5)


def test_the_powers_decide_between_score_and_overlap():
    predicted, scores = [strip(0, 1), strip(0, 2), strip(2, 3), strip(3, 4)], (0.9, 0.3, 0.1, 0.1)
    for power, winner in ((1, 0), (2, 1)):  # 0.9 / 3^power against 0.3 * (2/3)^power
        options = {"anchors_per_object": 1, "iou_power": power}
        targets = assign(truth_of([strip(0, 3)]), predicted, scores, **options)
        assert np.flatnonzero(targets.matches.positive[0]).tolist() == [winner]


def test_a_contested_cell_goes_to_the_object_that_its_box_overlaps_most():
    truth = truth_of([strip(0, 3), strip(1, 4)], classes=[0, 1])
    targets = assign(truth, [strip(0, 3), strip(1, 3.5), strip(0, 3), strip(1, 4)])
    assert targets.matches.indices[0].numpy().tolist() == [0, 1, 0, 1]
    np.testing.assert_allclose(targets.classes[0], [[1, 0], [0, 2.5 / 3], [1, 0], [0, 1]], 1e-5)


def test_an_object_between_the_centres_gets_the_nearest_cell():
    targets = assign(truth_of([strip(1.6, 1.9)]), CELLS.numpy().tolist())
    np.testing.assert_allclose(targets.code_weights[0], [0, 0.3, 0, 0], atol=1e-5)


def test_an_image_without_objects_is_all_background():
    targets = assign(truth_of([]), CELLS.numpy().tolist())
    assert targets.matches.negative.numpy().all()
    assert not targets.classes.numpy().any() and not targets.code_weights.numpy().any()


def test_quality_focal_loss_fades_as_a_score_nears_its_target():
    logits, targets = tf.constant([[[0.0], [0.0], [math.log(3)]]]), [[[0.5], [0.8], [0.0]]]
    found = losses.QualityFocal()(logits, tf.constant(targets), tf.ones([1, 3, 1]))
    np.testing.assert_allclose(found[0], [0, 0.09 * math.log(2), 0.5625 * math.log(4)], atol=1e-6)


# A 2x2 and a 2x4 box share 1 of 11. Their hull is 3x5, and their centres are (1, 2) apart.
UNLIKE = 4 / math.pi**2 * (math.atan(2) - math.atan(1)) ** 2
OVERLAPS = {
    "IOU": 1 / 11,
    "GIOU": 1 / 11 - 4 / 15,
    "DIOU": 1 / 11 - 5 / 34,
    "CIOU": 1 / 11 - 5 / 34 - UNLIKE**2 / (10 / 11 + UNLIKE),
}


@pytest.mark.parametrize("kind", OVERLAPS)
def test_each_iou_loss_and_its_gradient_beside_an_empty_target(kind):
    config = losses_pb2.LocalizationLoss(decoded_iou={"kind": kind})
    boxes = tf.constant([[[0.0, 0, 2, 2]] * 3])
    targets = tf.constant([[[1.0, 1, 3, 5], [0, 0, 2, 2], [0, 0, 0, 0]]])
    with tf.GradientTape() as tape:
        tape.watch(boxes)
        found = loss_builder.for_anchors(config, "")(boxes, targets, tf.constant([[2.0, 1, 0]]))
    np.testing.assert_allclose(found[0], [2 * (1 - OVERLAPS[kind]), 0, 0], atol=1e-6)
    assert np.isfinite(tape.gradient(found, boxes)).all()


def small_pipeline(*changes):
    """The catalogue's anchor-free head on a tiny backbone, with one level."""
    config, tiny = catalogue.find("anchorfree_resnet18").config(), tiny_model_config().ssd
    ssd = config.model.ssd
    ssd.num_classes, ssd.anchor_generator.multiscale_anchor_generator.max_level = 2, 3
    ssd.feature_extractor.CopyFrom(tiny.feature_extractor)
    for change in changes:
        overrides.set_field(config, f"model.ssd.{change}")
    return config


def detector_of(config):
    return adapters.detector_of(model_builder.build(config.model, is_training=True))


def test_the_box_loss_compares_decoded_boxes_in_pixels():
    detector = detector_of(small_pipeline("loss.localization_loss.decoded_iou.kind=DIOU"))
    per_pixel = np.float32([10, 20, 10, 20])
    anchors = tf.constant([[0.0, 0, 4, 4]]) / per_pixel
    images, codes, logits = tf.zeros([1, 10, 20, 3]), tf.zeros([1, 1, 4]), tf.zeros([1, 1, 2])
    truth = truth_of([(np.float32([0, 0, 4, 8]) / per_pixel).tolist()], weights=[4.0])
    found = detector.losses(SSDPredictions(images, [], anchors, codes, logits), None, truth)
    # The IoU is 1/2, the centres are 2 apart, the hull is 4x8, and the loss has weight 2.
    assert found["Loss/localization_loss"].numpy() == pytest.approx(2 * (0.5 + 4 / 80), 1e-5)


def test_the_loss_and_its_gradients_compile_with_xla():
    detector = detector_of(small_pipeline())
    images = tf.random.stateless_uniform([1, 32, 32, 3], (1, 2))
    inputs, truth = Inputs(images, tf.constant([[32, 32, 3]])), truth_of([[0.1, 0.2, 0.7, 0.9]])
    predicted = detector.predict(inputs, Mode(training=True))

    def differentiate(codes, logits, truth):
        with tf.GradientTape() as tape:
            tape.watch([codes, logits])
            terms = detector.losses(predicted._replace(codes=codes, logits=logits), None, truth)
        return terms, tape.gradient(terms, [codes, logits])

    arguments = predicted.codes, predicted.logits, truth
    compiled = tf.function(differentiate, jit_compile=True, autograph=False)(*arguments)
    plain = differentiate(*arguments)
    for ours, expected in zip(*map(tf.nest.flatten, (compiled, plain)), strict=True):
        assert np.any(expected)
        np.testing.assert_allclose(ours, expected, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(
    ("change", "fix"),
    [
        ("add_background_class=true", "add_background_class: false"),
        ("loss.classification_loss={ weighted_softmax {} }", "sigmoid"),
        ("similarity_calculator={ ioa_similarity {} }", "iou_similarity"),
    ],
)
def test_settings_that_the_matcher_cannot_honour_stop(change, fix):
    with pytest.raises(InputError, match=f"(?s)task_aligned_matcher.*{fix}"):
        detector_of(small_pipeline(change))


def test_another_family_refuses_the_loss_on_decoded_boxes():
    config = catalogue.find("centernet_mobilenet_v2_fpn").config()
    task = families.block(config.model).object_detection_task
    task.localization_loss.decoded_iou.SetInParent()
    with pytest.raises(InputError, match="only for SSD"):
        detector_of(config)
