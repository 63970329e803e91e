import math

import hypothesis
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import strategies

from object_detection import exporter_lib_v2, testing
from object_detection.builders import batch_builder, model_builder, optimizer_builder
from object_detection.compat.adapters import detector_of
from object_detection.config import catalogue, overrides
from object_detection.config.checks import check_pipeline
from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth
from object_detection.detectors.yolo.grid import AnchorGrid
from object_detection.detectors.yolo.loss import YoloLoss
from object_detection.engine.training import step, trainer
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.train_pb2 import TrainConfig

# For an image of 32 by 64: 2 * 4 * 2 anchors at the first scale, then 1 * 2 at the second.
GRID = AnchorGrid([[(8, 8), (8, 16)], [(32, 32)]], strides=[16, 32], cells=[(2, 4), (1, 2)])
SIZE = np.float32([32, 64])
ANCHORS = 18
WIDE = [20, 32, 28, 48]  # The second shape, in the middle of row 1, column 2: anchor 13.
LOG_2 = math.log(2)


def truth_of(boxes, classes=None, weights=None):
    """One image with `boxes` in pixels, and one row of padding."""
    boxes = np.float32([*boxes, [0, 0, 0, 0]]) / np.tile(SIZE, 2)
    count = len(boxes) - 1
    return GroundTruth(
        tf.constant(boxes[None]),
        tf.one_hot([[*(classes or [0] * count), -1]], 2),
        tf.constant([[*(weights or [1] * count), 0]], tf.float32),
        tf.constant([count]),
    )


def losses_of(truth, codes=None, logits=None, **options):
    codes = np.zeros((1, ANCHORS, 4), np.float32) if codes is None else codes
    logits = np.zeros((1, ANCHORS, 3), np.float32) if logits is None else logits
    found = YoloLoss(**options)(tf.constant(codes), tf.constant(logits), GRID, truth, SIZE)
    return {tag.split("/")[1].removesuffix("_loss"): float(loss) for tag, loss in found.items()}


def test_an_object_goes_to_the_likest_shape_in_the_cell_of_its_centre():
    wanted = GRID.assign(tf.constant([[WIDE, [0, 0, 4, 8], [8, 24, 40, 88]]], tf.float32))
    assert wanted.anchors.numpy().tolist() == [[13, 0, 17]]
    np.testing.assert_allclose(wanted.offsets[0], [[0.5, 0.5], [0.125, 0.25], [0.75, 0.75]])
    np.testing.assert_allclose(wanted.log_sizes[0], [[0, 0], [-LOG_2, 0], [0, LOG_2]], atol=1e-6)


@hypothesis.given(*(strategies.floats(1, side) for side in (31, 63, 60, 60)))
def test_the_wanted_code_decodes_to_the_object(y, x, height, width):
    box = np.float32([y - height / 2, x - width / 2, y + height / 2, x + width / 2])
    wanted = GRID.assign(tf.constant(box[None, None]))
    offsets = np.clip(wanted.offsets[0, 0], 1e-6, 1 - 1e-6)
    code = np.concatenate([np.log(offsets / (1 - offsets)), wanted.log_sizes[0, 0]])
    decoded = GRID.decode(tf.constant(np.tile(code, (1, ANCHORS, 1)), tf.float32))
    np.testing.assert_allclose(decoded[0, wanted.anchors[0, 0]], box, atol=1e-3)


def test_the_losses_are_those_worked_out_by_hand():
    codes, logits = np.zeros((1, ANCHORS, 4), np.float32), np.zeros((1, ANCHORS, 3), np.float32)
    codes[0, 13, 2], logits[0, 13] = 2, math.log(3)  # Each chance is 3/4.
    found = losses_of(truth_of([WIDE]), codes, logits, class_weight=10)
    assert found == pytest.approx(
        {
            "localization": (2 - 128 / 2048) * (2 * LOG_2 + 0.5 * 2**2),
            "objectness": 17 * LOG_2 - math.log(0.75),
            "classification": -10 * (math.log(0.75) + math.log(0.25)),
        }
    )


def test_label_smoothing_moves_both_class_targets():
    logits = np.zeros((1, ANCHORS, 3), np.float32)
    logits[0, 13, 1:] = math.log(3), -math.log(3)
    found = losses_of(truth_of([WIDE]), logits=logits, label_smoothing=0.2)["classification"]
    assert found == pytest.approx(-2 * (0.9 * math.log(0.75) + 0.1 * math.log(0.25)))


