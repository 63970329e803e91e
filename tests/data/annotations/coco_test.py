import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco_mask

from object_detection.data.annotations import masks

CAT = ("cat", 0.1, 0.1, 0.8, 0.5)
PERSON = {"id": 1, "name": "person", "keypoints": ["nose", "toe"]}


def only_object(folder):
    (item,) = folder.read()["train"][0].objects
    return item


def test_box_area_and_crowd(folder):
    folder.coco("set.json", [{"area": 123.5, "iscrowd": 1, "segmentation": []}])
    item = only_object(folder)
    assert (item.name, *item.box) == CAT
    assert (item.area, item.is_crowd, item.mask) == (123.5, True, None)


def test_ids_and_numbers_may_be_text_or_floats(folder):
    folder.coco("set.json", [{"image_id": "1", "category_id": 1.0, "bbox": ["20", 10, "80.0", 70]}])
    assert folder.boxes() == [CAT]


def test_polygons_are_drawn_and_give_a_missing_box(folder):
    parts = [[20, 10, 60, 10, 60, 30, 20, 30], [90, 70, 100, 70, 100, 80, 90, 80], [1, 1, 2, 2]]
    folder.coco("set.json", [{"segmentation": parts, "bbox": []}])
    item, expected = only_object(folder), np.zeros((100, 200))
    expected[10:30, 20:60] = expected[70:80, 90:100] = 1
    assert (item.name, *item.box) == CAT
    np.testing.assert_array_equal(item.mask.draw(100, 200), expected)


def test_plain_run_lengths_go_down_the_columns(folder):
    folder.coco("set.json", [{"segmentation": {"size": [100, 200], "counts": [305, 2, 19693]}}])
    assert np.argwhere(only_object(folder).mask.draw(100, 200)).tolist() == [[5, 3], [6, 3]]


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=60)))
def test_compressed_run_lengths_agree_with_pycocotools(mask):
    text = coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    np.testing.assert_array_equal(masks.run_lengths(text, *mask.shape, "").draw(*mask.shape), mask)


def test_keypoint_and_instance_files_are_merged(folder):
    folder.image("train2017/a.jpg")
    folder.image("val2017/b.jpg")
    twins = [{"segmentation": [[20, 10, 60, 10, 60, 30]]}, {}]
    folder.coco("annotations/instances_train2017.json", twins, categories=[PERSON])
    points = [{"keypoints": [50, 25, 2, 0, 0, 0]}]
    folder.coco("annotations/person_keypoints_train2017.json", points, categories=[PERSON])
    folder.coco("annotations/instances_val2017.json", [], ["b.jpg"], [PERSON])
    folder.write("annotations/captions_val2017.json", '{"annotations": [{"image_id": 1}]}')
    for source in ("", "annotations"):
        found = folder.read(source)
        first, second = found["train"][0].objects
        assert first.keypoints == ((0.25, 0.25, 2, "nose"), (0, 0, 0, "toe"))
        assert first.mask is not None and not second.keypoints
        assert found["val"][0].content == folder.path / "val2017/b.jpg"


def test_roboflow_folders_may_reuse_names_and_ids(folder):
    for split in ("train", "valid", "test"):
        folder.image(f"{split}/a.jpg")
        folder.coco(f"{split}/_annotations.coco.json", [{}])
    folders = {split: images[0].content.parent.name for split, images in folder.read().items()}
    assert folders == {"train": "train", "val": "valid", "test": "test"}


def test_the_unsplit_original_beside_its_splits_adds_nothing(folder):
    folder.image("images/a.jpg")
    folder.image("images/b.jpg")
    folder.coco("all.json", [{}, {"image_id": 2}], ["a.jpg", "b.jpg"])
    folder.coco("train.json", [{}])
    folder.coco("test.json", [{}], ["b.jpg"])
    assert folder.names() == {"train": ["a.jpg"], "test": ["b.jpg"]}
    assert folder.boxes() == [CAT, CAT]


def test_two_images_never_collapse_into_the_one_that_exists(folder):
    folder.image("images/day/1.jpg")
    folder.coco("set.json", [{}], ["day/1.jpg", "night/1.jpg"])
    assert "not found, of 2: 1 (night/1.jpg)" in folder.errors()
    (folder.path / "images/day/1.jpg").rename(folder.path / "images/1.jpg")
    assert "day/1.jpg and night/1.jpg are different images" in folder.errors()


