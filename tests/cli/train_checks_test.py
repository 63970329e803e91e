"""Faults in records and checkpoints, as `object-detection train` meets them."""

import dataclasses
import math
import pathlib

import pytest
import tensorflow as tf

from object_detection import exporter_lib_v2
from object_detection.builders import model_builder
from object_detection.checkpoints.contents import Contents
from object_detection.cli.main import main
from object_detection.config import label_map
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.engine.checks import runs
from object_detection.testing.configs import tiny_model_config, tiny_pipeline


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory):
    """A 90-class model, and the folder that it is unpacked in."""
    folder = tmp_path_factory.mktemp("zoo") / "model"
    model = model_builder.build(tiny_model_config(num_classes=90), is_training=True)
    tf.train.Checkpoint(model=model).write(str(folder / "checkpoint" / "ckpt-0"))
    return model, folder


@dataclasses.dataclass
class Project:
    """A sound setup in the working directory, for a test to spoil."""

    pipeline: object
    records: object
    model: object
    zoo: pathlib.Path

    def train_on(self, *examples):
        return self.records.write("train.record", examples)

    def fine_tune(self, path, checkpoint_type="detection"):
        self.pipeline.train_config.fine_tune_checkpoint = str(path)
        self.pipeline.train_config.fine_tune_checkpoint_type = checkpoint_type

    def train(self):
        pipelines.save(self.pipeline, "pipeline.config")
        return main(["train", "pipeline.config", "--model_dir", "run"])


