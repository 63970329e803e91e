import io
import itertools

import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format
from PIL import Image

from object_detection.builders import batch_builder
from object_detection.core.errors import InputError
from object_detection.data.records import faults
from object_detection.detectors.common.builders import resizers
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

FIXED = "fixed_shape_resizer { height: 8 width: 12 }"
AUGMENTED = """data_augmentation_options { random_horizontal_flip {} }
    data_augmentation_options { ssd_random_crop {} }"""


def configured(paths, reader="", train="", resizer=FIXED):
    config = text_format.Parse(
        f"""model {{ ssd {{ num_classes: 2 image_resizer {{ {resizer} }} }} }}
        train_config {{ {train} }} train_input_reader {{ {reader} }}""",
        TrainEvalPipelineConfig(),
    )
    config.train_input_reader.tf_record_input_reader.input_path.extend(map(str, paths))
    return config


def training(config, batch_size=2, seed=0, preprocess=None, **position):
    return batch_builder.training_batches(
        config.train_config,
        config.train_input_reader,
        config.model,
        preprocess or resizers.build(config.model.ssd.image_resizer),
        batch_size=batch_size,
        seed=seed,
        **position,
    )


def evaluation(config, batch_size=2):
    return batch_builder.evaluation_batches(
        config.eval_config,
        config.train_input_reader,
        config.model,
        resizers.build(config.model.ssd.image_resizer),
        batch_size=batch_size,
    )


def png(pixels):
    stream = io.BytesIO()
    Image.fromarray(np.uint8(pixels)).save(stream, "PNG")
    return stream.getvalue()


@pytest.fixture
def five(raw_records):
    """Record k has k objects, of weight k, and they all share one source id."""
    examples = [
        raw_records.example([], labels=[2] * k, object__weight=[float(k)] * k) for k in range(5)
    ]
    return [raw_records.write("five.record", examples)]


def contents(batches, count):
    return [
        b"".join(field.numpy().tobytes() for field in tf.nest.flatten(batch) if field is not None)
        for batch in itertools.islice(batches, count)
    ]


def test_batches_depend_on_seed_shard_and_position_alone(five):
    config = configured(five, train=AUGMENTED)
    shard = {"shard_index": 0, "shard_count": 2}
    whole = contents(training(config, **shard), 12)
    assert contents(training(config, first_batch=7, **shard), 5) == whole[7:]
    assert len(set(whole)) > 9
    assert contents(training(config, seed=1, **shard), 12) != whole


def test_replicas_get_static_batches_of_different_examples(five):
    config = configured(five, "shuffle: false")
    strategy = tf.distribute.MirroredStrategy(["/cpu:0", "/cpu:1"])
    batches = training(config)
    specs = [spec for spec in tf.nest.flatten(batches.element_spec) if hasattr(spec, "shape")]
    assert all(spec.shape.is_fully_defined() and spec.dtype != tf.string for spec in specs)
    iterator = iter(strategy.distribute_datasets_from_function(lambda _: batches))
    step = tf.function(
        lambda it: strategy.run(lambda batch: batch.groundtruth.count, (next(it),)), autograph=False
    )
    assert np.array(step(iterator).values).tolist() == [[0, 1], [2, 3]]
    second_worker = next(iter(training(config, shard_index=1, shard_count=2)))
    assert second_worker.groundtruth.count.numpy().tolist() == [1, 3]


def test_training_pads_and_cuts_to_max_number_of_boxes(five):
    reader = "shuffle: false max_number_of_boxes: 3 num_epochs: 1 drop_remainder: false"
    first, _, last = (batch.groundtruth for batch in training(configured(five, reader)))
    assert first.count.numpy().tolist() == [0, 1] and last.count.numpy().tolist() == [3]
    assert first.classes.numpy().tolist() == [[[0, 0]] * 3, [[0, 1], [0, 0], [0, 0]]]
    assert first.weights.numpy().tolist() == [[0, 0, 0], [1, 0, 0]]
    assert not first.boxes.numpy()[0].any()


def test_a_short_last_training_batch_is_dropped(five):
    assert len(list(training(configured(five, "num_epochs: 3")))) == 7


def test_evaluation_has_every_record_and_every_box_once(five):
    batches = list(evaluation(configured(five, "max_number_of_boxes: 1"), batch_size=1))
    assert [int(batch.groundtruth.count[0]) for batch in batches] == [0, 1, 2, 3, 4]
    assert [batch.groundtruth.boxes.shape[1] for batch in batches] == [1, 1, 2, 3, 4]
    assert batches[0].source_ids.numpy().tolist() == [b"a.jpg"]
    assert batches[0].original_sizes.numpy().tolist() == [[12, 16]]


