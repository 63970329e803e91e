import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.checkpoints import matching, restoring


def config_with(changes="", task=""):
    config = testing.tiny_model_config("center_net_keypoints")
    text_format.Merge(task, config.center_net.keypoint_estimation_task[0])
    text_format.Merge(changes, config.center_net)
    return config


def build(extractor, settings=""):
    changes = f'feature_extractor {{ type: "{extractor}" depth_multiplier: 0.1 {settings} }}'
    return model_builder.build(config_with(changes), False)


@pytest.mark.parametrize(
    ("extractor", "path", "shape", "cells"),
    [
        (
            "hourglass_20",
            "_network/hourglass_network/0/inner_block/0/decoder_block/1/skip/conv/kernel",
            (1, 1, 144, 96),
            (10, 13),
        ),
        ("resnet_v1_18_fpn", "_base_model/#6/kernel", (1, 1, 64, 64), (10, 13)),
        ("resnet_v1_50_fpn", "_base_model/#90/kernel", (1, 1, 1024, 2048), (10, 13)),
        ("resnet_v2_50", "_base_model/#87/kernel", (1, 1, 1024, 2048), (16, 16)),
        ("mobilenet_v2", "_network/#7/kernel", (3, 3, 128, 128), (16, 16)),
        (
            "mobilenet_v2_fpn_sep_conv",
            "_feature_extractor_model/#3/pointwise_kernel",
            (1, 1, 64, 32),
            (10, 13),
        ),
    ],
)
def test_extractors_have_the_published_keys_and_take_any_size(extractor, path, shape, cells):
    model = build(extractor, 'upsampling_interpolation: "bilinear"')
    variables = matching.variables_by_path(tf.train.Checkpoint(model=model))
    path = "model/_feature_extractor/" + path.replace("#", "layer_with_weights-")
    assert variables[path].shape == shape
    assert "model/_prediction_head_dict/box/scale/0/layer_with_weights-1/bias" in variables
    (heatmap,) = model.predict(tf.zeros([1, 37, 50, 3]), None)["object_center"]
    assert heatmap.shape == (1, *cells, 3)
    np.testing.assert_allclose(heatmap, -2.19, 1e-6)


@pytest.mark.parametrize(
    ("extractor", "pixel", "padding"),
    [
        ("hourglass_10", [10, 5, 0], [-5, -5, -5]),
        ("mobilenet_v2", np.array([10, 5, 0]) / 127.5 - 1, [-5 / 127.5 - 1] * 3),
        ("resnet_v1_34_fpn", [-103.939, -111.779, -113.68], [-108.939, -121.779, -128.68]),
    ],
)
def test_images_are_padded_and_then_normalised(extractor, pixel, padding):
    config = config_with(f"""
      feature_extractor {{
        type: "{extractor}" bgr_ordering: true channel_means: [10, 10, 10] channel_stds: [2, 2, 2]
      }}
      image_resizer {{ pad_to_multiple_resizer {{ multiple: 2 }} }}""")
    images, _ = model_builder.build_preprocessor(config)(tf.constant([[[[10.0, 20, 30]]]]))
    np.testing.assert_allclose(images[0, 0], [pixel, padding], 1e-5)


def test_checkpoints_of_a_backbone_and_of_the_other_pyramid(tmp_path):
    plain = build("mobilenet_v2_fpn_sep_conv", "use_separable_conv: false")
    separable = build("mobilenet_v2_fpn_sep_conv")
    whole = tf.train.Checkpoint(model=plain).write(str(tmp_path / "whole"))
    with pytest.raises(ValueError, match="set `use_separable_conv: false`"):
        restoring.fine_tune(separable, whole, "detection")

    backbone = tf.train.Checkpoint(feature_extractor=plain._feature_extractor._base_model)
    report = restoring.fine_tune(
        separable, backbone.write(str(tmp_path / "part")), "classification"
    )
    assert report.restored == {"backbone": 260}
    np.testing.assert_array_equal(separable.variables[0], plain.variables[0])
    with pytest.raises(ValueError, match="no classification backbone"):
        build("hourglass_10").restore_from_objects("classification")


