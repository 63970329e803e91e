import shutil

import keras
import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from google.protobuf import text_format

from object_detection import exporter_lib_v2, testing
from object_detection.builders import batch_builder, model_builder
from object_detection.compat.adapters import detector_of
from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth, Inputs
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.training import trainer
from object_detection.engine.training.options import TrainingOptions
from object_detection.meta_architectures import center_net_meta_arch

IMAGES = tf.constant(np.random.default_rng(0).uniform(0, 255, (2, 64, 64, 3)), tf.float32)
TRUTH = GroundTruth(
    boxes=tf.constant([[[0, 0, 0.1, 0.1], [0.3, 0.4, 1, 0.9]], [[0] * 4] * 2]),
    classes=tf.one_hot([[0, 0], [-1, -1]], 3),
    weights=tf.constant([[1.0, 1], [0, 0]]),
    count=tf.constant([2, 0]),
    masks=tf.ones([2, 2, 64, 64], tf.uint8),
    mask_weights=tf.ones([2, 2]),
    keypoints=tf.constant([[[[0.05, 0.0], [np.nan] * 2, [1, 0.5]]] * 2, [[[0, 0]] * 3] * 2]),
)
MASKS = """mask_estimation_task {
  classification_loss { weighted_sigmoid {} } mask_height: 4 mask_width: 4
}"""


def config_with(changes=""):
    config = testing.tiny_model_config("center_net_keypoints")
    text_format.Merge(changes, config.center_net)
    return config


@pytest.fixture(scope="module")
def model():
    tf_keras.utils.set_random_seed(0)  # Some draws predict no box with a size.
    return model_builder.build(config_with(MASKS), False)


def losses_and_gradients(detector, inputs, truth, mode=None):
    with tf.GradientTape() as tape:
        predictions = detector.predict(inputs, mode or Mode())
        losses = detector.losses(predictions, inputs.true_shapes, truth)
        total = sum(losses.values())
    return losses, tf.stack(
        [tf.norm(g) for g in tape.gradient(total, detector.trainable_variables)]
    )


def assert_alike(got, expected, tolerance=1e-3):
    for ours, theirs in zip(tf.nest.flatten(got), tf.nest.flatten(expected), strict=True):
        if theirs is not None:
            assert ours.dtype == theirs.dtype
            np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=1e-4)


def test_it_keeps_the_contract():
    config = config_with(MASKS)
    testing.check_detection_model(
        lambda: model_builder.build(config, False), masks=True, num_keypoints=3
    )


def test_the_names_that_scripts_use(model):
    assert (type(model).__name__, model._stride) == ("CenterNetMetaArch", 4)
    assert model.regularization_losses() == []
    predicted = model.predict(*model.preprocess(IMAGES))
    del predicted["preprocessed_inputs"]
    assert {name: [x.shape[1:] for x in row] for name, row in predicted.items()} == {
        name: [(16, 16, channels)]
        for name, channels in {
            "extracted_features": 64,
            "object_center": 3,
            "box/scale": 2,
            "box/offset": 2,
            "shape/keypoint/heatmap": 3,
            "shape/keypoint/offset": 6,
            "shape/keypoint/regression": 6,
            "segmentation/heatmap": 3,
        }.items()
    }


def test_the_compiled_step_equals_the_eager_one(model):
    """The eager one runs every head on whole maps, and the compiled one on patches."""
    detector = detector_of(model)
    arguments = (detector, detector.preprocess(IMAGES / 255), TRUTH)
    compiled = tf.function(losses_and_gradients, jit_compile=True, autograph=False)
    assert_alike(compiled(*arguments), losses_and_gradients(*arguments))


def test_one_trace_serves_any_batch_image_size_and_object_count(model):
    detector = detector_of(model)

    def run(inputs, truth):
        predictions = detector.predict(inputs)
        losses = detector.losses(predictions, inputs.true_shapes, truth)
        return losses, detector.detect(predictions, inputs.true_shapes)

    def free(tensor, axes):
        return tf.TensorSpec([None] * axes + tensor.shape[axes:], tensor.dtype)

    given = {name: value for name, value in TRUTH._asdict().items() if value is not None}
    axes = {"count": 1, "masks": 4}
    truth = GroundTruth(**{name: free(value, axes.get(name, 2)) for name, value in given.items()})
    inputs = Inputs(free(IMAGES, 3), tf.TensorSpec([None, 3], tf.int32))
    traced = tf.function(run, autograph=False).get_concrete_function(inputs, truth)
    for rows, height, width in (slice(2), 37, 50), (slice(1, 2), 9, 11):
        truth = GroundTruth(**{name: value[rows] for name, value in given.items()}).trimmed()
        truth = truth._replace(masks=truth.masks[:, :, :height, :width])
        images = IMAGES[rows, :height, :width] / 50
        inputs = Inputs(images, tf.constant([[height, width, 3]] * len(images)))
        losses, found = traced(inputs, truth)
        assert_alike((losses, found), run(inputs, truth))
        assert np.isfinite(list(losses.values())).all()


def test_a_script_may_change_the_predictions_in_a_graph(model):
    @tf.function
    def without_sizes(images):
        inputs, shapes = model.preprocess(images)
        predictions = model.predict(inputs, shapes)
        predictions["box/scale"][0] *= 0
        return model.postprocess(predictions, shapes)["detection_boxes"]

    boxes, whole = without_sizes(IMAGES), model(IMAGES)["detection_boxes"]
    assert np.array_equal(boxes[..., :2], boxes[..., 2:])
    assert not np.array_equal(whole[..., :2], whole[..., 2:])


