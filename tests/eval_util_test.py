import json

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from pycocotools import mask as coco_mask

from object_detection import eval_util, model_lib, model_lib_v2, testing
from object_detection.builders import model_builder
from object_detection.config.support import METRICS
from object_detection.protos import eval_pb2
from object_detection.utils import visualization_utils

CATEGORIES = [
    {"id": 1, "name": "cat", "keypoints": {"nose": 0, "tail": 1}},
    {"id": 2, "name": "dog"},
]
KEYPOINTS = 'parameterized_metric { coco_keypoint_metrics { class_label: "%s" } }'


def config(text):
    return text_format.Parse(text, eval_pb2.EvalConfig())


def batch():
    """Two copies of a 100x200 image, in the upper half of an 8x8 input, with one key.

    A cat fills its left half, and is found. A row of padding follows both lists.
    """
    mask = np.zeros((2, 8, 8), np.float32)
    mask[0, :4, :4] = 1
    features = {
        "image": np.zeros((8, 8, 3), np.float32),
        "original_image": np.full((8, 8, 3), 50, np.uint8),
        "true_image_shape": [4, 8, 3],
        "original_image_spatial_shape": [100, 200],
        "hash": 7,
    }
    labels = {
        "num_groundtruth_boxes": 1,
        "groundtruth_boxes": [[0, 0, 0.5, 0.5], [0, 0, 0, 0]],
        "groundtruth_classes": [[1.0, 0], [0, 0]],
        "groundtruth_area": [5000.0, 0],
        "groundtruth_instance_masks": mask,
        "groundtruth_keypoints": [[[0.25, 0.25], [0.5, 0.5]], [[0, 0], [0, 0]]],
        "groundtruth_keypoint_visibilities": [[True, False], [False, False]],
        "groundtruth_labeled_classes": [1.0, 0],
    }
    detections = {
        "num_detections": 1.0,
        "detection_boxes": [[0, 0, 1, 0.5], [0, 0.5, 1, 1]],
        "detection_classes": [0.0, 0],
        "detection_scores": [0.75, 0.875],
        "detection_masks": np.ones((2, 3, 3), np.float32),
        "detection_keypoints": [[[0.5, 0.25], [0, 0]], [[0, 0], [0, 0]]],
    }
    return [
        {key: tf.stack([tf.constant(value)] * 2) for key, value in tensors.items()}
        for tensors in (detections, labels, features)
    ]


@pytest.fixture(scope="module")
def eval_dict():
    return model_lib_v2.prepare_eval_dict(*batch())[0]


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function])
def test_an_eval_dict_is_in_pixels_of_the_decoded_image(wrap):
    eval_dict, classless = wrap(model_lib_v2.prepare_eval_dict)(*batch())
    image = {key: value.numpy()[1] for key, value in eval_dict.items()}
    assert not classless
    for prefix, masks in (("groundtruth", "instance_masks"), ("detection", "masks")):
        assert image[f"{prefix}_boxes"][0].tolist() == [0, 0, 100, 100]
        assert image[f"{prefix}_classes"][0] == 1
        assert image[f"{prefix}_keypoints"][0, 0].tolist() == [50, 50]
        mask = image[f"{prefix}_{masks}"][0]
        assert (mask.dtype, mask.shape) == (np.uint8, (100, 200))
        assert mask[:, :100].all() and not mask[:, 100:].any()
    assert image["groundtruth_labeled_classes"].tolist() == [0, 1, 0]
    assert image["detection_keypoint_scores"].tolist() == [[1, 1], [1, 1]]  # The model gave none.


def test_detections_without_classes_put_everything_in_class_one():
    detections, labels, features = batch()
    del detections["detection_classes"]
    labels["groundtruth_classes"] = labels["groundtruth_classes"][..., ::-1]
    eval_dict, classless = model_lib_v2.prepare_eval_dict(detections, labels, features)
    assert classless
    assert np.all(eval_dict["groundtruth_classes"] == 1)
    assert np.all(eval_dict["detection_classes"] == 1)


