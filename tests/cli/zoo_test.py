"""Each command on a model of the TF2 Model Zoo, by name. A tiny SSD takes its place in a mirror."""

import functools
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection import inference, testing
from object_detection.builders import model_builder
from object_detection.checkpoints import restoring
from object_detection.checkpoints.pretrained import detectors
from object_detection.cli.main import main
from object_detection.compat.adapters import detector_of
from object_detection.config import catalogue, coco_classes, label_map, published, recipes
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.engine import autoconfig, file_checks
from object_detection.engine.training import devices, trainer

NAME = "ssd_mobilenet_v2_fpnlite_320x320"
STEM = f"{NAME}_coco17_tpu-8"
CAT, DOG, UNUSED = 17, 18, 12  # COCO's ids.


def class_bias(model, num_classes):
    """[anchors, background and classes], and its variable."""
    output = detector_of(model).class_layers()[0].output
    variable = getattr(output, "conv", output).bias
    return variable.numpy().reshape(-1, num_classes + 1), variable


def tiny(num_classes):
    return model_builder.build(testing.tiny_model_config("ssd", num_classes), is_training=False)


@pytest.fixture(scope="module")
def publish(tmp_path_factory):
    """The unpacked folder and the archive. The bias of id n is -5 - n / 100, apart from two."""

    @functools.cache
    def write(num_classes=90):
        folder, model = tmp_path_factory.mktemp("zoo") / STEM, tiny(num_classes)
        bias, variable = class_bias(model, num_classes)
        bias[:] = -5 - np.arange(num_classes + 1) / 100
        if num_classes == 90:
            bias[:, [CAT, UNUSED]] = 3, 4
        variable.assign(bias.ravel())
        tf.train.Checkpoint(model=model).write(str(folder / "checkpoint/ckpt-0"))
        pipeline = catalogue.find(NAME).config()
        pipeline.model.CopyFrom(testing.tiny_model_config("ssd", num_classes))
        limits = pipeline.model.ssd.post_processing.batch_non_max_suppression
        limits.max_detections_per_class, limits.max_total_detections = 3, 10
        pipelines.save(pipeline, folder / "pipeline.config")
        (folder / "saved_model").mkdir()
        (folder / "saved_model/saved_model.pb").write_text("It is never read.")
        return folder, Path(shutil.make_archive(folder, "gztar", folder.parent, STEM))

    return write


