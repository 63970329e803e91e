"""The walk of docs/improving.md on drawn data, and the ways in which `--from` can be given."""

import contextlib
import csv
import dataclasses
import io
import json
import re
import shlex
import shutil
import types
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

import object_detection
from object_detection.api import training
from object_detection.cli.main import main
from object_detection.config import label_map
from object_detection.data import annotations, drawn, labels
from object_detection.data.convert import convert
from object_detection.engine import autoconfig
from object_detection.engine.autoconfig import facts
from object_detection.engine.autoconfig.continuing import images_of
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.training import devices

GUIDE = (Path(__file__).parents[1] / "docs/improving.md").read_text("utf-8")
BEFORE, AFTER = (block.splitlines() for block in re.findall(r"(?s)```sh\n(.*?)```", GUIDE))
# The new class sorts first, so it would take id 1 in a fresh run. Both names must stay text.
NAMES = {"circle": "<i>ring", "square": "square", "triangle": "=1+1"}
DRAWING = {"size": (64, 64), "sides": (0.35, 0.5), "max_objects": 2}
QUICKLY = "--set train_config.num_steps={} --set train_config.checkpoints_to_keep=20"


def write_voc(folder, scenes, shapes):
    writer = labels.WRITERS["voc"](folder, {})
    for scene in scenes:
        own = [
            dataclasses.replace(o, name=NAMES[o.name]) for o in scene.objects if o.name in shapes
        ]
        writer.add("", dataclasses.replace(scene, objects=tuple(own)))


def write_images(folder, scenes):
    folder.mkdir(exist_ok=True)
    for scene in scenes:
        (folder / scene.name).write_bytes(scene.content)


def names_of(run):
    return label_map.load(run / "run/label_map.pbtxt").names


def validating(run):
    return images_of(RunFolder(run).pipeline().eval_input_reader[0])


@pytest.fixture(scope="module", autouse=True)
def one_device():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(devices, "choose_strategy", tf.distribute.get_strategy)
        yield


@pytest.fixture(scope="module")
def walk(tmp_path_factory):
    folder, printed = tmp_path_factory.mktemp("walk"), {}
    first = list(drawn.images(64, shapes=("circle", "square"), seed=1, **DRAWING))
    second = list(drawn.images(64, seed=2, **DRAWING))
    write_images(folder / "photos", first)
    write_voc(folder / "photos", first, NAMES)
    write_images(folder / "more", second)

    def run(lines, quickly):
        for line in lines:
            words = shlex.split(
                re.sub(r"--minutes \d+", f"{quickly} --set train_config.seed=1", line)
            )
            with contextlib.redirect_stdout(io.StringIO()) as output:
                assert main(words[1:]) == 0
            printed[words[1]] = output.getvalue()

    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        run(BEFORE, QUICKLY.format(160) + " --nopretrained")
        prelabels = annotations.read("found/labels", images="more")["train"]
        write_voc(folder / "found/labels", second, NAMES)  # The corrections.
        for path in [*folder.glob("found/labels/*.xml"), *folder.glob("more/*")]:
            shutil.copy(path, folder / "photos")
        run(AFTER, QUICKLY.format(40))
    runs = {name: folder / name for name in ("run1", "run2")}
    return types.SimpleNamespace(
        folder=folder, printed=printed, second=second, prelabels=prelabels, **runs
    )


def test_old_classes_keep_their_ids_and_before_any_step_their_scores(walk):
    assert names_of(walk.run1) == {1: "<i>ring", 2: "square"}
    assert names_of(walk.run2) == {1: "<i>ring", 2: "square", 3: "=1+1"}
    images = [scene.content for scene in walk.second[:4]]
    before = object_detection.load(walk.run1).detect(images, 0.1)
    at_start = object_detection.load(walk.run2, walk.run2 / "ckpt-1")
    assert sum(map(len, before)) >= 4
    for old, new in zip(before, at_start.detect(images, 0.1, classes=[1, 2]), strict=True):
        assert new.class_names == old.class_names
        np.testing.assert_allclose(new.scores, old.scores, atol=1e-5)
        np.testing.assert_allclose(new.boxes, old.boxes, atol=1e-3)


def test_images_keep_their_side_of_the_split(walk):
    trained = images_of(RunFolder(walk.run1).pipeline().train_input_reader)
    assert len(validating(walk.run1)) == 8
    assert validating(walk.run1) < validating(walk.run2)
    assert not trained & validating(walk.run2)


def test_the_prelabels_are_the_detections_of_every_image(walk):
    entries = json.loads((walk.folder / "found/detections.json").read_text())
    assert [image.name for image in walk.prelabels] == [scene.name for scene in walk.second]
    read = [(i.name, o.name, 64 * o.box[1]) for i in walk.prelabels for o in i.objects]
    assert len(read) > 10
    assert read == [
        (e["file_name"], e["category_name"], pytest.approx(e["bbox"][0], abs=0.01)) for e in entries
    ]
    with open(walk.folder / "found/label_next.csv") as file:
        doubts = [float(row["doubt"]) for row in csv.DictReader(file)]
    assert len(doubts) == 64 and doubts == sorted(doubts, reverse=True) and doubts[0] > doubts[-1]


