import struct

import numpy as np
import pytest
import tensorflow as tf

from object_detection import exporter_lib_v2, testing
from object_detection.builders import model_builder
from object_detection.checkpoints import darknet, restoring
from object_detection.checkpoints.pretrained import loading
from object_detection.compat.adapters import detector_of
from object_detection.config import catalogue
from object_detection.core.errors import InputError
from object_detection.engine import file_checks
from object_detection.engine.training import trainer
from object_detection.protos.train_pb2 import PretrainedBackbone


@pytest.fixture(scope="module")
def source(yolo, write_random_weights, tmp_path_factory):
    """A narrow YOLOv3-tiny for 80 classes, and the folder that has its files."""
    folder, model = tmp_path_factory.mktemp("darknet"), yolo()
    darknet.write_cfg(model, folder / "tiny.cfg")
    write_random_weights(folder / "tiny.cfg", folder / "tiny.weights")
    darknet.read_weights(model, folder / "tiny.weights")
    darknet.write_weights(model, folder / "tiny.conv.13", backbone_only=True)
    return model, folder


def parts_alike(first, second):
    """The parts in which every variable of two models is equal. No other may have an equal one."""
    equal = {"darknet": set(), "pyramid": set(), "YoloOutputs": set()}
    for ours, theirs in zip(*(detector_of(m).variables for m in (first, second)), strict=True):
        (part,) = (part for part in equal if part in ours.name)
        equal[part].add(np.array_equal(ours, theirs))
    assert all(len(answers) == 1 for answers in equal.values())
    return [part for part, answers in equal.items() if True in answers]


def small_config(num_classes):
    pipeline = catalogue.find("yolov3_tiny").config()
    pipeline.model.yolo.num_classes = num_classes
    pipeline.model.yolo.feature_extractor.depth_multiplier = 0.125
    return pipeline


@pytest.mark.parametrize("checkpoint_type", ["detection", "classification", ""])
def test_other_classes_fine_tune_with_new_listed_outputs(source, yolo, checkpoint_type, caplog):
    model = yolo(num_classes=2)
    report = restoring.fine_tune(model, str(source[1] / "tiny.weights"), checkpoint_type)
    assert parts_alike(model, source[0]) == ["darknet", "pyramid"]
    assert (report.restored, report.new) == ({"backbone": 35, "neck": 20}, {"output head": 4})
    assert "80 classes" in caplog.text and "YoloOutputs/scale0, YoloOutputs/scale1" in caplog.text


def test_full_and_export_stop_with_both_class_counts(source, yolo, tmp_path):
    model, path = yolo(num_classes=2), str(source[1] / "tiny.weights")
    with pytest.raises(InputError, match=r"80 classes.* 2 classes"):
        restoring.fine_tune(model, path, "full")
    assert parts_alike(model, source[0]) == []
    with pytest.raises(InputError, match=r"80 classes.* 2 classes"):
        exporter_lib_v2.export_inference_graph(
            "image_tensor", small_config(2), path, str(tmp_path / "export")
        )
    assert not (tmp_path / "export").exists()


def test_a_tensorflow_checkpoint_of_yolo_fine_tunes_to_other_classes(source, yolo, tmp_path):
    prefix = tf.train.Checkpoint(model=source[0]).write(str(tmp_path / "ckpt"))
    model = yolo(num_classes=2)
    with pytest.raises(InputError, match=r"YOLOv3 with tiny Darknet for 80 classes.* 2 classes"):
        restoring.fine_tune(model, prefix, "full")
    assert restoring.fine_tune(model, prefix, "detection").new == {"output head": 4}
    assert parts_alike(model, source[0]) == ["darknet", "pyramid"]


def test_the_type_full_takes_everything_and_a_preview_nothing(source, yolo):
    model, path = yolo(), str(source[1] / "tiny.weights")
    assert restoring.preview_fine_tune(model, path, "full").new == {}
    assert parts_alike(model, source[0]) == []
    restoring.load_strictly(model, path, "full")
    assert len(parts_alike(model, source[0])) == 3


