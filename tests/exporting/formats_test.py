"""The files, read as users' own programs read them."""

import json
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import pytest
import tensorflow as tf
from ai_edge_litert.interpreter import Interpreter

import object_detection
from object_detection import export_tflite_graph_lib_tf2, inference, testing
from object_detection.cli.main import main
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.engine.run_folder import RunFolder
from object_detection.exporting import benchmark
from object_detection.exporting.writing import writing
from object_detection.inference import trained
from object_detection.inference.runtimes import openvino

ORDER = ["detection_scores", "detection_boxes", "num_detections", "detection_classes"]
NAMES = [f"StatefulPartitionedCall:{number}" for number in (1, 3, 0, 2)]


@pytest.fixture(scope="module")
def pixels(scene):
    """At the models' own size, so that no resizing differs."""
    return cv2.resize(scene.pixels, (64, 64), interpolation=cv2.INTER_AREA)


def by_position(interpreter, image):
    interpreter.allocate_tensors()
    interpreter.set_tensor(interpreter.get_input_details()[0]["index"], image[None])
    interpreter.invoke()
    return [
        interpreter.get_tensor(output["index"])[0] for output in interpreter.get_output_details()
    ]


def unit_range(pixels):
    return pixels.astype(np.float32) / 127.5 - 1


def test_tflite_outputs_are_named_and_ordered(trained_run, exported, pixels):
    path = Path(exported("tflite", "--max_detections", "50")["path"])
    interpreter = Interpreter(str(path))
    assert [output["name"] for output in interpreter.get_output_details()] == NAMES
    scores, boxes, count, classes = outputs = by_position(interpreter, unit_range(pixels))
    named = interpreter.get_signature_runner()(input=unit_range(pixels)[None])
    for name, value in zip(ORDER, outputs, strict=True):
        np.testing.assert_array_equal(named[name][0], value)
    assert count == 50 and boxes.shape == (50, 4)

    expected = inference.load(path.parent / "pipeline.config", trained_run).detect(
        pixels, threshold=0
    )
    np.testing.assert_allclose(scores, expected.scores, atol=1e-4)
    np.testing.assert_allclose(boxes.clip(0, 1) * 64, expected.boxes, atol=0.05)
    lines = (path.parent / "labelmap.txt").read_text().splitlines()
    assert [lines[int(number)] for number in classes] == expected.class_names


def test_no_class_is_lost_on_several_threads(exported, pixels):
    path = exported("tflite", "--max_detections", "50")["path"]
    one, two = (by_position(Interpreter(path, num_threads=n), unit_range(pixels)) for n in (1, 2))
    assert set(one[3]) == set(two[3]) == {0, 1, 2}


def test_int8_takes_raw_bytes_and_has_only_int8_layers(trained_run, exported, pixels):
    line = exported("tflite_int8")
    interpreter = Interpreter(line["path"])
    (given,) = interpreter.get_input_details()
    assert given["quantization"] == (line["input"]["scale"], line["input"]["zero_point"])
    assert line["input"]["scale"] == pytest.approx(1 / 127.5)
    types = {tensor["index"]: tensor["dtype"] for tensor in interpreter.get_tensor_details()}
    layers = [op for op in interpreter._get_ops_details() if "CONV" in op["op_name"]]
    assert len(layers) > 10 and all(types[op["outputs"][0]] == np.int8 for op in layers)

    scores, boxes, _, classes = by_position(interpreter, pixels)
    expected = inference.load(trained_run).detect(pixels, threshold=0)
    assert classes[0] + 1 == expected.class_ids[0]
    assert scores[0] == pytest.approx(expected.scores[0], abs=0.1)
    np.testing.assert_allclose(boxes[0] * 64, expected.boxes[0], atol=3)


