import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from object_detection.scoring import coco_matching, masks
from object_detection.scoring.coco import Breakdown, CocoScorer
from object_detection.scoring.scoreboard import Scoreboard
from object_detection.scoring.types import Found, ImageResult, Objects

NAMES = {1: "cat", 2: "dog", 4: "emu"}
MAP = "DetectionBoxes_Precision/mAP"
BOX, FAR = (0, 0, 100, 100), (200, 200, 300, 300)
SIDE = 150
SIGMAS = [0.05, 0.1, 0.2]


def score(images, shape=None, names=NAMES, **options):
    scorer = CocoScorer(names, shape or coco_matching.Boxes(), **options)
    for image in images:
        scorer.add(image)
    return scorer.scores()


def ellipses(boxes):
    y, x = np.mgrid[:SIDE, :SIDE]
    centres, radii = (boxes[:, :2] + boxes[:, 2:]) / 2, (boxes[:, 2:] - boxes[:, :2]) / 2
    return masks.encode(
        ((y - cy) / ry) ** 2 + ((x - cx) / rx) ** 2 < 1
        for (cy, cx), (ry, rx) in zip(centres, radii, strict=True)
    )


def random_image(random):
    count = random.integers(1, 6)
    corners = random.uniform(0, 40, (count, 2))
    boxes = np.hstack([corners, corners + random.uniform(15, 110, (count, 1))])
    classes, points = random.choice([1, 1, 2], count), random.uniform(0, SIDE, (count, 3, 2))
    rows = random.integers(0, count, random.choice([0, 8, 45]))
    found_boxes = boxes[rows] + random.uniform(-7, 7, (len(rows), 4))
    found = Found(
        found_boxes,
        np.where(random.random(len(rows)) < 0.2, 4, classes[rows]),
        random.random(len(rows)).round(1),  # With ties.
        ellipses(found_boxes),
        points[rows] + random.normal(0, 6, (len(rows), 3, 2)),
    )
    points[random.random((count, 3)) < 0.4] = np.nan
    is_crowd = random.random(count) < 0.2
    truth = Objects(boxes, classes, is_crowd, masks=ellipses(boxes), keypoints=points)
    return ImageResult(truth, found)


def whole_set_in_pycocotools(images, kind):
    def index(things_by_image):
        annotations = []
        for image_id, things in enumerate(things_by_image):
            for row, (top, left, bottom, right) in enumerate(things.boxes):
                is_found, points = isinstance(things, Found), things.keypoints[row]
                area = (bottom - top) * (right - left)
                annotation = {
                    "id": len(annotations) + 1,
                    "image_id": image_id,
                    "category_id": things.classes[row],
                    "bbox": [left, top, right - left, bottom - top],
                    "segmentation": things.masks[row],
                    "keypoints": np.ravel(
                        [(0, 0, 0) if np.isnan(y) else (x, y, 2) for y, x in points]
                    ),
                    "num_keypoints": np.isfinite(points[:, 0]).sum(),
                    "area": masks.decode(things.masks[row]).sum()
                    if is_found and kind == "segm"
                    else area,
                    "iscrowd": 0 if is_found else int(things.is_crowd[row]),
                    "score": things.scores[row] if is_found else 0,
                }
                annotations.append(annotation)
        coco = COCO()
        coco.dataset = {
            "images": [{"id": id_, "height": SIDE, "width": SIDE} for id_ in range(len(images))],
            "categories": [{"id": id_} for id_ in ([1] if kind == "keypoints" else NAMES)],
            "annotations": annotations,
        }
        coco.createIndex()
        return coco

    evaluation = COCOeval(index(i.truth for i in images), index(i.found for i in images), kind)
    evaluation.params.kpt_oks_sigmas = np.array(SIGMAS)
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation


@pytest.mark.parametrize(
    "shape",
    [
        coco_matching.Boxes(),
        coco_matching.Masks(),
        coco_matching.Keypoints(indices=[0, 1, 2], sigmas=SIGMAS),
    ],
    ids=lambda shape: shape.iou_type,
)
def test_image_by_image_equals_pycocotools_on_the_whole_set(shape, capsys):
    @settings(max_examples=6)
    @given(st.integers(0, 10**6))
    def check(seed):
        random = np.random.default_rng(seed)
        images = [random_image(random) for _ in range(6)]
        reference = whole_set_in_pycocotools(images, shape.iou_type)
        capsys.readouterr()
        reference.summarize()

        scores = score(images, shape, {1: "cat"} if shape.iou_type == "keypoints" else NAMES)

        np.testing.assert_allclose(list(scores.tags.values()), reference.stats, atol=1e-9)
        assert capsys.readouterr().out == scores.table + "\n"

    check()


