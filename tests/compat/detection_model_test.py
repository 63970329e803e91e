import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.compat import groundtruth
from object_detection.compat.adapters import UsersModel, detector_of
from object_detection.core.detector import Mode
from object_detection.core.standard_fields import BoxListFields

BOXES = [tf.constant([[0.1, 0.1, 0.4, 0.4], [0.5, 0.5, 0.9, 0.8]]), tf.zeros([0, 4])]
CLASSES = [tf.one_hot([2, 0], 3), tf.zeros([0, 3])]
IMAGES = tf.random.stateless_uniform([2, 40, 50, 3], [1, 2], 0, 255)


@pytest.fixture(scope="module")
def model():
    return model_builder.build(testing.tiny_model_config(), is_training=False)


def test_ground_truth_reads_back_by_its_field_names(model):
    model.provide_groundtruth(
        BOXES, CLASSES, groundtruth_is_crowd_list=[[0, 1], []], training_step=7
    )
    assert model.groundtruth_lists(BoxListFields.boxes) is BOXES
    assert model.groundtruth_lists(BoxListFields.is_crowd) == [[0, 1], []]
    assert model.training_step == 7
    assert not model.groundtruth_has_field(BoxListFields.masks)
    with pytest.raises(RuntimeError, match="masks"):
        model.groundtruth_lists(BoxListFields.masks)


def test_lists_become_a_padded_batch_with_weights_of_one(model):
    model.provide_groundtruth(BOXES, CLASSES)
    truth = groundtruth.from_model(model)
    assert truth.count.numpy().tolist() == [2, 0]
    np.testing.assert_array_equal(truth.weights, [[1, 1], [0, 0]])


def test_each_replica_keeps_its_own_ground_truth(model):
    def provide_then_read():
        context = tf.distribute.get_replica_context()
        replica = int(context.replica_id_in_sync_group)
        model.provide_groundtruth([BOXES[replica]], [CLASSES[replica]])
        context.merge_call(lambda _: None)  # Lets the other replica run, as a shared norm does.
        return tf.constant(len(model.groundtruth_lists("boxes")[0]))

    strategy = tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"])
    assert strategy.experimental_local_results(strategy.run(provide_then_read)) == (2, 0)


def test_both_adapters_together_change_nothing(model):
    model.provide_groundtruth(BOXES, CLASSES)
    truth = groundtruth.from_model(model)

    def results(detector):
        inputs = detector.preprocess(IMAGES)
        predictions = detector.predict(inputs, Mode(), truth)
        losses = detector.losses(predictions, inputs.true_shapes, truth)
        return [*losses.values(), *detector.detect(predictions, inputs.true_shapes)[:4]]

    traced = tf.function(results, autograph=False)
    for direct, adapted in zip(traced(detector_of(model)), traced(UsersModel(model)), strict=True):
        np.testing.assert_allclose(direct, adapted, atol=1e-6)


def test_a_user_can_save_a_module_that_holds_the_model(model, tmp_path):
    module = tf.Module()
    module.model = model
    module.detect = tf.function(model, input_signature=[tf.TensorSpec(IMAGES.shape)])
    tf.saved_model.save(module, str(tmp_path))
    loaded = tf.saved_model.load(str(tmp_path))
    found = loaded.detect(IMAGES)
    np.testing.assert_allclose(
        found["detection_scores"], model(IMAGES)["detection_scores"], atol=1e-6
    )


@pytest.mark.parametrize(
    ("kind", "message"), [("fine_tune", "old name"), ("all", "not a checkpoint type")]
)
def test_unknown_checkpoint_types(model, kind, message):
    with pytest.raises(ValueError, match=message):
        model.restore_from_objects(kind)


@pytest.mark.parametrize(
    ("method", "spoil", "rule"),
    [
        ("loss", lambda losses: {"loss": tf.constant(np.nan)}, "finite scalar"),
        (
            "postprocess",
            lambda found: found | {"detection_classes": found["detection_classes"] + 3},
            "from 0",
        ),
        (
            "postprocess",
            lambda found: found | {"detection_boxes": found["detection_boxes"] * 64},
            "0..1",
        ),
    ],
)
def test_the_contract_check_catches_a_broken_model(model, monkeypatch, method, spoil, rule):
    sound = getattr(type(model), method)
    monkeypatch.setattr(type(model), method, lambda *args: spoil(sound(*args)))
    with pytest.raises(AssertionError, match=rule):
        testing.check_detection_model(lambda: model)
