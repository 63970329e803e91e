import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from object_detection.drawing import overlays
from object_detection.scoring import overlap

SIZE = np.array([300.0, 400.0])


def test_a_label_goes_above_its_box_and_the_next_one_beside_it():
    box = np.array([50.0, 100, 90, 200])
    first, second = overlays.label_places([box, box], [40, 40], SIZE)
    assert (first.tolist(), second.tolist()) == ([35, 100, 50, 140], [35, 160, 50, 200])


@given(st.integers(0, 1000), st.integers(1, 80))
def test_labels_lie_in_the_picture_and_cover_no_other(seed, count):
    random = np.random.default_rng(seed)
    corners = np.sort(random.uniform(0, 1, (count, 2, 2)), axis=1) * SIZE
    places = overlays.label_places(corners.reshape(-1, 4), random.uniform(20, 120, count), SIZE)
    placed = np.array([place for place in places if place is not None])
    assert len(placed) >= min(count, 10)
    assert placed.min() >= 0 and (placed[:, 2:] <= SIZE + 1e-9).all()
    assert np.triu(overlap.intersection(placed, placed), 1).max() < 1e-9