def test_a_false_alarm_ranked_first_halves_the_precision(image):
    # The second box has an IoU of 0.72, which passes five of the ten thresholds.
    tags = score([image([(1, BOX)], [(1, FAR, 0.9), (1, (0, 0, 100, 72), 0.8)])]).tags
    assert tags[MAP] == pytest.approx(0.25)
    assert (tags[f"{MAP}@.50IOU"], tags[f"{MAP}@.75IOU"]) == (0.5, 0)
    assert (tags["DetectionBoxes_Recall/AR@1"], tags["DetectionBoxes_Recall/AR@10"]) == (0, 0.5)


def test_detections_in_an_image_without_objects_are_false(image):
    hit = image([(1, BOX)], [(1, BOX, 0.5)])
    assert score([hit, image([], [])]).headline == 1
    assert score([hit, image([], [(1, BOX, 0.9)])]).headline == 0.5


def test_a_crowded_image_is_also_scored_without_the_limit_of_100(image):
    boxes = [(0, 10 * column, 9, 10 * column + 9) for column in range(125)]
    scores = score([image([(1, box) for box in boxes], [(1, box, 0.5) for box in boxes])])
    assert scores.tags["DetectionBoxes_Recall/AR@100"] == pytest.approx(0.8)
    assert scores.tags[f"{MAP} (all detections)"] == 1
    assert scores.tags["DetectionBoxes_Recall/AR (all detections)"] == 1
    assert "125 objects of one class" in scores.notes[-1]


def test_empty_size_ranges_stay_minus_one_and_are_explained(image):
    scores = score([image([(1, BOX)], [(1, BOX, 0.9)])])
    assert [scores.tags[f"{MAP} ({size})"] for size in ("small", "medium", "large")] == [-1, -1, 1]
    assert "small (under 32x32 pixels) or medium" in scores.notes[0]


@pytest.mark.parametrize(
    ("objects", "warning"),
    [
        (
            [(1, BOX)],
            "mAP is 0 for COCO boxes. Scored were 2 images with 2 objects, and 4 detections",
        ),
        ([], "undefined: 2 images with 0 objects, and 4 detections"),
    ],
)
def test_an_map_of_zero_is_explained_with_counts(image, objects, warning):
    board = Scoreboard(NAMES, [CocoScorer(NAMES, coco_matching.Boxes())])
    for _ in range(2):
        board.add(image(objects, [(1, FAR, 0.3), (2, BOX, 0.2)]))
    assert warning in board.result().warnings[0]


def test_an_absent_class_is_marked_and_left_out_of_means(image):
    breakdown = Breakdown(True, True, {"pets": [1, 2], "bipeds": [4], "odd": [2, 4]})
    board = Scoreboard(NAMES, [CocoScorer(NAMES, coco_matching.Boxes(), breakdown)])
    board.add(image([(1, BOX), (2, BOX)], [(1, BOX, 1), (2, FAR, 0.9), (2, BOX, 0.8), (4, BOX, 1)]))
    result = board.result()
    tags = {tag.removeprefix("DetectionBoxes_"): value for tag, value in result.tags.items()}

    assert [tags[f"PerformanceByCategory/mAP/{name}"] for name in NAMES.values()] == [1, 0.5, -1]
    assert tags["Precision/mAP"] == tags["PerformanceBySuperCategory/pets"] == 0.75
    assert tags["PerformanceBySuperCategory/odd"] == 0.5
    assert tags["PerformanceBySuperCategory/bipeds"] == -1
    assert (tags["Recall/AR@1 ByCategory/dog"], tags["Recall/AR@10 ByCategory/dog"]) == (0, 1)
    assert math.isnan(result.sets[0].class_ap[4])
    assert "left out of the mean: emu." in result.notes[-1]


def test_detections_of_a_class_that_was_not_annotated_can_be_skipped(image):
    images = [
        image([(1, BOX)], [(1, BOX, 0.5)]),
        image([], [(1, BOX, 0.9)])._replace(labeled_classes=np.array([2])),
    ]
    assert score(images).headline == 0.5
    assert score(images, labeled_classes_only=True).headline == 1


def test_an_object_without_an_outline_is_neither_found_nor_missed_by_masks(image):
    left, right = (0, 0, 60, 60), (0, 80, 60, 140)
    plain = image([(1, left), (1, right)], [(1, right, 0.9), (1, left, 0.5)])
    outlines = [*ellipses(plain.truth.boxes[:1]), *masks.encode([np.zeros((SIDE, SIDE))])]
    truth = plain.truth._replace(masks=outlines)
    found = plain.found._replace(masks=ellipses(plain.found.boxes))
    assert score([ImageResult(truth, found)], coco_matching.Masks()).headline < 0.3
    marked = truth._replace(lacks_mask=np.array([False, True]))
    assert score([ImageResult(marked, found)], coco_matching.Masks()).headline == 1