def test_an_object_of_a_class_that_the_model_lacks_is_not_put_in_the_first():
    detections, labels, features = batch()
    labels["groundtruth_classes"] *= 0
    eval_dict, _ = model_lib_v2.prepare_eval_dict(detections, labels, features)
    assert eval_dict["groundtruth_classes"][0, 0] == 0


def test_a_result_dict_can_stay_relative_and_needs_counts():
    detections, labels, features = batch()
    truth = {"groundtruth_boxes": labels["groundtruth_boxes"], "groundtruth_classes": [[2, 0]] * 2}
    arguments = (features["original_image"], features["hash"], detections, truth)
    shapes = features["true_image_shape"]
    result = eval_util.result_dict_for_batched_example(
        *arguments, true_image_shapes=shapes, max_gt_boxes=[1, 1], label_id_offset=0
    )
    assert result["groundtruth_boxes"][0, 0].numpy().tolist() == [0, 0, 1, 0.5]
    assert result["detection_classes"][0, 0] == 0
    assert not eval_util.has_densepose(result)
    assert eval_util.has_densepose(result | {"detection_surface_coords": 0})
    with pytest.raises(ValueError, match="num_groundtruth_boxes"):
        eval_util.result_dict_for_batched_example(*arguments)


@pytest.mark.parametrize(
    ("text", "tag"),
    [
        # The size is the box's 10,000 pixels, not the recorded 5,000.
        ("", "DetectionBoxes_Precision/mAP (large)"),
        ("include_metrics_per_category: true", "DetectionBoxes_PerformanceByCategory/mAP/cat"),
        (
            'metrics_set: "coco_mask_metrics" super_categories { key: "pets" value: "dog, cat" }',
            "DetectionMasks_PerformanceBySuperCategory/pets",
        ),
        ('metrics_set: "pascal_voc_detection_metrics"', "PascalBoxes_Precision/mAP@0.5IOU"),
        (
            'metrics_set: "weighted_pascal_voc_instance_segmentation_metrics"',
            "WeightedPascalMasks_Precision/mAP@0.5IOU",
        ),
        ('metrics_set: "oid_V2_detection_metrics"', "OpenImagesV2_Precision/mAP@0.5IOU"),
        (KEYPOINTS % "cat", "Keypoints_Precision/mAP (medium) ByCategory/cat"),
    ],
)
def test_the_configs_evaluator_scores_a_batch_without_its_padding(eval_dict, text, tag):
    options = eval_util.evaluator_options_from_eval_config(config(text))
    evaluator = eval_util.get_evaluators(config(text), CATEGORIES, options)[-1]
    evaluator.add_eval_dict(eval_dict)
    assert evaluator.evaluate()[tag] == pytest.approx(1)
    # Two more images, again with the same key, in which nothing is found.
    evaluator.add_eval_dict(eval_dict | {"num_detections": [0, 0]})
    assert evaluator.evaluate()[tag] == pytest.approx(0.5, abs=0.005)


def test_every_metric_of_the_library_has_an_evaluator():
    assert set(eval_util.EVAL_METRICS_CLASS_DICT) == set(METRICS) - {"coco_keypoint_metrics"}


def test_options_go_by_metric_set():
    sets = f"metrics_set: {['coco_detection_metrics', 'coco_mask_metrics', 'other']}"
    assert eval_util.evaluator_options_from_eval_config(config("")) == {}
    assert eval_util.evaluator_options_from_eval_config(
        config(f"{sets} skip_predictions_for_unlabeled_class: true")
    ) == {
        "coco_detection_metrics": {
            "include_metrics_per_category": False,
            "skip_predictions_for_unlabeled_class": True,
        },
        "coco_mask_metrics": {"include_metrics_per_category": False},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [('metrics_set: "coco"', "Unknown metric"), (KEYPOINTS % "dog", "Those that have: 'cat'")],
)
def test_a_metric_that_cannot_be_made_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        eval_util.get_evaluators(config(text), CATEGORIES)


