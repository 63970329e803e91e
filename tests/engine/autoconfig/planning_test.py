"""Which model a run gets, by its goal, its machine, its data and its time. The hub is a mock."""

import re

import numpy as np
import pytest
import tensorflow as tf
from PIL import Image

from object_detection.api import training
from object_detection.builders import model_builder
from object_detection.config import catalogue, goals
from object_detection.core.errors import InputError
from object_detection.engine import autoconfig
from object_detection.engine.autoconfig import choosing, facts, planning

MOBILENET, DETR = "timm/mobilenetv3_large_100.ra_in1k", "facebook/detr-resnet-50"


@pytest.fixture(autouse=True)
def missing(monkeypatch):
    """The weights that cannot be had. It is a machine with two cores."""
    names = set()

    def fetch(name, *_, **__):
        if name in names:
            raise choosing.UnavailableError("It is offline.")

    monkeypatch.setattr(choosing.hub, "fetch", fetch)
    monkeypatch.setattr(facts, "of_machine", lambda: facts.Machine(False, 1, 2))
    monkeypatch.setattr(training, "run_to_the_end", lambda pipeline, *_: pipeline)
    return names


@pytest.fixture
def data(tmp_path):
    """16 close-ups of a cat, of which 14 will train."""
    folder, rows = tmp_path / "cats", ["filename,width,height,class,xmin,ymin,xmax,ymax"]
    folder.mkdir()
    for number in range(16):
        Image.new("L", (256, 256), number).save(folder / f"{number}.png")
        rows.append(f"{number}.png,256,256,cat,20,40,150,170")
    (folder / "train.csv").write_text("\n".join(rows))
    return folder


def weights(config):
    return config.train_config.pretrained_backbone.hub_model


def chosen(goal, images, minutes, share=0.5, size=(600, 600), cores=2):
    data = facts.DataFacts(images, 0, 1, 1, size, np.full([1, 2], share), np.ones([1]))
    switch = planning.for_time(goals.find(goal), minutes, data, facts.Machine(False, 1, cores))
    return switch and switch.model


def test_a_goal_chooses_the_model_and_a_run_keeps_that_choice(data, tmp_path, monkeypatch):
    config = autoconfig.for_run(data, tmp_path / "run", goal="best")
    assert weights(config) == DETR and "random_mosaic" in str(config)
    monkeypatch.setattr(facts, "of_machine", lambda: facts.Machine(True, 1, 2))
    assert autoconfig.for_run(data, tmp_path / "run", goal="best") == config
    with pytest.raises(InputError, match="another model: anchorfree_coco_resnet50"):
        autoconfig.for_run(data, tmp_path / "run", goal="small")
    with pytest.raises(InputError, match="Give one"):
        autoconfig.init(data, tmp_path / "out", "yolov3", goal="best")
    tf.train.Checkpoint(step=tf.Variable(0)).save(str(tmp_path / "run/best/ckpt"))
    start = str(tmp_path / "run/best/ckpt-1")
    assert autoconfig.for_run(data, tmp_path / "next", goal="best", start=start).model.HasField(
        "ssd"
    )


def test_the_best_goal_takes_the_quick_model_if_the_time_is_short(
    data, tmp_path, monkeypatch, caplog
):
    def backbone(run, minutes, **choice):
        config = autoconfig.for_run(data, tmp_path / run, minutes=minutes, **choice)
        return config.model.ssd.feature_extractor.type

    monkeypatch.setattr(facts, "of_machine", lambda: facts.Machine(False, 1, 1))
    # Eight passes over 14 images of 288x288 are 9.3 million pixels, which is a core's minute.
    assert backbone("long", 1, goal="best") == "timm_resnet50"
    assert backbone("named", 0.5, model="anchorfree_coco_resnet50") == "timm_resnet50"
    assert backbone("balanced", 0.5, goal="balanced") == "mobilenet_v3_large"
    assert "takes the place" not in caplog.text
    assert backbone("short", 0.5, goal="best") == "mobilenet_v3_large"
    assert "give --minutes 1 or more" in caplog.text
    assert backbone("short", 9, goal="best") == "mobilenet_v3_large"
    assert "goes on with anchorfree_mobilenet_v3_large" in caplog.text
    assert backbone("short", 9, model="anchorfree_mobilenet_v3_large") == "mobilenet_v3_large"
    assert backbone("long", 0.5, goal="best") == "timm_resnet50"
    assert backbone("set", 0.5, goal="best", for_resnet=True) == "timm_resnet50"
    with pytest.raises(InputError, match="another model"):
        backbone("balanced", 0.5, goal="best")


