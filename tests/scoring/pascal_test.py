import math

import numpy as np
import pytest

from object_detection.scoring import masks
from object_detection.scoring.pascal import PascalScorer

NAMES = {1: "cat", 2: "dog", 3: "emu"}
A, B, C = (0, 0, 10, 10), (0, 20, 10, 30), (0, 40, 10, 50)


def score(*images, **options):
    scorer = PascalScorer(NAMES, **options)
    for image in images:
        scorer.add(image)
    return scorer.scores()


def test_all_point_ap_with_a_duplicate_and_a_miss(image):
    # Hit, duplicate, hit: precisions 1 and 2/3, over three objects.
    scores = score(image([(1, A), (1, B), (1, C)], [(1, B, 0.7), (1, A, 0.9), (1, A, 0.8)]))
    assert scores.tags["PascalBoxes_Precision/mAP@0.5IOU"] == pytest.approx(5 / 9)
    assert scores.tags["PascalBoxes_PerformanceByCategory/AP@0.5IOU/cat"] == pytest.approx(5 / 9)
    assert math.isnan(scores.tags["PascalBoxes_PerformanceByCategory/AP@0.5IOU/emu"])


def test_a_detection_claims_only_its_best_object(image):
    # The second would fit the other object too, as COCO allows and Pascal does not.
    assert score(image([(1, A), (1, (0, 1, 10, 11))], [(1, A, 0.9), (1, A, 0.8)])).headline == 0.5


def test_weighted_ranks_all_classes_in_one_list(image):
    one = image([(1, A), (1, B), (2, C)], [(3, A, 1), (2, A, 0.9), (1, A, 0.8), (1, B, 0.7)])
    assert score(one).headline == 0.5
    pooled = score(one, pooled=True).tags["WeightedPascalBoxes_Precision/mAP@0.5IOU"]
    assert pooled == pytest.approx(2 / 3 * 2 / 3)


def test_difficult_objects_count_for_open_images_only(image):
    one = image([(1, A), (1, B)], [(1, B, 0.9), (1, B, 0.8), (1, A, 0.7)], difficult=[0, 1])
    assert score(one).headline == 1
    assert score(one, open_images=True).headline == pytest.approx((1 + 2 / 3) / 2)


def test_open_images_ignores_detections_inside_a_group(image):
    one = image([(1, A), (1, (0, 15, 50, 60))], [(1, B, 0.9), (1, A, 0.7)], group_of=[0, 1])
    assert score(one, open_images=True).tags["OpenImagesV2_Precision/mAP@0.5IOU"] == 1
    assert score(one).headline == 0.25


def test_masks_decide_and_not_boxes(image):
    one, upper = image([(1, A)], [(1, A, 0.9), (1, A, 0.8)]), np.triu(np.ones((10, 10)))
    one = one._replace(
        truth=one.truth._replace(masks=masks.encode([upper])),
        found=one.found._replace(masks=masks.encode([upper.T, upper])),
    )
    assert score(one, use_masks=True).tags["PascalMasks_Precision/mAP@0.5IOU"] == 0.5


def test_images_without_objects_or_detections(image):
    assert score(image([(1, A)], [])).headline == 0
    assert score(image([(1, A)], [(1, A, 0.5)]), image([], [(1, A, 0.9)])).headline == 0.5
    assert math.isnan(score(image([], [(1, A, 0.9)])).headline)