def test_an_annotation_without_an_image_is_dropped_aloud(folder):
    folder.coco("set.json", [{}, {"image_id": 9}])
    assert folder.boxes() == [CAT]
    assert "annotations[1]" in folder.warnings


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"category_id": 0}, "`category_id` is 0"),
        ({"bbox": [1, 2, 3]}, "`bbox` is [1, 2, 3]"),
        ({"segmentation": [[1, 2, 3, 4, 5, 6, 7]]}, "pairs"),
        ({"segmentation": {"size": [100, 200], "counts": [5, 5]}}, "do not add up"),
        ({"segmentation": {"size": [100, 200], "counts": "~~"}}, "do not add up"),
        ({"segmentation": {"size": [200, 100], "counts": [20000]}}, "[height, width]"),
        ({"segmentation": {"size": [10**5, 10**5], "counts": [10**10]}}, "limit"),
        ({"keypoints": [1, 2]}, "2 values"),
        ({"extra": json.loads("[" * 150 + "]" * 150)}, "nested"),
    ],
)
def test_faults_are_named(folder, row, message):
    folder.coco("set.json", [row])
    assert message in folder.errors()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"images": [\n{"file_name": "a.jpg"', "set.json:2:22: The JSON is broken: it ends"),
        ('[{"image_id": 1, "score": 0.5}]', "no list `images`"),
        ("[" * 100_000, "nested"),
    ],
    ids=["cut", "results", "deep"],
)
def test_other_json_is_refused(folder, text, message):
    folder.write("set.json", text)
    assert message in folder.errors()


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=7)
        | st.dictionaries(st.sampled_from(["size", "counts", "id", "image_id"]), inner)
    ),
    max_leaves=10,
)


@given(value=ANY_JSON)
def test_no_value_in_any_field_crashes(new_folder, value):
    from object_detection.data import annotations

    folder = new_folder()
    row = {"area": 1, "iscrowd": 0, "segmentation": [], "keypoints": [], "dp_I": []}
    row |= {key: [] for key in ("dp_x", "dp_y", "dp_U", "dp_V")}
    clean = folder.coco("set.json", [row], categories=[PERSON]).read_text()
    for section, rows in json.loads(clean).items():
        for key in rows[0]:
            document = json.loads(clean)
            document[section][0][key] = value
            survey = annotations.survey(folder.write("set.json", json.dumps(document)))
            assert survey.images == 1 or survey.findings.errors


def test_a_polygon_may_be_a_list_of_points(folder):
    folder.coco("set.json", [{"segmentation": [[20, 10], [100, 10], [100, 80], [20, 80]]}])
    assert only_object(folder).mask.draw(100, 200).sum() == 80 * 70


def test_a_test_split_without_labels_is_reported_and_stops_nothing(folder):
    folder.coco("train.json", [{}])
    folder.write("test.json", '{"images": [{"id": 1, "file_name": "b.jpg"}]}')
    assert folder.names() == {"train": ["a.jpg"]}
    assert "passed over: 1" in folder.warnings
    folder.coco("test.json", [], images=["b.jpg"])
    assert folder.names() == {"train": ["a.jpg"], "test": ["b.jpg"]}
    assert "No test image has an object" in folder.warnings


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=6)))
def test_the_box_of_run_lengths_is_that_of_the_mask(mask):
    text = coco_mask.encode(np.asfortranarray(mask, np.uint8))["counts"].decode()
    ys, xs = np.nonzero(mask)
    expected = (ys.min(), xs.min(), ys.max() + 1, xs.max() + 1) if mask.any() else (0, 0, 0, 0)
    assert masks.run_lengths(text, *mask.shape, "").box() == expected


def test_detectron2s_bbox_mode_is_obeyed(folder):
    folder.coco("set.json", [{"bbox": [20, 10, 100, 80], "bbox_mode": 0}, {"bbox_mode": 1}])
    assert folder.boxes() == [CAT, CAT]
    folder.coco("set.json", [{"bbox_mode": 4}])
    assert "`bbox_mode` is 4" in folder.errors()


def test_two_categories_of_one_name_are_reported(folder):
    folder.coco("set.json", [{}], categories=[{"id": 1, "name": "cat"}, {"id": 2, "name": "cat"}])
    folder.read()
    assert "1 and 2 are 'cat'" in folder.warnings
