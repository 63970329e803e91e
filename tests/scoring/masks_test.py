import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from object_detection.ops import masks as tensor_masks
from object_detection.scoring import masks


@given(st.integers(0, 10**6), st.integers(2, 60), st.integers(2, 60))
def test_pasting_as_run_lengths_equals_pasting_tensors(seed, height, width):
    random = np.random.default_rng(seed)
    box_masks = random.random((4, 5, 7), np.float32)
    boxes = np.sort(random.uniform(-0.3, 1.3, (4, 2, 2)), axis=1).reshape(4, 4).astype(np.float32)
    expected = tensor_masks.paste(box_masks, boxes, height, width).numpy()

    pasted = np.array([masks.decode(m) for m in masks.paste(box_masks, boxes, (height, width))])

    is_clear = np.abs(expected - 0.5) > 1e-4
    np.testing.assert_array_equal(pasted[is_clear], (expected > 0.5)[is_clear])


def test_boxes_areas_and_stretching():
    mask = masks.stretch(np.array([[0, 1], [0, 0]]), (4, 6))
    assert mask.tolist() == [[0, 0, 0, 1, 1, 1]] * 2 + [[0] * 6] * 2
    many = masks.encode([mask] * 300)
    assert masks.areas(many).tolist() == [6] * 300
    assert masks.boxes(many[:1]).tolist() == [[0, 3, 2, 6]]
    assert (masks.iou(many, many, np.zeros(300, bool)) == 1).all()