@pytest.mark.parametrize(("threshold", "counted"), [(0.51, 18), (0.49, 17)])
def test_a_prediction_above_the_ignore_threshold_is_no_background(threshold, counted):
    # The square anchor of the same cell covers half of the object.
    found = losses_of(truth_of([WIDE]), ignore_threshold=threshold)["objectness"]
    assert found == pytest.approx(counted * LOG_2)


def test_objects_that_share_an_anchor_give_it_one_box_and_both_classes():
    logits = np.full((1, ANCHORS, 3), math.log(3), np.float32)
    both = losses_of(truth_of([WIDE, [21, 33, 29, 48]], classes=[0, 1]), logits=logits)
    assert both["localization"] == pytest.approx(losses_of(truth_of([WIDE]))["localization"])
    assert both["classification"] == pytest.approx(-2 * math.log(0.75))


def test_an_object_without_weight_is_neither_learnt_nor_background():
    found = losses_of(truth_of([WIDE], weights=[0]))
    assert found == pytest.approx(
        {"localization": 0, "objectness": 17 * LOG_2, "classification": 0}
    )


def test_boxes_without_area_count_as_an_empty_image():
    nothing = {"localization": 0, "objectness": ANCHORS * LOG_2, "classification": 0}
    assert losses_of(truth_of([])) == pytest.approx(nothing)
    flawed = truth_of([[4, 20, 12, 10], [12, 10, 4, 20], [4, 10, 12, 10]])
    assert losses_of(flawed) == pytest.approx(nothing)


def test_swapped_corners_give_the_loss_of_the_right_ones(detector, raw_records):
    right = [(0.1, 0.1, 0.4, 0.5), (0.5, 0.5, 0.9, 0.8)]
    flawed = [(0.1, 0.5, 0.4, 0.1), (0.9, 0.5, 0.5, 0.8), (0.2, 0.3, 0.6, 0.3)]
    examples = [raw_records.example([], b, labels=[1] * len(b)) for b in (right, flawed)]
    reader = InputReader(shuffle=False, num_epochs=1)
    reader.tf_record_input_reader.input_path.append(str(raw_records.write("a.record", examples)))
    batches = batch_builder.training_batches(
        *(TrainConfig(), reader, testing.tiny_model_config("yolo", 2), detector.preprocess),
        batch_size=1,
        seed=0,
    )
    first, second = (
        {tag: float(x) for tag, x in step.losses_of(detector, batch, Mode(), False).items()}
        for batch in batches
    )
    assert 0 < first["Loss/localization_loss"] < math.inf
    assert second == pytest.approx(first)


@pytest.fixture(scope="module")
def detector():
    return detector_of(model_builder.build(testing.tiny_model_config("yolo", 2), True))


@pytest.mark.parametrize("kind", ["yolo_darknet_tiny", "yolo_timm_resnet18"])
def test_it_keeps_the_contract_at_a_size_that_is_no_multiple_of_32(kind):
    config = testing.tiny_model_config("yolo")
    config.yolo.image_resizer.fixed_shape_resizer.height = 50
    config.yolo.feature_extractor.type = kind
    if "resnet" in kind:
        config.yolo.anchors.add(widths=[60], heights=[50])
    testing.check_detection_model(lambda: model_builder.build(config, False))


@pytest.mark.parametrize(("dtype", "compiled"), [(tf.bfloat16, False), (tf.float32, True)])
def test_the_loss_is_float32_in_half_precision_and_the_same_with_xla(detector, dtype, compiled):
    inputs = detector.preprocess(tf.random.stateless_uniform([1, 64, 64, 3], [1, 2], 0, 255))

    def loss_and_gradient(dtype):
        with tf.GradientTape() as tape:
            predictions = detector.predict(inputs, Mode(training=True, dtype=dtype))
            losses = detector.losses(predictions, inputs.true_shapes, truth_of([WIDE]))
            loss = tf.add_n(list(losses.values()))
        return loss, tape.gradient(loss, detector.outputs[0].bias)

    found = tf.function(loss_and_gradient, autograph=False, jit_compile=compiled)(dtype)
    assert found[0].dtype == tf.float32
    for ours, plain in zip(found, loss_and_gradient(tf.float32), strict=True):
        tolerance = 1e-4 if compiled else 0.05
        np.testing.assert_allclose(ours, plain, rtol=tolerance, atol=tolerance)


