"""Losses and detections for head outputs that are written by hand, on a grid of 16 x 16."""

from math import exp, log

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from google.protobuf import text_format

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.detectors.centernet import snapping
from object_detection.meta_architectures.center_net_meta_arch import CenterNetFeatureExtractor

WHOLE = [[64, 64, 3]]
BOX = np.array([2, 1.5, 12.5, 11.5], np.float32)  # In cells. Its centre is (7.25, 6.5).
POINTS = np.array([[3.5, 6.25], [np.nan, np.nan], [9, 9]], np.float32)
HEATMAP, OFFSET, REGRESSION, DEPTH = (
    f"shape/keypoint/{part}" for part in ("heatmap", "offset", "regression", "depth")
)
MASKS = "mask_estimation_task { classification_loss { weighted_sigmoid {} } %s }"


class Pixels(CenterNetFeatureExtractor):
    out_stride, num_feature_outputs = 4, 1

    def call(self, images):
        return [tf_keras.layers.AveragePooling2D(4)(images)]


@pytest.fixture(autouse=True)
def pixels(monkeypatch):
    monkeypatch.setitem(model_builder.CENTER_NET_EXTRACTOR_FUNCTION_MAP, "pixels", Pixels)


def model_and_maps(changes="", task="", boxes=True):
    """A model of two classes, the first with three keypoints, and maps of zeros to fill in."""
    config = testing.tiny_model_config("center_net_keypoints", num_classes=2)
    net = config.center_net
    text_format.Merge(f'feature_extractor {{ type: "pixels" }} {changes}', net)
    text_format.Merge(f"offset_peak_radius: 0 {task}", net.keypoint_estimation_task[0])
    if not boxes:
        net.ClearField("object_detection_task")
    model = model_builder.build(config, False)
    predicted = model.predict(tf.zeros([1, 64, 64, 3]), WHOLE)
    del predicted["preprocessed_inputs"], predicted["extracted_features"]
    return model, {name: np.zeros(row[0].shape[1:], np.float32) for name, row in predicted.items()}


def as_predictions(maps):
    rows = {name: [tf.constant(x[None])] for name, x in maps.items()}
    return {"preprocessed_inputs": tf.zeros([1, 64, 64, 3]), **rows}


def losses_of(model, maps, shapes=WHOLE, classes=(1.0, 0.0), **extras):
    extras = {f"groundtruth_{name}": [tf.constant(v, tf.float32)] for name, v in extras.items()}
    model.provide_groundtruth(
        [BOX[None] / 16], [[classes]], groundtruth_keypoints_list=[POINTS[None] / 16], **extras
    )
    losses = model.loss(as_predictions(maps), shapes)
    return {name.removeprefix("Loss/"): float(loss) for name, loss in losses.items()}


def peak(row, column, sigma=5 / 6):
    y, x = np.mgrid[:16, :16]
    return np.exp(-((y - row) ** 2 + (x - column) ** 2) / (2 * sigma**2))


def focal_at_one_half(targets):
    return log(2) / 4 * np.where(targets == 1, 1, (1 - targets) ** 4)


def test_box_losses_are_read_at_the_centre_cell():
    model, maps = model_and_maps("object_detection_task { task_loss_weight: 2 }")
    maps["box/scale"][7, 6], maps["box/offset"][7, 6] = (10, 12), (1, 0.5)
    got = losses_of(model, maps, weights_list=[0.5])
    assert got["box/scale"] == pytest.approx(2 * 0.1 * 0.5 * (0.5 + 2))
    assert got["box/offset"] == pytest.approx(2 * 0.5 * 0.75)


def test_the_centre_loss_leaves_out_padding_and_classes_that_were_not_labelled():
    model, maps = model_and_maps("object_center_params { use_labeled_classes: true }")
    own, other = focal_at_one_half(peak(7, 6)), focal_at_one_half(np.zeros([16, 16]))
    assert losses_of(model, maps)["object_center"] == pytest.approx((own + other).sum(), 1e-5)
    got = losses_of(model, maps, [[33, 64, 3]], labeled_classes=[1, 0])
    assert got["object_center"] == pytest.approx(own[:9].sum(), 1e-5)


