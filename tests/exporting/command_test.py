"""The `export` command, and `evaluate` on what it writes."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

from object_detection import exporter_lib_v2, inference
from object_detection.cli import main
from object_detection.config import label_map
from object_detection.config import pipeline as pipelines
from object_detection.engine.run_folder import RunFolder
from object_detection.exporting import saved_model
from object_detection.inference import runtimes, trained

MAP = "DetectionBoxes_Precision/mAP"


@pytest.fixture
def bare_run(trained_run, tmp_path):
    """The last checkpoint and a config, whose records are gone."""
    folder, pipeline = tmp_path / "bare", RunFolder(trained_run).pipeline()
    shutil.copytree(
        trained_run, folder, ignore=shutil.ignore_patterns("run", "best", "train", "eval")
    )
    for reader in (pipeline.train_input_reader, pipeline.eval_input_reader[0]):
        reader.tf_record_input_reader.input_path[:] = [str(tmp_path / "gone.record")]
    pipelines.save(pipeline, folder / "pipeline.config")
    return folder


@pytest.mark.parametrize(
    ("choice", "name", "tolerance"),
    [
        (("saved_model",), "saved_model", 1e-3),
        (("tflite",), "model.tflite", 5e-3),
        (("tflite_int8",), "model_int8.tflite", 0.1),
        (("onnx",), "model.onnx", 1e-3),
        (("onnx", "--nosuppression"), "model_without_suppression.onnx", 1e-3),
        (("openvino",), "model.xml", 1e-3),
        (("openvino_int8",), "model_int8.xml", 0.1),
    ],
)
def test_each_format_scores_as_its_checkpoint(
    trained_run, exported, command, choice, name, tolerance
):
    line, best = exported(*choice), RunFolder(trained_run).state().best
    path = Path(line["path"])
    assert (line["format"], path.name, line["step"]) == (choice[0], name, best.step)
    parts = [path, path.with_suffix(".bin"), *path.rglob("*")]
    assert line["bytes"] == sum(part.stat().st_size for part in parts if part.is_file())
    assert line["agreement"] > 0.8 and line["latency_ms"] > 0
    assert line["compared_on"] == "16 evaluation images" and line["compared_detections"] >= 48
    assert label_map.load(path.parent / "label_map.pbtxt").names[2] == "circle"
    scores = command("evaluate", path.parent)
    assert best.value > 0.25
    assert scores["step"] == best.step and scores[MAP] == pytest.approx(best.value, abs=tolerance)


def test_evaluate_runs_the_exported_file(exported, command, refusal, tmp_path):
    copy = shutil.copytree(Path(exported("tflite")["path"]).parent, tmp_path / "moved")
    command("evaluate", copy / "model.tflite", "--report", tmp_path / "report.html")
    assert "triangle" in (tmp_path / "report.html").read_text("utf-8")
    assert "no checkpoint to choose" in refusal("evaluate", copy, "--checkpoint", "last")
    (copy / "model.tflite").write_bytes(b"not a model")
    assert "cannot be loaded" in refusal("evaluate", copy)
    (copy / "model.tflite.json").unlink()
    assert "No model.tflite.json" in refusal("evaluate", copy)


def test_the_best_checkpoint_is_exported_by_name_and_by_default(trained_run, command, tmp_path):
    folder = shutil.copytree(trained_run, tmp_path / "run")
    reader = tf.train.load_checkpoint(RunFolder(folder).checkpoint("last"))
    values = {key: reader.get_tensor(key) for key in reader.get_variable_to_shape_map()}
    values["step/.ATTRIBUTES/VARIABLE_VALUE"] = np.int64(900)
    tf.raw_ops.SaveV2(
        prefix=str(folder / "ckpt-9"),
        tensor_names=list(values),
        shape_and_slices=[""] * len(values),
        tensors=[tf.constant(value) for value in values.values()],
    )
    (folder / "checkpoint").write_text('model_checkpoint_path: "ckpt-9"\n')
    assert trained.find(folder, "last").prefix.endswith("ckpt-9")
    assert trained.find(folder).prefix == trained.find(folder, "best").prefix
    line = command("export", folder, "--out", tmp_path / "out", "--checkpoint", "best")
    assert line["step"] == 250


def test_an_export_that_disagrees_leaves_nothing(trained_run, refusal, monkeypatch, tmp_path):
    def write_another_model(model, *arguments):
        (bias,) = [v for v in model.variables if "BoxHead" in v.name and "bias" in v.name]
        bias.assign_add(tf.ones_like(bias))
        save(model, *arguments)
        bias.assign_sub(tf.ones_like(bias))

    save = saved_model.save
    monkeypatch.setattr(saved_model, "save", write_another_model)
    message = refusal("export", trained_run, "--out", tmp_path / "out", status=1)
    assert "disagrees with its checkpoint on 16 evaluation images" in message
    assert not list(tmp_path.iterdir())


def test_without_data_it_compares_on_drawn_images_and_says_so(
    bare_run, command, refusal, caplog, tmp_path
):
    line = command("export", bare_run, "--out", tmp_path / "out", "--input_type", "tf_example")
    assert line["compared_on"] == "16 drawn images" and line["agreement"] == 1
    assert "checked on drawn images" in caplog.text
    message = refusal("export", bare_run, "--out", tmp_path / "int8", "--format", "tflite_int8")
    assert "calibrated on real images" in message and "--data" in message
    assert not (tmp_path / "int8").exists()


def test_int8_prints_both_scores_and_warns_of_a_large_drop(
    trained_run, bare_run, capsys, caplog, monkeypatch, tmp_path
):
    def losing_the_triangles(path, pipeline):
        run_file = of_export(path, pipeline)
        return lambda image: (found := run_file(image)).take(np.flatnonzero(found.classes != 1))

    of_export = runtimes.of_export
    monkeypatch.setattr(runtimes, "of_export", losing_the_triangles)
    flags = ["--checkpoint", bare_run, "--data", trained_run.parent, "--format", "tflite_int8"]
    arguments = ["export", bare_run / "pipeline.config", "--out", tmp_path / "out", *flags]
    assert main.main(list(map(str, arguments))) == 0
    printed = capsys.readouterr().out
    facts = json.loads((tmp_path / "out/model_int8.tflite.json").read_text())
    assert facts["float_map"] == pytest.approx(RunFolder(trained_run).state().best.value, abs=1e-3)
    assert f"{facts['float_map']:.3f} in float, {facts['int8_map']:.3f} in int8" in printed
    assert (
        "uint8 RGB, 64 high and 64 wide" in printed and "scale 0.007843, zero point 12" in printed
    )
    assert "count from 0" in printed and "int8 costs much accuracy" in caplog.text


def test_no_file_of_the_users_is_lost(trained_run, exported, refusal, tmp_path):
    assert "run's checkpoints" in refusal("export", trained_run, "--out", trained_run)
    for name in ("pipeline.config", "label_map.pbtxt"):
        folder = tmp_path / name.partition(".")[0]
        folder.mkdir()
        (folder / name).write_text("mine")
        assert "would be overwritten" in refusal("export", trained_run, "--out", folder)
        assert [path.read_text() for path in folder.iterdir()] == ["mine"]
    assert "not a folder" in refusal("export", trained_run, "--out", folder / name)
    other = "model.ssd.image_resizer.fixed_shape_resizer.height=96"
    taken = Path(exported("onnx")["path"]).parent
    assert "another config" in refusal("export", trained_run, "--out", taken, "--set", other)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--nosuppression"], "--format onnx"),
        (["--format", "tflite", "--input_type", "tf_example"], "for SavedModels"),
        (["--max_detections", "0"], "1 or more"),
        (
            [
                "--format",
                "onnx",
                "--set",
                "model.ssd.post_processing.batch_non_max_suppression.soft_nms_sigma=0.5",
            ],
            "no soft suppression",
        ),
    ],
)
def test_what_cannot_be_exported_stops_and_says_why(trained_run, refusal, tmp_path, flags, words):
    assert words in refusal("export", trained_run, "--out", tmp_path / "out", *flags)
    assert not list(tmp_path.iterdir())


def test_the_scripts_export_carries_its_label_map(bare_run, scene, tmp_path):
    pipeline = pipelines.load(bare_run / "pipeline.config")
    names = tmp_path / "names.pbtxt"
    label_map.save(label_map.from_names(["Dreieck", "Kreis", "Würfel"]), names)
    for reader in (pipeline.train_input_reader, pipeline.eval_input_reader[0]):
        reader.label_map_path = str(names)
    out = str(tmp_path / "out")
    exporter_lib_v2.export_inference_graph("encoded_image_string_tensor", pipeline, bare_run, out)
    names.unlink()
    model = inference.load(shutil.move(out, tmp_path / "moved"))
    assert model.class_names == {1: "Dreieck", 2: "Kreis", 3: "Würfel"}
    np.testing.assert_allclose(model.detect(scene.pixels, 0).boxes[0], scene.box, atol=8)


def test_an_export_loads_quietly_with_tensorflow_alone(exported):
    script = """
import sys
sys.modules["object_detection"] = sys.modules["tf_keras"] = None
import tensorflow as tf
tf.zeros([]).numpy()
print("LOADING", file=sys.stderr, flush=True)
loaded = tf.saved_model.load(sys.argv[1])
print(loaded(tf.zeros([2, 30, 40, 3], tf.uint8))["detection_boxes"].shape)
"""
    done = subprocess.run(
        [sys.executable, "-c", script, exported("saved_model")["path"]],
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout.strip() == "(2, 10, 4)"
    assert len(done.stderr.partition("LOADING")[2].strip().splitlines()) <= 2
