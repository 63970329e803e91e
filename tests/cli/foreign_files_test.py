"""Every command that writes, against someone else's files under the names that it writes."""

import json
import os
import shutil
import subprocess
import sys
import types

import onnxruntime
import pytest
from PIL import Image

from object_detection import export_tflite_graph_lib_tf2, exporter_lib_v2, model_lib_v2, testing
from object_detection.checkpoints.pretrained import hub
from object_detection.cli import demo, main
from object_detection.config import pipeline as pipelines
from object_detection.core.exits import exit_status
from object_detection.data.records import coco_records
from object_detection.engine import run_results
from object_detection.engine.run_folder import RunFolder
from object_detection.outputs import ledger, scratch

READ_ONLY = {"models", "compare", "doctor", "serve", "benchmark"}
ONE_STEP = "--set train_config.num_steps=1"
COMMANDS = {
    "demo": "demo --out {out}",
    "convert": "convert {photos} --out {out}",
    "convert to YOLO": "convert {photos} --out {out} --to yolo",
    "check": "check {photos} --report {out}/report.html",
    "init": "init {photos} --out {out}",
    "train": "train {config} --model_dir {out}",
    "train on data": "train {photos} --model_dir {out} " + ONE_STEP,
    "evaluate": "evaluate {run} --report {out}/report.html --suspects {out}/wrong.json",
    "predict": "predict {run} {photos} --out {out}",
    "predict labels": "predict {run} {photos}/0.jpg --out {out} --labels yolo --nodraw",
    "export": "export {run} --out {out}",
    "export as TFLite": "export {run} --out {out} --format tflite",
    "export as ONNX": "export {run} --out {out} --format onnx",
}
SCRIPTS = {
    "model_main_tf2": lambda p, out: model_lib_v2.train_loop(p.config, out),
    "exporter_main_v2": lambda p, out: exporter_lib_v2.export_inference_graph(
        "image_tensor", pipelines.load(p.config), p.run, out
    ),
    "export_tflite_graph_tf2": lambda p, out: export_tflite_graph_lib_tf2.export_tflite_model(
        pipelines.load(p.config), p.run, out, 10, False
    ),
    "create_coco_tf_record": lambda p, out: coco_records.write(
        [coco_records.Split("coco_train.record", 2, f"{p.photos}/set.json")], out, masks=False
    ),
}


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / "photos").mkdir()
    for number in range(8):
        Image.new("RGB", (64, 48), (30 * number, 0, 0)).save(folder / f"photos/{number}.jpg")
    document = {
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(8)],
        "annotations": [
            {"image_id": n, "category_id": 1, "bbox": [4, 4, 30, 30]} for n in range(8)
        ],
        "categories": [{"id": 1, "name": "cat"}],
    }
    (folder / "photos/set.json").write_text(json.dumps(document))
    pipeline = testing.tiny_pipeline(folder, train_images=4, val_images=2)
    pipeline.train_config.num_steps = 1
    pipelines.save(pipeline, folder / "tiny.config")
    paths = {"photos": "photos", "config": "tiny.config", "run": "run"}
    project = types.SimpleNamespace(**{key: str(folder / name) for key, name in paths.items()})
    assert main.main(["train", project.config, "--model_dir", project.run]) == 0
    return project


@pytest.fixture(autouse=True)
def brief_and_offline(monkeypatch):
    prepare = demo._prepare

    def prepare_briefly(output):
        pipeline = prepare(output)
        pipeline.train_config.num_steps = 1
        return pipeline

    def fetch(name):
        raise hub.UnavailableError("This machine is offline.")

    monkeypatch.setattr(demo, "_prepare", prepare_briefly)
    monkeypatch.setattr(demo, "_TRAIN_IMAGES", 8)
    monkeypatch.setattr(demo, "_HELD_OUT_IMAGES", 8)
    monkeypatch.setattr(hub, "fetch", fetch)


