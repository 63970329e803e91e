"""The grid of tiles, and the merging of their detections."""

import hypothesis
import numpy as np
import pytest
from hypothesis import strategies as st

from object_detection.core.errors import InputError
from object_detection.engine import tiles
from object_detection.ops.tiles import Tiling
from object_detection.scoring import masks
from object_detection.scoring.types import Found

TILING = Tiling(100, 100, 20, batch_size=3)
PAIR = (100, 180)  # Two tiles: x from 0 to 100, and from 80 to 180.


def seen(*rows, left=0):
    """Rows of (box in the image, score[, class]), as the tile that starts at `left` gives them."""
    boxes = np.reshape([row[0] for row in rows], (-1, 4)) - [0, left, 0, left]
    classes = np.array([row[2] if row[2:] else 1 for row in rows], int)
    return Found(boxes, classes, np.array([row[1] for row in rows], float))


def merged(first, second):
    found = tiles.merge([seen(*first), seen(*second, left=80)], TILING, PAIR)
    return list(zip(found.boxes.tolist(), found.scores.tolist(), strict=True))


def test_tiles_are_spread_evenly_and_cut_to_a_small_image():
    assert TILING.windows((60, 200)).tolist() == [[0, x, 60, x + 100] for x in (0, 50, 100)]
    assert len(Tiling.of(320, 320).windows((2160, 3840))) == 9 * 15


@hypothesis.given(st.integers(16, 300), st.floats(0, 0.5), st.integers(1, 3000))
def test_the_fewest_tiles_cover_the_image_with_the_overlap(side, share, length):
    overlap = max(1, int(side * share))
    starts, ends = Tiling(side, side, overlap).spans(0, length).T
    assert starts[0] == 0 and ends[-1] == length and (ends - starts == min(side, length)).all()
    assert (ends[:-1] - starts[1:] >= overlap).all()
    assert len(starts) == 1 or (len(starts) - 1) * (side - overlap) + overlap < length


@pytest.mark.parametrize("settings", [(8, 100, 2), (100, 100, 0), (100, 100, 51)])
def test_a_grid_that_cannot_work_is_refused(settings):
    with pytest.raises(InputError):
        Tiling(*settings)


def test_an_object_that_both_tiles_see_is_found_once():
    assert merged([([10, 85, 20, 95], 0.7)], [([11, 85, 20, 94], 0.8)]) == [([11, 85, 20, 94], 0.8)]


@pytest.mark.parametrize("fragment", [[10, 92, 24, 100], [10, 92, 24, 97], [16, 98, 18, 100]])
def test_a_surer_fragment_does_not_displace_the_whole(fragment):
    whole = [10, 92, 24, 106]
    assert [box for box, _ in merged([(fragment, 0.9)], [(whole, 0.4)])] == [whole]


def test_a_fragment_that_is_taken_for_another_class_does_not_survive():
    whole = ([10, 92, 24, 106], 0.6)
    assert merged([([10, 92, 24, 100], 0.9, 2)], [whole]) == [whole]


def test_objects_at_the_edges_of_the_image_and_those_that_one_tile_misses_stay():
    rows = [([0, 0, 9, 9], 0.9), ([40, 85, 50, 95], 0.8), ([91, 171, 100, 180], 0.7)]
    assert merged(rows[:2], rows[2:]) == rows


def test_neighbours_that_overlap_each_other_stay_two():
    rows = [([10, 84, 30, 96], 0.9), ([15, 84, 35, 96], 0.8)]
    assert merged(rows, rows) == rows


def test_the_pieces_of_a_large_tapering_object_are_joined():
    pieces = [([45, 60, 55, 100], 0.6)], [([10, 80, 90, 170], 0.8)]
    assert merged(*pieces) == [([10, 60, 90, 170], 0.8)]


def test_a_faint_piece_does_not_enlarge_a_sure_one():
    sure = ([10, 20, 50, 100], 0.9)
    assert merged([sure], [([10, 80, 50, 170], 0.01)]) == [sure]


def test_no_detections_give_none_and_many_are_not_capped():
    assert merged([], []) == []
    size = (100, 80 * 301 + 20)
    assert len(tiles.merge([seen(([40, 40, 50, 50], 0.5))] * 301, TILING, size).scores) == 301


def test_each_keypoint_comes_from_the_piece_that_sees_it():
    first = seen(([10, 20, 50, 100], 0.9))._replace(
        keypoints=np.array([[[30.0, 25], [30, 100]]]), keypoint_scores=np.array([[0.5, 0.9]])
    )
    second = seen(([10, 80, 50, 170], 0.8), left=80)._replace(
        keypoints=np.array([[[30.0, -5], [30, 85]]]), keypoint_scores=np.array([[0.8, 0.6]])
    )
    found = tiles.merge([first, second], TILING, PAIR)
    assert found.keypoints.tolist() == [[[30, 25], [30, 165]]]
    assert found.keypoint_scores.tolist() == [[0.5, 0.6]]


@hypothesis.given(st.integers(0, 2**32), st.integers(0, 2), st.integers(0, 3))
def test_a_placed_mask_equals_one_that_is_pasted_as_pixels(seed, top, left):
    pixels = np.random.default_rng(seed).random((4, 3)) < 0.7
    canvas = np.zeros((8, 8), bool)
    canvas[top : top + 4, left : left + 3] = pixels
    placed = masks.placed(masks.encode([pixels])[0], np.array([top, left]), (4, 5))
    assert placed == masks.encode([canvas[:4, :5]])[0]


def scene(random, size):
    """Rectangles and ellipses of any size that do not touch, each painted with its number."""
    image, taken = np.zeros((*size, 1), np.uint8), np.zeros(size, bool)
    for number in range(1, 25):
        extent = np.minimum(np.exp(random.uniform(1.5, 5.5, 2)).astype(int), size)
        (top, left), (bottom, right) = np.cumsum([random.integers(0, size - extent + 1), extent], 0)
        if not taken[top:bottom, left:right].any():
            taken[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = True
            y, x = np.meshgrid(*(np.linspace(-0.9, 0.9, side) for side in extent), indexing="ij")
            image[top:bottom, left:right, 0] = number * (y * y + x * x <= random.choice([1, 2]))
    return image


def perfect(image, random):
    """Boxes whatever is in view, however little, with any score. Every object is of one class."""
    numbers = np.setdiff1d(image, [0])
    encoded = masks.encode(image[..., 0] == number for number in numbers)
    scores = random.uniform(0.2, 1, len(numbers))
    return Found(masks.boxes(encoded), np.ones(len(numbers), int), scores, encoded)


@hypothesis.settings(max_examples=60)
@hypothesis.given(st.integers(30, 400), st.integers(30, 400), st.integers(0, 2**32))
def test_every_object_comes_out_once_and_whole_wherever_it_lies(height, width, seed):
    random = np.random.default_rng(seed)
    image = scene(random, (height, width))

    def run(batch):
        assert len(batch) <= 3 and batch.shape[1:] == (100, 100, 1)
        return [perfect(tile, random) for tile in batch]

    def listed(found):
        return sorted(zip(found.boxes.tolist(), [m["counts"] for m in found.masks], strict=True))

    assert listed(tiles.detect(image, TILING, run)) == listed(perfect(image, random))