@pytest.fixture
def project(raw_records, pretrained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pipeline = tiny_pipeline(tmp_path / "drawn")
    pipeline.model.ssd.num_classes = 2
    label_map.save(label_map.from_names(["cat", "dog"]), "map.pbtxt")
    readers = {"train": pipeline.train_input_reader, "val": pipeline.eval_input_reader[0]}
    for split, reader in readers.items():
        raw_records.write(f"{split}.record", [raw_records.example(["cat", "dog"])] * 3)
        reader.label_map_path = "map.pbtxt"
        reader.tf_record_input_reader.input_path[:] = [f"{split}.record"]
    return Project(pipeline, raw_records, *pretrained)


def m8_no_known_class(project):
    project.train_on(project.records.example(["cats"]))
    return "train.record", "nearest: 'cat'"


def m10_too_few_classes(project):
    label_map.save(label_map.from_names({1: "cat", 4: "dog"}), "map.pbtxt")
    return "map.pbtxt", "'dog' (id 4)", "num_classes: 4"


def m11_empty_and_missing_files(project):
    project.train_on()
    project.pipeline.eval_input_reader[0].label_map_path = "PATH_TO_BE_CONFIGURED"
    return "train.record", "0 bytes", "eval_input_reader.label_map_path", "working directory"


def m12_cut_shard(project):
    example = project.records.example()
    path = project.train_on(example, example)
    path.write_bytes(path.read_bytes()[:-100])
    return (f"train.record, record 2 (byte {len(example) + 16})",)


def m13_cut_image(project):
    picture = project.records.picture(256, 256)
    project.train_on(project.records.example(encoded=[picture[: len(picture) // 2]]))
    return "train.record, record 1", "'a.jpg'", "cut short"


def m15_pixels(project):
    project.train_on(project.records.example(boxes=[(10, 20, 100, 240)]))
    return "train.record, record 1", "'a.jpg'", "xmax 240", "divide x"


def m17_no_object(project):
    project.train_on(project.records.example([]))
    return "train_input_reader", "no object at all"


def m19_missing_slash(project):
    project.fine_tune(project.zoo / "checkpointckpt-0")
    return "train_config.fine_tune_checkpoint", str(project.zoo / "checkpoint" / "ckpt-0")


def m20_other_architecture(project):
    project.fine_tune(project.zoo)
    project.pipeline.model.ssd.feature_extractor.type = "ssd_mobilenet_v2_fpn_keras"
    return "holds SSD with MobileNet v1", "builds SSD with MobileNet v2"


def m21_full_with_other_classes(project):
    project.fine_tune(project.zoo, "full")
    return "ckpt-0", "for 90 classes", "for 2 classes", '"detection"'


def m22_tf1_checkpoint(project):
    names = ["FeatureExtractor/MobilenetV1/Conv2d_0/weights"]
    tf.raw_ops.SaveV2(
        prefix="./model.ckpt", tensor_names=names, shape_and_slices=[""], tensors=[1.0]
    )
    project.fine_tune("model.ckpt")
    return "model.ckpt", "from TF1", "ssd_mobilenet_v1_fpn_keras"


def m23_pretrained_in_model_dir(project):
    project.fine_tune(tf.train.Checkpoint(model=project.model).write("run/ckpt-0"))
    return "ckpt-0, a pretrained", "an empty folder"


def m23_changed_classes(project):
    tf.train.Checkpoint(model=project.model, step=tf.Variable(7, dtype=tf.int64)).save("run/ckpt")
    return "ckpt-1, step 7", "for 90 classes", "for 2 classes", "an empty folder"


def m35_other_numbering(project):
    label_map.save(label_map.from_names(["dog", "cat"]), "other.pbtxt")
    project.pipeline.eval_input_reader[0].label_map_path = "other.pbtxt"
    return "other.pbtxt", "'cat' is 1 in training and 2 here"


def run_folder():
    return {path: path.is_file() and path.read_bytes() for path in pathlib.Path("run").rglob("*")}


@pytest.mark.parametrize(
    "spoil",
    [
        m8_no_known_class,
        m10_too_few_classes,
        m11_empty_and_missing_files,
        m12_cut_shard,
        m13_cut_image,
        m15_pixels,
        m17_no_object,
        m19_missing_slash,
        m20_other_architecture,
        m21_full_with_other_classes,
        m22_tf1_checkpoint,
        m23_pretrained_in_model_dir,
        m23_changed_classes,
        m35_other_numbering,
    ],
)
def test_stops_before_the_first_step_with_the_folder_untouched(project, capsys, spoil):
    expected = spoil(project)
    before = run_folder()

    status = project.train()

    message = capsys.readouterr().err.partition("Error: ")[2]
    assert status == 2
    assert [words for words in (*expected, "Fix: ") if words not in message] == []
    assert run_folder() == before


def test_each_fault_of_the_config_is_listed_once_beside_those_of_the_data(project, capsys):
    model, config = project.pipeline.model, project.pipeline.train_config
    model.ssd.post_processing.batch_non_max_suppression.iou_threshold = 7
    model.ssd.ClearField("box_coder")
    model.tiling.batch_size = config.batch_size = 0
    config.optimizer.adam_optimizer.beta_1 = 9
    config.data_augmentation_options.add().random_crop_image.min_area = 0
    project.pipeline.train_input_reader.tf_record_input_reader.input_path.append("gone.record")

    assert project.train() == 2

    message = capsys.readouterr().err.partition("Error: ")[2]
    assert message.startswith("7 faults were found.")
    fields = ("iou_threshold", "box_coder", "tiling", "train_config.batch_size", "beta_1")
    assert [word for word in (*fields, "min_area", "gone.record") if word not in message] == []


def test_what_can_be_mended_trains(project, capsys):
    example = project.records.example
    flawed = [(0.2, 0.7, 0.8, 0.3), (0.2, 0.5, 0.8, 0.5), (math.nan, 0, 1, 1), (-0.01, 0, 1, 1.01)]
    project.train_on(example(["Cat ", "cow", "dog"]), example(["dog"] * 4, flawed), example([]))
    project.fine_tune(project.zoo, "classification")
    project.pipeline.train_config.evaluation.enabled = False

    assert project.train() == 0

    log = capsys.readouterr().err
    for words in ("'Cat ' as 'cat'", "'cow' (1;", "swapped", "NaN", "New: ", "class head"):
        assert words in log
    first, last, source = map(
        Contents,
        ["run/ckpt-1", tf.train.latest_checkpoint("run"), f"{project.zoo}/checkpoint/ckpt-0"],
    )
    taken = [key for key in source.variable_keys if "/_feature_extractor/" in key]
    assert f"Restored: {len(taken)} variables" in log
    assert all((first.value(key) == source.value(key)).all() for key in taken)
    assert last.step == 4
    last.require_finite(last.variable_keys)


def test_a_fault_beyond_the_sample_ends_the_run_with_the_same_message(project, capsys, monkeypatch):
    example = project.records.example
    project.train_on(*[example()] * 9, example(boxes=[(10, 20, 100, 240)], name="late.jpg"))
    project.pipeline.train_input_reader.shuffle = False
    project.pipeline.train_config.evaluation.enabled = False
    assert project.train() == 2
    early = capsys.readouterr().err.partition("Error: ")[2]
    monkeypatch.setattr(runs, "_SECONDS_FOR_RECORDS", -1)

    assert project.train() == 2

    assert "'late.jpg'" in early and capsys.readouterr().err.endswith(early)
    assert Contents(tf.train.latest_checkpoint("run")).step == 2


def test_export_stops_with_both_class_counts(project):
    with pytest.raises(InputError, match=r"for 90 classes.*for 2 classes"):
        exporter_lib_v2.export_inference_graph(
            "image_tensor", project.pipeline, str(project.zoo / "checkpoint"), "exported"
        )

    assert not pathlib.Path("exported").exists()
