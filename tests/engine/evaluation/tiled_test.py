"""A model with `tiling`, from its config to its scores."""

import numpy as np
import pytest
import tensorflow as tf

from object_detection.builders import batch_builder
from object_detection.core.detector import Detector
from object_detection.core.types import Detections
from object_detection.engine.checks import runs
from object_detection.engine.evaluation.evaluator import Evaluator
from object_detection.ops.resize import FixedShape
from object_detection.testing.configs import tiny_pipeline


class Oracle(Detector):
    """Detects exactly the ground truth of each tile, fragments included."""

    num_classes, variables = 3, ()

    def preprocess(self, images):
        return FixedShape(64, 64)(images)

    def predict(self, inputs, mode, groundtruth):
        return groundtruth

    def losses(self, predictions, true_shapes, groundtruth, mode):
        return {"Loss/constant": tf.constant(2.0)}

    def regularization_losses(self):
        return []

    def detect(self, truth, true_shapes):
        rows = tf.shape(truth.boxes)[:2]
        planes, boxes = tf.reshape(truth.masks, [-1, 64, 64, 1]), tf.reshape(truth.boxes, [-1, 4])
        masks = tf.image.crop_and_resize(planes, boxes, tf.range(rows[0] * rows[1]), [48, 48])
        return Detections(
            truth.boxes,
            truth.weights,
            tf.argmax(truth.classes, axis=2, output_type=tf.int32),
            truth.count,
            masks=tf.reshape(masks, [rows[0], rows[1], 48, 48]),
            keypoints=truth.keypoints,
        )


@pytest.fixture
def pipeline(tmp_path):
    data = {"size": (150, 230), "max_objects": 14, "sides": (0.06, 0.3)}
    pipeline = tiny_pipeline(
        tmp_path, train_images=3, val_images=3, masks=True, keypoints=True, **data
    )
    pipeline.model.tiling.overlap = 16
    return pipeline


def test_each_image_is_scored_whole_from_its_tiles(pipeline):
    pipeline.eval_config.metrics_set.append("coco_mask_metrics")
    pipeline.eval_config.batch_size = 2
    images = []
    tags = Evaluator(Oracle(), pipeline).evaluate(lambda image, *_: images.append(image)).tags
    assert tags["DetectionBoxes_Precision/mAP"] == pytest.approx(1)
    assert tags["DetectionMasks_Precision/mAP@.75IOU"] == pytest.approx(1)
    assert tags["Loss/total_loss"] == 2
    assert [image.size for image in images] == [(150, 230)] * 3
    for truth, found, *_ in images:
        assert len(found.boxes) == len(truth.boxes)
        np.testing.assert_allclose(
            np.sort(found.keypoints, axis=0), np.sort(truth.keypoints, axis=0), atol=1e-3
        )


def test_training_reads_tiles_and_resumes_exactly(pipeline):
    def batches(first):
        parts = pipeline.train_config, pipeline.train_input_reader, pipeline.model
        return iter(
            batch_builder.training_batches(
                *parts, Oracle().preprocess, batch_size=2, seed=1, first_batch=first
            )
        )

    stream = batches(0)
    first, second = next(stream), next(stream)
    assert first.original_sizes.numpy().tolist() == [[64, 64]] * 2
    np.testing.assert_array_equal(next(batches(1)).inputs.images, second.inputs.images)


def test_limits_are_checked_against_the_fullest_tile(raw_records, sound_pipeline):
    boxes = [(0.4, x, 0.6, x + 0.01) for x in (0.01, 0.03, 0.05, 0.5, 0.9)]
    example = raw_records.example(["cat"] * 5, boxes, encoded=[raw_records.picture(640, 64)])
    reader = sound_pipeline.train_input_reader
    reader.tf_record_input_reader.input_path[:] = [str(raw_records.write("wide.record", [example]))]

    def warnings(limit):
        reader.max_number_of_boxes = limit
        return "".join(runs.all_data(sound_pipeline, None, None).warnings)

    assert "images have up to 5 objects" in warnings(3)
    sound_pipeline.model.tiling.SetInParent()
    assert "up to" not in warnings(3)
    assert "tiles have up to 3 objects" in warnings(2)


def test_a_bad_tiling_is_reported_once_before_a_run(sound_pipeline):
    sound_pipeline.model.tiling.overlap = 40
    (error,) = runs.before_evaluation(sound_pipeline).errors
    assert error.place == "model.tiling" and "1 to 32" in error.fix
