import collections
import re

import numpy as np
import pytest
import tensorflow as tf
import tf_keras
from google.protobuf import text_format

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.compat.adapters import detector_of
from object_detection.config import multi_scale as settings
from object_detection.config.checks import check_pipeline
from object_detection.core.detector import Mode
from object_detection.core.errors import InputError
from object_detection.engine.training import feed, multi_scale, step
from object_detection.engine.training.devices import Devices
from object_detection.meta_architectures import ssd_meta_arch

SIZES = "multi_scale { min_size: 32 max_size: 96 every_n_steps: 2 }"


@pytest.fixture
def scaled(tmp_path):
    def make(family="yolo", more="", resizer=None):
        pipeline = testing.tiny_pipeline(tmp_path, family, train_images=4, val_images=1)
        text_format.Merge(f"seed: 1 {SIZES} {more}", pipeline.train_config)
        if resizer:
            pipeline.model.yolo.image_resizer.Clear()
            text_format.Merge(resizer, pipeline.model.yolo.image_resizer)
        return pipeline

    return make


def built(pipeline):
    return detector_of(model_builder.build(pipeline.model, is_training=True))


@pytest.mark.parametrize(
    ("resizer", "expected"),
    [
        ("fixed_shape_resizer { height: 40 width: 60 }", ["32x32", "64x32", "96x64"]),
        (
            "keep_aspect_ratio_resizer { min_dimension: 9 max_dimension: 9 }",
            ["up to 32", "up to 64", "up to 96"],
        ),
    ],
)
def test_the_longer_side_takes_each_size(scaled, resizer, expected):
    assert list(map(settings.describe, settings.resizers(scaled(resizer=resizer)))) == expected


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"resizer": "pad_to_multiple_resizer { multiple: 32 }"}, "has no size that could change"),
        ({"family": "d_fine"}, "needs one input size"),
        ({"family": "rf_detr"}, "needs one input size"),
        ({"more": "multi_scale { min_size: 128 }"}, "Lower min_size"),
        ({"more": "multi_scale { max_size: 100 }"}, "such as 96"),
        ({"more": "multi_scale { size_step: 1 }"}, "at most 64 sizes"),
        ({"more": "multi_scale { every_n_steps: 0 }"}, "above 0"),
    ],
)
def test_a_range_that_cannot_work_is_explained(scaled, change, message):
    (error,) = check_pipeline(scaled(**change), training=True, evaluating=False).errors
    assert error.place == "train_config.multi_scale" and message in str(error)


def test_replicas_and_parts_share_a_size_and_a_resumed_feed_repeats_it(scaled):
    pipeline = scaled(more="gradient_accumulation_steps: 2")
    with tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"]).scope():
        detector, devices = built(pipeline), Devices()

        def sides(first, last):
            batches = feed.Feed(pipeline, detector, devices, first)
            steps = (batches.next() for _ in range(first, last))
            return [
                {x.shape[1] for part in parts for x in part.inputs.images.values} for parts in steps
            ]

        whole = sides(0, 24)
        assert sides(5, 24) == whole[5:]
    assert all(len(sizes) == 1 for sizes in whole) and set.union(*whole) == {32, 64, 96}
    assert whole[::2] == whole[1::2]


def test_each_size_is_what_the_model_would_make_of_the_image(scaled):
    padded = "min_dimension: 64 max_dimension: 64 pad_to_max_dimension: true"
    pipeline = scaled(resizer=f"keep_aspect_ratio_resizer {{ {padded} }}")
    sizes, image = multi_scale.Sizes(pipeline, built(pipeline)), tf.random.uniform([1, 50, 100, 3])
    for number in range(0, 12, 2):
        found = sizes.preprocess_at(tf.constant(number, tf.int64))(image)
        resizer = pipeline.model.yolo.image_resizer.keep_aspect_ratio_resizer
        resizer.min_dimension = resizer.max_dimension = found.images.shape[1]
        expected = model_builder.build_preprocessor(pipeline.model)(image)
        tf.nest.map_structure(np.testing.assert_array_equal, found, expected)


@pytest.mark.parametrize("xla", [False, True])
def test_one_trace_serves_all_sizes_and_the_table_counts_them(
    scaled, train, xla, monkeypatch, caplog
):
    seen, updates, run = [], set(), step.TrainingStep.__call__

    def watched(update, batches, *arguments):
        seen.append(batches[0].inputs.images.shape[1])
        updates.add(update)
        return run(update, batches, *arguments)

    monkeypatch.setattr(step.TrainingStep, "__call__", watched)
    more = f"num_steps: 7 use_xla: {str(xla).lower()} multi_scale {{ max_size: 64 }}"
    more += ' update_trainable_variables: "YoloOutputs"'  # There is then little to compile.
    assert np.isfinite(train(scaled(more=more)).metrics["Loss/total_loss"])
    assert updates.pop().function.experimental_get_tracing_count() == 1
    table = re.findall(r"^ +(\d+)x\d+ +(\d+) +\d+%$", caplog.text, re.MULTILINE)
    assert {int(size): int(count) for size, count in table} == collections.Counter(seen)
    assert "Input sizes in steps 1 to 7" in caplog.text


@pytest.mark.parametrize("family", ["ssd", "mask_rcnn", "center_net", "yolo", "detr"])
def test_a_free_size_gives_the_loss_of_the_same_static_size(scaled, family):
    pipeline = scaled(family)
    # At 44 pixels the finest stride does not fit evenly, which moves SSD's anchors.
    text_format.Merge("multi_scale { min_size: 44 max_size: 76 }", pipeline.train_config)
    detector = built(pipeline)
    batches = feed.worker_batches(pipeline, detector, Devices())
    assert batches.element_spec.inputs.images.shape == [4, None, None, 3]
    mode = Mode(training=True, seed=tf.constant([1, 2], tf.int64))

    def losses(batch):
        return step.losses_of(detector, batch, mode, regularize=False)

    traced = tf.function(losses, autograph=False)
    traced = traced.get_concrete_function(step.signature_of(batches.element_spec))
    batch = next(batch for batch in batches if batch.inputs.images.shape[1] == 44)
    free, static = ({tag: float(x) for tag, x in run(batch).items()} for run in (traced, losses))
    assert free == pytest.approx(static, rel=1e-3)


def test_a_users_own_model_is_refused_before_the_folder_changes(configured, train, toys, tmp_path):
    with pytest.raises(InputError, match="resizes its images itself"):
        train(configured(SIZES), toys.Walker)
    assert not list((tmp_path / "run").glob("ckpt*"))


def test_a_tpu_and_an_extractor_of_one_size_are_refused(configured, monkeypatch):
    class OneSize(ssd_meta_arch.SSDKerasFeatureExtractor):
        def __init__(self, fpn_min_level, fpn_max_level, additional_layer_depth, **arguments):
            super().__init__(**arguments)
            conv = tf_keras.layers.Conv2D(4, 8, strides=8)
            self.net = tf_keras.Sequential([tf_keras.Input((64, 64, 3)), conv])

        def preprocess(self, images):
            return images

        def _extract_features(self, images):
            return [self.net(images)]

    monkeypatch.setitem(model_builder.SSD_KERAS_FEATURE_EXTRACTOR_CLASS_MAP, "one_size", OneSize)
    pipeline = configured(SIZES)
    pipeline.model.ssd.feature_extractor.type = "one_size"
    sizes = multi_scale.Sizes(pipeline, built(pipeline))
    with pytest.raises(InputError, match="cannot take images of 32x32"):
        sizes.require_usable("CPU")
    with pytest.raises(InputError, match="A TPU"):
        sizes.require_usable("TPU")