def test_keypoint_losses():
    model, maps = model_and_maps(task='keypoint_label_to_std { key: "right" value: 2 }')
    maps[OFFSET][3, 6, :2], maps[REGRESSION][7, 6, 4:] = (0.5, 1), (2, 2)
    got = losses_of(model, maps)
    outside_the_box = 256 - 11 * 10  # Only there is the unlabelled keypoint known to be absent.
    cells = focal_at_one_half(peak(3, 6)).sum() + focal_at_one_half(peak(9, 9, 5 / 3)).sum()
    assert got[HEATMAP] == pytest.approx((cells + outside_the_box * log(2) / 4) / 2, 1e-5)
    assert got[OFFSET] == pytest.approx(0.75 / 2)
    assert got[REGRESSION] == pytest.approx(0.1 * (3.5 + 0.25 + 1) / 2)
    of_another_class = losses_of(model, maps, classes=(0.0, 1.0))
    assert of_another_class[OFFSET] == of_another_class[REGRESSION] == 0


def test_offsets_and_depths_train_around_their_keypoints():
    model, maps = model_and_maps(task="offset_peak_radius: 1 predict_depth: true")
    depths = {"keypoint_depths_list": [[2, 7, 4]], "keypoint_depth_weights_list": [[1, 1, 0.5]]}
    got = losses_of(model, maps, **depths)
    first, second = 0.75 + 1.75 + 0.75 + 1.75 + 1.25, 4 * 1
    assert got[OFFSET] == pytest.approx((first + second) / 10)
    assert got[DEPTH] == pytest.approx((2 + 4 * 0.5) / 1.5)


def test_keypoints_can_place_the_centre():
    changes = "object_center_params { keypoint_weights_for_center: [1, 5, 3] }"
    model, maps = model_and_maps(changes, boxes=False)
    # The mean is (7.625, 8.3125), and the points span 5.5 x 2.75 cells: a radius of 1.
    expected = focal_at_one_half(np.stack([peak(7, 8, 0.5), np.zeros([16, 16])])).sum()
    assert losses_of(model, maps)["object_center"] == pytest.approx(expected, 1e-5)


def test_the_mask_loss_is_a_weighted_mean_over_cells():
    model, maps = model_and_maps(MASKS % "")
    maps["segmentation/heatmap"][:] = (2, -30)
    mask = np.zeros([1, 64, 64])
    mask[:, 8:16, 8:16] = 1  # Four cells.
    hit, miss = log(1 + exp(-2)), log(1 + exp(2))
    got = losses_of(model, maps, masks_list=mask)["segmentation/heatmap"]
    assert got == pytest.approx((4 * hit + 252 * miss) / 256, 1e-5)
    got = losses_of(model, maps, masks_list=mask, mask_weights_list=[0])["segmentation/heatmap"]
    assert got == pytest.approx(miss, 1e-5)


def scene(*args, **options):
    """An object of each class. The first has a near peak, a far peak and no peak for its points."""
    model, maps = model_and_maps(*args, **options)
    maps["object_center"][:] = maps[HEATMAP][:] = -200
    maps["object_center"][4, 6, 0], maps["object_center"][4, 7, 0] = log(4), 1
    maps["object_center"][5, 6, 1] = 0
    if "box/scale" in maps:
        maps["box/scale"][4, 6], maps["box/offset"][4, 6] = (10, 4), (0.5, 0)
        maps["box/scale"][5, 6] = (9, 4)
    maps[REGRESSION][4, 6] = (-2, 0, 0, 1, 0, -8)
    maps[HEATMAP][1, 6, 0], maps[HEATMAP][9, 7, 1] = log(9), 3
    maps[OFFSET][1, 6, :2] = (0.25, 0.5)
    return model, maps


def detect(model, maps, shapes=WHOLE):
    return {k: v.numpy()[0] for k, v in model.postprocess(as_predictions(maps), shapes).items()}


def test_peaks_become_boxes_relative_to_the_unpadded_image():
    found = detect(*scene(), [[32, 64, 3]])
    assert found["num_detections"] == 2
    np.testing.assert_allclose(found["detection_scores"], [0.8, 0.5] + [0] * 8, 1e-6)
    np.testing.assert_array_equal(found["detection_classes"][:2], [0, 1])
    np.testing.assert_allclose(found["detection_multiclass_scores"][1], [0, 0.5])
    np.testing.assert_allclose(found["detection_boxes_strided"][0], [0, 4, 9.5, 8])
    np.testing.assert_allclose(found["detection_boxes"][0], [0, 0.25, 1, 0.5])
    assert not found["detection_boxes"][2:].any()
    assert found["detection_classes"].dtype == found["num_detections"].dtype == np.int32