def test_a_run_starts_from_the_files_weights(source, tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path, "yolo")  # It has other anchors, and fewer.
    pipeline.train_config.fine_tune_checkpoint = str(source[1] / "tiny.weights")
    pipeline.train_config.num_steps = 1
    pipeline.train_config.update_trainable_variables.append("YoloOutputs")
    trainer.train(pipeline, tmp_path / "run")
    restoring.restore_model(model := model_builder.build(pipeline.model, False), tmp_path / "run")
    trained, loaded = (detector_of(each).extractor.variables for each in (model, source[0]))
    assert all(map(np.array_equal, trained, loaded))


@pytest.mark.parametrize("name", ["tiny.conv.13", "tiny.weights"])
@pytest.mark.parametrize(
    "load",
    [
        lambda model, path: darknet.read_weights(model, path, backbone_only=True),
        lambda model, path: loading.match(model, PretrainedBackbone(weights_path=path)).assign(),
    ],
)
def test_the_backbone_alone_loads_from_either_file(source, yolo, name, load):
    model = yolo(num_classes=2)
    load(model, str(source[1] / name))
    assert parts_alike(model, source[0]) == ["darknet"]


def test_a_backbones_file_fine_tunes_but_is_no_detector(source, yolo):
    model, path = yolo(), str(source[1] / "tiny.conv.13")
    with pytest.raises(InputError, match="not a whole detector"):
        darknet.read_weights(model, path)
    assert restoring.fine_tune(model, path, "detection").restored == {"backbone": 35}
    assert parts_alike(model, source[0]) == ["darknet"]


def test_the_older_header_is_four_bytes_shorter(source, yolo, tmp_path):
    values = (source[1] / "tiny.weights").read_bytes()[20:]
    (tmp_path / "old.weights").write_bytes(struct.pack("<4i", 0, 1, 0, 32_000) + values)
    darknet.read_weights(model := yolo(), tmp_path / "old.weights")
    assert len(parts_alike(model, source[0])) == 3


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda content: b"", "not a file of Darknet weights"),
        (lambda content: b"<!DOCTYPE html><html>Not found</html>", "not a file of Darknet weights"),
        (lambda content: content[:-1], "cut off"),
        (lambda content: content[:-400], "no other number of classes"),
        (
            lambda content: content[:-4] + struct.pack("<f", np.nan),
            "layer 22 weights is not finite",
        ),
    ],
)
def test_a_damaged_file_changes_nothing(source, yolo, tmp_path, damage, message):
    (tmp_path / "bad.weights").write_bytes(damage((source[1] / "tiny.weights").read_bytes()))
    with pytest.raises(InputError, match=message):
        darknet.read_weights(model := yolo(), tmp_path / "bad.weights")
    assert parts_alike(model, source[0]) == []


def test_other_networks_are_refused(source, yolo):
    path = source[1] / "tiny.weights"
    with pytest.raises(InputError, match="depth_multiplier"):
        darknet.read_weights(yolo(depth_multiplier=0.25), path)
    with pytest.raises(InputError, match="3 anchors a scale"):
        darknet.read_weights(
            model_builder.build(testing.tiny_model_config("yolo", 80), False), path
        )
    with pytest.raises(InputError, match="only with YOLO on a Darknet backbone"):
        ssd = model_builder.build(testing.tiny_model_config("ssd"), False)
        restoring.fine_tune(ssd, str(path), "detection")


def test_check_knows_a_published_file_by_its_size(tmp_path):
    with open(tmp_path / "darknet53.conv.74", "wb") as file:
        file.write(struct.pack("<3iq", 0, 2, 0, 0))
        file.truncate(162_482_580)
    report = file_checks.check_file(tmp_path / "darknet53.conv.74")
    assert report.ok and "the Darknet-53 backbone" in report.summary[0]