def test_fp16_is_half_the_size_and_is_fed_and_read_in_float32(exported, pixels):
    half, full = (Interpreter(exported(name)["path"]) for name in ("tflite_fp16", "tflite"))

    def kernel_bytes(interpreter, dtype):
        layers = [op for op in interpreter._get_ops_details() if "CONV" in op["op_name"]]
        made_from = {op["outputs"][0]: op["inputs"][0] for op in interpreter._get_ops_details()}
        tensors = {tensor["index"]: tensor for tensor in interpreter.get_tensor_details()}
        kernels = [tensors[made_from.get(op["inputs"][1], op["inputs"][1])] for op in layers]
        assert {kernel["dtype"] for kernel in kernels} == {dtype}
        return sum(kernel["shape"].prod() for kernel in kernels) * dtype().itemsize

    assert 2 * kernel_bytes(half, np.float16) == kernel_bytes(full, np.float32)
    assert [output["name"] for output in half.get_output_details()] == NAMES
    found, expected = (by_position(each, unit_range(pixels)) for each in (half, full))
    assert {output.dtype for output in found} == {np.dtype(np.float32)}
    assert found[0][0] == pytest.approx(expected[0][0], abs=0.005)
    np.testing.assert_allclose(found[1][0] * 64, expected[1][0] * 64, atol=0.1)


def test_a_model_that_pads_records_the_rule(trained_run, command, scene, tmp_path):
    pipeline = RunFolder(trained_run).pipeline()
    resizer = pipeline.model.ssd.image_resizer.keep_aspect_ratio_resizer
    resizer.min_dimension, resizer.max_dimension, resizer.pad_to_max_dimension = 48, 64, True
    config = tmp_path / "padding.config"
    pipelines.save(pipeline, config)
    flags = ["--checkpoint", trained_run, "--format", "tflite"]
    line = command("export", config, "--out", tmp_path / "out", *flags)
    # SSD pads with 0 after normalising.
    rule = {"short_side": 48, "long_side": 64, "color": [127.5] * 3, "at": "bottom and right"}
    assert line["input"]["padding"] == rule and line["input"]["height"] == 64
    wide = np.hstack([scene.pixels, scene.pixels[:, :40]])
    found, expected = (
        inference.load(*model).detect(wide, 0) for model in ([line["path"]], [config, trained_run])
    )
    np.testing.assert_allclose(found.boxes[:2], expected.boxes[:2], atol=0.1)
    with pytest.raises(ValueError, match="fixed_shape_resizer"):
        export_tflite_graph_lib_tf2.export_tflite_model(
            pipeline, trained_run, tmp_path / "no", 10, False
        )


def test_the_script_writes_a_graph_that_the_converter_takes(trained_run, refusal, pixels, tmp_path):
    pipeline = RunFolder(trained_run).pipeline()
    export_tflite_graph_lib_tf2.export_tflite_model(
        pipeline, str(trained_run), str(tmp_path), 7, True
    )
    content = tf.lite.TFLiteConverter.from_saved_model(str(tmp_path / "saved_model")).convert()
    interpreter = Interpreter(model_content=content)
    assert [output["name"] for output in interpreter.get_output_details()] == NAMES
    assert b"TFLite_Detection_PostProcess" in content
    scores, boxes, count, classes = by_position(interpreter, unit_range(pixels))
    expected = inference.load(trained_run).detect(pixels, threshold=0)
    assert count == 7 and (classes + 1).tolist() == expected.class_ids[:7].tolist()
    np.testing.assert_allclose(scores, expected.scores[:7], atol=1e-4)
    np.testing.assert_allclose(boxes.clip(0, 1) * 64, expected.boxes[:7], atol=0.05)
    assert (tmp_path / "labelmap.txt").read_text().split() == ["triangle", "circle", "square"]
    assert "pipeline.config" in refusal("evaluate", tmp_path)


def assert_onnx_matches(expected, with_suppression, without, pixels):
    session = onnxruntime.InferenceSession(with_suppression)
    scores, boxes, _, classes = session.run(ORDER, {"input_tensor": pixels[None]})
    np.testing.assert_allclose(scores[0, :3], expected.scores[:3], atol=1e-4)
    np.testing.assert_allclose(boxes[0, :3] * 64, expected.boxes[:3], atol=0.05)
    assert classes[0, :3].tolist() == expected.class_ids[:3].tolist()

    network = cv2.dnn.readNetFromONNX(without)
    network.setInput(cv2.dnn.blobFromImage(pixels))
    (boxes,), (scores,) = network.forward(["boxes", "scores"])
    anchor, column = np.unravel_index(scores.argmax(), scores.shape)
    assert column + 1 == expected.class_ids[0]
    assert scores.max() == pytest.approx(expected.scores[0], abs=1e-4)
    np.testing.assert_allclose(boxes[anchor].clip(0, 1) * 64, expected.boxes[0], atol=0.05)