def test_the_threshold_goes_from_the_run_to_predict_and_the_export(walk):
    first, second = (object_detection.load(run).threshold for run in (walk.run1, walk.run2))
    entries = json.loads((walk.folder / "found/detections.json").read_text())
    assert first != 0.5 and first <= min(entry["score"] for entry in entries) < first + 0.1
    assert (
        json.loads((walk.folder / "exported/saved_model.json").read_text())["threshold"] == second
    )
    assert f"from a score of {second:.2f}" in (walk.folder / "report.html").read_text()


def test_train_ends_with_the_table_the_curves_and_the_next_command(walk):
    printed = walk.printed["train"]
    assert re.search(r"(?m)^=1\+1 +\d+ +\d\.\d{3}$", printed) and "Loss/" not in printed
    assert "object-detection predict run2 " in printed
    with open(walk.run1 / "results.csv") as file:
        rows = list(csv.DictReader(file))
    state = RunFolder(walk.run1).state()
    scored = [(int(r["step"]), float(v)) for r in rows if (v := r[f"val/{state.metric}"])]
    assert scored == [(step, pytest.approx(value, abs=1e-5)) for step, value in state.evaluations]
    assert float(rows[-1]["train/Loss/total_loss"]) > 0
    assert Image.open(walk.run1 / "curves.png").size == (960, 320)


def test_compare_scores_the_common_images_and_names_what_differs(walk):
    printed = walk.printed["compare"]
    assert printed.startswith("On 8 images and 2 classes")
    best = RunFolder(walk.run1).state().best.value
    assert re.search(rf"(?m)^run1 +{best:.3f} \(0\.\d+ to 0\.\d+\)", printed)
    assert re.search(r"(?m)^model.ssd.num_classes +2 +3$", printed)
    assert "input_path" not in printed


@pytest.mark.parametrize("name", ["labels.html", "report.html"])
def test_names_stay_text_in_the_pages(walk, name):
    page = (walk.folder / name).read_text()
    body = re.sub("(<img .*?)>", r"\1/>", re.search("(?s)<main>.*</main>", page)[0])
    tree = ElementTree.fromstring(body)
    assert not tree.findall(".//i") and "<i>ring" in [cell.text for cell in tree.iter("th")]
    assert any("<i>ring" in label.text for label in tree.findall(".//div[@class='photo']//text"))


def test_the_same_command_resumes_and_another_start_is_refused(walk, tmp_path, refusal, caplog):
    shutil.copytree(walk.run2, tmp_path / "run")
    settings = {"train_config.num_steps": 40}
    run = object_detection.train(
        walk.folder / "photos", tmp_path / "run", start_from=walk.run1, settings=settings
    )
    assert run.step == 40 and "Resuming" in caplog.text and run.table[-1][0] == "All classes"
    train = ["train", walk.folder / "photos", "--model_dir"]
    assert "It starts from" in refusal(*train, run.path, "--from", walk.folder / "exported")
    assert "this very folder" in refusal(*train, run.path, "--from", run.path)
    assert "--model, --from" in refusal(*train, tmp_path, "--from", run.path, "--model", "yolov3")
    assert "no such file" in refusal(*train, tmp_path / "new", "--from", tmp_path / "gone")


def test_an_export_goes_on_with_records_that_have_other_ids(walk, tmp_path, caplog):
    scenes = list(drawn.images(8, shapes=("square", "triangle"), size=(64, 64), seed=3))
    write_images(tmp_path / "photos", scenes)
    write_voc(tmp_path / "photos", scenes, NAMES)
    convert(tmp_path / "photos", tmp_path / "records")
    assert label_map.load(tmp_path / "records/label_map.pbtxt").names[1] == "=1+1"
    object_detection.train(
        tmp_path / "records",
        tmp_path / "run",
        start_from=walk.folder / "exported",
        settings=["train_config.num_steps=1", "train_config.evaluation.enabled=false"],
    )
    assert names_of(tmp_path / "run") == names_of(walk.run2)
    assert "No training image has '<i>ring'" in caplog.text and "New: none" in caplog.text


def test_an_export_without_a_checkpoint_is_refused(walk, exported, tmp_path, refusal):
    flags = ["--model_dir", tmp_path / "run", "--from", exported("tflite")["path"]]
    assert "has no checkpoint" in refusal("train", walk.folder / "photos", *flags)
    assert not (tmp_path / "run").exists()


def config_from(walk, data, folder, **options):
    earlier = training._earlier(options.pop("start", walk.run1))
    return autoconfig.for_run(data, folder, earlier=earlier, **options)


