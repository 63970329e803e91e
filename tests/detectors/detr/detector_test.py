import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.checkpoints import architectures, matching
from object_detection.compat import adapters
from object_detection.core.detector import Mode
from object_detection.core.errors import InputError
from object_detection.core.types import GroundTruth, Inputs
from object_detection.detectors.detr.detector import QueryPredictions

TITLES = {"detr": "DETR", "d_fine": "D-FINE", "rf_detr": "RF-DETR"}
IMAGES = tf.random.stateless_uniform([2, 64, 64, 3], [1, 2], -1, 1)
SHAPES = tf.constant([[64, 64, 3], [32, 48, 3]])


def config_of(name, changes=""):
    config = testing.tiny_model_config(name)
    text_format.Merge(changes, config.detr)
    return config


def built(name, changes=""):
    return adapters.detector_of(model_builder.build(config_of(name, changes), is_training=True))


@pytest.mark.parametrize("name", TITLES)
def test_it_keeps_the_contract_and_its_checkpoints_say_what_it_is(name):
    model = model_builder.build(config_of(name), is_training=True)
    testing.check_detection_model(lambda: model)
    paths = matching.variables_by_path(tf.train.Checkpoint(model=model))
    shapes = {path: tuple(variable.shape) for path, variable in paths.items()}
    assert architectures.describe(shapes).split()[0] == TITLES[name]
    assert architectures.class_count(shapes) == 3
    kept = matching.variables_by_path(tf.train.Checkpoint(**model.restore_from_objects()))
    assert {architectures.part_of(path) for path in paths.keys() - kept.keys()} == {"class head"}


def detections(detector, logits):
    boxes = [[0.5, 0.25, 0.5, 0.25], [0.125, 0.125, 0.5, 0.125]]  # Centre x and y, width, height.
    predictions = QueryPredictions(IMAGES[:1], tf.constant([logits]), tf.constant([boxes]), None)
    found = detector.detect(predictions, tf.constant([[32, 64, 3]]))
    return found.scores[0].numpy(), found.classes[0].numpy().tolist(), found.boxes[0].numpy()


def test_detr_gives_each_querys_best_class_in_the_frame_of_the_unpadded_image():
    logits = np.log([[0.7, 0.05, 0.05, 0.2], [0.1, 0.2, 0.6, 0.1]]).tolist()
    scores, classes, boxes = detections(built("detr"), logits)
    assert classes == [1, 2] and scores == pytest.approx([0.6, 0.2])
    assert boxes.tolist() == [[0.0625, 0, 0.1875, 0.375], [0.125, 0.25, 0.375, 0.75]]


def test_d_fine_gives_the_best_pairs_and_its_frame_includes_the_padding():
    logits = [[2.0, -9, 1], [-9, 0, -9]]
    scores, classes, boxes = detections(built("d_fine", "max_detections: 3"), logits)
    assert classes == [0, 2, 1] and scores == pytest.approx([0.8808, 0.7311, 0.5], abs=1e-4)
    assert boxes.tolist() == [[0.25, 0.25, 0.75, 0.75]] * 2 + [[0.125, 0, 0.375, 0.375]]


@pytest.mark.parametrize("name", ["detr", "rf_detr"])
def test_the_transformer_is_blind_to_the_cells_of_padding(name):
    detector = built(name)
    (x,) = detector.extractor(IMAGES, Mode())
    spoiled = x.numpy()
    spoiled[1, x.shape[1] // 2 :] = spoiled[1, :, x.shape[2] * 3 // 4 :] = 9
    extent = detector._extent(IMAGES, SHAPES)
    found, expected = (
        detector.transformer([tf.constant(each)], extent, Mode(), None).decoder
        for each in (spoiled, x)
    )
    np.testing.assert_allclose(found.logits, expected.logits, atol=1e-5)
    np.testing.assert_allclose(found.boxes, expected.boxes, atol=1e-5)


def test_denoising_queries_learn_without_telling_the_others_the_answers():
    detector, inputs = built("d_fine"), Inputs(IMAGES, SHAPES)
    truth = GroundTruth(
        boxes=tf.constant([[[0.1, 0.1, 0.4, 0.5]]] * 2),
        classes=tf.one_hot([[0], [2]], 3),
        weights=tf.ones([2, 1]),
        count=tf.constant([1, 1]),
    )
    mode = Mode(training=True, seed=tf.constant([1, 2], tf.int64))
    with tf.GradientTape() as tape:
        told = detector.predict(inputs, mode, truth)
        loss = detector.losses(told, SHAPES, truth, mode)["Loss/denoising_loss"]
    assert tf.norm(tape.gradient(loss, detector.transformer.labels.kernel)) > 0
    np.testing.assert_allclose(told.logits, detector.predict(inputs, mode).logits, atol=1e-4)


@pytest.mark.parametrize(("name", "cells"), [("d_fine", 4 * 6 + 2 * 3), ("rf_detr", 6 * 10)])
def test_an_odd_small_input_is_padded_and_has_a_query_for_each_cell(name, cells):
    resizer = "image_resizer { fixed_shape_resizer { height: 40 width: 70 } }"
    detector = built(name, f"num_queries: 300 {resizer}")
    assert detector.predict(detector.preprocess(IMAGES)).boxes.shape == (2, cells, 4)


def test_detr_pads_an_odd_input_to_the_windows_of_dinov2():
    config = config_of("detr", "image_resizer { fixed_shape_resizer { height: 40 width: 70 } }")
    config.detr.feature_extractor.CopyFrom(config_of("rf_detr").detr.feature_extractor)
    detector = adapters.detector_of(model_builder.build(config, is_training=False))
    (cells,) = detector.extractor(detector.preprocess(IMAGES).images, Mode())
    assert cells.shape[1:3] == (6, 10)


@pytest.mark.parametrize(
    ("name", "changes", "place"),
    [
        ("detr", "decoder { num_heads: 3 }", "decoder.num_heads"),
        ("detr", "decoder { dropout: 1 }", "decoder.dropout"),
        ("detr", "feature_extractor { resnet { stage_blocks: 1 } }", "resnet.stage_blocks"),
        ("detr", 'feature_extractor { type: "mobilenet_v2" }', "feature_extractor.resnet"),
        ("detr", "feature_extractor { channel_means: [1, 2] }", "channel_means"),
        ("d_fine", "d_fine { num_bins: 7 }", "d_fine.num_bins"),
        ("d_fine", "d_fine { sampling_points: [1, 1, 1] }", "d_fine.sampling_points"),
        ("rf_detr", "feature_extractor { dinov2 { output_layers: 3 } }", "dinov2.output_layers"),
    ],
)
def test_a_fault_in_the_config_is_refused_at_its_place(name, changes, place):
    with pytest.raises(InputError, match=rf"^model\.detr\.\S*{place}: "):
        built(name, changes)


def test_deformable_attention_needs_one_input_size():
    config = config_of("d_fine")
    config.detr.image_resizer.keep_aspect_ratio_resizer.SetInParent()
    with pytest.raises(InputError, match="one input size"):
        model_builder.build(config, is_training=False)