def status_of(name, project, out, *flags):
    if name in SCRIPTS:
        return exit_status(lambda: SCRIPTS[name](project, str(out)) and None)
    words = [word.format(out=out, **vars(project)) for word in COMMANDS[name].split()]
    return main.main([*words, *flags])


def contents(folder):
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def fill(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"My own {name}.")
    return contents(folder)


def test_every_command_is_tried_or_writes_nothing():
    assert {command.split()[0] for command in COMMANDS} | READ_ONLY >= set(main.COMMANDS)


@pytest.mark.parametrize("name", [*COMMANDS, *SCRIPTS])
def test_no_file_of_someone_elses_changes(name, project, tmp_path, capsys):
    assert status_of(name, project, tmp_path / "first") == 0
    # Event files have the time in their names, so no two runs share one.
    names = [n for n in contents(tmp_path / "first") if n != ledger.NAME and "tfevents" not in n]
    # Scripts for release 1 may keep files of these names in a run. api_test.py has them spared.
    names = [n for n in names if n not in (run_results.TABLE, run_results.PICTURE)]
    assert names
    # One at a time too, so that no refusal hides a file that has no guard.
    for number, some in enumerate([names, *([name] for name in names)]):
        mine = fill(tmp_path / str(number), some)
        capsys.readouterr()
        assert status_of(name, project, tmp_path / str(number)) == 2, some
        assert "Fix: " in capsys.readouterr().err
        assert contents(tmp_path / str(number)) == mine


@pytest.mark.parametrize(
    "name", ["convert", "evaluate", "predict", "export", "export_tflite_graph_tf2"]
)
def test_our_output_is_replaced_with_or_without_its_ledger(name, project, tmp_path):
    """The release of format version 1 wrote the same files, but no ledger."""
    assert status_of(name, project, tmp_path) == 0
    (tmp_path / ledger.NAME).unlink(missing_ok=True)
    before = {path: path.stat().st_ino for path in tmp_path.rglob("*") if path.is_file()}
    for _ in range(2):
        assert status_of(name, project, tmp_path) == 0
        after = {path: path.stat().st_ino for path in before}
        assert not before.items() & after.items()
        before = after


@pytest.mark.parametrize("name", ["convert", "init", "evaluate", "predict"])
def test_overwrite_replaces_the_files_in_the_way_and_no_other(name, project, tmp_path):
    assert status_of(name, project, tmp_path / "first") == 0
    names = contents(tmp_path / "first").keys() - {ledger.NAME}
    mine = fill(tmp_path / "out", [*names, "notes.txt", "data/notes.txt"])
    assert status_of(name, project, tmp_path / "out", "--overwrite") == 0
    kept = dict(mine.items() & contents(tmp_path / "out").items())
    assert kept.keys() == {"notes.txt", "data/notes.txt"}


@pytest.mark.parametrize(
    ("first", "second"),
    [("init", "export"), ("convert", "export"), ("export", "init"), ("export", "convert")],
)
def test_an_export_and_the_data_spare_each_others_files(first, second, project, tmp_path, capsys):
    assert status_of(first, project, tmp_path) == 0
    before = contents(tmp_path)
    assert status_of(second, project, tmp_path) == 2
    assert "another command's output" in capsys.readouterr().err and contents(tmp_path) == before


def test_export_spares_the_run_that_it_exports_even_with_overwrite(project, tmp_path):
    shutil.copytree(project.run, tmp_path / "checkpoint")
    before = contents(tmp_path)
    words = ["export", str(tmp_path / "checkpoint"), "--out", str(tmp_path), "--overwrite"]
    assert main.main(words) == 2
    assert contents(tmp_path) == before


def test_export_spares_the_config_that_it_reads_even_with_overwrite(project, tmp_path, capsys):
    config = shutil.copy(project.config, tmp_path / "pipeline.config")
    words = ["export", str(config), "--checkpoint", project.run, "--out", str(tmp_path)]
    assert main.main([*words, "--max_detections", "3", "--overwrite"]) == 2
    assert "reads this file" in capsys.readouterr().err


