"""A SavedModel goes through other tools' converters, and detects the same there.

TensorFlow.js needs an environment of its own. .ci/tensorflowjs.sh makes it, and runs those tests.
"""

import functools
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import tensorflow as tf
from google.protobuf import text_format
from PIL import Image

from object_detection import exporter_lib_v2, testing
from object_detection.config import families
from object_detection.data import drawn
from object_detection.ops.nms import NonMaxSuppression
from object_detection.protos import pipeline_pb2

TENSORFLOWJS = os.environ.get("TENSORFLOWJS_FOLDER")
IMAGES = np.uint8([Image.open(io.BytesIO(p.content)) for p in drawn.images(2, size=(72, 90))])
TOLERANCE = 1e-3

PADDED = """image_resizer { keep_aspect_ratio_resizer {
  min_dimension: 64 max_dimension: 64 pad_to_max_dimension: true } }"""
PYRAMID = """feature_extractor { fpn { max_level: 3 } } maxpool_kernel_size: 2
  first_stage_anchor_generator { multiscale_anchor_generator { max_level: 3 } }"""
MODELS = {"ssd_masks": PADDED, "mask_rcnn": PYRAMID, "center_net_keypoints": ""}
CASES = [*MODELS, "suppression"]


def suppression_case(folder):
    """Alone: on usual scores, with one class ahead everywhere, with none, and on two anchors."""
    rule = NonMaxSuppression(0.01, 0.5, max_per_class=4, max_total=10)

    def suppress(input_tensor):
        windows = tf.tile([[0.0, 0, 1, 1]], [tf.shape(input_tensor)[0], 1])
        found = rule(input_tensor[:, :, None, :4], input_tensor[:, :, 4:], windows)._asdict()
        found = {f"detection_{key}": tf.cast(value, tf.float32) for key, value in found.items()}
        found["num_detections"] = found.pop("detection_count")
        return found

    function = tf.function(suppress, autograph=False)
    traced = function.get_concrete_function(tf.TensorSpec([None, None, 7], name="input_tensor"))
    tf.saved_model.save(tf.Module(), str(folder / "saved_model"), traced)
    random = np.random.default_rng(0)
    corners, scores = random.uniform(-0.2, 1, (2, 500, 2)), random.random((2, 500, 3))
    inputs = [
        np.float32(np.concatenate([corners, corners + 0.3, each], axis=2))
        for each in (scores, scores + [1, 0, 0], scores * 0)
    ]
    return [*inputs, inputs[0][:, :2].copy()]


@pytest.fixture(scope="module")
def cases(untrained, tmp_path_factory):
    """By name: a SavedModel's path, and its inputs."""

    @functools.cache
    def case(name):
        folder = tmp_path_factory.mktemp(name)
        if name == "suppression":
            return folder / "saved_model", suppression_case(folder)
        pipeline = pipeline_pb2.TrainEvalPipelineConfig(model=testing.tiny_model_config(name))
        block = families.block(pipeline.model)
        text_format.Merge(MODELS[name], block)
        run = untrained(pipeline, folder / "run")
        exporter_lib_v2.export_inference_graph("image_tensor", pipeline, str(run), str(folder))
        return folder / "saved_model", [IMAGES, IMAGES[1:, :, :60]]

    return case


@functools.cache
def signature(path):
    return tf.saved_model.load(str(path)).signatures["serving_default"]


def assert_same(path, given, found):
    """Detections whose scores all but tie may swap, or drop off the end of a full list."""
    expected = {key: x.numpy() for key, x in signature(path)(tf.constant(given)).items()}
    assert {key: x.shape for key, x in found.items()} == {k: x.shape for k, x in expected.items()}
    np.testing.assert_array_equal(found["num_detections"], expected["num_detections"])
    for image, count in enumerate(expected["num_detections"].astype(int)):
        scores = expected["detection_scores"][image]
        np.testing.assert_allclose(found["detection_scores"][image], scores, atol=1e-4)
        rows = np.flatnonzero(scores[:count] > scores[-1] + 1e-5)
        assert len(rows) >= count / 2
        want, got = (
            np.column_stack([x["detection_boxes"][image], x["detection_classes"][image]])
            for x in (expected, found)
        )
        twins = np.abs(want[rows, None] - got).max(axis=2).argmin(axis=1)
        for key, value in expected.items():
            ours, theirs = (rows, twins) if key.startswith("detection_") else (..., ...)
            np.testing.assert_allclose(
                found[key][image][theirs], value[image][ours], TOLERANCE, TOLERANCE, err_msg=key
            )


def with_tf2onnx(path, inputs):
    from tf2onnx import convert

    file = str(path.with_name("model.onnx"))
    with pytest.MonkeyPatch.context() as patch:  # The command itself, without a second TensorFlow.
        patch.setattr(sys, "argv", ["convert", "--saved-model", str(path), "--output", file])
        convert.main()
    session = onnxruntime.InferenceSession(file)
    names = [output.name for output in session.get_outputs()]
    return [dict(zip(names, session.run(names, {"input_tensor": x}), strict=True)) for x in inputs]


def with_openvino(path, inputs):
    sys.modules["openvino_telemetry"] = None
    import openvino

    model = openvino.convert_model(str(path))
    run = openvino.compile_model(model, "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    names = signature(path).structured_outputs
    return [{name: found[name] for name in names} for found in map(run, inputs)]


@pytest.mark.parametrize("converted", [with_tf2onnx, with_openvino])
@pytest.mark.parametrize("name", CASES)
def test_a_converted_saved_model_detects_the_same(cases, name, converted):
    path, inputs = cases(name)
    for given, found in zip(inputs, converted(path, inputs), strict=True):
        assert_same(path, given, found)


def convert_for_tensorflowjs(paths):
    """`tensorflowjs_converter` on each path, in one process: it takes seconds to start."""
    program = """
import sys
from tensorflowjs.converters import converter
for path in sys.argv[1:]:
    converter.convert(["--input_format=tf_saved_model", path, path + "_js"])
"""
    subprocess.run([f"{TENSORFLOWJS}/bin/python", "-c", program, *paths], check=True)


def in_node(path, inputs):
    kinds = {"uint8": "int32", "float32": "float32"}
    request = [{"values": x.tolist(), "dtype": kinds[x.dtype.name]} for x in inputs]
    answer = subprocess.run(
        ["node", Path(__file__).with_name("run_graph_model.js"), f"{path}_js"],
        input=json.dumps(request),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        env=os.environ | {"NODE_PATH": f"{TENSORFLOWJS}/node_modules"},
    )
    names = sorted(signature(path).structured_outputs)
    return [dict(zip(names, map(np.float32, x), strict=True)) for x in json.loads(answer.stdout)]


@pytest.fixture(scope="module")
def javascript_cases(cases):
    if not TENSORFLOWJS:
        pytest.skip(".ci/tensorflowjs.sh runs this.")
    convert_for_tensorflowjs([cases(name)[0] for name in CASES])
    return cases


@pytest.mark.parametrize("name", CASES)
def test_tensorflowjs_detects_the_same(javascript_cases, name):
    path, inputs = javascript_cases(name)
    for given, found in zip(inputs, in_node(path, inputs), strict=True):
        assert_same(path, given, found)
