import numpy as np
import pytest

from object_detection.config.export_formats import FLOAT, INT8
from object_detection.exporting import agreement
from object_detection.scoring.types import Found


def found(*rows):
    """Each row is a score, a class, and the left edge of a box of 100 pixels."""
    scores, classes, lefts = np.array(rows, float).reshape(-1, 3).T
    return Found(np.array([0, 0, 100, 100]) + lefts[:, None] * [0, 1, 0, 1], classes, scores)


def test_a_detection_is_found_again_by_class_score_and_place():
    sought = found((0.9, 1, 0), (0.8, 1, 200), (0.7, 1, 400), (0.6, 1, 600), (0.1, 1, 800))
    among = found((0.905, 1, 1), (0.8, 2, 200), (0.65, 1, 400), (0.6, 1, 603))
    assert agreement.found_again(sought, among, FLOAT).tolist() == [1, 0, 0, 0]
    assert agreement.found_again(sought, among, INT8).tolist() == [1, 0, 1, 1]


def test_only_a_tie_at_the_end_of_a_list_is_excused():
    sought = found((0.2, 1, 0), (0.1, 1, 200), (0.1, 1, 400))
    among = found((0.2, 1, 50), (0.1, 1, 600), (0.1, 1, 800), (0.1, 1, 900))
    assert agreement.found_again(sought, among, FLOAT).tolist() == [0, 1, 1]


@pytest.mark.parametrize("export", [found(), found((0.9, 1, 0), (0.9, 1, 300))])
def test_missing_and_invented_detections_both_disagree(export):
    result = agreement.Agreement(FLOAT)
    result.add(found((0.9, 1, 0)), export)
    assert not result.holds
