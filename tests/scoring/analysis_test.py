import pytest

from object_detection.scoring.analysis import NOTHING, Analysis

A, B, C, D = ((0, left, 10, left + 10) for left in (0, 20, 40, 60))


def diagnose(*images):
    analysis = Analysis()
    for image in images:
        analysis.add(image)
    return analysis.diagnosis()


def test_each_class_gets_the_threshold_with_the_best_f1(image):
    cats = [(1, A, 0.9), (1, D, 0.8), (1, B, 0.7), (1, D, 0.3)]
    diagnosis = diagnose(image([(1, A), (1, B), (2, C)], [*cats, (2, C, 0.2), (2, D, 0.1)]))
    assert diagnosis.curves[1].best == pytest.approx((0.5, 2 / 3, 1, 0.8))
    assert diagnosis.curves[2].best == pytest.approx((0.15, 1, 1, 1))
    assert diagnosis.curves[1].precisions[[0, 50, 51, 100]] == pytest.approx([1, 1, 2 / 3, 2 / 3])
    assert diagnosis.best == pytest.approx((0.15, 0.6, 1, 0.75))


def test_a_threshold_never_parts_equal_scores(image):
    best = diagnose(image([(1, A)], [(1, A, 0.6), (1, B, 0.6)])).best
    assert best.threshold < 0.6
    assert best.precision == 0.5


def test_confusions_and_the_order_of_the_worst_images(image):
    diagnosis = diagnose(
        image([(1, A)], [(2, A, 0.9), (1, A, 0.8)]),  # The stray dog must not take the cat.
        image([(1, A)], [(1, A, 0.8), (1, B, 0.1)]),
        image([(1, A), (2, B), (2, C)], [(2, A, 0.9), (2, C, 0.8)]),
        image([(1, A)], [(1, A, 0.9)], is_crowd=[True]),
    )
    assert diagnosis.threshold == 0.45
    assert diagnosis.confusions == {
        (1, 1): 2,
        (2, 2): 1,
        (1, 2): 1,
        (2, NOTHING): 1,
        (NOTHING, 2): 1,
    }
    assert diagnosis.worst_images(10) == [2, 0]


def test_without_a_hit_there_is_no_best_threshold(image):
    diagnosis = diagnose(image([(1, A)], []), image([], [(1, A, 0.9)]))
    assert (diagnosis.best, diagnosis.curves[1].best) == (None, None)
    assert diagnosis.confusions == {(1, NOTHING): 1, (NOTHING, 1): 1}
