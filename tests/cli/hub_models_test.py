"""Commands on a tiny DETR in the format of `transformers`. The hub is a mock."""

import json
import runpy
import shutil
from pathlib import Path

import huggingface_hub
import numpy as np
import pytest
import safetensors.numpy
from huggingface_hub.errors import LocalEntryNotFoundError
from PIL import Image

from object_detection import inference, testing
from object_detection.builders import model_builder
from object_detection.checkpoints import restoring
from object_detection.checkpoints.pretrained import detectors, hub
from object_detection.compat.adapters import detector_of
from object_detection.config import catalogue, goals, label_map, published
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.engine import autoconfig
from object_detection.engine.autoconfig import facts

RECORDING = runpy.run_path(
    str(Path(__file__).parents[1] / "detectors/detr/transformers_recording.py")
)
CASE = json.loads((RECORDING["FOLDER"] / "detr.json").read_text())
DETR, NEWEST = "facebook/detr-resnet-50", "a" * 40
PINNED = published.BY_ADDRESS[DETR].revision
CLASS_BIAS = "class_labels_classifier.bias"  # For N/A, cat, dog, N/A, bird and no object.


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return RECORDING["write_folder"](CASE, tmp_path / "mine")


@pytest.fixture
def downloads(folder, tmp_path, monkeypatch):
    """Every id has the files of `folder`, at any commit."""
    asked = []

    def download(model, file, revision, local_files_only=False):
        commit = NEWEST if revision in (None, "main") else revision
        path = tmp_path / "cache" / model / commit / file
        if not local_files_only:
            asked.append((model, file, revision))
        if not (path if local_files_only else folder / file).exists():
            raise LocalEntryNotFoundError("no connection")
        if not local_files_only:
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(folder / file, path)
        return str(path)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    return asked


@pytest.fixture
def data(tmp_path):
    (tmp_path / "pets").mkdir()
    rows = ["filename,width,height,class,xmin,ymin,xmax,ymax"]
    for number in range(4):
        Image.new("RGB", (64, 64), (number, 0, 0)).save(tmp_path / f"pets/{number}.png")
        rows += [f"{number}.png,64,64,{name},2,4,40,44" for name in ("ant", "dog")]
    (tmp_path / "pets/labels.csv").write_text("\n".join(rows))
    return tmp_path / "pets"


def set_class_bias(folder, values):
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    tensors[CLASS_BIAS] = np.float32(values)
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")


def test_each_transformer_has_weights_and_each_named_models_backbone_a_commit():
    assert all(model.weights for model in catalogue.models() if model.family == "detr")
    backbones = {model.hub_model for model in catalogue.models() if not model.weights} - {None}
    assert {len(published.BY_ADDRESS[name].revision) for name in backbones} == {40}


@pytest.mark.parametrize(
    ("name", "model", "first", "commit"),
    [
        ("detr_resnet50", DETR, PINNED, PINNED),
        (DETR, DETR, PINNED, PINNED),
        (f"{DETR}@main", DETR, "main", NEWEST),
        ("someone/birds", "someone/birds", None, NEWEST),
    ],
)
def test_three_files_of_one_commit_are_downloaded_once(downloads, name, model, first, commit):
    found = detectors.find(name)
    assert found.origin == (model, commit) and found.address == f"{model}@{commit}"
    assert detectors.find(found.address).folder == detectors.find(name).folder == found.folder
    assert downloads == [
        (model, "config.json", first),
        (model, "preprocessor_config.json", commit),
        (model, "model.safetensors", commit),
    ]


def test_a_first_download_has_the_settings_that_only_the_weights_hold(downloads, folder):
    """The config.json of D-FINE xlarge says 4 where its weights say 8."""
    RECORDING["write_folder"](json.loads((RECORDING["FOLDER"] / "d_fine.json").read_text()), folder)
    tensors = safetensors.numpy.load_file(folder / "model.safetensors")
    tensors["model.decoder.reg_scale"] = np.float32([8])
    safetensors.numpy.save_file(tensors, folder / "model.safetensors")
    assert detectors.find("dfine_xlarge").pipeline().model.detr.d_fine.bin_scale == 8


def test_a_backbone_is_fetched_at_its_commit(downloads):
    name = "timm/resnet18.a1_in1k"
    assert hub.origin_of(name, hub.fetch(name)) == (name, published.BY_ADDRESS[name].revision)


