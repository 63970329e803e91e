import re

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from google.protobuf import text_format

from object_detection import exporter_lib_v2, testing
from object_detection.builders import model_builder
from object_detection.checkpoints import restoring
from object_detection.meta_architectures import faster_rcnn_meta_arch
from object_detection.protos import pipeline_pb2

IMAGES = np.random.default_rng(0).integers(0, 256, (2, 40, 60, 3), np.uint8)
PREDICTOR = " second_stage_box_predictor { mask_rcnn_box_predictor { %s } }"
GRID = """first_stage_anchor_generator {
  grid_anchor_generator { height: 24 width: 24 scales: 1 aspect_ratios: 1 }
}"""
PLAIN_RESNET = GRID + "feature_extractor { type: 'faster_rcnn_resnet50_keras' }"
DETECTION_KEYS = {
    *(f"detection_{n}" for n in ("boxes", "scores", "classes", "multiclass_scores")),
    *("detection_anchor_indices", "num_detections", "raw_detection_boxes", "raw_detection_scores"),
}


def config(changes="", family="faster_rcnn"):
    model = testing.tiny_model_config(family)
    text_format.Merge(changes, model.faster_rcnn)
    return model


def build(changes="", family="faster_rcnn", is_training=False):
    tf_keras.utils.set_random_seed(0)
    return model_builder.build(config(changes, family), is_training)


def provide(model):
    boxes = [tf.constant([[0.1, 0.1, 0.4, 0.4]])] * 2
    model.provide_groundtruth(boxes, [tf.one_hot([1], 3)] * 2)


def shapes_of(outputs):
    return {key: tuple(value.shape) for key, value in outputs.items() if tf.is_tensor(value)}


@pytest.mark.parametrize("stages", [1, 2, 3])
def test_the_contract_holds(stages):
    changes = f"number_of_stages: {stages}"
    make = lambda: model_builder.build(config(changes, "mask_rcnn"), False)  # noqa: E731
    testing.check_detection_model(make, masks=stages == 3)


def test_a_training_model_needs_ground_truth_first_and_drops_anchors_on_the_border():
    model = build(PLAIN_RESNET + "clip_anchors_to_image: false", "mask_rcnn", is_training=True)
    assert type(model) is faster_rcnn_meta_arch.FasterRCNNMetaArch
    images, shapes = model.preprocess(IMAGES)
    with pytest.raises(RuntimeError, match="provide_groundtruth before predict"):
        model.predict(images, shapes)
    provide(model)
    predictions = model.predict(images, shapes)
    assert shapes_of(predictions) == {
        "image_shape": (4,),
        "anchors": (9, 4),  # Of 4x4, the first row and column cross the border.
        "rpn_box_encodings": (2, 9, 4),
        "rpn_objectness_predictions_with_background": (2, 9, 2),
        "refined_box_encodings": (24, 1, 4),
        "class_predictions_with_background": (24, 4),
        "box_classifier_features": (24, 4, 4, 256),
        "num_proposals": (2,),
        **dict.fromkeys(
            ["proposal_boxes", "proposal_boxes_normalized", "final_anchors"], (2, 12, 4)
        ),
        "mask_predictions": (24, 3, 15, 15),
    }
    assert model.postprocess(predictions, shapes).keys() == DETECTION_KEYS | {"detection_masks"}
    with pytest.raises(ValueError, match="load_instance_masks"):
        model.loss(predictions, shapes)


def test_masks_of_the_images_own_size_are_resized_and_padded_like_them():
    model = build(
        "image_resizer { keep_aspect_ratio_resizer "
        "{ min_dimension: 80 max_dimension: 120 pad_to_max_dimension: true } }",
        "mask_rcnn",
    )
    images, shapes = model.preprocess(IMAGES)
    predictions = model.predict(images, shapes)
    assert np.max(predictions["proposal_boxes"][..., 2]) <= 80
    boxes = [found[:1] * [80 / 120, 1, 80 / 120, 1] for found in predictions["detection_boxes"]]
    small = np.random.default_rng(0).integers(0, 2, (1, 40, 60))
    losses = []
    for masks in small, np.pad(small.repeat(2, 1).repeat(2, 2), [(0, 0), (0, 40), (0, 0)]):
        model.provide_groundtruth(boxes, [tf.one_hot([1], 3)] * 2, [masks] * 2)
        losses.append(float(model.loss(predictions, shapes)["Loss/BoxClassifierLoss/mask_loss"]))
    assert losses[0] == losses[1] > 0


def test_optional_outputs():
    model = build(
        "return_raw_detections_during_predict: true output_final_box_features: true "
        "output_final_box_rpn_features: true" + PREDICTOR % "share_box_across_classes: false"
    )
    predictions = model.predict(*model.preprocess(IMAGES))
    assert predictions["raw_detection_boxes"].shape == (2, 24, 3, 4)
    found = shapes_of(model.postprocess(predictions, None))
    assert found["detection_features"] == (2, 10, 1, 1, 128)
    assert found["cropped_rpn_box_features"] == (2, 10, 7, 7, 16)
    assert found["raw_detection_boxes"] == (2, 24, 4)


