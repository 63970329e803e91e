import numpy as np
import pytest

from object_detection.drawing import fonts
from object_detection.drawing.colors import class_color
from object_detection.drawing.detections import draw_detections

BLACK = np.zeros((100, 200, 3), np.uint8)
BOXES = np.array([[0.3, 0.1, 0.9, 0.4], [0.3, 0.6, 0.9, 0.9]])


def test_the_best_detections_above_the_threshold_are_drawn_on_a_copy():
    def frames(**options):
        drawn = draw_detections(BLACK, BOXES, [1, 2], [0.6, 0.9], {1: "cat"}, **options)
        return tuple(drawn[60, 20]), tuple(drawn[60, 120])

    assert frames() == (class_color(1), class_color(2))
    assert frames(min_score=0.6) == frames(max_boxes=1) == ((0, 0, 0), class_color(2))
    assert not BLACK.any()


def test_masks_tint_and_keypoints_need_a_score():
    mask = np.zeros((1, 100, 200), np.uint8)
    mask[0, 80:85, 30:40] = 1
    points = np.array([[[0.5, 0.2], [0.5, 0.3], [0.7, 0.3], [np.nan, np.nan]]])
    drawn = draw_detections(
        *(BLACK, BOXES[:1], [1], [0.9], {}),
        masks=mask,
        keypoints=points,
        keypoint_scores=np.array([[0.9, 0.9, 0.1, 0.9]]),
        keypoint_edges=[(0, 1), (1, 2), (0, 3), (0, 9)],
    )
    assert drawn[82, 35] == pytest.approx(0.4 * np.array(class_color(1)), abs=1)
    assert [drawn[y, x].any() for y, x in [(50, 40), (50, 50), (60, 60), (70, 60)]] == [1, 1, 0, 0]


@pytest.mark.parametrize("box", [(0, 0, 1, 1), (0.9, 0.99, 0.2, 0.95), (-1e9, -5, 1e9, 5)])
def test_a_label_stays_inside_the_picture(box):
    def drawn(name):
        return draw_detections(BLACK, np.array([box]), [1], None, {1: name})

    assert (drawn("a long label") != drawn("")).any(axis=2).sum() > 400


def test_a_box_of_nan_is_left_out():
    assert not draw_detections(BLACK, np.full((1, 4), np.nan), [1], [0.9], {}).any()


def test_letters_beyond_ascii_get_a_font_that_has_them():
    pytest.importorskip("matplotlib")  # It brings one font for certain.
    shapes = {bytes(fonts.font_for(letter, 16).getmask(letter)) for letter in "ЖЯωł"}
    assert len(shapes) == 4


def test_a_small_object_in_a_large_image_stays_in_view():
    box = np.array([[100, 100, 120, 120]]) / [400, 3840, 400, 3840]
    drawn = draw_detections(np.zeros((400, 3840, 3), np.uint8), box, [1], [0.9], {1: "cat"})
    assert drawn[110, 100].any() and not drawn[104:117, 104:117].any()
    assert not drawn[:70].any()