@pytest.mark.parametrize(
    "path",
    ["mine/other", "gone/ckpt-3", "gone/model.tflite", "gone/best", "./a", "a/b/c", "~/a", "gone"],
)
def test_a_mistyped_path_is_not_sent_to_the_hub(downloads, path):
    assert detectors.find(path) is None and not downloads


def test_a_folder_wins_over_an_id(downloads, folder):
    shutil.copytree(folder, DETR)
    assert detectors.find(DETR).folder == Path.cwd() / DETR and not downloads


def test_another_kind_of_model_is_refused_before_its_weights_are_downloaded(downloads, folder):
    (folder / "config.json").write_text('{"model_type": "whisper"}')
    with pytest.raises(InputError, match="model_type"):
        detectors.find("someone/speech")
    assert "model.safetensors" not in [file for _, file, _ in downloads]


def test_pickled_weights_are_not_read(folder):
    (folder / "model.safetensors").rename(folder / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"(?s)no model\.safetensors.*pickled"):
        inference.load(folder)


def test_offline_a_name_stops_and_names_the_way_out(downloads, folder, data):
    shutil.rmtree(folder)
    with pytest.raises(FileNotFoundError, match=r"no such file or folder.*offline"):
        inference.load("runs/first")
    with pytest.raises(InputError, match=r"(?s)offline.*--nopretrained"):
        autoconfig.init(data, "out", "detr_resnet50")
    for name in "detr_resnet50", DETR:
        train = pipelines.load(autoconfig.init(data, "out", name, pretrained=False)).train_config
        assert not (train.fine_tune_checkpoint or train.freeze_variables)


def test_a_folder_detects_its_classes_and_never_what_is_no_class(folder):
    set_class_bias(folder, [0, 0, 30, 0, 0, 0])
    model = inference.load(folder)
    assert model.class_names == {1: "cat", 2: "dog", 4: "bird"}
    assert model.detect(RECORDING["photo"]()).class_names == ["dog"] * 7
    set_class_bias(folder, [0, 0, 0, 30, 0, 0])
    assert not inference.load(folder).detect(RECORDING["photo"](), threshold=0)


def test_init_takes_the_downloaded_network_and_fine_tuning_keeps_rows_by_name(
    downloads, folder, data
):
    set_class_bias(folder, [0, 1, 7, 0, 2, 9])
    config = pipelines.load(autoconfig.init(data, "out", "detr_resnet50"))
    train = config.train_config
    assert train.fine_tune_checkpoint == f"{DETR}@{PINNED}" and config.model.detr.num_queries == 7
    assert train.freeze_variables and train.optimizer.learning_rate_multiplier
    model, names = model_builder.build(config.model, True), label_map.from_names(["ant", "dog"])
    report = restoring.fine_tune(model, train.fine_tune_checkpoint, "", names)
    bias = detector_of(model).class_layers()[0].output.bias.numpy()
    assert bias[[0, 2]].tolist() == [9, 7] and bias[1] not in (1, 7)
    assert report.origin == (DETR, PINNED) and not report.new and "anew: 'ant'" in report.note
    downloads.clear()
    assert autoconfig.for_run(data, "out", DETR) == config and not downloads
    with pytest.raises(InputError, match="another model"):
        autoconfig.for_run(data, "out", "dfine_nano")


def test_weights_for_another_family_or_with_nan_are_refused(folder):
    ssd = model_builder.build(testing.tiny_model_config("ssd"), is_training=True)
    with pytest.raises(InputError, match="another family"):
        restoring.fine_tune(ssd, str(folder), "")
    set_class_bias(folder, [np.nan] * 6)
    with pytest.raises(InputError, match="NaN"):
        inference.load(folder)


def test_a_goal_on_a_gpu_starts_from_a_whole_transformer(downloads, data, monkeypatch):
    monkeypatch.setitem(goals.GOALS, "best", goals.GOALS["best"]._replace(on_gpu="detr_resnet50"))
    monkeypatch.setattr(facts, "of_machine", lambda: facts.Machine(True, 1, 2))
    config = autoconfig.for_run(data, "run", goal="best", minutes=0.01)
    assert config.train_config.fine_tune_checkpoint == f"{DETR}@{PINNED}"
    assert config.model.detr.num_classes == 2 and config.train_config.batch_size == 16