@pytest.mark.parametrize("family", ["faster_rcnn", "mask_rcnn"])
def test_an_export_has_the_models_outputs_for_any_batch(family, tmp_path):
    changes = "image_resizer { keep_aspect_ratio_resizer { min_dimension: 48 max_dimension: 96 } }"
    model = build(changes, family)
    tf.train.CheckpointManager(tf.train.Checkpoint(model=model), tmp_path, 1).save()
    pipeline = pipeline_pb2.TrainEvalPipelineConfig(model=config(changes, family))
    exporter_lib_v2.export_inference_graph("image_tensor", pipeline, str(tmp_path), f"{tmp_path}/x")
    found, expected = tf.saved_model.load(f"{tmp_path}/x/saved_model")(IMAGES), model(IMAGES)
    extra = {"detection_masks", "mask_predictions", "proposal_boxes", "image_shape"}
    assert found.keys() == expected.keys() >= DETECTION_KEYS
    assert found.keys() >= extra if family == "mask_rcnn" else found.keys() == DETECTION_KEYS
    np.testing.assert_allclose(found["detection_scores"], expected["detection_scores"], atol=1e-4)


def test_fine_tuning_fills_both_halves_of_the_backbone_and_no_head(tmp_path):
    source = build(PLAIN_RESNET)
    for variable in source.variables:
        variable.assign_add(tf.ones_like(variable))
    detection = tf.train.Checkpoint(model=source).write(f"{tmp_path}/detection")
    keys = {re.sub(r"/\.ATTR.*", "", key) for key, _ in tf.train.list_variables(detection)}
    assert keys >= {
        "model/_feature_extractor_for_proposal_features/layer_with_weights-85/gamma",
        "model/_feature_extractor_for_box_classifier_features/layer_with_weights-19/beta",
        "model/_first_stage_box_predictor_first_conv/layer_with_weights-0/bias",
        "model/_mask_rcnn_box_predictor/_box_prediction_head/_box_encoder_layers/1/kernel",
    }
    whole = tf.train.Checkpoint(**source.restore_from_objects("classification"))
    classification = whole.write(f"{tmp_path}/classification")
    last = "feature_extractor/layer_with_weights-105/beta/.ATTRIBUTES/VARIABLE_VALUE"
    assert tf.train.load_checkpoint(classification).has_tensor(last)
    for kind, path in ("detection", detection), ("classification", classification):
        model = build(PLAIN_RESNET + "num_classes: 5")
        restoring.fine_tune(model, path, kind)
        for ours, theirs in zip(model.variables, source.variables, strict=True):
            assert np.array_equal(ours, theirs) == ("resnet_v1_50" in ours.name), ours.name


@pytest.mark.parametrize("library", [tf_keras, keras])
def test_a_users_extractor_trains_and_is_saved(library, monkeypatch, tmp_path):
    class Extractor(faster_rcnn_meta_arch.FasterRCNNKerasFeatureExtractor):
        def preprocess(self, resized_inputs):
            return resized_inputs / 255

        def get_proposal_feature_extractor_model(self, name):
            stride = self._first_stage_features_stride
            self.classification_backbone = library.Sequential([library.layers.Conv2D(5, 1, stride)])
            return self.classification_backbone

        def get_box_classifier_feature_extractor_model(self, name):
            return library.Sequential([library.layers.Conv2D(6, 3, kernel_regularizer="l2")])

    extractors = model_builder.FASTER_RCNN_KERAS_FEATURE_EXTRACTOR_CLASS_MAP
    monkeypatch.setitem(extractors, "mine", Extractor)
    settings = config(GRID + "feature_extractor { type: 'mine' }")
    for field in ("fpn", "conv_hyperparams", "depth_multiplier"):
        settings.faster_rcnn.feature_extractor.ClearField(field)
    model = model_builder.build(settings, True)
    images, shapes = model.preprocess(IMAGES)
    np.testing.assert_array_equal(
        model_builder.build_preprocessor(settings)(tf.cast(IMAGES, tf.float32)).images, images
    )
    assert 0.9 < np.max(images) <= 1
    provide(model)
    with tf.GradientTape() as tape:
        losses = model.loss(model.predict(images, shapes), shapes)
    gradients = tape.gradient(losses, model.trainable_variables)
    trained = {tuple(gradient.shape) for gradient in gradients if np.any(gradient)}
    assert trained >= {(1, 1, 3, 5), (3, 3, 5, 6)} and len(model.regularization_losses()) == 1
    assert model.restore_from_objects("classification")["feature_extractor"].weights

    again = model_builder.build(settings, False)
    path = tf.train.Checkpoint(model=model).write(f"{tmp_path}/ckpt")
    tf.train.Checkpoint(model=again).read(path).assert_existing_objects_matched()
    for ours, theirs in zip(again.variables, model.variables, strict=True):
        np.testing.assert_array_equal(ours, theirs)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("second_stage_batch_size: 25", "`second_stage_batch_size` is 25, above .* is 24"),
        ("number_of_stages: 3", "predict_instance_masks: It is false"),
        ("number_of_stages: 4 initial_crop_size: 0", "3 faults"),
        ("context_config {}", "Context R-CNN"),
        ("second_stage_box_predictor { rfcn_box_predictor {} }", "R-FCN"),
        ("feature_extractor { type: 'faster_rcnn_inception_v2' }", "TensorFlow 1"),
        ("feature_extractor { first_stage_features_stride: 4 }", "no stride of 4"),
        ("feature_extractor { fpn { min_level: 6 } }", "`min_level` is 6, above `max_level`"),
        ("feature_extractor { fpn { min_level: 6 max_level: 7 } }", "no levels 6 to 7"),
        (
            "first_stage_anchor_generator "
            "{ multiscale_anchor_generator { normalize_coordinates: true } }",
            "anchors in pixels",
        ),
    ],
)
def test_a_config_that_cannot_work_names_its_fault(changes, message):
    with pytest.raises(ValueError, match=message):
        build(changes, is_training=True)
