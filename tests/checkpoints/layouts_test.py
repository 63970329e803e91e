import numpy as np
import pytest
import tensorflow as tf

from object_detection import testing
from object_detection.builders import model_builder
from object_detection.checkpoints.layouts import tree
from object_detection.nn.layers import Conv
from object_detection.nn.style import Style

TOWER = "_box_predictor/_head_scope_conv_layers/BoxPredictionTower/0/kernel"


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model = model_builder.build(testing.tiny_model_config(), False)
    path = str(tmp_path_factory.mktemp("layouts") / "ckpt")
    return model, tf.train.Checkpoint(model=model).write(path)


def test_every_variable_is_saved_once_under_the_established_keys(saved):
    model, path = saved
    keys = {
        key.removeprefix("model/").split("/.ATTR")[0] for key, _ in tf.train.list_variables(path)
    }
    assert len(keys) == len(model.variables) + 1  # And the object graph.
    assert keys >= {
        TOWER,
        "_box_predictor/_base_tower_layers_for_heads/box_encodings/0/1/gamma",
        "_box_predictor/_box_prediction_head/_box_encoder_layers/0/bias",
        "_feature_extractor/_fpn_features_generator/top_layers/0/kernel",
        "_feature_extractor/classification_backbone/layer_with_weights-2/depthwise_kernel",
    }


def test_the_few_shot_restore_fills_all_but_the_class_head(saved):
    source, path = saved
    model = model_builder.build(testing.tiny_model_config(), True)
    predictor = tf.train.Checkpoint(
        _base_tower_layers_for_heads=model._box_predictor._base_tower_layers_for_heads,
        _box_prediction_head=model._box_predictor._box_prediction_head,
    )
    part = tf.train.Checkpoint(
        _feature_extractor=model._feature_extractor, _box_predictor=predictor
    )
    tf.train.Checkpoint(model=part).read(path).expect_partial()
    pairs = zip(model.variables, source.variables, strict=True)
    assert [new.name for new, old in pairs if not np.array_equal(new, old)] == [
        "WeightSharedConvolutionalBoxPredictor/WeightSharedConvolutionalClassHead/ClassPredictor/kernel:0"
    ]


def test_a_layout_that_misses_a_layer_is_refused():
    kept, lost = (Conv(name, 1, 1, 1, Style()) for name in ("kept", "lost"))
    with pytest.raises(AssertionError, match="lost"):
        tree.build_nodes({"layers": [kept]}, [kept, lost])
