import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.compat.adapters import detector_of
from object_detection.config import catalogue
from object_detection.engine.training import variable_groups

IMAGES = tf.random.stateless_uniform([2, 64, 64, 3], [1, 2], 0, 255)
MAPS = {"ssd": "feature_maps", "faster_rcnn": "feature_maps", "center_net": "extracted_features"}


def built(family, is_training=True):
    model = model_builder.build(testing.tiny_model_config(family), is_training)
    model.provide_groundtruth([tf.constant([[0.1, 0.1, 0.6, 0.6]])] * 2, [tf.one_hot([1], 3)] * 2)
    return model


def moved_by(model, call):
    """The variables, which can only be batch norm statistics, that `call` changes."""
    before = [(variable, variable.numpy()) for variable in model.variables]
    call()
    return ids(variable for variable, value in before if (variable.numpy() != value).any())


def ids(variables):
    return set(map(id, variables))


def test_the_published_fpnlite_freezes_to_the_established_counts():
    model = model_builder.build(catalogue.find("ssd_mobilenet_v2_fpnlite").config().model, True)
    extractor, counts = model._feature_extractor, []
    for part, value in [(extractor.classification_backbone, False), (extractor, True)] * 2:
        part.trainable = value
        counts.append((len(model.trainable_variables), len(extractor.trainable_variables)))
    assert counts == [(76, 22), (232, 178)] * 2
    extractor.trainable = False
    assert (len(model.trainable_variables), len(model.variables)) == (54, 384)
    assert not extractor.trainable and model._box_predictor.trainable
    # A run that thaws them later needs their moving averages.
    assert len(variable_groups.averaged_variables(detector_of(model))) == 232


@pytest.mark.parametrize("family", [*MAPS, "yolo"])
def test_a_frozen_extractor_neither_trains_nor_moves_its_statistics(family):
    model = built(family)
    inputs, own = model.preprocess(IMAGES), ids(detector_of(model).extractor.variables)
    everything = ids(model.trainable_variables)
    assert moved_by(model, lambda: model.predict(*inputs)) & own

    model.feature_extractor.trainable = False
    assert model.trainable_variables and not ids(model.trainable_variables) & own
    assert ids(detector_of(model).trainable_variables) == ids(model.trainable_variables)
    assert not moved_by(model, lambda: model.predict(*inputs)) & own

    model.trainable = True
    assert ids(model.trainable_variables) == everything
    model.trainable = False
    assert not model.trainable_variables and not moved_by(model, lambda: model.predict(*inputs))


@pytest.mark.parametrize("family", MAPS)
def test_calling_the_extractor_gives_the_maps_that_the_heads_read(family):
    model = built(family, is_training=False)
    inputs, shapes = model.preprocess(IMAGES)
    np.testing.assert_allclose(model.feature_extractor.preprocess(IMAGES), inputs, atol=1e-4)
    maps, expected = model.feature_extractor(inputs), model.predict(inputs, shapes)[MAPS[family]]
    for found, wanted in zip(maps, expected, strict=True):
        np.testing.assert_array_equal(found, wanted)
    if family == "center_net":
        extractor = model.feature_extractor
        assert (extractor.out_stride, extractor.num_feature_outputs) == (4, len(maps))
        assert not hasattr(model, "anchors")


def test_a_training_extractor_can_be_called_as_for_inference():
    model = built("ssd")
    assert not moved_by(model, lambda: model.feature_extractor(IMAGES, training=False))
    assert moved_by(model, lambda: model.feature_extractor(IMAGES))


@pytest.mark.parametrize(
    ("family", "count", "first"),
    [
        # 8x8 cells of two anchors. The first has a side of 2.2 cells, around the cell's centre.
        ("ssd", 128, np.array([4, 4, 17.6, 17.6]) / 64),
        # 16x16 cells. A side of 17.6 pixels around (2, 2) is clipped to 10.8.
        ("faster_rcnn", 512, [5.4, 5.4, 10.8, 10.8]),
    ],
)
def test_the_anchors_are_those_of_the_last_prediction(family, count, first, tmp_path):
    model = built(family, is_training=False)
    with pytest.raises(RuntimeError, match=r"model\.predict"):
        model.anchors.get()
    assert not hasattr(model, "anchors")
    keys = dict(tf.train.list_variables(tf.train.Checkpoint(model).write(f"{tmp_path}/a")))

    predictions = model.predict(*model.preprocess(IMAGES))
    np.testing.assert_array_equal(model.anchors.get(), predictions["anchors"])
    assert model.anchors.num_boxes() == model.anchors.num_boxes_static() == count
    centred = np.array(model.anchors.get_center_coordinates_and_sizes())
    np.testing.assert_allclose(centred[:, 0], first, atol=1e-5)
    assert dict(tf.train.list_variables(tf.train.Checkpoint(model).write(f"{tmp_path}/b"))) == keys