@pytest.mark.parametrize("is_named", [False, True])
def test_a_new_class_is_known_by_both_its_names(walk, tmp_path, is_named):
    shutil.copytree(walk.folder / "photos", tmp_path / "photos")
    (tmp_path / "photos/label_map.pbtxt").unlink(missing_ok=True)
    (own := tmp_path / "photos/names.pbtxt").write_text(
        'item { id: 1 name: "=1+1" display_name: "peak" } item { id: 2 name: "square" }'
        ' item { id: 3 name: "<i>ring" }'
    )
    options = {"label_map": own} if is_named else {}
    pipeline = config_from(walk, tmp_path / "photos", tmp_path / "run", **options)
    names = label_map.load(pipeline.train_input_reader.label_map_path)
    assert names.names == {1: "<i>ring", 2: "square", 3: "peak"} and names.match("=1+1") == 3


def test_images_still_validate_beside_the_validation_of_new_records(walk, tmp_path):
    convert(walk.folder / "photos", tmp_path / "records", val_fraction=0.05, seed=5)
    pipeline = config_from(walk, tmp_path / "records", tmp_path / "run", start=walk.run1 / "best")
    assert validating(walk.run1) < images_of(pipeline.eval_input_reader[0])
    assert not validating(walk.run1) & images_of(pipeline.train_input_reader)


def test_a_small_validation_set_does_not_inherit_the_thinning_of_a_large_one(
    walk, tmp_path, caplog
):
    earlier = training._earlier(str(walk.run1))
    earlier.pipeline.eval_input_reader[0].sample_1_of_n_examples = 12
    config = autoconfig.for_run(walk.folder / "photos", tmp_path / "run", earlier=earlier)
    assert config.eval_input_reader[0].sample_1_of_n_examples == 1
    assert "every image now, and not one in 12" in caplog.text


@pytest.mark.parametrize(("minutes", "stride"), [(None, 1), (3, 12), (10, 6)])
def test_a_short_run_from_another_thins_a_large_validation_set(
    walk, tmp_path, monkeypatch, minutes, stride
):
    of_data, large = facts.of_data, {"val_images": 2500, "val_objects": np.empty((0, 2))}
    monkeypatch.setattr(facts, "of_data", lambda data: dataclasses.replace(of_data(data), **large))
    choices = {"earlier": training._earlier(str(walk.run1)), "minutes": minutes}
    config = autoconfig.for_run(walk.folder / "photos", tmp_path / "run", **choices)
    assert config.eval_input_reader[0].sample_1_of_n_examples == stride


def test_a_start_can_be_corrected_before_the_first_step(walk, tmp_path):
    config_from(walk, walk.folder / "photos", tmp_path / "run")
    pipeline = config_from(walk, walk.folder / "photos", tmp_path / "run", start=walk.run2)
    assert pipeline.train_config.fine_tune_checkpoint.startswith(str(walk.run2))


def test_scoring_training_images_is_warned_of_and_suspects_keep_their_folder(
    walk, tmp_path, caplog
):
    scenes = list(drawn.images(64, shapes=("circle", "square"), seed=1, **DRAWING))[:16]
    write_images(tmp_path / "cam1", scenes)
    write_voc(tmp_path / "cam1", scenes, ["square"])
    found = object_detection.evaluate(walk.run1, tmp_path, suspects=tmp_path / "out/wrong.json")
    assert re.search(r"trained on 1\d of these images", caplog.text)
    assert {entry["file_name"].partition("/")[0] for entry in found.suspects} == {"cam1"}


@pytest.mark.parametrize(
    ("setting", "is_for_resnet"),
    [
        ("train_config.fine_tune_checkpoint=resnet_or_not/run", False),
        ("train_config.pretrained_backbone.hub_model=timm/mobilenetv3_large_100.ra_in1k", False),
        ("train_config.pretrained_backbone.hub_model=timm/resnet18.a2_in1k", True),
        ("model.ssd.feature_extractor.type=timm_resnet50", True),
        ("train_config.freeze_variables=resnet18", True),
        ("train_config.freeze_variables=layer[123]", True),
        ("model.ssd.feature_extractor.fpn.additional_layer_depth=96", False),
        ("model.ssd.loss.localization_loss={weighted_smooth_l1{}}", True),
        ("model.ssd.loss.localization_loss.decoded_iou.kind=CIOU", False),
        ("train_config.evaluation.metric=Loss/localization_loss", False),
        ("eval_config.visualization_export_dir=beside_resnet", False),
        ("train_config.pretrained_backbone.weights_path=absent.safetensors", True),
    ],
)
def test_settings_that_need_the_earlier_default(setting, is_for_resnet):
    assert training._is_meant_for_resnet(setting) == is_for_resnet


def test_an_unknown_argument_is_named(tmp_path):
    with pytest.raises(TypeError, match="no argument epochs"):
        object_detection.train(tmp_path, tmp_path / "run", epochs=3)