def test_ssd_runs_in_onnx_runtime_and_opencv(exported, pixels):
    expected = inference.load(exported("saved_model")["path"]).detect(pixels, threshold=0)
    paths = exported("onnx")["path"], exported("onnx", "--nosuppression")["path"]
    assert_onnx_matches(expected, *paths, pixels)


def test_yolo_runs_in_onnx_runtime_opencv_and_tflite(untrained, command, pixels, tmp_path):
    run = untrained(testing.tiny_pipeline(tmp_path, "yolo", val_images=3), tmp_path / "run")
    export = ["export", run, "--out", tmp_path / "out", "--format"]
    paths = command(*export, "onnx")["path"], command(*export, "onnx", "--nosuppression")["path"]
    expected = inference.load(run).detect(pixels, threshold=0)
    assert_onnx_matches(expected, *paths, pixels)
    # Its own range is not -1..1.
    interpreter = Interpreter(command(*export, "tflite")["path"])
    scores, boxes, _, _ = by_position(interpreter, unit_range(pixels))
    np.testing.assert_allclose(scores[:3], expected.scores[:3], atol=1e-4)
    np.testing.assert_allclose(boxes[:3].clip(0, 1) * 64, expected.boxes[:3], atol=0.05)


@pytest.mark.parametrize("family", ["yolo", "center_net"])
def test_the_script_takes_models_without_anchor_codes(family, untrained, pixels, tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path, family, train_images=1, val_images=1)
    run, out = untrained(pipeline, tmp_path / "run"), tmp_path / "out"
    export_tflite_graph_lib_tf2.export_tflite_model(pipeline, str(run), str(out), 3, True)
    content = tf.lite.TFLiteConverter.from_saved_model(str(out / "saved_model")).convert()
    # This YOLO's normalisation divides by 255, and CenterNet's graph takes plain pixels.
    image = np.float32(pixels) / (255 if family == "yolo" else 1)
    scores, boxes, count, classes = by_position(Interpreter(model_content=content), image)
    expected = inference.load(run).detect(pixels, threshold=0)
    assert count == 3 and (classes + 1).tolist() == expected.class_ids[:3].tolist()
    np.testing.assert_allclose(scores, expected.scores[:3], atol=1e-4)
    np.testing.assert_allclose(boxes.clip(0, 1) * 64, expected.boxes[:3], atol=0.05)


def test_a_keypoint_export_works_after_being_moved(
    untrained, command, refusal, pixels, tmp_path, caplog
):
    (tmp_path / "data").mkdir()
    pipeline = testing.tiny_pipeline(tmp_path / "data", "center_net_keypoints", val_images=3)
    pipeline.model.center_net.post_processing.batch_non_max_suppression.iou_threshold = 0.5
    run = untrained(pipeline, tmp_path / "run")
    expected = inference.load(run).detect(pixels, threshold=0)
    command("export", run, "--out", tmp_path / "out")
    shutil.rmtree(tmp_path / "data")
    moved = shutil.move(tmp_path / "out", tmp_path / "moved")
    lite = command("export", moved, "--out", tmp_path / "lite", "--format", "tflite")
    assert lite["outputs"] == [*ORDER, "detection_keypoints", "detection_keypoint_scores"]
    assert "MediaPipe's ObjectDetector refuses a file with keypoints" in caplog.text
    for path in (moved, lite["path"]):
        found = inference.load(path).detect(pixels, threshold=0)
        assert found.class_names == expected.class_names
        np.testing.assert_allclose(found.boxes, expected.boxes, atol=0.05)
        np.testing.assert_allclose(found.keypoints, expected.keypoints, atol=0.05)
    flags = ["--format", "onnx", "--nosuppression"]
    assert "nothing to suppress" in refusal("export", moved, "--out", tmp_path / "no", *flags)


