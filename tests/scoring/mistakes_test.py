"""Matching, what errors cost, the bootstrap, and doubtful labels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from object_detection.scoring import bootstrap, coco_matching, error_costs, outcomes, suspects
from object_detection.scoring.coco import CocoScorer

A, B, C, D = ((20, left, 30, left + 10) for left in (20, 40, 60, 80))


def shifted(box, by):
    return box[0], box[1] + by, box[2], box[3] + by


def random_image(image, seed):
    random = np.random.default_rng(seed)

    def thing():
        corner = random.uniform(0, 8, 2)
        return int(random.integers(1, 3)), (*corner, *(corner + random.uniform(8, 12, 2)))

    objects = [thing() for _ in range(random.integers(5))]
    found = [(*thing(), random.random()) for _ in range(random.integers(9))]
    return image(objects, found, is_crowd=random.random(len(objects)) < 0.2)


@given(st.integers(0, 10_000))
def test_outcomes_are_those_of_pycocotools(image, seed):
    scene = random_image(image, seed)
    expected = coco_matching.Boxes().match(scene.truth, scene.found.best_first()).outcomes[0, 0]
    np.testing.assert_array_equal(outcomes.match(scene).outcomes, expected)


@pytest.mark.parametrize(
    ("kind", "detections", "cost"),
    [
        # One cat of two is found, so 51 of the 101 recalls are reached. The dog is always right.
        (error_costs.MISSED, [(1, A, 0.9)], 50 / 101),
        (error_costs.MISPLACED, [(1, A, 0.9), (1, shifted(B, 5), 0.8)], 50 / 101),
        (error_costs.WRONG_CLASS, [(1, A, 0.9), (2, B, 0.2)], 50 / 101),
        # The second cat comes third, at a precision of 2/3.
        (error_costs.FALSE, [(1, A, 0.9), (1, D, 0.8), (1, B, 0.7)], 50 / 101 / 3),
        (error_costs.DOUBLED, [(1, A, 0.9), (1, A, 0.8), (1, B, 0.7)], 50 / 101 / 3),
    ],
)
def test_each_kind_of_error_costs_what_mending_it_gains(image, kind, detections, cost):
    scene = image([(1, A), (1, B), (2, C)], [(2, C, 0.9), *detections])
    expected = dict.fromkeys(error_costs.KINDS, 0) | {kind: cost / 2}
    assert error_costs.costs([outcomes.match(scene)]) == pytest.approx(expected)


def test_a_draw_scores_as_the_set_with_its_images_repeated(image):
    scenes = [random_image(image, seed) for seed in range(12)]
    taken = bootstrap.draws(len(scenes))[:4]
    assert (taken.sum(axis=1) == 12).all() and (taken[0] == 1).all() and taken.max() > 1
    for counts, figures in zip(taken, bootstrap.mean_aps(scenes, [1, 2], taken).T, strict=True):
        scorer = CocoScorer({1: "cat", 2: "dog"}, coco_matching.Boxes())
        for number in np.repeat(range(12), counts):
            scorer.add(scenes[number])
        assert figures == pytest.approx(list(scorer.scores().tags.values())[:2])
    whole = CocoScorer({1: "cat", 2: "dog"}, coco_matching.Boxes())
    for scene in scenes:
        whole.add(scene)
    assert bootstrap.class_aps(scenes) == pytest.approx(whole.scores().class_ap)


def test_an_interval_holds_the_middle_95_per_cent():
    assert bootstrap.Estimate.of(np.array([7, *range(201), np.nan])) == (7, 5, 195)


def test_each_kind_of_wrong_label_is_named_once_and_sound_ones_are_not(image):
    seen = [(1, A, 0.9), (2, B, 0.9), (1, B, 0.3), (1, shifted(A, 1), 0.6), (1, D, 0.2)]
    labels = [
        [(1, A), (2, B)],
        [(2, A), (2, B)],
        [(1, shifted(A, 5)), (2, B)],
        [(2, B)],
        [(1, shifted(A, 1.5)), (2, B), (1, C)],
    ]
    scenes = [image(objects, seen)._replace(size=(99, 99)) for objects in labels]
    found = suspects.find(scenes, threshold=0.7)
    assert [(s.image, s.kind, tuple(s.box), s.class_id) for s in found] == [
        (1, "wrong_class", A, 2),
        (2, "misplaced", shifted(A, 5), 1),
        (3, "missing", A, 1),
    ]
    assert {(tuple(s.found_box), s.found_class_id) for s in found} == {(A, 1)}