@pytest.mark.parametrize("dtype", [tf.bfloat16, tf.float16])
def test_half_precision_gives_float32_losses(model, dtype):
    detector = detector_of(model)
    inputs = detector.preprocess(IMAGES[:1, :, :] / 255)
    truth = GroundTruth(*(None if field is None else field[:1] for field in TRUTH))

    def losses(mode):
        return detector.losses(detector.predict(inputs, mode), inputs.true_shapes, truth)

    assert_alike(tf.function(losses, autograph=False)(Mode(dtype=dtype)), losses(Mode()), 0.05)


@pytest.mark.parametrize("library", [tf_keras, keras], ids=["tf_keras", "keras3"])
def test_an_own_extractor_trains_and_is_saved(library, monkeypatch):
    class Own(center_net_meta_arch.CenterNetFeatureExtractor):
        out_stride, num_feature_outputs = 8, 2

        def __init__(self, depth_multiplier, **settings):
            super().__init__(**settings)
            self.convs = [library.layers.Conv2D(int(depth_multiplier), 8, 8) for _ in range(2)]

        def preprocess(self, images):
            return super().preprocess(images) / 100

        def call(self, images):
            return [conv(images) for conv in self.convs]

    monkeypatch.setitem(model_builder.CENTER_NET_EXTRACTOR_FUNCTION_MAP, "own", Own)
    settings = "depth_multiplier: 5 bgr_ordering: true channel_means: [1, 2, 3]"
    config = config_with(f'feature_extractor {{ type: "own" {settings} }}')
    testing.check_detection_model(lambda: model_builder.build(config, False), num_keypoints=3)
    model = model_builder.build(config, True)
    detector = detector_of(model)
    inputs = detector.preprocess(tf.fill([2, 64, 64, 1], 1.0) * [103, 202, 301])
    np.testing.assert_allclose(inputs.images[0, 0, 0], [3, 2, 1], 1e-6)
    assert model._stride == 8
    assert [v.shape for v in model.trainable_variables[:4]] == [(8, 8, 3, 5), (5,)] * 2
    assert np.all(losses_and_gradients(detector, inputs, TRUTH)[1][:4] > 0)

    Own.out_stride = 4
    with pytest.raises(ValueError, match="`out_stride` is 4"):
        model_builder.build(config, True)


def test_batches_say_which_classes_were_labelled(sound_pipeline, raw_records):
    config = testing.tiny_model_config("center_net", num_classes=2)
    config.center_net.object_center_params.use_labeled_classes = True
    reader = sound_pipeline.train_input_reader
    path = raw_records.write("dogs.record", [raw_records.example(["dog"], class__text=["dog"])])
    reader.tf_record_input_reader.input_path[:] = [str(path)]
    preprocess = model_builder.build_preprocessor(config)
    train_config = type(sound_pipeline.train_config)()
    batches = batch_builder.training_batches(
        train_config, reader, config, preprocess, batch_size=1, seed=0
    )
    np.testing.assert_array_equal(next(iter(batches)).groundtruth.labeled_classes, [[0, 1]])


def test_it_learns_boxes_and_keypoints_and_exports_them(tmp_path):
    pipeline = testing.tiny_pipeline(
        tmp_path / "data", "center_net_keypoints", train_images=4, shapes=("triangle", "square")
    )
    pipeline.eval_input_reader[0].tf_record_input_reader.CopyFrom(
        pipeline.train_input_reader.tf_record_input_reader
    )
    schedule = (
        "cosine_decay_learning_rate { learning_rate_base: 0.01 total_steps: 80 warmup_steps: 0 }"
    )
    text_format.Merge(schedule, pipeline.train_config.optimizer.adam_optimizer.learning_rate)
    pipeline.train_config.num_steps, pipeline.train_config.seed = 80, 1
    outcome = trainer.train(pipeline, tmp_path / "run", TrainingOptions(evaluate_by_default=True))
    assert outcome.metrics["DetectionBoxes_Precision/mAP@.50IOU"] > 0.8
    assert outcome.metrics["Keypoints_Precision/mAP@.50IOU ByCategory/triangle"] > 0.8

    # Neither a run nor an export needs the label map's first place, or its own.
    shutil.rmtree(tmp_path / "data")
    run = RunFolder((tmp_path / "run").rename(tmp_path / "moved_run"))
    exporter_lib_v2.export_inference_graph(
        "image_tensor", run.pipeline(), run.path, str(tmp_path / "out")
    )
    shutil.rmtree(run.path)
    export = RunFolder((tmp_path / "out").rename(tmp_path / "moved_out"))
    model = model_builder.build(export.pipeline().model, False)
    tf.train.Checkpoint(model=model).restore(export.join("checkpoint", "ckpt-0")).assert_consumed()
    images = tf.cast(IMAGES, tf.uint8)
    expected = {key: tf.cast(value, tf.float32) for key, value in model(images).items()}
    expected["detection_classes"] += 1
    found = tf.saved_model.load(export.join("saved_model"))(images)
    assert set(found) == {"num_detections"} | {
        f"detection_{name}"
        for name in (
            "boxes",
            "boxes_strided",
            "scores",
            "multiclass_scores",
            "classes",
            "keypoints",
            "keypoint_scores",
        )
    }
    assert_alike(found, expected)