def test_a_two_stage_model_becomes_onnx_and_openvino_only(
    untrained, command, refusal, pixels, tmp_path
):
    pipeline = testing.tiny_pipeline(tmp_path, "mask_rcnn", val_images=3)
    run = untrained(pipeline, tmp_path / "run")
    line = command("export", run, "--out", tmp_path / "out", "--format", "onnx")
    found, expected = (inference.load(path).detect(pixels, 0) for path in (line["path"], run))
    np.testing.assert_allclose(found.boxes[:3], expected.boxes[:3], atol=0.05)
    assert found.masks.shape[1:] == (64, 64) and (found.masks == expected.masks)[:3].mean() > 0.99
    assert found.to_coco()[0]["segmentation"]["size"] == [64, 64] and found.draw().size == (64, 64)
    line = command("export", run, "--out", tmp_path / "out", "--format", "openvino")
    found = inference.load(line["path"]).detect(pixels, 0)
    np.testing.assert_allclose(found.boxes[:3], expected.boxes[:3], atol=0.05)
    assert "two-stage" in refusal("export", run, "--out", tmp_path / "no", "--format", "tflite")
    with pytest.raises(ValueError, match="two-stage"):
        export_tflite_graph_lib_tf2.export_tflite_model(pipeline, run, tmp_path / "no", 10, False)
    assert not (tmp_path / "no").exists()


def test_onnx_takes_a_batch(exported, pixels):
    session = onnxruntime.InferenceSession(exported("onnx")["path"])
    images = np.stack([pixels, pixels[::-1], pixels[:, ::-1]])
    together = session.run(ORDER, {"input_tensor": images})
    assert not np.allclose(together[1][0], together[1][1])
    for row, image in enumerate(images):
        for whole, alone in zip(
            together, session.run(ORDER, {"input_tensor": image[None]}), strict=True
        ):
            np.testing.assert_allclose(whole[row], alone[0], atol=1e-4)


@pytest.mark.parametrize(("file_format", "margin"), [("openvino", 0.05), ("openvino_int8", 3)])
def test_openvino_runs_its_files(trained_run, exported, pixels, file_format, margin):
    line, expected = exported(file_format), inference.load(trained_run).detect(pixels, threshold=0)
    model = openvino.require("openvino").Core().read_model(line["path"])
    found = openvino.require("openvino").compile_model(
        model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"}
    )(pixels[None])
    assert found["detection_classes"][0, 0] == expected.class_ids[0]
    np.testing.assert_allclose(found["detection_boxes"][0, 0] * 64, expected.boxes[0], atol=margin)
    kinds = [node.get_type_name() for node in model.get_ordered_ops()]
    assert (kinds.count("FakeQuantize") > 10) == (file_format == "openvino_int8")


def test_benchmark_measures_what_it_can_and_names_the_rest(trained_run, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "openvino", None)
    monkeypatch.setattr(benchmark, "_SECONDS", 0.01)
    assert not main(["benchmark", str(trained_run), "--formats", "tflite,openvino", "--json"])
    lite, missing = map(json.loads, capsys.readouterr().out.splitlines())
    assert lite["map"] == pytest.approx(object_detection.evaluate(trained_run).map, abs=0.01)
    assert lite["bytes"] > 1000 and lite["latency_ms"] > 0 and lite["problem"] is None
    assert missing["bytes"] is None and ".[openvino]" in missing["problem"]


def test_a_users_files_beside_an_export_are_not_its_companions(trained_run, exported, tmp_path):
    for path in Path(exported("onnx")["path"]).parent.glob("[!.]*"):  # Without its ledger.
        shutil.copy(path, tmp_path)
    (tmp_path / "web/img").mkdir(parents=True)
    for name in ("model.bin", "web/my_app.js"):
        (tmp_path / name).write_text("mine")
    source = trained.find(trained_run)
    with (
        pytest.raises(InputError, match=r"model\.bin"),
        writing(tmp_path, source.pipeline, "model.xml", source.prefix),
    ):
        pass
    with writing(tmp_path, source.pipeline, "model_web.onnx", source.prefix, (), True) as draft:
        (draft / "model_web.onnx").write_text("new")
    assert {(tmp_path / name).read_text() for name in ("model.bin", "web/my_app.js")} == {"mine"}
