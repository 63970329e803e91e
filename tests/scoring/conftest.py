import numpy as np
import pytest

from object_detection.scoring.types import Found, ImageResult, Objects


@pytest.fixture(scope="session")
def image():
    """Makes an image from `(class, box)` objects and `(class, box, score)` detections."""

    def column(rows, index, shape=(-1,), dtype=float):
        return np.array([row[index] for row in rows], dtype).reshape(shape)

    def make(objects, detections, **flags):
        flags = {name: np.array(values) for name, values in flags.items()}
        truth = Objects(column(objects, 1, (-1, 4)), column(objects, 0, dtype=int), **flags)
        boxes, classes = column(detections, 1, (-1, 4)), column(detections, 0, dtype=int)
        return ImageResult(truth, Found(boxes, classes, column(detections, 2)))

    return make