def test_one_image_needs_no_batch_axis_and_a_tuple_is_refused(eval_dict):
    (evaluator,) = eval_util.get_evaluators(config(""), CATEGORIES)
    evaluator.add_eval_dict({key: value[0] for key, value in eval_dict.items()})
    assert evaluator.evaluate()["DetectionBoxes_Recall/AR@1"] == 1
    with pytest.raises(ValueError, match="first of the two"):
        evaluator.add_eval_dict((eval_dict, False))


def test_detections_are_dumped_in_cocos_format(eval_dict, tmp_path):
    text = f'metrics_set: ["coco_detection_metrics", "coco_mask_metrics"] {KEYPOINTS % "cat"}'
    dumps = []
    for evaluator in eval_util.get_evaluators(config(text), CATEGORIES):
        evaluator.add_eval_dict(eval_dict | {"detection_boxes": [[[1, 2, 11, 32]] * 2] * 2})
        evaluator.dump_detections_to_json_file(tmp_path / "found.json")
        dumps.append(json.loads((tmp_path / "found.json").read_text()))
    boxes, masks, points = dumps
    assert boxes == [{"image_id": 7, "category_id": 1, "bbox": [2, 1, 30, 10], "score": 0.75}] * 2
    assert coco_mask.toBbox(masks[0]["segmentation"]).tolist() == [0, 0, 100, 100]
    assert points[0]["keypoints"] == [50, 50, 2, 0, 0, 2]


@pytest.mark.parametrize("wrap", [lambda function: function, tf.function])
def test_detections_are_drawn_beside_the_objects(eval_dict, wrap):
    def draw(tensors):
        return visualization_utils.draw_side_by_side_evaluation_image(
            tensors, {1: CATEGORIES[0]}, min_score_thresh=0.8, use_normalized_coordinates=False
        )

    _, picture = wrap(draw)(eval_dict)
    assert picture.shape == (1, 100, 400, 3)
    # Only the second detection, on the right, passes the threshold. The cat is on the left.
    tinted = picture.numpy()[0, 80, 25::100] != 50
    assert tinted.any(axis=1).tolist() == [False, True, True, False]


def test_unstacking_drops_the_rows_that_are_padding():
    _, labels, features = batch()
    lists = model_lib.unstack_batch(labels)
    assert [boxes.numpy().tolist() for boxes in lists["groundtruth_boxes"]] == [
        [[0, 0, 0.5, 0.5]]
    ] * 2
    assert lists["groundtruth_instance_masks"][1].shape == (1, 8, 8)
    assert lists["groundtruth_labeled_classes"][1].shape == (2,)
    assert model_lib.unstack_batch(labels, False)["groundtruth_boxes"][0].shape == (2, 4)
    with pytest.raises(ValueError, match="num_groundtruth_boxes"):
        model_lib.unstack_batch(features)


def test_labels_reach_a_model_under_its_own_names():
    model = model_builder.build(testing.tiny_model_config("yolo"), is_training=False)
    lists = model_lib.unstack_batch(batch()[1])
    model_lib.provide_groundtruth(model, lists, training_step=5)
    assert model.training_step == 5
    for field, key in {
        "boxes": "groundtruth_boxes",
        "masks": "groundtruth_instance_masks",
        "keypoint_visibilities": "groundtruth_keypoint_visibilities",
        "groundtruth_area": "groundtruth_area",
        "groundtruth_labeled_classes": "groundtruth_labeled_classes",
    }.items():
        assert model.groundtruth_lists(field) is lists[key]


def test_both_modules_share_one_map_of_builders():
    assert model_lib.MODEL_BUILD_UTIL_MAP is model_lib_v2.MODEL_BUILD_UTIL_MAP
