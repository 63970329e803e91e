import io

import numpy as np
import pytest
from PIL import Image, ImageColor

from object_detection.drawing import shapes
from object_detection.utils import visualization_utils as viz

INDEX = {1: {"id": 1, "name": "cat"}, 2: {"id": 2, "name": "dog"}}
BOXES = np.array([[40, 10, 80, 40], [40, 60, 80, 90]])
RED, GREY = (255, 0, 0), (100, 100, 100)


@pytest.fixture
def image():
    return np.full((100, 100, 3), 100, np.uint8)


def draw(image, scores=(0.874, 0.6), boxes=BOXES, classes=(1, 2), **options):
    return viz.visualize_boxes_and_labels_on_image_array(
        image, boxes, classes, scores, INDEX, **options
    )


@pytest.mark.parametrize(
    ("options", "colors"),
    [
        ({}, ("Chartreuse", "Aqua")),
        ({"classes": (127.0, 0.0)}, ("Chartreuse", "AliceBlue")),
        ({"boxes": BOXES / 100, "use_normalized_coordinates": True}, ("Chartreuse", "Aqua")),
        ({"scores": (0.51, 0.5)}, ("Chartreuse", "#646464")),
        ({"max_boxes_to_draw": 1}, ("Chartreuse", "#646464")),
        ({"agnostic_mode": True}, ("DarkOrange", "DarkOrange")),
        ({"track_ids": [3, 3]}, ("Salmon", "Salmon")),
        ({"scores": None}, ("black", "black")),
        ({"skip_boxes": True}, ("#646464", "#646464")),
    ],
)
def test_frames_are_drawn_in_place(image, options, colors):
    assert draw(image, **options) is image
    assert [tuple(image[60, x]) for x in (10, 60)] == [ImageColor.getrgb(c) for c in colors]


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"classes": (1, 9)}, [["cat: 87%"], ["N/A: 60%"]]),
        ({"track_ids": [3, 4]}, [["cat: 87%: ID 3"], ["dog: 60%: ID 4"]]),
        ({"track_ids": [3, 4], "skip_track_ids": True, "skip_scores": True}, [["cat"], ["dog"]]),
        ({"skip_labels": True}, [["87%"], ["60%"]]),
        ({"boxes": BOXES[[0, 0]]}, [["cat: 87%", "dog: 60%"]]),
        ({"scores": None}, [[], []]),
    ],
)
def test_label_texts(image, monkeypatch, options, labels):
    drawn = []
    monkeypatch.setattr(shapes, "draw_labels", lambda *args: drawn.insert(0, args[-1]))
    draw(image, **options)
    assert drawn == labels


@pytest.mark.parametrize(("top", "rows"), [(40, slice(26, 38)), (2, slice(63, 74))])
def test_black_text_goes_above_the_box_or_else_below(image, top, rows):
    viz.draw_bounding_box_on_image_array(
        image, top, 10, 60, 90, display_str_list=["cat"], use_normalized_coordinates=False
    )
    label = image[rows, 10:28]
    assert (label[..., 1:] == 0).all()
    assert (label[..., 0].min() < 90, label[..., 0].max()) == (True, 255)


def test_masks_boundaries_and_keypoints(image):
    masks, boundaries = np.zeros((2, 2, 100, 100), np.uint8)
    masks[1, 50, 70] = boundaries[0, 70, 20] = 1
    points = np.array([[[50, 20]], [[70, 80]]])
    draw(
        image,
        instance_masks=masks,
        instance_boundaries=boundaries,
        keypoints=points,
        keypoint_scores=np.array([[0.9], [0.1]]),
    )
    pixels = [tuple(image[at]) for at in [(50, 70), (70, 20), (50, 20), (70, 80)]]
    assert pixels == [(60, 162, 162), RED, (127, 255, 0), GREY]


def test_no_detections_leave_the_image_as_it_was(image):
    assert (draw(image, np.zeros(0), np.zeros((0, 4)), []) == 100).all()


def test_the_single_shape_functions(image):
    viz.draw_bounding_boxes_on_image_array(image, BOXES / 100, thickness=1)
    viz.draw_keypoints_on_image_array(image, [(0.1, 0.1), (0.1, 0.5)], keypoint_edges=[(0, 1)])
    viz.draw_mask_on_image_array(image, np.eye(100, dtype=np.uint8), "blue", alpha=0.2)
    pixels = [tuple(image[at]) for at in [(60, 90), (60, 89), (10, 50), (10, 30), (0, 0)]]
    assert pixels == [RED, GREY, RED, (0, 128, 0), (80, 80, 131)]
    with pytest.raises(ValueError, match="reframe_box_masks_to_image_masks"):
        viz.draw_mask_on_image_array(image, np.ones((33, 33), np.uint8))
    with pytest.raises(ValueError, match=r"\[n, 4\]"):
        viz.draw_bounding_boxes_on_image_array(image, BOXES[None])


def test_png_is_lossless(image, tmp_path):
    viz.save_image_array_as_png(draw(image), tmp_path / "a.png")
    content = (tmp_path / "a.png").read_bytes()
    assert content == viz.encode_image_array_as_png_str(image)
    np.testing.assert_array_equal(Image.open(io.BytesIO(content), formats=["PNG"]), image)
