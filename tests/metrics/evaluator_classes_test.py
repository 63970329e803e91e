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