def test_two_tasks_fill_the_keypoints_of_their_own_class(tmp_path):
    (tmp_path / "map.pbtxt").write_text("""
      item { id: 1 name: "triangle" keypoints { id: 2 label: "a" } keypoints { id: 0 label: "b" } }
      item { id: 3 name: "square" keypoints { id: 1 label: "c" } }""")
    config = config_with("object_center_params { max_box_predictions: 3 }")
    net = config.center_net
    net.keypoint_label_map_path = str(tmp_path / "map.pbtxt")
    second = net.keypoint_estimation_task.add()
    second.CopyFrom(net.keypoint_estimation_task[0])
    second.task_name, second.keypoint_class_name = "other pose", "square"
    model = model_builder.build(config, False)
    predictions = model.predict(tf.zeros([1, 4, 4, 3]), None)
    predictions["object_center"] = [tf.constant([[[[3.0, 2, 1]]]])]
    predictions["shape/keypoint/regression"] = [tf.constant([[[[5.0, 5, 6, 6]]]])]
    predictions["other pose/keypoint/regression"] = [tf.constant([[[[7.0, 7]]]])]
    points = model.postprocess(predictions, None)["detection_keypoints"]
    np.testing.assert_array_equal(points[0, ..., 0], [[6, 0, 5], [0, 0, 0], [0, 7, 0]])

    second.keypoint_class_name = "triangle"
    with pytest.raises(ValueError, match="same name or class"):
        model_builder.build(config, False)


@pytest.mark.parametrize(
    ("changes", "task", "message"),
    [
        ("deepmac_mask_estimation {}", "", "DeepMAC"),
        ("densepose_estimation_task {}", "", "DensePose"),
        ("track_estimation_task {}", "", "tracking"),
        ("temporal_offset_task {}", "", "tracking"),
        ('feature_extractor { type: "hourglass104" }', "", "hourglass_104"),
        ("feature_extractor { channel_means: [1, 2] }", "", "2 values for 3 channels"),
        ("feature_extractor { channel_stds: [1, 0, 1] }", "", r"channel_stds\[1\]: The value is 0"),
        ("object_center_params { max_box_predictions: 0 }", "", "max_box_predictions"),
        ("object_center_params { center_head_params { num_filters: 8 } }", "", r"\[32, 8\]"),
        ("object_center_params { keypoint_weights_for_center: 1 }", "", "no object_detection_task"),
        ("object_detection_task { localization_loss { weighted_giou {} } }", "", "compares boxes"),
        ('keypoint_label_map_path: ""', "", "keypoint_label_map_path"),
        ("", 'keypoint_class_name: "cat"', "no class 'cat'"),
        ("num_classes: 1", 'keypoint_class_name: "square"', "num_classes is 1"),
        ("", 'candidate_ranking_mode: "min_dist"', "min_distance"),
        ("", 'candidate_ranking_mode: "gaussian_weighted_const"', "argmax_postprocessing: true"),
    ],
)
def test_a_bad_config_is_named(changes, task, message):
    with pytest.raises(ValueError, match=message):
        model_builder.build(config_with(changes, task), True)


def test_ground_truth_must_have_the_keypoints_of_the_label_map():
    model = model_builder.build(config_with(), True)
    predictions = model.predict(tf.zeros([1, 8, 8, 3]), None)
    objects = ([[[0.0, 0, 1, 1]]], [[[1.0, 0, 0]]])
    model.provide_groundtruth(*objects)
    with pytest.raises(RuntimeError, match="Set `num_keypoints`"):
        model.loss(predictions, None)
    model.provide_groundtruth(*objects, groundtruth_keypoints_list=[tf.zeros([1, 2, 2])])
    with pytest.raises(ValueError, match="id 2, but objects have 2 keypoints"):
        model.loss(predictions, None)