def test_a_short_best_run_resumes_after_a_new_fit_and_so_does_one_that_starts_from_it(
    data, tmp_path
):
    def config(run, **choices):
        return autoconfig.for_run(data, tmp_path / run, goal="best", minutes=0.01, **choices)

    assert config("first").model.ssd.feature_extractor.type == "mobilenet_v3_large"
    assert config("first", mirror=False) == config("first", mirror=False)
    start = tf.train.Checkpoint(step=tf.Variable(0)).save(str(tmp_path / "first/best/ckpt"))
    assert config("second", start=start) == config("second", start=start)


def test_the_default_on_a_gpu_points_to_the_goals(data, tmp_path, monkeypatch, caplog):
    autoconfig.init(data, tmp_path / "cpu")
    assert "--goal" not in caplog.text
    monkeypatch.setattr(facts, "of_machine", lambda: facts.Machine(True, 1, 2))
    assert weights(autoconfig.for_run(data, tmp_path / "gpu", minutes=9)) == MOBILENET
    assert "--goal balanced" in caplog.text


@pytest.mark.parametrize(("cached", "other"), [(MOBILENET, DETR), (DETR, MOBILENET)])
def test_a_short_best_run_needs_only_one_of_its_two_downloads(
    data, tmp_path, missing, cached, other
):
    missing.add(other)
    assert weights(training.train(data, tmp_path / "run", goal="best", minutes=0.01)) == cached


def test_the_time_for_the_best_model_grows_with_the_images_and_falls_with_the_cores():
    # 8 * 3,000 * 288 * 288 pixels take 199.1 minutes on one core.
    assert chosen("best", 3000, 99) == chosen("best", 3000, 24, cores=64) == goals.DEFAULT_MODEL
    assert chosen("best", 3000, 100) is chosen("best", 3000, 25, cores=8) is None
    assert chosen("best", 300, 10) is None


def test_balanced_takes_the_heavy_model_only_for_large_objects_and_with_time_to_spare():
    # 16 * 500 * 192 * 192 pixels take 14.7 minutes on two cores.
    assert chosen("balanced", 500, 15) == "anchorfree_closeup"
    assert chosen("balanced", 500, 14) is chosen("balanced", 10, 4.9) is None
    assert chosen("balanced", 501, 600) is None
    assert chosen("balanced", 10, 5, size=(480, 800)) == "anchorfree_closeup"
    # In 192 pixels, these objects span 21 and 19.
    assert chosen("balanced", 10, 5, share=0.11) == "anchorfree_closeup"
    assert chosen("balanced", 10, 5, share=0.1) is None
    # Small images leave no pixels to save, so it would be too slow.
    assert chosen("balanced", 10, 5, size=(128, 128)) is None
    assert chosen("small", 10, 60) is None


@pytest.mark.parametrize("goal", [None, "balanced"])
def test_a_run_keeps_the_model_that_its_time_chose(data, tmp_path, caplog, goal):
    def train(run, **choices):
        return training.train(data, tmp_path / run, goal=goal, **choices)

    config = train("run", minutes=5)
    assert weights(config) == DETR and "anchorfree_closeup takes the place" in caplog.text
    assert config.model.ssd.image_resizer.fixed_shape_resizer.width == 192
    assert train("run", minutes=1) == train("run") == config
    assert train("run", mirror=False).model == config.model
    assert weights(train("trial", minutes=1)) == weights(train("trial", minutes=5)) == MOBILENET


