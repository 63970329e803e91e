import numpy as np

from object_detection.utils import np_box_ops


def test_areas_and_overlaps():
    first = np.array([[0, 0, 2, 4], [5, 5, 5, 5]])
    second = np.array([[1, 2, 3, 4], [0, 0, 4, 4], [5, 5, 5, 5]])
    assert np_box_ops.area(first).tolist() == [8, 0]
    assert np_box_ops.intersection(first, second).tolist() == [[2, 8, 0], [0, 0, 0]]
    assert np_box_ops.iou(first, second).tolist() == [[0.2, 0.5, 0], [0, 0, 0]]
    assert np_box_ops.ioa(first, second).tolist() == [[0.5, 0.5, 0], [0, 0, 0]]
    assert np_box_ops.iou(first[:0], second).shape == (0, 3)
