"""`init` and `train DATA`, on drawn annotations. The hub is a mock."""

import json
import re
import shutil

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
import tensorflow as tf
from huggingface_hub.errors import LocalEntryNotFoundError
from PIL import Image

from object_detection.api import training
from object_detection.cli.main import main
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.data.convert import convert
from object_detection.data.records import examples, tfrecord
from object_detection.engine import autoconfig
from object_detection.engine.training import devices
from object_detection.outputs import ledger

STEM = np.random.default_rng(0).normal(0, 0.1, (64, 3, 7, 7)).astype(np.float32)


@pytest.fixture(autouse=True)
def hub(monkeypatch, tmp_path):
    """Has only the first kernel of a ResNet, and nothing once `hub["online"]` is False."""
    state, path = {"online": True, "calls": 0}, tmp_path / "model.safetensors"
    safetensors.numpy.save_file({"conv1.weight": STEM}, path)

    def download(*_, **__):
        state["calls"] += 1
        if not state["online"]:
            raise LocalEntryNotFoundError("no connection")
        return str(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return state


def write_data(folder):
    """16 training and 3 test images, each with a cat and a dog."""
    folder.mkdir()
    for split, count in (("train", 16), ("test", 3)):
        rows = ["filename,width,height,class,xmin,ymin,xmax,ymax"]
        for number in range(count):
            name = f"{split}{number}.png"
            picture = Image.linear_gradient("L").resize((64, 64))
            picture.putpixel((number, count), 255)
            picture.save(folder / name)
            rows += [f"{name},64,64,cat,2,4,24,28", f"{name},64,64,dog,30,30,58,60"]
        (folder / f"{split}.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture
def data(tmp_path):
    return write_data(tmp_path / "pets")


def splits_of(config):
    """The names of the images that train, and of those that validate."""
    readers = config.train_input_reader, *config.eval_input_reader
    paths = (tfrecord.expand(reader.tf_record_input_reader.input_path) for reader in readers)
    return [
        {examples.examine(r, None, False).name for p in some for r in tfrecord.read(p)}
        for some in paths
    ]


def assert_test_images_are_held_out(config):
    train, val = splits_of(config)
    assert val and not train & val
    assert train | val == {f"train{number}.png" for number in range(16)}


def test_init_writes_a_short_config_under_any_folder_name(data, tmp_path, capsys):
    out = tmp_path / "Müller's $HOME #1"
    assert main(["init", str(data), "--out", str(out), "--json"]) == 0
    assert json.loads(capsys.readouterr().out) == {"config": str(out / "pipeline.config")}
    text = (out / "pipeline.config").read_text(encoding="utf-8")
    assert len(text.splitlines()) < 130 and "14 training images of 2 classes" in text
    config = pipelines.load(out / "pipeline.config")
    assert config.model.ssd.num_classes == 2
    assert config.train_config.pretrained_backbone.hub_model == "timm/mobilenetv3_large_100.ra_in1k"
    assert_test_images_are_held_out(config)


@pytest.mark.parametrize("val_fraction", [0.25, 0])
def test_a_converted_folder_is_used_and_gets_a_validation_set(data, tmp_path, val_fraction):
    convert(data, tmp_path / "records", val_fraction=val_fraction)
    config = pipelines.load(autoconfig.init(tmp_path / "records", tmp_path / "out"))
    assert_test_images_are_held_out(config)
    assert (tmp_path / "out/data/train.record").exists() == (not val_fraction)


def test_records_need_a_label_map_and_a_training_split(data, tmp_path):
    convert(data, tmp_path / "records")
    (tmp_path / "records/label_map.pbtxt").unlink()
    with pytest.raises(InputError, match="0 label maps"):
        autoconfig.init(tmp_path / "records", tmp_path / "out")
    (tmp_path / "records/train.record").unlink()
    with pytest.raises(InputError, match="no training records"):
        autoconfig.init(tmp_path / "records", tmp_path / "out")


def test_offline_starts_from_scratch_only_if_no_model_was_named(data, tmp_path, hub, caplog):
    hub["online"] = False
    with pytest.raises(InputError, match="offline"):
        autoconfig.init(data, tmp_path / "out", "anchorfree_resnet18")
    assert not (tmp_path / "out").exists()
    config = pipelines.load(autoconfig.init(data, tmp_path / "out")).train_config
    assert "random weights" in caplog.text and "offline" in caplog.text
    assert not config.HasField("pretrained_backbone") and not config.freeze_variables
    assert not config.optimizer.learning_rate_multiplier


def test_a_config_is_never_overwritten_nor_taken_for_other_data(data, tmp_path):
    run = tmp_path / "run"
    path = run / "pipeline.config"
    autoconfig.init(data, run)
    path.write_text(path.read_text().replace("num_classes: 2", "num_classes: 7"))
    assert autoconfig.for_run(data, run).model.ssd.num_classes == 7
    with pytest.raises(InputError, match="overwritten"):
        autoconfig.init(data, run)
    with pytest.raises(InputError, match="other data"):
        autoconfig.for_run(write_data(tmp_path / "other"), run)
    with pytest.raises(InputError, match="another model"):
        autoconfig.for_run(data, run, "efficientdet_d0")
    shutil.rmtree(run / "data")
    with pytest.raises(InputError, match=r"origin\.json: This file is missing"):
        autoconfig.for_run(data, run)
    assert_test_images_are_held_out(autoconfig.for_run(data, run, overwrite=True))
    assert "num_classes: 7" in path.read_text()


def test_a_folder_with_other_checkpoints_is_left_untouched(data, tmp_path):
    tf.train.Checkpoint(x=tf.Variable(1.0)).write(str(tmp_path / "run/ckpt-0"))
    before = sorted((tmp_path / "run").iterdir())
    with pytest.raises(InputError, match="another run"):
        autoconfig.for_run(data, tmp_path / "run")
    assert sorted((tmp_path / "run").iterdir()) == before


def test_model_is_refused_beside_a_config(data, tmp_path, capsys):
    config = autoconfig.init(data, tmp_path / "out")
    assert main(["train", config, "--model_dir", str(tmp_path), "--model", "efficientdet_d0"]) == 2
    assert "This is a config" in capsys.readouterr().err


def test_train_on_data_then_resume_elsewhere_without_the_hub(
    data, tmp_path, hub, capsys, monkeypatch
):
    monkeypatch.setattr(devices, "choose_strategy", tf.distribute.get_strategy)
    changes = [
        "num_steps=2",
        "freeze_variables=resnet18",
        "pretrained_backbone.min_found_fraction=0.01",
    ]
    flags = ["--json", *(f"--set=train_config.{change}" for change in changes)]

    def train(folder):
        status = main(["train", str(data), "--model_dir", str(tmp_path / folder), *flags])
        printed = capsys.readouterr()
        return status, printed.out and json.loads(printed.out), printed.err

    autoconfig.init(data, tmp_path / "run")
    hub["online"] = False
    status, _, log = train("run")  # The config asks for the weights.
    assert status == 2 and "offline" in log
    shutil.rmtree(tmp_path / "run")

    hub["online"] = True
    status, figures, log = train("run")
    assert status == 0 and figures["step"] == 2 and "DetectionBoxes_Precision/mAP" in figures
    assert "has 1 of the backbone's" in log
    assert "from conv1.weight" in (tmp_path / "run/run/backbone_weights.txt").read_text()
    key = "model/_feature_extractor/classification_backbone/layer_with_weights-0/kernel"
    stem = tf.train.load_variable(str(tmp_path / "run"), f"{key}/.ATTRIBUTES/VARIABLE_VALUE")
    np.testing.assert_array_equal(stem, STEM.transpose(2, 3, 1, 0))

    (tmp_path / "run").rename(tmp_path / "moved")
    hub["calls"] = 0
    status, figures, log = train("moved")
    assert (status, figures["step"], hub["calls"]) == (0, 2, 0) and "Resuming" in log


def add_images(data, numbers, name="cat"):
    with open(data / "train.csv", "a") as table:
        for number in numbers:
            Image.new("L", (64, 64), number).save(data / f"train{number}.png")
            table.write(f"\ntrain{number}.png,64,64,{name},2,4,24,28")


def begin(run):
    tf.train.Checkpoint(x=tf.Variable(1.0)).write(str(run / "ckpt-1"))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("has_listing", [True, False])
def test_new_images_join_a_run_and_no_image_changes_its_split(data, tmp_path, caplog, has_listing):
    run = tmp_path / "run"
    train, val = splits_of(autoconfig.for_run(data, run))
    begin(run)
    if not has_listing:  # As in format version 1.
        stored = json.loads((run / "data/origin.json").read_text())
        stored = {key: stored[key] for key in ("data", "model", "folder")}
        (run / "data/origin.json").write_text(json.dumps(stored))
        (run / ledger.NAME).unlink()
    add_images(data, range(16, 80))
    more_train, more_val = splits_of(autoconfig.for_run(data, run))
    assert train < more_train and val < more_val and len(more_train | more_val) == 80
    assert not more_train & more_val
    assert ("New: train16.png" in caplog.text) == has_listing and "written again" in caplog.text
    caplog.clear()
    autoconfig.for_run(data, run)
    assert "as it was" in caplog.text


def test_a_new_class_is_fitted_before_training_and_stops_a_run_that_has_begun(data, tmp_path):
    run = tmp_path / "run"
    autoconfig.for_run(data, run)
    add_images(data, [16], "ant")
    assert autoconfig.for_run(data, run).model.ssd.num_classes == 3
    begin(run)
    add_images(data, [17], "bee")
    before = snapshot(run)
    with pytest.raises(InputError, match=r"(?s)bee\. Nothing was changed.*--from"):
        autoconfig.for_run(data, run)
    assert snapshot(run) == before


def test_the_advice_on_a_new_class_works_though_its_objects_need_another_level(
    data, tmp_path, hub, capsys
):
    hub["online"] = False
    brief = ["--set", "train_config.num_steps=1", "--set", "train_config.evaluation.enabled=false"]
    words = ["train", str(data), *brief, "--model_dir"]
    assert main([*words, str(tmp_path / "old")]) == 0
    add_images(data, range(16, 24), "ant")
    table = data / "train.csv"
    table.write_text(table.read_text().replace("ant,2,4,24,28", "ant,0,0,64,64"))
    capsys.readouterr()
    assert main([*words, str(tmp_path / "old")]) == 2
    advised = re.search(r"--from \S+", capsys.readouterr().err)[0].split()
    by_hand = [f"fine_tune_checkpoint={tmp_path}/old", "fine_tune_checkpoint_type=full"]

    for number, flags in enumerate([advised, [f"--set=train_config.{text}" for text in by_hand]]):
        assert main([*words, str(tmp_path / f"new{number}"), *flags]) == 0
        said = capsys.readouterr().err
        assert "start anew: 'ant'" in said and "New: none." in said and "random weights" not in said
    unbound = autoconfig.for_run(data, tmp_path / "unbound")
    assert unbound.model.ssd.feature_extractor.fpn.max_level == 5
    # This model has no background column, which its checkpoint alone does not show.
    assert main(["check", str(tmp_path / "old/ckpt-2.index")]) == 0
    assert "2 classes, step 1" in capsys.readouterr().out


def test_missing_or_cut_records_are_written_again(data, tmp_path, caplog):
    run = tmp_path / "run"
    autoconfig.for_run(data, run)
    before = snapshot(run)
    (run / "data/val.record").unlink()
    (run / "data/train.record").write_bytes(before[run / "data/train.record"][:-20])
    autoconfig.for_run(data, run)
    assert snapshot(run) == before and "data/train.record, data/val.record" in caplog.text


def test_a_run_inside_its_data_is_no_change_of_that_data(data, caplog):
    autoconfig.for_run(data, data / "run")
    (data / "run/run").mkdir()
    state = {"location": str(data / "run"), "seed": 0, "evaluations": []}
    (data / "run/run/state.json").write_text(json.dumps(state))
    autoconfig.for_run(data, data / "run")
    assert "as it was" in caplog.text


def test_the_flags_of_the_first_command_hold_when_the_data_is_read_again(data, tmp_path):
    (data / "train3.png").unlink()
    assert main(["init", str(data), "--out", str(tmp_path / "run")]) == 2
    assert main(["init", str(data), "--out", str(tmp_path / "run"), "--skip_bad_images"]) == 0
    add_images(data, [16])
    assert sum(map(len, splits_of(autoconfig.for_run(data, tmp_path / "run")))) == 16


def test_new_records_of_the_users_are_named(data, tmp_path, caplog):
    convert(data, tmp_path / "records")
    autoconfig.for_run(tmp_path / "records", tmp_path / "run")
    shutil.copy(tmp_path / "records/test.record", tmp_path / "records/train_more.record")
    autoconfig.for_run(tmp_path / "records", tmp_path / "run")
    assert "does not name these records" in caplog.text and "train_more.record" in caplog.text


def test_init_can_be_repeated_until_a_run_rests_on_its_config(data, tmp_path):
    autoconfig.init(data, tmp_path / "out")
    autoconfig.init(data, tmp_path / "out")
    begin(tmp_path / "out")
    with pytest.raises(InputError, match="A run rests on this config"):
        autoconfig.init(data, tmp_path / "out")


def test_init_traces_the_model_to_fit_a_small_gpu(tmp_path, monkeypatch):
    write_data(tmp_path / "photos")
    small = autoconfig.facts.Machine(True, 1, 2, gpu_memory=1_100_000_000)
    monkeypatch.setattr(autoconfig.facts, "of_machine", lambda: small)
    config = pipelines.load(autoconfig.init(tmp_path / "photos", tmp_path / "out"))
    # 26 MB are left beside 1 GiB of scratch space. ResNet-18 has 11 MB up to level 4, five times.
    assert config.train_config.batch_size == 1


def augmentations(config):
    steps = config.train_config.data_augmentation_options
    return [step.WhichOneof("preprocessing_step") for step in steps]


def test_mirroring_is_announced_and_can_be_left_out(data, tmp_path, capsys):
    for flags, mirrors in ([], True), (["--nomirror"], False):
        assert main(["init", str(data), "--out", str(tmp_path / "out"), *flags]) == 0
        steps = augmentations(pipelines.load(tmp_path / "out/pipeline.config"))
        assert ("random_horizontal_flip" in steps) == mirrors and "random_affine" in steps
        assert ("--nomirror" in capsys.readouterr().err) == mirrors


def test_nomirror_is_never_passed_over_in_a_folder_that_has_a_config(data, tmp_path):
    run = tmp_path / "run"
    autoconfig.for_run(data, run)
    mirroring = (run / "pipeline.config").read_text()
    for options in {"mirror": False}, {}:
        assert "random_horizontal_flip" not in augmentations(
            autoconfig.for_run(data, run, **options)
        )
    (run / "pipeline.config").write_text(mirroring + "# Mine.")
    with pytest.raises(InputError, match="Remove its random_horizontal_flip"):
        autoconfig.for_run(data, run, mirror=False)


@pytest.mark.parametrize(("stem", "backbone"), [("conv_stem", "mobilenet"), ("conv1", "resnet18")])
def test_a_copied_weights_file_gets_the_model_that_it_is_for(
    data, tmp_path, monkeypatch, caplog, hub, stem, backbone
):
    hub["online"], path = False, tmp_path / "copied.safetensors"
    safetensors.numpy.save_file({f"{stem}.weight": STEM}, path)
    monkeypatch.setattr(training, "run_to_the_end", lambda pipeline, *_: pipeline)
    settings = {"train_config.pretrained_backbone.weights_path": str(path)}
    config = training.train(data, tmp_path / "run", settings=settings)
    assert backbone in config.model.ssd.feature_extractor.type
    assert ("The model is anchorfree_resnet18" in caplog.text) == (backbone == "resnet18")