def test_a_new_fit_keeps_the_model_that_was_asked_for(data, tmp_path):
    autoconfig.init(data, tmp_path / "run", goal="small")
    assert weights(training.train(data, tmp_path / "run", minutes=9, mirror=False)) == MOBILENET


def test_a_copied_checkpoint_of_the_heavy_default_gets_its_model_even_offline(
    data, tmp_path, missing
):
    config = training.train(data, tmp_path / "run", minutes=5)
    model = model_builder.build(config.model, False)
    start = tf.train.Checkpoint(model=model).write(str(tmp_path / "copied"))
    missing.update([DETR, MOBILENET])
    for goal in None, "balanced":
        later = autoconfig.for_run(data, tmp_path / f"{goal}", goal=goal, start=start)
        assert later.model == config.model


@pytest.mark.parametrize(
    ("setting", "expected"),
    [
        ("train_config.checkpoints_to_keep=3", DETR),
        ("model.ssd.image_resizer.fixed_shape_resizer.width=640", MOBILENET),
        ("train_config.freeze_variables=blocks", MOBILENET),
        ("train_config.optimizer.use_moving_average=true", MOBILENET),
    ],
)
def test_settings_for_a_model_keep_the_time_from_choosing_another(
    data, tmp_path, caplog, setting, expected
):
    assert weights(training.train(data, tmp_path / "run", minutes=9, settings=setting)) == expected
    assert ("add --model anchorfree_closeup" in caplog.text) == (expected == MOBILENET)


def test_the_advice_to_switch_works_beside_a_goal(data, tmp_path, caplog):
    choices = {"minutes": 0.01, "settings": "train_config.optimizer.use_moving_average=true"}
    assert weights(training.train(data, tmp_path / "first", goal="best", **choices)) == DETR
    [name] = re.findall(r"give --model (\w+) in place of --goal, in an empty folder", caplog.text)
    assert weights(training.train(data, tmp_path / "second", model=name, **choices)) == MOBILENET


def test_the_heavy_default_needs_no_other_weights(data, tmp_path, missing, caplog):
    missing.update([MOBILENET, catalogue.find(choosing.RESNET).hub_model])
    assert weights(training.train(data, tmp_path / "run", minutes=9)) == DETR
    assert "RANDOM" not in caplog.text


def test_the_default_stays_light_without_the_heavy_weights(data, tmp_path, missing, caplog):
    config = training.train(data, tmp_path / "random", minutes=9, pretrained=False)
    assert config.model.ssd.feature_extractor.type == "mobilenet_v3_large"
    missing.add(DETR)
    assert weights(training.train(data, tmp_path / "offline", minutes=9)) == MOBILENET
    assert "anchorfree_closeup may learn more in this time. It is offline." in caplog.text


def test_resnet_is_the_default_for_its_checkpoints_and_where_only_it_is_cached(
    tmp_path, missing, caplog
):
    def default(start=""):
        return choosing.default(True, start, for_resnet=False).model.architecture

    assert default() == "anchorfree_mobilenet_v3_large"
    model = model_builder.build(catalogue.find("anchorfree_resnet18").config().model, False)
    assert (
        default(tf.train.Checkpoint(model=model).write(str(tmp_path / "ckpt"))) == choosing.RESNET
    )

    missing.add(MOBILENET)
    assert default() == "anchorfree_resnet18" and "takes the place of" in caplog.text


def test_a_gpu_gets_a_transformer_only_with_its_weights(monkeypatch, caplog):
    def offline(address):
        raise choosing.UnavailableError("It is offline.")

    balanced = goals.find("balanced")
    monkeypatch.setattr(planning.detectors, "find", offline)
    monkeypatch.setattr(facts, "of_machine", lambda: facts.Machine(True, 1, 2))
    assert planning.for_goal(balanced, pretrained=True, earlier=None) == balanced.on_cpu
    assert "takes the place of dfine_nano" in caplog.text
    monkeypatch.setattr(planning.detectors, "find", lambda address: None)
    assert planning.for_goal(balanced, pretrained=True, earlier=None) == "dfine_nano"
    assert planning.for_goal(balanced, pretrained=False, earlier=None) == balanced.on_cpu