@pytest.mark.parametrize(("padding", "side"), [("", 16), ("pad_to_max_dimension: true", 20)])
def test_objects_stay_in_place_in_a_padded_batch(raw_records, padding, side):
    def example(height, width):
        mask = np.zeros((height, width))
        mask[height // 2 :, width // 4 :] = 255
        return raw_records.example(
            [],
            [(0.5, 0.25, 1, 1)],
            [1],
            encoded=[png(mask)],
            object__mask=[png(mask)],
            object__keypoint__y=[0.5],
            object__keypoint__x=[0.25],
        )

    config = configured(
        [raw_records.write("two.record", [example(32, 16), example(16, 32)])],
        "load_instance_masks: true mask_type: PNG_MASKS num_keypoints: 1",
        resizer=f"keep_aspect_ratio_resizer {{ min_dimension: 8 max_dimension: 20 {padding} }}",
    )
    (batch,) = evaluation(config, batch_size=3)
    truth, bright = batch.groundtruth, batch.inputs.images[..., 0] > 0
    assert batch.inputs.images.shape == (2, side, side, 3)
    assert batch.inputs.true_shapes.numpy().tolist() == [[16, 8, 3], [8, 16, 3]]
    np.testing.assert_allclose(truth.boxes[:, 0] * side, [[8, 2, 16, 8], [4, 4, 8, 16]])
    np.testing.assert_allclose(truth.keypoints[:, 0, 0] * side, [[8, 2], [4, 4]])
    assert np.argwhere(bright[0])[[0, -1]].tolist() == [[8, 2], [15, 7]]
    np.testing.assert_array_equal(truth.masks[:, 0], bright)
    np.testing.assert_array_equal(batch.original_images, batch.inputs.images)
    assert batch.original_masks.numpy().sum(axis=(1, 2, 3)).tolist() == [16 * 12, 8 * 24]


def test_a_users_preprocess_decides_the_size(five):
    def preprocess(_):
        return tf.zeros((1, 20, 20, 3)), tf.constant([[10, 20, 3]])

    config = configured(five, "shuffle: false", "retain_original_images: true")
    batch = next(iter(training(config, preprocess=preprocess)))
    assert batch.inputs.images.shape == batch.original_images.shape == (2, 20, 20, 3)
    np.testing.assert_allclose(batch.groundtruth.boxes[1, 0], [0.125, 0.25, 0.375, 0.75])


def test_equal_boxes_merge_into_one_with_all_their_classes(raw_records):
    boxes = [(0, 0, 1, 1), (0, 0, 0.5, 0.5), (0, 0, 1, 1)]
    paths = [raw_records.write("one.record", [raw_records.example([], boxes, [1, 1, 2])])]
    config = configured(paths, "max_number_of_boxes: 3", "merge_multiple_label_boxes: true")
    truth = next(iter(training(config, batch_size=1))).groundtruth
    assert truth.classes.numpy().tolist() == [[[1, 1], [1, 0], [0, 0]]]
    assert truth.count.numpy().tolist() == [2]


def test_dataset_weights_go_with_the_input_paths(raw_records, five):
    other = raw_records.write("other.record", [raw_records.example([], labels=[1] * 9)])
    config = configured([*five, other, other], "sample_from_datasets_weights: [1, 3, 0]")
    counts = next(iter(training(config, batch_size=200))).groundtruth.count.numpy()
    assert (counts == 9).sum() == pytest.approx(150, abs=2)


@pytest.mark.parametrize(
    ("reader", "train", "message"),
    [
        ("sample_from_datasets_weights: [1, 1]", "", "one weight for each"),
        ("load_dense_pose: true", "", "DensePose"),
        ("input_type: TF_SEQUENCE_EXAMPLE", "", "video"),
        ("max_number_of_boxes: 0", "", "max_number_of_boxes"),
        ("", "use_multiclass_scores: true", "load_multiclass_scores"),
    ],
)
def test_settings_that_cannot_work_stop(five, reader, train, message):
    with pytest.raises(InputError, match=message):
        training(configured(five, reader, train))


def test_a_pattern_without_files_is_a_runtime_error(tmp_path):
    with pytest.raises(RuntimeError, match="none-"):
        training(configured([tmp_path / "none-*"]))


def fault_of(config):
    with pytest.raises(InputError) as caught, faults.explaining(config.train_input_reader):
        list(evaluation(config))
    return str(caught.value)


@pytest.mark.parametrize("damage", ["cut", "cut in a header", "flipped"])
def test_a_damaged_record_is_named_by_file_and_number(raw_records, five, damage):
    example = raw_records.example([], labels=[1])
    path = raw_records.write("last.record", [example] * 600)  # Longer than the size estimate reads.
    content, offset = bytearray(path.read_bytes()), 599 * (len(example) + 16)
    content[offset + 50] ^= damage == "flipped"
    path.write_bytes(content[: {"cut": -100, "cut in a header": offset + 5}.get(damage)])
    config = configured([*five, path], "sample_1_of_n_examples: 100")
    assert f"last.record, record 600 (byte {offset})" in fault_of(config)


@pytest.mark.parametrize("fault", ["half a JPEG", "pixels"])
def test_a_bad_record_is_named(raw_records, fault):
    whole = raw_records.picture(300, 300)
    features = {"encoded": [whole[: len(whole) // 2]]}
    if "pixels" in fault:
        features = {"object__bbox__xmax": [240.0]}
    examples = [raw_records.example(), raw_records.example(name="bad.jpg", **features)]
    message = fault_of(configured([raw_records.write("r.record", examples)]))
    assert "record 2" in message and "bad.jpg" in message
    assert ("240" in message and "divide" in message) == ("pixels" in fault)


def test_a_class_beyond_num_classes_ends_training_when_it_is_met(raw_records):
    examples = [raw_records.example([], labels=[label], name=f"{label}.jpg") for label in (2, 3)]
    config = configured([raw_records.write("r.record", examples)], "shuffle: false")
    batches = iter(training(config, batch_size=1))
    next(batches)
    expected = r"3\.jpg has the class id 3 but num_classes is 2.*\n  Fix: Set num_classes"
    with pytest.raises(InputError, match=expected), faults.explaining(config.train_input_reader):
        next(batches)


def test_a_fault_that_the_survey_cannot_see_keeps_the_decoders_words(five):
    message = fault_of(configured(five, "num_additional_channels: 1"))
    assert "a.jpg" in message and "additional_channels" in message


def test_errors_of_the_model_pass_through(five):
    reader = configured(five).train_input_reader
    with pytest.raises(tf.errors.InvalidArgumentError), faults.explaining(reader):
        tf.ones(2) + tf.ones(3)
