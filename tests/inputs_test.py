import numpy as np
import pytest
import tensorflow as tf
from google.protobuf import text_format

from object_detection import inputs
from object_detection.builders import dataset_builder
from object_detection.compat import batches
from object_detection.data_decoders.tf_example_decoder import TfExampleDecoder
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


@pytest.fixture
def config(raw_records):
    config = text_format.Parse(
        """model { ssd { num_classes: 2 feature_extractor { type: "ssd_mobilenet_v2_keras" }
            image_resizer { fixed_shape_resizer { height: 6 width: 8 } } } }
        train_config { batch_size: 4 }
        train_input_reader { shuffle: false max_number_of_boxes: 5 num_epochs: 1 }""",
        TrainEvalPipelineConfig(),
    )
    shape = {"height": [12], "width": [16], "object__mask": [1.0] * 192}
    examples = [raw_records.example([], labels=[2], name=f"{k}.jpg", **shape) for k in range(5)]
    path = raw_records.write("five.record", examples)
    config.train_input_reader.tf_record_input_reader.input_path.append(str(path))
    return config


def described(tensors):
    return {key: (value.dtype.name, *value.shape) for key, value in tensors.items()}


def test_training_keys_types_and_shapes(config):
    make = inputs.create_train_input_fn(
        config.train_config, config.train_input_reader, config.model
    )
    (features, labels), _ = make({"batch_size": 2})
    assert described(features) == {
        "image": ("float32", 2, 6, 8, 3),
        "true_image_shape": ("int32", 2, 3),
        "original_image_spatial_shape": ("int32", 2, 2),
        inputs.HASH_KEY: ("int32", 2),
    }
    assert described(labels) == {
        "num_groundtruth_boxes": ("int32", 2),
        "groundtruth_boxes": ("float32", 2, 5, 4),
        "groundtruth_classes": ("float32", 2, 5, 2),
        "groundtruth_confidences": ("float32", 2, 5, 2),
        "groundtruth_weights": ("float32", 2, 5),
        "groundtruth_area": ("float32", 2, 5),
        "groundtruth_is_crowd": ("bool", 2, 5),
        "groundtruth_group_of": ("bool", 2, 5),
        "groundtruth_difficult": ("int32", 2, 5),
        "groundtruth_image_classes": ("float32", 2, 2),
        "groundtruth_verified_neg_classes": ("float32", 2, 2),
        "groundtruth_not_exhaustive_classes": ("float32", 2, 2),
    }
    assert -1 <= features["image"].numpy().min() < 0 < features["image"].numpy().max() <= 1


def test_evaluation_dicts_survive_a_round_trip(config):
    reader = config.train_input_reader
    reader.include_source_id = reader.load_instance_masks = True
    reader.num_keypoints = 3
    features, labels = next(
        iter(inputs.create_eval_input_fn(config.eval_config, reader, config.model)())
    )
    assert features["source_id"].numpy().tolist() == [b"0.jpg"]
    assert described(features)["original_image"] == ("uint8", 1, 6, 8, 3)
    assert described(labels)["groundtruth_instance_masks"] == ("float32", 1, 5, 6, 8)
    assert described(labels)["groundtruth_keypoint_weights"] == ("float32", 1, 5, 3)
    again = batches.to_dicts(batches.from_dicts(features, labels))
    tf.nest.map_structure(np.testing.assert_array_equal, again, (features, labels))


def test_from_dicts_fills_in_what_is_missing():
    labels = {"groundtruth_boxes": tf.ones([2, 3, 4]), "groundtruth_classes": tf.ones([2, 3, 1])}
    labels["num_groundtruth_boxes"] = tf.constant([1, 3])
    batch = batches.from_dicts({"image": tf.zeros([2, 6, 8, 3])}, labels)
    assert batch.groundtruth.weights.numpy().tolist() == [[1, 0, 0], [1, 1, 1]]
    assert batch.inputs.true_shapes.numpy().tolist() == [[6, 8, 3]] * 2


class Branching:
    def preprocess(self, images):
        if tf.reduce_max(images) > 1:
            images = images / 255
        return images, tf.shape(images)[None, 1:]


def test_a_worker_gets_its_share_through_a_users_preprocess(config):
    config.train_input_reader.include_source_id = True
    context = tf.distribute.InputContext(2, 1, num_replicas_in_sync=2)
    ((features, _),) = inputs.train_input(
        config.train_config, config.train_input_reader, config.model, Branching(), None, context
    )
    assert features["source_id"].numpy().tolist() == [b"1.jpg", b"3.jpg"]
    assert features["image"].shape == (2, 12, 16, 3) and features["image"].numpy().max() <= 1


def test_a_wrong_message_is_a_type_error(config):
    with pytest.raises(TypeError, match="TrainConfig"):
        inputs.train_input(config.eval_config, config.train_input_reader, config.model)
    with pytest.raises(TypeError, match="DetectionModel"):
        inputs.eval_input(config.eval_config, config.train_input_reader, config)


def test_dataset_builder_transforms_and_batches(config):
    dataset = dataset_builder.build(
        config.train_input_reader, 2, lambda tensors: tensors["filename"]
    )
    assert np.array(list(dataset)).tolist() == [[b"0.jpg", b"1.jpg"], [b"2.jpg", b"3.jpg"]]


def test_the_decoder_shows_a_record_as_it_is(raw_records, tmp_path):
    (tmp_path / "map.pbtxt").write_text('item { id: 4 name: "cat" }')
    record = raw_records.example(["cat", "cow"], [(0, 0, 120, 240), (1, 1, 0, 0)])
    tensors = TfExampleDecoder(label_map_proto_file=tmp_path / "map.pbtxt").decode(record)
    assert tensors["groundtruth_boxes"].numpy().tolist() == [[0, 0, 120, 240], [1, 1, 0, 0]]
    assert tensors["groundtruth_classes"].numpy().tolist() == [4, -1]
    assert described(tensors)["image"] == ("uint8", 12, 16, 3)
    assert described(tensors)["groundtruth_is_crowd"] == ("bool", 0)
