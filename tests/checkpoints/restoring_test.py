import math

import keras
import pytest
import tensorflow as tf
import tf_keras

from object_detection.checkpoints import restoring
from object_detection.core.errors import InputError
from object_detection.protos import train_pb2


@pytest.fixture
def save(tmp_path):
    return lambda **roots: tf.train.Checkpoint(**roots).write(str(tmp_path / "ckpt-0"))


@pytest.mark.parametrize("checkpoint_type", ["detection", "classification", ""])
def test_a_detection_checkpoint_gives_all_but_the_heads(skeleton, save, caplog, checkpoint_type):
    prefix, model = save(model=skeleton(1.0, num_classes=90)), skeleton(0.0)

    report = restoring.fine_tune(model, prefix + ".index", checkpoint_type)

    assert model.values() == [1, 1, 0, 0]
    assert report.checkpoint_type == "detection"
    assert f"Fine-tuning from {prefix}," in caplog.text
    assert "Restored: 4 variables (backbone 2, neck 2)" in caplog.text
    assert "New: 4 variables (box head 2, class head 2)" in caplog.text
    assert ("but this is a detection checkpoint" in caplog.text) == (checkpoint_type != "detection")


def test_a_backbone_checkpoint_is_only_for_type_classification(skeleton, save):
    prefix = save(**skeleton(1.0).restore_from_objects("classification"))
    model = skeleton(0.0)

    with pytest.raises(RuntimeError, match=r'(?s)only a backbone.*"classification"'):
        restoring.fine_tune(model, prefix, "detection")
    restoring.fine_tune(model, prefix, "classification")

    assert model.values() == [1, 0, 0, 0]


def test_a_preview_changes_nothing(skeleton, save):
    model = skeleton(0.0)

    report = restoring.preview_fine_tune(model, save(model=skeleton(1.0)), "full")

    assert sum(report.restored.values()) == 8 and not report.new
    assert model.values() == [0, 0, 0, 0]


@pytest.mark.parametrize(
    "restore", [lambda *given: restoring.fine_tune(*given, "full"), restoring.restore_model]
)
def test_a_whole_restore_gives_both_class_counts_and_loads_nothing(skeleton, save, restore):
    prefix, model = save(model=skeleton(1.0, num_classes=90)), skeleton(0.0)

    with pytest.raises(InputError, match=r"for 90 classes.*for 2 classes") as raised:
        restore(model, prefix)

    assert "set num_classes to 90" in raised.value.fix.lower()
    assert model.values() == [0, 0, 0, 0]


def test_other_shapes_are_shown_and_nothing_is_loaded(skeleton, save):
    prefix, model = save(model=skeleton(1.0, width=8)), skeleton(0.0)

    with pytest.raises(AssertionError, match=r"3 of 4 .*\[7, 7, 3, 8\] there, \[7, 7, 3, 4\] here"):
        restoring.fine_tune(model, prefix, "detection")

    assert model.values() == [0, 0, 0, 0]


def test_a_plain_pyramid_against_a_separable_one_names_the_setting(skeleton, save):
    model = skeleton(0.0, neck_kernel="pointwise_kernel")

    with pytest.raises(InputError, match="use_separable_conv"):
        restoring.fine_tune(model, save(model=skeleton(1.0)), "detection")


def test_a_tf1_checkpoint_stops_with_the_nearest_model(skeleton, tmp_path):
    prefix = str(tmp_path / "model.ckpt")
    names = ["FeatureExtractor/MobilenetV2/Conv/weights"]
    tf.raw_ops.SaveV2(prefix=prefix, tensor_names=names, shape_and_slices=[""], tensors=[1.0])

    for restore in (restoring.fine_tune, restoring.load_strictly):
        with pytest.raises(OSError, match=r"(?s)from TF1.*ssd_mobilenet_v2_keras"):
            restore(skeleton(0.0), prefix, "detection")


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_values_that_are_not_finite_stop(skeleton, save, value):
    diverged, model = skeleton(1.0), skeleton(0.0)
    diverged.backbone_layer().bias[2].assign(value)

    with pytest.raises(InputError, match=r"NaN or infinity in .*/stem/bias"):
        restoring.fine_tune(model, save(model=diverged), "detection")

    assert model.values() == [0, 0, 0, 0]


