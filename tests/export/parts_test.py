import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.compat.adapters import detector_of
from object_detection.export import agreement
from object_detection.export.split_detector import Halves
from object_detection.export.suppression import PortableSuppression
from object_detection.nn.extractor import IMAGENET_STANDARDIZED, ChannelStep
from object_detection.ops.nms import Suppression
from object_detection.scoring.types import Found


@pytest.mark.parametrize("boxes_per_anchor", [1, 3])
@pytest.mark.parametrize("options", [{}, {"max_per_class": 5}, {"class_agnostic": True}])
def test_portable_suppression_equals_the_usual_one(boxes_per_anchor, options):
    random = np.random.default_rng(0)
    corners = random.uniform(-20, 100, (1, 80, boxes_per_anchor, 2))
    boxes = np.float32(
        np.concatenate([corners, corners + random.uniform(20, 60, corners.shape)], 3)
    )
    given = [
        tf.constant(x, tf.float32) for x in (boxes, random.random((1, 80, 3)), [[0, 0, 90, 70]])
    ]
    options = {"iou_threshold": 0.3, "max_per_class": 20, "max_total": 20} | options
    expected, found = Suppression(**options)(*given), PortableSuppression(**options)(*given)
    assert expected.count[0] > 8
    for want, got in zip(expected, found, strict=True):
        np.testing.assert_allclose(got, want)


@pytest.mark.parametrize(
    "normalize", [IMAGENET_STANDARDIZED, ChannelStep(True, (1, 2, 3), (4, 5, 6)), tf.sqrt]
)
def test_any_normalisation_can_start_from_the_unit_range(normalize):
    detector = detector_of(model_builder.build(testing.tiny_model_config(), False))
    detector.extractor._normalize = normalize
    pixels = tf.constant(np.random.default_rng(0).uniform(1, 255, (1, 64, 64, 3)), tf.float32)
    normalized = Halves(detector).normalize(pixels / 127.5 - 1, 127.5, 127.5)
    np.testing.assert_allclose(normalized, normalize(pixels), atol=1e-3)


def found(*rows):
    """Each row is a score, a class, and the left edge of a box of 100 pixels."""
    scores, classes, lefts = np.array(rows, float).reshape(-1, 3).T
    return Found(np.array([0, 0, 100, 100]) + lefts[:, None] * [0, 1, 0, 1], classes, scores)


def test_a_detection_is_found_again_by_class_score_and_place():
    sought = found((0.9, 1, 0), (0.8, 1, 200), (0.7, 1, 400), (0.6, 1, 600), (0.1, 1, 800))
    among = found((0.905, 1, 1), (0.8, 2, 200), (0.65, 1, 400), (0.6, 1, 603))
    assert agreement.found_again(sought, among, agreement.FLOAT).tolist() == [1, 0, 0, 0]
    assert agreement.found_again(sought, among, agreement.INT8).tolist() == [1, 0, 1, 1]


def test_only_a_tie_at_the_end_of_a_list_is_excused():
    sought = found((0.2, 1, 0), (0.1, 1, 200), (0.1, 1, 400))
    among = found((0.2, 1, 50), (0.1, 1, 600), (0.1, 1, 800), (0.1, 1, 900))
    assert agreement.found_again(sought, among, agreement.FLOAT).tolist() == [0, 1, 1]


@pytest.mark.parametrize("export", [found(), found((0.9, 1, 0), (0.9, 1, 300))])
def test_missing_and_invented_detections_both_disagree(export):
    result = agreement.Agreement(agreement.FLOAT)
    result.add(found((0.9, 1, 0)), export)
    assert not result.holds
