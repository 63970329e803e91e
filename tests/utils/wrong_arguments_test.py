"""An argument of the wrong kind gives the right result, or an error that names it."""

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection.core.errors import InputError
from object_detection.metrics.coco_evaluation import CocoDetectionEvaluator
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.utils import config_util, dataset_util, label_map_util, np_box_ops
from object_detection.utils import visualization_utils as viz

CATEGORIES = [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]
INDEX = {category["id"]: category for category in CATEGORIES}
PIPELINE = TrainEvalPipelineConfig()
BOXES = np.array([[20, 5, 40, 40]])


def blank():
    return np.zeros((48, 64, 3), np.uint8)


def draw(**changes):
    usual = {"boxes": BOXES, "classes": [1], "scores": [0.9], "category_index": INDEX}
    return viz.visualize_boxes_and_labels_on_image_array(**{"image": blank(), **usual, **changes})


@pytest.mark.parametrize("index", [CATEGORIES, {1: "cat"}, {"1": CATEGORIES[0]}])
def test_other_forms_of_the_category_index_draw_the_same_names(index):
    assert np.array_equal(draw(category_index=index), draw())
    assert not np.array_equal(draw(category_index={}), draw())


def test_tensors_draw_as_arrays_do_and_unused_arguments_may_be_none():
    tensors = {"boxes": BOXES, "classes": [1.0], "scores": [0.9]}
    assert np.array_equal(draw(**{k: tf.constant(v) for k, v in tensors.items()}), draw())
    truth = {"scores": None, "groundtruth_box_visualization_color": "red"}
    assert draw(classes=None, category_index=None, **truth).any()


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"category_index": {"cat": 1}}, "`category_index` .* has `'cat': 1`"),
        ({"category_index": ["cat"]}, "`category_index` .* a list of str"),
        ({"category_index": "map.pbtxt"}, "`category_index` .* a str"),
        ({"image": Image.new("RGB", (4, 4))}, "`image` must be a NumPy array"),
        ({"image": blank()[None]}, r"pass `image\[0\]`"),
        ({"image": blank()[..., 0]}, "Convert it to RGB"),
        ({"image": np.broadcast_to(np.uint8(0), (4, 4, 3))}, "read-only"),
        ({"image": blank() + 0.5}, "0 to 255"),
        ({"boxes": BOXES[None]}, r"pass `boxes\[0\]`"),
        ({"scores": [[0.9, 0.1]]}, r"pass `scores\[0\]`"),
        ({"classes": ["cat"]}, "`classes` must be numbers"),
        ({"classes": [0.9], "scores": [1]}, "in that order"),
        ({"classes": [1, 1], "scores": [0.9, 0.9]}, "`boxes` has 1 rows"),
    ],
)
def test_drawing_names_a_wrong_argument(changes, expected):
    with pytest.raises(InputError, match=expected):
        draw(**changes)


def test_one_label_is_not_drawn_letter_by_letter():
    images = blank(), blank()
    for image, labels in zip(images, ("cat", ["cat"]), strict=True):
        viz.draw_bounding_box_on_image_array(image, 0.5, 0.1, 0.9, 0.9, display_str_list=labels)
    assert np.array_equal(*images)


@pytest.mark.parametrize(
    ("function", "arguments", "expected"),
    [
        (viz.draw_bounding_box_on_image, (blank(), 0, 0, 1, 1), "ends in `_array`"),
        (label_map_util.load_labelmap, (None,), "`path` must be a path, but it is None"),
        (label_map_util.get_label_map_dict, (INDEX,), "`label_map_path_or_proto` .* a dict"),
        (label_map_util.convert_label_map_to_categories, ("a.pbtxt", 2), "load_labelmap"),
        (label_map_util.convert_label_map_to_categories, (None, "2"), "`max_num_classes`"),
        (label_map_util.get_max_label_map_index, (INDEX,), "`label_map` .* a dict"),
        (label_map_util.create_category_index, (INDEX,), "`categories` .* a dict"),
        (CocoDetectionEvaluator, (INDEX,), "`categories` .* a dict"),
        (config_util.save_pipeline_config, ({}, "out"), "create_pipeline_proto_from_configs"),
        (config_util.create_pipeline_proto_from_configs, (PIPELINE,), "`configs`"),
        (config_util.get_number_of_classes, (PIPELINE,), r"configs\['model'\]"),
        (config_util.get_configs_from_pipeline_file, ("a", {"b": 1}), "`config_override`"),
        (config_util.merge_external_params_with_configs, ({}, {"batch_size": 1}), "kwargs_dict="),
        (dataset_util.bytes_feature, ("cat",), r"a str.\n.*\.encode"),
        (dataset_util.bytes_list_feature, (["cat"],), r"a list of str.\n.*\.encode"),
        (dataset_util.bytes_list_feature, (b"cat",), "call `bytes_feature`"),
        (dataset_util.int64_feature, ([1, 2],), "call `int64_list_feature`"),
        (dataset_util.int64_list_feature, (1,), "call `int64_feature`"),
        (dataset_util.float_list_feature, (["a"],), "a list of float, but it is a list of str"),
        (dataset_util.recursive_parse_xml_to_dict, ("<a/>",), "fromstring"),
        (np_box_ops.iou, (BOXES, BOXES[0]), r"`boxes2` .* with shape \[4\]"),
    ],
)
def test_utilities_name_a_wrong_argument(function, arguments, expected):
    with pytest.raises(TypeError, match=expected):
        function(*arguments)


def test_boxes_of_unsigned_pixels_that_lie_apart_do_not_overlap():
    boxes = np.array([[0, 0, 2, 2], [5, 5, 7, 7]], np.uint16)
    assert np_box_ops.iou(boxes, boxes.tolist()).tolist() == [[1, 0], [0, 1]]