@pytest.mark.parametrize("suffix", [".index", ".data-00000-of-00001"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda content: content[: len(content) // 2],
        lambda content: b"",
        lambda content: bytes([content[0] ^ 1]) + content[1:],
    ],
)
def test_damaged_files_stop(skeleton, save, tmp_path, suffix, damage):
    prefix, model = save(model=skeleton(1.0)), skeleton(0.0)
    path = tmp_path / f"ckpt-0{suffix}"
    path.write_bytes(damage(path.read_bytes()))

    with pytest.raises(InputError, match="The checkpoint is damaged"):
        restoring.restore_model(model, prefix)

    assert model.values() == [0, 0, 0, 0]


def test_strict_loading_has_the_documented_exception_types(skeleton, save):
    prefix, model = save(model=skeleton(1.0)), skeleton(0.0)

    with pytest.raises(AssertionError, match='Set fine_tune_checkpoint_type to "detection"'):
        restoring.load_strictly(model, prefix, "classification")
    with pytest.raises(ValueError, match="Set it to V2"):
        restoring.load_strictly(model, prefix, "detection", train_pb2.V1)
    with pytest.raises(InputError, match="fine_tune_checkpoint_type: There is no type typo"):
        restoring.load_strictly(model, prefix, "typo")
    model.restore_from_objects = lambda **_: {"model": {"weight": tf.Variable(1.0)}}
    with pytest.raises(TypeError, match=r"received a \(str -> ResourceVariable\)"):
        restoring.load_strictly(model, prefix, "detection")


def test_moving_averages_replace_the_weights_that_have_them(skeleton, save, caplog):
    trained, model = skeleton(1.0), skeleton(0.0)
    optimizer = tf_keras.optimizers.legacy.SGD()
    optimizer.add_slot(trained.backbone_layer().bias, "average").assign([5.0] * 4)
    prefix = save(model=trained, optimizer=optimizer, step=tf.Variable(70, dtype=tf.int64))

    assert restoring.restore_model(model, prefix, averaged=True) == 70
    assert model.values() == [5, 1, 1, 1]
    assert restoring.restore_model(model, prefix) == 70
    assert model.values() == [1, 1, 1, 1] and not caplog.text

    restoring.restore_model(model, save(model=trained, step=tf.Variable(70)), averaged=True)
    assert "holds no moving averages" in caplog.text


def test_every_mirror_is_restored(skeleton, save):
    prefix = save(model=skeleton(1.0))
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    with strategy.scope():
        model = skeleton(0.0)
        restoring.fine_tune(model, prefix, "detection")

    mirrors = strategy.experimental_local_results(model.backbone_layer().bias)
    assert [mirror.numpy().tolist() for mirror in mirrors] == [[1] * 4] * 2


class OwnModel(tf_keras.layers.Layer):
    def __init__(self, library, value, built=True):
        super().__init__()
        self.dense = library.layers.Dense(1, bias_initializer=library.initializers.Constant(value))
        if built:
            self.dense.build((None, 2))

    def restore_from_objects(self, fine_tune_checkpoint_type):
        return {"model": self}


@pytest.mark.parametrize("library", [tf_keras, keras])
def test_a_users_own_model_is_restored_and_reported_by_attribute(save, library):
    model = OwnModel(library, 0.0)

    report = restoring.fine_tune(model, save(model=OwnModel(library, 3.0)), "")

    assert model.dense.bias.numpy() == [3] and report.restored == {"dense": 2}


def test_layers_that_are_built_later_get_their_values_then(save):
    model = OwnModel(tf_keras, 0.0, built=False)

    restoring.load_strictly(model, save(model=OwnModel(tf_keras, 3.0)), "")

    assert model.dense(tf.zeros([1, 2])).numpy() == [[3]]


def test_a_checkpoint_that_shares_nothing_never_passes_for_a_restore(skeleton, save):
    prefix = save(model=skeleton(1.0))

    for model in (OwnModel(tf_keras, 0.0), OwnModel(tf_keras, 0.0, built=False)):
        with pytest.raises(InputError, match=r"holds SSD with ResNet.*builds OwnModel"):
            restoring.fine_tune(model, prefix, "detection")


def test_brackets_in_a_path_are_not_taken_for_damage(skeleton, tmp_path):
    tf.train.Checkpoint(model=skeleton(1.0)).write(str(tmp_path / "run" / "ckpt-0"))
    (tmp_path / "run").rename(tmp_path / "run [1]")

    with pytest.raises(InputError, match="square brackets"):
        restoring.restore_model(skeleton(0.0), str(tmp_path / "run [1]"))