def test_export_spares_the_runs_own_config_even_with_overwrite(project, tmp_path, capsys):
    run = shutil.copytree(project.run, tmp_path / "copy")
    before = contents(run)
    words = ["export", str(run), "--out", str(run / "run"), "--max_detections", "3", "--overwrite"]
    assert main.main(words) == 2
    assert "reads this file" in capsys.readouterr().err and contents(run) == before


def test_train_spares_the_label_map_that_it_is_given_even_with_overwrite(project, tmp_path, capsys):
    (tmp_path / "run").mkdir()
    (path := tmp_path / "run/label_map.pbtxt").write_text('item { id: 2 name: "cat" }  # Mine.')
    before = contents(tmp_path)
    flags = ["--label_map", str(path), "--overwrite"]
    assert status_of("train on data", project, tmp_path, *flags) == 2
    assert "reads this file" in capsys.readouterr().err and contents(tmp_path) == before


def test_a_config_that_says_the_same_stays_beside_the_export(project, tmp_path):
    text = "# My notes.\n" + pipelines.to_text(pipelines.load(project.config))
    (tmp_path / "pipeline.config").write_text(text)
    (tmp_path / "saved_model/assets.extra").mkdir(parents=True)
    (tmp_path / "saved_model/assets.extra/warmup").write_text("mine")
    assert status_of("exporter_main_v2", project, tmp_path) == 0
    assert (tmp_path / "pipeline.config").read_text() == text
    assert (tmp_path / "saved_model/assets.extra/warmup").read_text() == "mine"


def test_with_overwrite_a_run_takes_the_place_of_files_in_its_way(project, tmp_path):
    fill(tmp_path, ["run/state.json", "run/pipeline.config", "checkpoint", "run/notes.txt"])
    config = tmp_path / "pipeline.config"
    config.write_text(text := "# Mine.\n" + pipelines.to_text(pipelines.load(project.config)))
    model_lib_v2.train_loop(config, tmp_path, save_final_config=True, overwrite=True)
    assert RunFolder(tmp_path).state().finished_step == 1
    assert (tmp_path / "run/notes.txt").read_text() == "My own run/notes.txt."
    assert (tmp_path / "pipeline.config.1").read_text() == text


def test_export_prints_only_its_own_lines(project, tmp_path):
    words = ["export", project.run, "--out", tmp_path, "--format", "tflite"]
    settings = {name: value for name, value in os.environ.items() if not name.startswith("TF_")}
    done = subprocess.run(
        [sys.executable, "-m", main.__name__, *words], capture_output=True, text=True, env=settings
    )
    assert done.returncode == 0, done.stderr
    starts = {line.split()[0] for line in done.stderr.splitlines()}
    assert starts - {"Warning:"} == {"Loading", "Exporting"}, done.stderr


def test_an_onnx_export_names_the_input_that_its_file_has(project, tmp_path, capsys):
    assert status_of("export as ONNX", project, tmp_path) == 0
    (given,) = onnxruntime.InferenceSession(tmp_path / "model.onnx").get_inputs()
    assert given.name == "input_tensor" and "Input:    input_tensor:" in capsys.readouterr().out


def test_ctrl_c_during_an_exports_swap_leaves_the_earlier_export(project, tmp_path, monkeypatch):
    assert status_of("export", project, tmp_path) == 0
    before, replace, swapped = contents(tmp_path), os.replace, []

    def interrupt_at_the_third_file(source, target):
        replace(source, target)
        if str(target).startswith(str(tmp_path)) and scratch.PREFIX not in str(target):
            swapped.append(target)
            if len(swapped) == 3:
                raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupt_at_the_third_file)
    assert status_of("export", project, tmp_path, "--max_detections", "3") == 1
    assert contents(tmp_path) == before
