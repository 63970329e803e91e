"""Mosaic, mixup, zoom and colour jitter, as training reads them."""

import io
import itertools

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from PIL import Image

from object_detection.builders import batch_builder, preprocessor_builder
from object_detection.core.errors import InputError
from object_detection.core.types import Instances, Sample
from object_detection.data.augment.draws import Draws
from object_detection.detectors.common.builders import resizers
from object_detection.engine.training.devices import Devices
from object_detection.engine.training.feed import Feed
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.protos.preprocessor_pb2 import PreprocessingStep

MOSAIC = "random_mosaic { output_height: 16 output_width: 16 min_scale: 1 overlap_thresh: 0 }"
MIXUP = "random_mixup { probability: 1 %s }"


@pytest.fixture
def configure(raw_records):
    """Record k has the grey 20 k, a size of its own, and one object of weight k that fills it."""

    def record(k):
        stream = io.BytesIO()
        Image.new("RGB", (10 + k, 20 - k), (20 * k,) * 3).save(stream, "PNG")
        features = {"encoded": [stream.getvalue()], "object__weight": [float(k)]}
        return raw_records.example([], [(0, 0, 1, 1)], [1], **features)

    path = raw_records.write("greys.record", map(record, range(10)))

    def configured(*options, steps=0):
        listed = "".join(f"data_augmentation_options {{ {option} }}" for option in options)
        config = text_format.Parse(
            f"""model {{ ssd {{
              num_classes: 1 image_resizer {{ fixed_shape_resizer {{ height: 16 width: 16 }} }}
            }} }}
            train_config {{ batch_size: 2 num_steps: {steps} {listed} }}
            train_input_reader {{ shuffle: false max_number_of_boxes: 8 }}""",
            TrainEvalPipelineConfig(),
        )
        config.train_input_reader.tf_record_input_reader.input_path.append(str(path))
        return config

    return configured


def read(config, count, batch_size=2, **position):
    """(image, boxes, weights) of each sample of `count` batches."""
    preprocess = resizers.build(config.model.ssd.image_resizer)
    parts = config.train_config, config.train_input_reader, config.model, preprocess
    batches = batch_builder.training_batches(*parts, batch_size=batch_size, seed=3, **position)
    assert batches.cardinality() == tf.data.INFINITE_CARDINALITY
    return [
        (image.numpy(), boxes.numpy()[:used], weights.numpy()[:used].tolist())
        for inputs, truth, *_ in itertools.islice(batches, count)
        for image, boxes, weights, used in zip(
            inputs.images, truth.boxes, truth.weights, truth.count, strict=True
        )
    ]


def test_a_mosaic_puts_each_of_four_images_under_its_own_objects(configure):
    samples = read(configure(MOSAIC), 3)
    assert [weights for *_, weights in samples[::2]] == [[0] * 4, [2, 1, 0, 0], [4, 3, 2, 1]]
    for image, boxes, weights in samples:
        expected = np.full((16, 16, 3), -1)
        for (top, left, bottom, right), k in zip(
            np.round(boxes * 16).astype(int), weights, strict=True
        ):
            expected[top:bottom, left:right] = 20 * k
        np.testing.assert_array_equal(image, expected)
    assert len({boxes.tobytes() for _, boxes, _ in samples}) > 3
    np.testing.assert_equal(read(configure(MOSAIC), 2, first_batch=1), samples[2:])


def test_mixup_weighs_two_images_and_keeps_the_objects_of_both(configure):
    config = configure(MIXUP % "min_weight: 0.75 max_weight: 0.75")
    image, _, weights = read(config, 2)[3]
    assert weights == [3, 2]
    np.testing.assert_array_equal(image, 0.75 * 60 + 0.25 * 40)


def test_stacked_blends_resume_exactly_and_share_no_image(configure):
    config = configure(MIXUP % "", MIXUP % "", "random_color_jitter {}")
    whole = read(config, 5)
    assert whole[8][2] == [8, 7, 6, 5]
    np.testing.assert_equal(read(config, 2, first_batch=3), whole[6:])


