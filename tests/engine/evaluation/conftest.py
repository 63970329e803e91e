"""A model whose right answers are known, so that each figure can be worked out by hand."""

import io

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from PIL import Image

from object_detection.builders import batch_builder
from object_detection.config import label_map
from object_detection.core import files
from object_detection.core.model import DetectionModel
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject, Keypoint
from object_detection.data.records import tfrecord, writing
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.testing import configs

NAMES = ["red", "green", "<b>blue</b> & co"]
HEIGHT, WIDTH, PADDED = 120, 200, 128
INPUT_FIELDS = ("batch_size", "retain_original_images", "image_classes_field_map_empty_to_ones")


class RectangleFinder(DetectionModel):
    """Each colour channel is a class, and its detection is the box around the lit pixels.

    It halves the image and pads it, and moves its detections right by `shift`.
    """

    def __init__(self):
        super().__init__(num_classes=3)
        self.shift = tf.Variable(0.0)
        self.traces = 0

    def preprocess(self, inputs):
        halved = inputs[:, ::2, ::2] / 255
        shapes = tf.tile(tf.shape(halved)[None, 1:], [tf.shape(halved)[0], 1])
        return tf.image.pad_to_bounding_box(halved, 0, 0, PADDED, PADDED), shapes

    def predict(self, images, shapes):
        self.traces += 1
        lit = tf.stack([tf.reduce_max(images, axis) for axis in (2, 1)], axis=-1)
        starts = tf.cast(tf.argmax(lit, axis=1), tf.float32)
        size = tf.cast(shapes[:, None, :2], tf.float32)
        corners = tf.stack([starts / size, (starts + tf.reduce_sum(lit, axis=1)) / size], axis=2)
        return {"corners": corners + [0, 1] * self.shift, "lit": tf.reduce_max(images, [1, 2])}

    def postprocess(self, predictions, shapes):
        order = tf.argsort(predictions["lit"], direction="DESCENDING", stable=True)
        corners = tf.gather(predictions["corners"], order, batch_dims=1)
        return {
            "detection_boxes": tf.reshape(corners, [-1, 3, 4]),
            "detection_scores": 0.9 * tf.gather(predictions["lit"], order, batch_dims=1),
            "detection_classes": order,
            "num_detections": tf.reduce_sum(predictions["lit"], axis=1),
            "detection_masks": tf.ones_like(corners),
            "detection_keypoints": corners,
        }

    def loss(self, predictions, shapes):
        counts = [tf.shape(boxes)[0] for boxes in self.groundtruth_lists("boxes")]
        return {"Loss/objects": tf.cast(tf.add_n(counts), tf.float32)}

    def regularization_losses(self):
        return [tf.constant(0.25)]

    def restore_from_objects(self, fine_tune_checkpoint_type="detection"):
        return {"model": self}

    def restore_map(self, *args, **kwargs):
        return {}

    def updates(self):
        return []


def scene(number):
    """Image 0 holds nothing, the odd ones a red and a green rectangle, the others a red one."""
    pixels, objects = np.zeros((HEIGHT, WIDTH, 3), np.uint8), []
    for channel in range(1 + number % 2 if number else 0):
        top, left = 2 * number, 2 * number + 110 * channel
        bottom, right = top + 100, left + (100, 60)[channel]
        pixels[top:bottom, left:right, channel] = 255
        box = (top / HEIGHT, left / WIDTH, bottom / HEIGHT, right / WIDTH)
        points = (Keypoint(*box[:2]), Keypoint(*box[2:]))
        objects.append(AnnotatedObject(NAMES[channel], box, pixels[..., channel], points))
    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG")
    return AnnotatedImage(f"<i>{number}.png", WIDTH, HEIGHT, tuple(objects), png.getvalue())


@pytest.fixture(scope="session")
def make_model():
    return RectangleFinder


@pytest.fixture(scope="session")
def scenes():
    return [scene(number) for number in range(10)]


@pytest.fixture
def make_pipeline(tmp_path, scenes):
    """By default five images with four red and two green objects."""

    def make(text="", images=scenes[:5], source_id=None):
        ids = {name: id_ for id_, name in enumerate(NAMES, 1)}
        examples = [writing.to_example(i, ids, masks=True, num_keypoints=2) for i in images]
        for example in examples if source_id is not None else ():
            example.features.feature["image/source_id"].bytes_list.value[:] = [source_id]
        writing.write_records(tmp_path / "val.record", examples)
        labels = label_map.from_names(NAMES)
        for index, name in enumerate(["start", "end"]):
            labels.proto.item[0].keypoints.add(id=index, label=name)
        label_map.save(labels, tmp_path / "labels.pbtxt")

        pipeline = text_format.Parse(text, TrainEvalPipelineConfig())
        pipeline.model.CopyFrom(configs.tiny_model_config())
        reader = (pipeline.eval_input_reader or [pipeline.eval_input_reader.add()])[0]
        reader.label_map_path = str(tmp_path / "labels.pbtxt")
        reader.tf_record_input_reader.input_path.append(str(tmp_path / "val.record"))
        return pipeline

    return make


@pytest.fixture(scope="session")
def _batches_by_input():
    return {}


@pytest.fixture(autouse=True)
def _read_equal_inputs_once(monkeypatch, _batches_by_input):
    """Tracing the input pipeline takes most of these tests' time, and many have the same input."""
    build = batch_builder.evaluation_batches

    def remembered(config, reader, model, preprocess, **options):
        if options:  # Unresized, for the report.
            return build(config, reader, model, preprocess, **options)
        settings = type(reader)()
        settings.CopyFrom(reader)
        for field in ("name", "label_map_path", "tf_record_input_reader"):
            settings.ClearField(field)
        paths = tfrecord.expand(reader.tf_record_input_reader.input_path)
        key = (
            *map(files.read_bytes, paths),
            settings.SerializeToString(),
            *(getattr(config, field) for field in INPUT_FIELDS),
        )
        if key not in _batches_by_input:
            batches = build(config, reader, model, preprocess).cache()
            list(batches)
            _batches_by_input[key] = batches
        return _batches_by_input[key]

    monkeypatch.setattr(batch_builder, "evaluation_batches", remembered)


@pytest.fixture(scope="session")
def read_events():
    """Gives `{tag: {step: value}}` for the event files in a folder."""

    def read(folder):
        values = {}
        for path in sorted(folder.glob("events.out.*")):
            for event in tf.compat.v1.train.summary_iterator(str(path)):
                for value in event.summary.value:
                    values.setdefault(value.tag, {})[event.step] = tf.make_ndarray(value.tensor)
        return values

    return read
