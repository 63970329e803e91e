import numpy as np
import pytest
import tensorflow as tf
import tf_keras

from object_detection import testing
from object_detection.builders import batch_builder, model_builder
from object_detection.compat.adapters import detector_of
from object_detection.core.detector import Mode
from object_detection.core.types import GroundTruth, Inputs
from object_detection.ops import boxes as box_ops
from object_detection.ops.masks import paste


def build(config):
    tf_keras.utils.set_random_seed(0)
    return detector_of(model_builder.build(config, True))


def step_mode(step, dtype=tf.float32):
    return Mode(True, tf.stack([tf.constant(0, tf.int64), step]), dtype)


def test_a_tiny_model_learns_boxes_and_masks_in_padded_images(tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path, "mask_rcnn", size=(48, 80))
    resizer = pipeline.model.faster_rcnn.image_resizer.keep_aspect_ratio_resizer
    resizer.min_dimension, resizer.max_dimension, resizer.pad_to_max_dimension = 48, 80, True
    # After a pyramid the mask head reads one cell, and tells places apart only near the border.
    heads = pipeline.model.faster_rcnn.second_stage_box_predictor.mask_rcnn_box_predictor
    heads.mask_height, heads.mask_width, heads.mask_prediction_num_conv_layers = 9, 9, 4
    pipeline.model.faster_rcnn.second_stage_mask_prediction_loss_weight = 4
    detector = build(pipeline.model)
    batches = batch_builder.evaluation_batches(
        pipeline.eval_config,
        pipeline.train_input_reader,
        pipeline.model,
        detector.preprocess,
        batch_size=2,
    )
    inputs, truth, *_ = next(iter(batches))
    optimizer = tf_keras.optimizers.legacy.Adam(
        tf_keras.optimizers.schedules.CosineDecay(0.005, 300)
    )

    @tf.function(autograph=False)
    def gradients(step):
        with tf.GradientTape() as tape:
            predictions = detector.predict(inputs, step_mode(step), truth)
            losses = detector.losses(predictions, inputs.true_shapes, truth, step_mode(step))
        return tape.gradient(losses, detector.trainable_variables)

    def update(values):
        optimizer.apply_gradients(zip(values, detector.trainable_variables, strict=True))

    optimizer._create_all_weights(detector.trainable_variables)
    update = tf.function(update, autograph=False)
    for step in tf.range(300, dtype=tf.int64):
        update(gradients(step))

    predictions = detector.predict(inputs)
    found = detector.detect(predictions, inputs.true_shapes)
    assert len(detector.losses(predictions, inputs.true_shapes, truth)) == 5
    for image, count in enumerate(truth.count.numpy()):
        best = found.boxes[image, :count]
        overlap = box_ops.pairwise_iou(truth.boxes[image, :count], best * [0.6, 1, 0.6, 1]).numpy()
        rows = overlap.argmax(axis=1)
        assert count > 0 and overlap.max(axis=1).min() > 0.6
        classes = np.argmax(truth.classes[image, :count], axis=1)
        assert found.classes.numpy()[image, rows].tolist() == classes.tolist()
        masks = paste(found.masks[image, :count], best, 48, 80).numpy()[rows] > 0.5
        wanted = truth.masks.numpy()[image, :count, :48] > 0
        assert ((masks & wanted).sum((1, 2)) / (masks | wanted).sum((1, 2))).min() > 0.7


@pytest.mark.parametrize("dtype", [tf.bfloat16, tf.float16])
def test_one_trace_serves_any_sizes_and_empty_images_in_half_precision(dtype):
    config = testing.tiny_model_config("mask_rcnn")
    config.faster_rcnn.clip_anchors_to_image = False
    config.faster_rcnn.feature_extractor.batch_norm_trainable = False
    config.faster_rcnn.feature_extractor.fpn.max_level = 3
    config.faster_rcnn.first_stage_anchor_generator.multiscale_anchor_generator.max_level = 3
    detector = build(config)
    spec = tf.TensorSpec

    @tf.function(input_signature=[spec([None] * 3 + [3]), spec([None] * 4)], autograph=False)
    def run(images, masks):
        rows = tf.reduce_max(masks, axis=[2, 3])
        boxes, classes = rows[..., None] * [0.1, 0.1, 0.5, 0.4], rows[..., None] * [0, 1, 0]
        count = tf.cast(tf.reduce_sum(rows, axis=1), tf.int32)
        truth = GroundTruth(boxes, classes, rows, count, masks=masks)
        inputs = Inputs(images, tf.tile(tf.shape(images)[None, 1:], [tf.shape(images)[0], 1]))
        mode = step_mode(tf.constant(0, tf.int64), dtype)
        with tf.GradientTape() as tape:
            predictions = detector.predict(inputs, mode, truth)
            losses = detector.losses(predictions, inputs.true_shapes, truth, mode)
        assert predictions.second.features.dtype == dtype
        return losses, tf.linalg.global_norm(tape.gradient(losses, detector.trainable_variables))

    # The last image is smaller than every anchor.
    for (batch, objects, height, width), fill in ([2, 3, 50, 70], 1.0), ([1, 1, 12, 9], 0.0):
        images = tf.random.stateless_normal([batch, height, width, 3], [0, 0])
        losses, norm = run(images, tf.fill([batch, objects, height, width], fill))
        assert all(value.dtype == tf.float32 and np.isfinite(value) for value in losses.values())
        assert 0 < norm < np.inf and losses["Loss/RPNLoss/objectness_loss"] > 0
        assert (losses["Loss/RPNLoss/localization_loss"] > 0) == bool(fill)