def test_boxes_are_relative_to_the_image_without_its_padding():
    config = testing.tiny_model_config("yolo", 2)
    resizer = config.yolo.image_resizer.keep_aspect_ratio_resizer
    resizer.min_dimension, resizer.max_dimension, resizer.pad_to_max_dimension = 64, 64, True
    model = model_builder.build(config, False)
    images, shapes = model.preprocess(tf.zeros([1, 50, 100, 3]))
    fine, coarse = np.full((1, 4, 4, 14), -20, np.float32), np.full((1, 2, 2, 7), -20, np.float32)
    fine[0, 0, 2, :7] = 0, 0, LOG_2, 0, 0, -20, math.log(3)  # Twice as wide as its 12 by 12.
    found = model.postprocess(
        {"preprocessed_inputs": images, "output_maps": [fine, coarse]}, shapes
    )
    best = {key: value.numpy()[0, 0] for key, value in found.items() if key != "num_detections"}
    np.testing.assert_allclose(best["detection_boxes"], [2 / 32, 28 / 64, 14 / 32, 52 / 64], 1e-5)
    assert (best["detection_classes"], best["detection_scores"]) == (1, pytest.approx(0.5 * 0.75))


def test_it_learns_is_scored_and_exports(tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path, "yolo", train_images=4)
    pipeline.train_config.seed, pipeline.train_config.num_steps = 1, 80
    records = pipeline.train_input_reader.tf_record_input_reader
    pipeline.eval_input_reader[0].tf_record_input_reader.CopyFrom(records)
    options = trainer.TrainingOptions(evaluate_by_default=True, record_images=False)
    metrics = trainer.train(pipeline, tmp_path / "run", options).metrics
    assert metrics["DetectionBoxes_Precision/mAP@.50IOU"] > 0.9

    folders = str(tmp_path / "run"), str(tmp_path / "export")
    exporter_lib_v2.export_inference_graph("tf_example", pipeline, *folders)
    examples = next(iter(tf.data.TFRecordDataset(records.input_path[0]).batch(2)))
    found = tf.saved_model.load(str(tmp_path / "export" / "saved_model"))(examples)
    for index, example in enumerate(examples.numpy()):
        labels = tf.train.Example.FromString(example).features.feature["image/object/class/label"]
        sure = found["detection_classes"][index][found["detection_scores"][index] > 0.5]
        assert sorted(sure.numpy()) == sorted(labels.int64_list.value)


def test_checkpoint_keys_stay_as_they_are(tmp_path):
    model = model_builder.build(testing.tiny_model_config("yolo"), False)
    prefix = tf.train.Checkpoint(model=model).write(str(tmp_path / "ckpt"))
    paths = {key.split("/.ATTRIBUTES")[0] for key, _ in tf.train.list_variables(prefix)}
    assert paths >= {
        "model/_feature_extractor/classification_backbone/layer_with_weights-13/moving_mean",
        "model/_feature_extractor/pyramid/0/entry/conv/kernel",
        "model/_feature_extractor/pyramid/1/trunk/0/norm/gamma",
        "model/_feature_extractor/pyramid/1/exit/conv/kernel",
        "model/_yolo_outputs/0/anchors_2/bias",
    }


@pytest.mark.parametrize("name", ["yolov3", "yolov3_tiny"])
def test_the_sample_config_decays_kernels_only(name, detector):
    optimizer, _ = optimizer_builder.build(catalogue.find(name).config().train_config.optimizer)
    decayed = [v.name for v in detector.trainable_variables if optimizer.rules.decay_of(v)]
    assert decayed == [v.name for v in detector.variables if v.shape.rank == 4]
    assert not detector.regularization_losses()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("feature_extractor.type=yolo_darknet53", "has 3 scales, but the config has 2 blocks"),
        ("feature_extractor.type=yolo_darknet", "nearest supported choice is `yolo_darknet53`"),
        ("anchors[1].widths=[10, 20]", "one width and one height for each anchor"),
        ("loss.ignore_threshold=70", "from 0 to 1"),
    ],
)
def test_a_wrong_config_is_explained(setting, message):
    pipeline = catalogue.find("yolov3_tiny").config()
    overrides.set_field(pipeline, f"model.yolo.{setting}")
    (error,) = check_pipeline(pipeline, training=True, evaluating=True).errors
    assert message in str(error)
