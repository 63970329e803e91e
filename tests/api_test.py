"""`object_detection.train`, `evaluate`, `export` and `load`, and what a run logs and leaves."""

import subprocess
import sys

import pytest
import tensorflow as tf

import object_detection
from object_detection import testing
from object_detection.config import pipeline as pipelines
from object_detection.core.tables import csv_text
from object_detection.data.records.drawn_records import write_drawn_records
from object_detection.engine.training import devices

MAP = "DetectionBoxes_Precision/mAP"


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setattr(devices, "choose_strategy", tf.distribute.get_strategy)
    pipeline = testing.tiny_pipeline(tmp_path, train_images=4, val_images=2)
    pipeline.train_config.checkpoints_to_keep = 2
    pipelines.save(pipeline, tmp_path / "pipeline.config")
    return tmp_path / "pipeline.config"


def test_naming_the_functions_imports_no_tensorflow():
    code = "import sys; from object_detection import *; print('tensorflow' in sys.modules, export)"
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert printed.startswith("False <function export")


def test_each_function_returns_what_its_command_prints(trained_run, command, scene, tmp_path):
    scores = object_detection.evaluate(trained_run)
    assert {"step": scores.step, **scores.metrics} == command("evaluate", trained_run)
    assert scores.map == scores.metrics[MAP] > 0.3
    assert scores.map == pytest.approx(sum(scores.class_ap.values()) / 3)
    exported = object_detection.export(trained_run, tmp_path, "onnx", max_detections=3)
    assert exported.path == str(tmp_path / "model.onnx") and exported.agreement == 1
    model = object_detection.load(exported)
    assert model.threshold == object_detection.load(trained_run).threshold
    assert model.detect(scene.pixels, "best").class_names == [scene.name]
    first, second = object_detection.compare(trained_run, exported).to_json()
    assert first["map"]["value"] == pytest.approx(scores.map) and first["gain"] is None
    assert second["gain"]["low"] <= second["gain"]["value"] <= second["gain"]["high"]
    limit = "model.ssd.post_processing.batch_non_max_suppression.max_total_detections"
    assert (first["config"][limit], second["config"][limit]) == ("10", "3")


def test_a_run_keeps_few_checkpoints_and_spares_a_users_table(config, tmp_path, caplog):
    (tmp_path / "run").mkdir()
    (tmp_path / "run/results.csv").write_text("mine")
    run = object_detection.train(config, tmp_path / "run", checkpoint_every_n=1)
    assert sorted(p.stem for p in (tmp_path / "run").glob("*.index")) == ["ckpt-4", "ckpt-5"]
    assert (tmp_path / "run/results.csv").read_text() == "mine"
    assert run.files == [str(tmp_path / "run/curves.png")]
    assert "results.csv was not written" in caplog.text


def test_a_run_and_its_resumption_are_one_run_in_mlflow(config, tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", "true")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{tmp_path}/mlflow.db")
    monkeypatch.chdir(tmp_path)
    mlflow = pytest.importorskip("mlflow")
    for steps in (2, 3):
        run = object_detection.train(config, "run", settings={"train_config.num_steps": steps})
    client = mlflow.MlflowClient()
    (logged,) = client.search_runs(
        [client.get_experiment_by_name("object_detection").experiment_id]
    )
    assert logged.info.status == "FINISHED"
    assert logged.data.params["model.ssd.num_classes"] == "3"
    assert logged.data.metrics[f"val/{MAP}_at_.50IOU"] == run.metrics[f"{MAP}@.50IOU"]
    history = client.get_metric_history(logged.info.run_id, "train/Loss/total_loss")
    assert [point.step for point in history] == [2, 3]
    kept = {each.path for each in client.list_artifacts(logged.info.run_id)}
    assert kept == {"results.csv", "curves.png", "pipeline.config"}


def test_a_dead_mlflow_server_stops_no_run(config, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://me:secret@127.0.0.1:0")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")
    assert object_detection.train(config, tmp_path / "run").step == 4
    assert "MLflow has not got" in caplog.text and "secret" not in caplog.text


def test_only_text_that_would_run_as_a_formula_is_marked():
    row = ["=1+1", " @x", "-a.jpg", "+1", "a=b", -1.5, "a,b"]
    assert csv_text([row]) == "'=1+1,' @x,'-a.jpg,'+1,a=b,-1.5,\"a,b\"\r\n"


def test_the_named_mask_model_trains_on_outlines_and_its_onnx_file_has_masks(
    tmp_path, monkeypatch, caplog, scene
):
    monkeypatch.setattr(devices, "choose_strategy", tf.distribute.get_strategy)
    write_drawn_records(tmp_path / "data", 4, 4, masks=True, size=(64, 64))
    settings = {"train_config.num_steps": 2, "eval_input_reader.sample_1_of_n_examples": 2}
    run = object_detection.train(
        tmp_path / "data",
        tmp_path / "run",
        model="anchorfree_masks",
        pretrained=False,
        settings=settings,
    )
    assert "DetectionMasks_Precision/mAP" in run.metrics
    exported = object_detection.export(run, tmp_path / "out", "onnx", max_detections=3)
    found = object_detection.load(exported).detect(scene.pixels, threshold=0)
    assert found.masks.shape == (3, *scene.pixels.shape[:2])
    assert "DetectionMasks_Precision/mAP" in object_detection.evaluate(exported).metrics
    assert "The config takes one image in 2." in caplog.text
