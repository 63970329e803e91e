import numpy as np
import pytest

from object_detection.metrics import coco_evaluation as coco
from object_detection.utils import object_detection_evaluation as pascal

CATEGORIES = [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]
UPPER = np.triu(np.ones((10, 10), np.uint8))
TRUTH = {
    "groundtruth_boxes": np.array([[0, 0, 10, 10]], np.float32),
    "groundtruth_classes": np.array([1]),
    "groundtruth_instance_masks": UPPER[None],
    "groundtruth_difficult": np.array([], bool),
}
# The first has the right box, and the second the right mask.
FOUND = {
    "detection_boxes": np.array([[0, 0, 10, 10], [0, 0, 10, 4]], np.float32),
    "detection_classes": np.array([1.0, 1.0]),
    "detection_scores": np.array([0.9, 0.8]),
    "detection_masks": np.array([UPPER.T, UPPER]),
}


def filled(evaluator, truth=TRUTH, found=FOUND):
    evaluator.add_single_ground_truth_image_info("a", truth)
    evaluator.add_single_detected_image_info("a", found)
    return evaluator


@pytest.mark.parametrize(
    ("kind", "tag", "value"),
    [
        (coco.CocoDetectionEvaluator, "DetectionBoxes_Recall/AR@1", 1),
        (coco.CocoMaskEvaluator, "DetectionMasks_Precision/mAP", 0.5),
        (pascal.PascalDetectionEvaluator, "PascalBoxes_Precision/mAP@0.5IOU", 1),
        (pascal.WeightedPascalDetectionEvaluator, "WeightedPascalBoxes_Precision/mAP@0.5IOU", 1),
        (pascal.PascalInstanceSegmentationEvaluator, "PascalMasks_Precision/mAP@0.5IOU", 0.5),
        (
            pascal.WeightedPascalInstanceSegmentationEvaluator,
            "WeightedPascalMasks_Precision/mAP@0.5IOU",
            0.5,
        ),
    ],
)
def test_evaluate_and_clear(kind, tag, value):
    evaluator = filled(kind(CATEGORIES))
    assert evaluator.evaluate()[tag] == value
    evaluator.add_single_ground_truth_image_info("never detected", TRUTH)
    assert evaluator.evaluate()[tag] == pytest.approx(value / 2, abs=0.003)
    evaluator.clear()
    assert filled(evaluator, found={key: [] for key in FOUND}).evaluate()[tag] == 0


def test_options_reach_the_figures():
    evaluator = coco.CocoDetectionEvaluator(CATEGORIES, True, super_categories={"pets": ["cat"]})
    tags = filled(evaluator, TRUTH | {"groundtruth_area": [1e5]}).evaluate()
    assert tags["DetectionBoxes_Precision/mAP (large)"] == 1
    assert tags["DetectionBoxes_PerformanceByCategory/mAP/cat"] == 1
    assert tags["DetectionBoxes_PerformanceBySuperCategory/pets"] == 1
    narrow = {key: value[1:] for key, value in FOUND.items()}
    lenient = filled(pascal.PascalDetectionEvaluator(CATEGORIES, 0.3), found=narrow)
    assert lenient.evaluate()["PascalBoxes_Precision/mAP@0.3IOU"] == 1


def test_masks_need_no_detection_boxes():
    found = {key: value for key, value in FOUND.items() if key != "detection_boxes"}
    evaluator = filled(pascal.PascalInstanceSegmentationEvaluator(CATEGORIES), found=found)
    assert evaluator.evaluate()["PascalMasks_Precision/mAP@0.5IOU"] == 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"detection_scores": None}, "`detection_scores` is missing"),
        ({"detection_boxes": FOUND["detection_boxes"][None]}, "without a batch axis"),
        ({"detection_masks": FOUND["detection_masks"] * 0.7}, "holds probabilities"),
    ],
)
def test_faulty_arrays_are_named(change, message):
    with pytest.raises(ValueError, match=message):
        filled(coco.CocoMaskEvaluator(CATEGORIES), found=FOUND | change)


def test_image_ids_must_pair_up(caplog):
    evaluator = filled(filled(coco.CocoDetectionEvaluator(CATEGORIES)))
    assert "'a' already has its ground truth" in caplog.text
    with pytest.raises(ValueError, match="'b' has no ground truth"):
        evaluator.add_single_detected_image_info("b", FOUND)


@pytest.mark.parametrize(
    ("options", "value"),
    [
        ({}, 5 / 6),  # A hit, a double, a hit: the mean of 1 and 2/3.
        ({"nms_iou_threshold": 0.7}, 1),
        ({"nms_iou_threshold": 0.8}, 5 / 6),  # The double overlaps by just that.
        ({"nms_max_output_boxes": 2}, 0.5),
        ({"nms_iou_threshold": 0.7, "nms_max_output_boxes": 2}, 1),
    ],
)
def test_pascal_can_suppress_each_classs_doubles_first(options, value):
    left, right = [0, 0, 10, 10], [0, 20, 10, 30]
    truth = {"groundtruth_boxes": [left, right], "groundtruth_classes": [1, 1]}
    found = {
        "detection_boxes": [right, left, left, [0, 0, 10, 8]],
        "detection_classes": [1, 2, 1, 1],
        "detection_scores": [0.5, 0.99, 0.9, 0.8],
    }
    tags = filled(pascal.PascalDetectionEvaluator(CATEGORIES, **options), truth, found).evaluate()
    assert tags["PascalBoxes_PerformanceByCategory/AP@0.5IOU/cat"] == pytest.approx(value)


@pytest.mark.parametrize(("threshold", "value"), [(0.15, 0.5), (0.05, 0)])
def test_masks_are_suppressed_by_their_own_overlap(threshold, value):
    """The two masks overlap by 0.1, and their boxes by 0.4."""
    evaluator = pascal.PascalInstanceSegmentationEvaluator(CATEGORIES, nms_iou_threshold=threshold)
    assert filled(evaluator).evaluate()["PascalMasks_Precision/mAP@0.5IOU"] == value


def test_a_threshold_of_suppression_is_a_share():
    with pytest.raises(ValueError, match="from 0 to 1"):
        pascal.PascalDetectionEvaluator(CATEGORIES, nms_iou_threshold=50)


@pytest.mark.parametrize(
    ("sigmas", "value"),
    # The similarity is exp(-d^2 / (8 sigma^2 area)): 0.607 and 0.882 pass 3 and 8 of 10 thresholds.
    [(None, 0.3), ({"nose": 1.0, "tail": 0.1}, 0.8)],
)
def test_keypoints_are_scored_by_their_distance_and_sigma(sigmas, value):
    truth = {
        "groundtruth_boxes": [[0, 0, 100, 100]],
        "groundtruth_classes": [1],
        "groundtruth_keypoints": [[[10, 10], [90, 90], [50, 50]]],
        "groundtruth_keypoint_visibilities": [[0, 2, 2]],
    }
    found = {
        "detection_boxes": [[0, 0, 100, 100]],
        "detection_classes": [1],
        "detection_scores": [0.5],
        "detection_keypoints": [[[99, 99], [0, 0], [56, 58]]],
    }
    points = [{"id": 2, "name": "tail"}, {"id": 0, "name": "nose"}]
    evaluator = filled(coco.CocoKeypointEvaluator(1, points, "cat", sigmas), truth, found)
    evaluator.add_single_ground_truth_image_info("empty", {key: [] for key in truth})
    assert evaluator.evaluate()["Keypoints_Precision/mAP ByCategory/cat"] == pytest.approx(value)