def test_keypoints_snap_only_to_near_peaks():
    model, maps = scene(task="predict_depth: true")
    maps[DEPTH][:] = 5
    found = detect(model, maps)
    np.testing.assert_allclose(found["detection_keypoints"][0] * 16, [[1.25, 6.5], [4, 7], [4, -2]])
    np.testing.assert_allclose(found["detection_keypoint_scores"][0], [0.9, 0.1, 0.1], 1e-6)
    np.testing.assert_array_equal(found["detection_keypoint_depths"][0], [5, 0, 0])
    assert not found["detection_keypoints"][1:].any()


def test_clipping_and_rescoring_reorder_the_detections():
    found = detect(*scene(task="clip_out_of_frame_keypoints: true rescore_instances: true"))
    np.testing.assert_array_equal(found["detection_classes"][:2], [1, 0])
    np.testing.assert_allclose(found["detection_scores"][:2], [0.5, 0.8 * (0.9 + 0.1) / 2], 1e-6)
    np.testing.assert_allclose(found["detection_keypoints"][1, 2], [0.25, 0])
    assert found["detection_keypoint_scores"][1, 2] == 0


def test_without_a_box_task_boxes_enclose_the_keypoints():
    found = detect(*scene(boxes=False))
    np.testing.assert_allclose(found["detection_boxes"][0] * 16, [1.25, -2, 9, 7])
    assert "detection_boxes_strided" not in found


@pytest.mark.parametrize(("agnostic", "count"), [("false", 2), ("true", 1)])
def test_suppression(agnostic, count):
    nms = f"batch_non_max_suppression {{ use_class_agnostic_nms: {agnostic} }}"
    found = detect(*scene(f"post_processing {{ {nms} }}"))
    assert found["num_detections"] == count
    np.testing.assert_allclose(found["detection_keypoints"][0, 0] * 16, [1.25, 6.5])


def test_masks_are_cut_from_the_map_of_their_class():
    model, maps = scene(MASKS % "mask_height: 3 mask_width: 2")
    maps["segmentation/heatmap"][:] = -5
    maps["segmentation/heatmap"][:2, :, 0] = maps["segmentation/heatmap"][:, 6:, 1] = 5
    masks = detect(model, maps)["detection_masks"]
    np.testing.assert_array_equal(masks[:2], [[[1, 1], [0, 0], [0, 0]], [[0, 1]] * 3])


def test_the_predictions_can_be_passed_on():
    model, maps = scene("output_prediction_dict: true")
    found = model.postprocess(as_predictions(maps), WHOLE)
    np.testing.assert_array_equal(found["box/scale"][0][0], maps["box/scale"])


@pytest.mark.parametrize(
    ("snap", "column", "score"),
    [
        (snapping.SnapToPeaks(), 7, 0.3),
        (snapping.SnapToPeaks(threshold=0.5), 4, 0.9),
        (snapping.SnapToPeaks(candidates=1, search_scale=0.1), 6, 0.1),
        (snapping.SnapToPeaks(candidates=1, box_scale=0.3, search_scale=9), 6, 0.1),
        (snapping.SnapToPeaks(snapping.ScoreOverDistance(0.1)), 4, 0.9),
        (snapping.SnapToPeaks(snapping.ScoreOverDistance(-0.06, relative=True)), 7, 0.3),
        (snapping.SnapToPeaks(snapping.GaussianWeighted((0.75,)), 0.05), 7, 0.3 * exp(-1.28)),
        (snapping.SnapToPeaks(snapping.GaussianWeighted((2.4,))), 4, 0.9 * exp(-0.5)),
        (snapping.SnapToMaximum(0.1), 7, 0.3 * exp(-1)),
        (snapping.SnapToMaximum(1), 4, 0.9 * exp(-0.4)),
    ],
)
def test_the_choice_between_a_near_low_peak_and_a_far_high_one(snap, column, score):
    maps = np.zeros([1, 10, 12, 1], np.float32)
    maps[0, 5, 7], maps[0, 5, 4] = 0.3, 0.9
    guess, box = tf.constant([[[[5.0, 6]]]]), tf.constant([[[0.0, 1, 10, 11]]])
    got = snap(guess, box, tf.constant(maps), tf.zeros([1, 10, 12, 2]))
    np.testing.assert_allclose(got.points[0, 0, 0], [5, column])
    assert got.scores[0, 0, 0].numpy() == pytest.approx(score, 1e-5)