def test_a_blend_ends_by_the_steps_of_the_run_and_not_of_one_worker(configure):
    config = configure(MIXUP % "off_for_last_fraction: 0.4", steps=5)
    samples = read(config, 5, batch_size=1, shard_index=1, shard_count=2)
    assert [len(weights) for *_, weights in samples] == [2, 2, 2, 1, 1]


def test_the_end_of_a_blend_follows_a_run_that_is_fitted_to_a_time(configure):
    class Detector:
        preprocess = resizers.build(configure().model.ssd.image_resizer)

    config = configure(MIXUP % "off_for_last_fraction: 0.5", steps=1000)
    feed = Feed(config, Detector(), Devices(), step=0)
    config.train_config.num_steps = 4
    truths = [feed.next()[0].groundtruth for _ in range(4)]
    assert [truth.count[0] for truth in truths] == [2, 2, 1, 1]
    assert [truth.weights[0, 0] for truth in truths] == [0, 2, 4, 6]


def built(text):
    return preprocessor_builder.build([text_format.Parse(text, PreprocessingStep())])


def applied(text, image, boxes=(), seed=0):
    boxes = tf.reshape(tf.constant(boxes, tf.float32), [-1, 4])
    ones, no = tf.ones(len(boxes)), tf.zeros(len(boxes), tf.bool)
    found = Instances(boxes, tf.cast(ones, tf.int32), ones, no, no, no, ones)
    return built(text)(Sample(tf.constant(image, tf.uint8), found, tf.constant("")), Draws(seed, 0))


# A turn too small to see takes the way of the warp.
@pytest.mark.parametrize("turn", [0, 1e-6])
@pytest.mark.parametrize(("fitted", "rows"), [("false", (4, 12)), ("true", (6, 10))])
def test_a_zoom_of_a_half_is_centred_on_grey(turn, fitted, rows):
    sample = applied(
        f"""random_affine {{ output_height: 16 output_width: 16 min_scale: 0.5 max_scale: 0.5
        max_translation: 0 max_rotation_degrees: {turn} keep_aspect_ratio: {fitted} }}""",
        np.zeros((20, 40, 3)),
        [0, 0, 1, 0.5],
    )
    expected = np.full((16, 16, 3), 128)
    expected[slice(*rows), 4:12] = 0
    np.testing.assert_array_equal(sample.image, expected)
    np.testing.assert_allclose(sample.instances.boxes * 16, [[rows[0], 4, rows[1], 8]], atol=1e-4)


def test_each_part_of_the_colour_jitter_does_only_its_own_job():
    def jittered(name, limit):
        limits = dict.fromkeys(("brightness", "contrast", "saturation", "hue"), 0) | {name: limit}
        text = " ".join(f"{key}: {value}" for key, value in limits.items())
        return applied(f"random_color_jitter {{ {text} }}", [pixels], seed=1).image.numpy()[0]

    def one_factor(after, before):
        factor = after.flat[0] / before.flat[0]
        np.testing.assert_allclose(after, factor * before, atol=1e-3)
        return 0.01 < abs(factor - 1) <= 0.3

    pixels = np.array([[150, 100, 80], [90, 90, 90], [70, 120, 140]])
    greys = pixels.mean(axis=1, keepdims=True)
    assert one_factor(jittered("brightness", 0.3), pixels)
    assert one_factor(jittered("contrast", 0.3) - 128, pixels - 128)
    assert one_factor(jittered("saturation", 0.3) - greys, pixels - greys)
    turned = jittered("hue", 0.5)
    assert not np.allclose(turned, pixels, atol=3)
    np.testing.assert_allclose(
        [turned.mean(1), turned.std(1)], [pixels.mean(1), pixels.std(1)], atol=1e-3
    )


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("random_affine { output_height: 64 }", "output_width is 0"),
        ("random_affine { max_shear_degrees: 45 }", "from 0 to 40"),
        ("random_mosaic { min_scale: 0 }", "min_scale is 0"),
        ("random_mosaic { off_for_last_fraction: 15 }", "from 0 to 1"),
        ("random_mixup { min_weight: 0.7 }", "`max_weight`, which is 0.6"),
        ("random_color_jitter { hue: 18 }", "from 0 to 0.5"),
    ],
)
def test_bad_settings_are_named(text, words):
    with pytest.raises(InputError, match=words):
        built(text)