@pytest.fixture
def mirror(zoo_mirror, publish, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    zoo_mirror.files[f"/20200711/{STEM}.tar.gz"] = publish()[1].read_bytes()
    return zoo_mirror


def write_data(folder, names=("cat", "ant")):
    folder.mkdir()
    rows = ["filename,width,height,class,xmin,ymin,xmax,ymax"]
    for number in range(6):
        Image.new("RGB", (64, 64), (number, 0, 0)).save(folder / f"{number}.png")
        rows += [f"{number}.png,64,64,{name},2,4,40,44" for name in names]
    (folder / "labels.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture
def data(tmp_path):
    return write_data(tmp_path / "pets")


def test_every_archive_belongs_to_a_named_model_and_has_the_zoos_names():
    used = [model.weights for model in catalogue.models() if model.weights]
    zoo = [weights for weights in published.DETECTORS.values() if weights.is_archive]
    assert sorted(zoo) == sorted(weights for weights in used if weights.is_archive)
    for weights in zoo:
        assert all(catalogue.find(name).weights == weights for name in published.names(weights))
    assert catalogue.find("ssd_mobilenet_v2_320x320").name == "ssd_mobilenet_v2_300x300"
    assert catalogue.find("faster_rcnn_inception_resnet_v2").input_size == (1024, 1024)


def test_cocos_classes_have_cocos_ids():
    names = coco_classes.of_zoo(90).names
    assert len(names) == 80 and UNUSED not in names
    assert [names[id_] for id_ in (1, 13, CAT, 67, 90)] == [
        "person", "stop sign", "cat", "dining table", "toothbrush",
    ]  # fmt: skip
    assert coco_classes.of_zoo(90).match("aeroplane") == 5
    assert coco_classes.of_zoo(1, keypoints=True).keypoints("/m/01g317")["right_ankle"] == 16
    assert coco_classes.of_zoo(3) is None


def test_models_shows_weights_licence_score_and_source(capsys):
    assert main(["models", "--json"]) == 0
    rows = {row["name"]: row for row in map(json.loads, capsys.readouterr().out.splitlines())}
    facts = [rows[NAME][key] for key in ("weights", "licence", "coco_map")]
    assert facts == [f"{STEM}.tar.gz", "Apache-2.0", 22.2]
    assert rows["yolov3_416x416"]["weights"] is rows["yolov3_416x416"]["licence"] is None
    assert rows["anchorfree_resnet18_320x320"]["backbone_weights"] == "timm/resnet18.a1_in1k"
    assert main(["models"]) == 0
    table = capsys.readouterr().out
    (line,) = (line for line in table.splitlines() if line.startswith(NAME))
    assert all(fact in line for fact in ("22.2", "TF2 Model Zoo", "Apache-2.0", STEM))
    assert rows[NAME]["coco_map_source"] in table


def test_predict_names_cocos_classes_and_never_an_unused_id(mirror, data, command):
    done = command("predict", NAME, data / "0.png", "--out", "found")
    assert done["classes"] == {"cat": 3} and len(mirror.requests) == 1


def test_an_archive_and_its_folder_need_no_download(mirror, publish):
    for path in publish():
        result = inference.load(path).detect(np.zeros((64, 64, 3), np.uint8))
        assert result.class_ids.tolist() == [CAT] * 3 and set(result.class_names) == {"cat"}
    assert not mirror.requests


def test_a_model_with_another_number_of_classes_gets_no_names_of_cocos(mirror, publish):
    assert detectors.find(publish(3)[1]).label_map() is None


def test_a_path_wins_over_a_name(mirror, publish):
    shutil.copytree(publish()[0], NAME)
    assert detectors.find(NAME).folder == Path.cwd() / NAME
    shutil.rmtree(f"{NAME}/checkpoint")
    assert detectors.find(NAME) is None and not mirror.requests


def test_a_folder_without_a_model_says_that_it_hides_one(mirror, data, command, refusal):
    words = [data / "0.png", "--out", NAME]
    command("predict", NAME, *words)
    assert f"call the model {STEM}.tar.gz" in refusal("predict", NAME, *words)
    assert detectors.to_run(f"{STEM}.tar.gz").folder.name == STEM


def test_a_wrong_model_flag_is_explained_as_a_path_or_as_a_name(mirror, data, refusal):
    def init(model):
        return refusal("init", data, "--out", "out", "--model", model)

    assert "no such file" in init("mine.tar.gz") and "no such file" in init("./mine")
    assert "fine_tune_checkpoint=PATH" in init("pets")
    assert "Did you mean `dfine_small" in init("dfine_smal")


def test_check_passes_no_mistyped_path_or_name_in_silence(mirror, command, sound_pipeline):
    sound_pipeline.train_config.fine_tune_checkpoint = "pre-trained-models/mine"
    pipelines.save(sound_pipeline, "a.config")
    assert "no file or folder pre-trained" in " ".join(command("check", "a.config")["warnings"])
    assert "Did you mean `dfine_small`" in str(file_checks.check_file("dfine_s").findings.errors[0])


def test_predict_says_why_it_has_no_weights(data, refusal, tmp_path):
    words = [data / "0.png", "--out", tmp_path / "found"]
    assert "offline" in refusal("predict", NAME, *words)
    assert "must be trained first" in refusal("predict", "yolov3", *words)
    assert f"Did you mean `{NAME}`" in refusal("predict", NAME.replace("lite", "light"), *words)
    assert not (tmp_path / "found").exists()


def test_evaluate_matches_classes_by_name_and_names_the_others(mirror, data, capsys, refusal):
    assert main(["evaluate", NAME, "--data", str(data)]) == 0
    printed, said = capsys.readouterr()
    rows = {line.split()[0]: line.split()[1:] for line in printed.splitlines() if line}
    assert rows["cat"][0] == "6" and "dog" not in rows
    assert "and 42 detections" in printed  # Three of each image's ten are of an unused id.
    assert "dropping 6 objects" in said and "'ant'" in said
    strangers = write_data(Path("strangers"), ["ant"])
    assert "knows none of its classes: 'ant'" in refusal("evaluate", NAME, "--data", strangers)
    assert "--data" in refusal("evaluate", NAME)


def test_an_export_has_the_names_and_the_origin(mirror, command):
    done = command("export", NAME, "--out", "out")
    assert done["agreement"] == 1 and done["pretrained"]["address"].endswith(f"{STEM}.tar.gz")
    assert inference.load("out").detect(np.zeros((64, 64, 3), np.uint8)).class_names == ["cat"] * 3


def test_check_downloads_nothing_and_reads_what_is_there(mirror, command, sound_pipeline, refusal):
    sound_pipeline.train_config.fine_tune_checkpoint = NAME
    pipelines.save(sound_pipeline, "a.config")
    assert "Training fetches it" in " ".join(command("check", "a.config")["notes"])
    assert "not been downloaded" in command("check", NAME)["notes"][0] and not mirror.requests
    folder = detectors.find(NAME).folder
    assert command("check", NAME)["classes"]["cat"] == CAT
    (folder / "checkpoint/ckpt-0.data-00000-of-00001").write_text("damaged")
    refusal("check", NAME)


@pytest.mark.parametrize("kind", ["name", "archive", "folder", "prefix"])
def test_fine_tuning_keeps_the_rows_whose_names_match(mirror, publish, kind):
    folder, archive = publish()
    paths = {"archive": archive, "folder": folder, "prefix": folder / "checkpoint/ckpt-0"}
    model, names = tiny(3), label_map.from_names(["Dog", "ant", "cat"])
    fresh, _ = class_bias(model, 3)
    asked = "full" if kind == "prefix" else ""
    report = restoring.fine_tune(model, str(paths.get(kind, NAME)), asked, names)
    expected = [-5, -5 - DOG / 100, fresh[0, 2], 3]
    np.testing.assert_allclose(class_bias(model, 3)[0][0], expected, rtol=1e-6)
    assert not report.new and "start anew: 'ant'" in report.note


@pytest.mark.parametrize("published_classes", [90, 3])
def test_with_no_class_in_common_only_the_class_rows_start_anew(mirror, publish, published_classes):
    model = tiny(1)
    fresh, _ = class_bias(model, 1)
    path = str(publish(published_classes)[1])
    report = restoring.fine_tune(model, path, "", label_map.from_names(["ant"]))
    assert class_bias(model, 1)[0][0].tolist() == [-5, fresh[0, 1]] and not report.new


def test_a_type_is_obeyed_and_heads_that_do_not_fit_start_anew(mirror):
    names = label_map.from_names(["cat"])
    assert "class head" in restoring.fine_tune(tiny(1), NAME, "detection", names).new
    config = testing.tiny_model_config("ssd", 1)
    config.ssd.box_predictor.weight_shared_convolutional_box_predictor.depth += 8
    model = model_builder.build(config, is_training=False)
    report = restoring.fine_tune(model, NAME, "", names)
    assert report.checkpoint_type == "detection" and "heads do not fit" in report.note
    with pytest.raises(InputError, match="differ in shape"):
        restoring.fine_tune(model, NAME, "full", names)


def start_of(config):
    return pipelines.load(config).train_config.fine_tune_checkpoint


def test_init_names_the_weights_unless_asked_not_to(mirror, data, command):
    def init(*flags):
        return start_of(command("init", data, "--out", "out", *flags)["config"])

    assert init("--model", NAME, "--nopretrained") == "" and not mirror.requests
    assert init("--model", NAME) == init("--model", STEM) == f"{STEM}.tar.gz"
    assert len(mirror.requests) == 1


def test_init_knows_a_renamed_folder_by_its_config(mirror, publish, data):
    folder = shutil.copytree(publish()[0], "my $copy")
    pipelines.save(catalogue.find("yolov3").config(), f"{folder}/pipeline.config")
    with pytest.raises(InputError, match="none of the models"):
        autoconfig.init(data, "out", folder)
    pipelines.save(catalogue.find("efficientdet_d7").config(), f"{folder}/pipeline.config")
    config = pipelines.load(autoconfig.init(data, "out", folder))
    assert config.train_config.fine_tune_checkpoint == str(Path(folder).absolute())
    assert pipelines.input_size(config.model.ssd.image_resizer) == (1536, 1536)


def test_mask_rcnn_keeps_the_depth_of_its_published_mask_head():
    recipe = catalogue.find("mask_rcnn_inception_resnet_v2").recipe | {"title": ""}
    depths = []
    for values in (recipe, recipe | recipes.whole_fine_tuning(recipe, "weights")):
        model = pipelines.parse(recipes.render("pipeline", values)).model.faster_rcnn
        head = model.second_stage_box_predictor.mask_rcnn_box_predictor
        depths.append(head.mask_prediction_conv_depth)
    assert depths == [0, 256]


def test_offline_a_zoo_name_starts_from_random_weights_and_says_so(data, tmp_path, caplog):
    assert start_of(autoconfig.init(data, tmp_path / "out", NAME)) == ""
    warning, of_data = (r.message for r in caplog.records if r.levelname == "WARNING")
    assert of_data.startswith("Boxes that lie on one of another class")
    assert "RANDOM WEIGHTS" in warning and "offline" in warning


def test_nopretrained_is_never_passed_over(mirror, data, refusal):
    config = Path(autoconfig.init(data, "run", NAME))
    assert "go with data: --nopretrained" in refusal(
        "train", config, "--model_dir", "run", "--nopretrained"
    )
    assert not autoconfig.for_run(data, "run", pretrained=False).train_config.fine_tune_checkpoint
    config.write_text(config.read_text() + f'train_config {{ fine_tune_checkpoint: "{NAME}" }}')
    with pytest.raises(InputError, match="--nopretrained was given"):
        autoconfig.for_run(data, "run", pretrained=False)


def test_a_run_records_its_weights_and_resumes_without_them(mirror, data, command, monkeypatch):
    monkeypatch.setattr(devices, "choose_strategy", tf.distribute.get_strategy)
    config = autoconfig.init(data, NAME, NAME)  # The run's folder hides the model's name.
    pipeline = pipelines.load(config)
    pipeline.model.CopyFrom(testing.tiny_model_config("ssd", 2))
    pipeline.train_config.evaluation.enabled = False
    pipelines.save(pipeline, config)
    words = ["train", data, "--model", NAME, "--model_dir", NAME, "--set"]

    assert command(*words, "train_config.num_steps=1")["step"] == 1

    first = tiny(2)
    restoring.restore_model(first, f"{NAME}/ckpt-1")
    assert class_bias(first, 2)[0][0, 2] == 3  # "cat" comes after "ant".
    assert start_of(f"{NAME}/run/pipeline.config") == f"{STEM}.tar.gz"
    shutil.rmtree(mirror.cache)
    assert command(*words, "train_config.num_steps=2")["step"] == 2
    assert len(mirror.requests) == 1
    with pytest.raises(InputError, match="began from pretrained weights"):
        autoconfig.for_run(data, NAME, NAME, pretrained=False)
    origin = json.loads(Path(NAME, "run/state.json").read_text())["pretrained"]
    assert origin["address"].endswith(f"{STEM}.tar.gz") and origin["revision"].startswith("sha256:")


def test_the_same_command_finds_its_run_after_the_models_folder_is_gone(
    mirror, publish, data, command, monkeypatch
):
    shutil.copytree(publish()[0], "mine")
    pipelines.save(catalogue.find(NAME).config(), "mine/pipeline.config")
    autoconfig.init(data, "run", "mine")
    shutil.rmtree("mine")
    given = []

    def train(pipeline, *_):
        given.append(pipeline.train_config.fine_tune_checkpoint)
        return trainer.Outcome(0, {}, None, {}, tf.float32, None, is_chief=False)

    monkeypatch.setattr(devices, "choose_strategy", tf.distribute.get_strategy)
    monkeypatch.setattr(trainer, "train", train)
    command("train", data, "--model", "mine", "--model_dir", "run")
    assert given == [str(Path("mine").absolute())]
