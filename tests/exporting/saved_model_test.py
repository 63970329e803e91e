import io

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection import exporter_lib_v2, testing
from object_detection.builders import model_builder
from object_detection.config import pipeline as pipelines
from object_detection.exporting import saved_model, serving
from object_detection.protos import pipeline_pb2

IMAGES = np.random.default_rng(0).integers(0, 256, (4, 40, 60, 3), np.uint8)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """A model whose input size follows the image's, and a checkpoint with nothing but it."""
    pipeline = pipeline_pb2.TrainEvalPipelineConfig(model=testing.tiny_model_config())
    resizer = pipeline.model.ssd.image_resizer.keep_aspect_ratio_resizer
    resizer.min_dimension, resizer.max_dimension = 32, 64
    model, folder = model_builder.build(pipeline.model, False), str(tmp_path_factory.mktemp("run"))
    for variable in model.variables:  # Stored statistics that fit the fresh weights.
        if "moving_variance" in variable.name:
            variable.assign(variable * 0.3)
    tf.train.CheckpointManager(tf.train.Checkpoint(model=model), folder, 1).save()
    return model, pipeline, folder


def export(trained, input_type, folder):
    exporter_lib_v2.export_inference_graph(input_type, *trained[1:], str(folder))
    return tf.saved_model.load(str(folder / "saved_model"))


def png(image):
    encoded = io.BytesIO()
    Image.fromarray(image).save(encoded, "PNG")
    return encoded.getvalue()


def example(image):
    message = tf.train.Example()
    message.features.feature["image/encoded"].bytes_list.value.append(png(image))
    return message.SerializeToString()


@pytest.mark.parametrize("is_large", [False, True])
def test_an_export_has_the_models_outputs_for_any_batch(trained, tmp_path, monkeypatch, is_large):
    model, pipeline, _ = trained
    if is_large:
        monkeypatch.setattr(saved_model, "_MOST_BYTES_AS_CONSTANTS", 1000)
    loaded, expected = export(trained, "image_tensor", tmp_path), model(IMAGES)
    stored = tf.train.list_variables(str(tmp_path / "saved_model/variables/variables"))
    assert any("VARIABLE_VALUE" in key for key, _ in stored) == is_large
    expected["detection_classes"] += 1
    together = loaded.signatures["serving_default"](input_tensor=tf.constant(IMAGES))
    alone = loaded(IMAGES[2:3])
    assert together.keys() == expected.keys() and len(expected) == 8
    for key, value in expected.items():
        assert together[key].dtype == tf.float32
        np.testing.assert_allclose(together[key], value, atol=1e-4, err_msg=key)
        np.testing.assert_allclose(alone[key][0], value[2], atol=1e-4, err_msg=key)

    assert pipelines.load(tmp_path / "pipeline.config") == pipeline
    again = model_builder.build(pipeline.model, True)
    tf.train.Checkpoint(model=again).restore(str(tmp_path / "checkpoint/ckpt-0")).assert_consumed()


@pytest.mark.parametrize(
    ("kind", "encode"), [("encoded_image_string_tensor", png), ("tf_example", example)]
)
def test_encoded_images_may_differ_in_size(trained, tmp_path, kind, encode):
    loaded = export(trained, kind, tmp_path)
    found = loaded([encode(IMAGES[0]), encode(IMAGES[1, :, :50])])
    assert found["detection_boxes"].shape == (2, 10, 4)
    np.testing.assert_allclose(
        found["detection_scores"][0], trained[0](IMAGES[:1])["detection_scores"][0], atol=1e-5
    )


def test_bad_requests_write_nothing(trained, tmp_path):
    _, pipeline, run = trained
    with pytest.raises(ValueError, match="`image_tensor`"):
        export(trained, "image_tenser", tmp_path)
    with pytest.raises(ValueError, match="no checkpoint"):
        export((None, pipeline, str(tmp_path / "absent")), "image_tensor", tmp_path)
    with pytest.raises(ValueError, match="a folder of its own"):
        exporter_lib_v2.export_inference_graph("image_tensor", pipeline, run, run)
    assert not list(tmp_path.iterdir())


def test_side_inputs():
    assert serving.parse_side_inputs("1,20/", "tf.float32,tf.int32", "features,size") == [
        tf.TensorSpec([1, 20], tf.float32, "features"),
        tf.TensorSpec([], tf.int32, "size"),
    ]
    with pytest.raises(ValueError, match="side_input_shapes"):
        serving.parse_side_inputs("1/2", "tf.float32", "only")
