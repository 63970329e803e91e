"""The models that users get by name, with fresh weights, in TFLite and ONNX."""

import types

import numpy as np
import onnx
import pytest

from object_detection import inference, testing
from object_detection.config import catalogue, families

SIDE, COMPARED, SCORE_TOLERANCE = 128, 5, 2e-5
# Some of those that NVIDIA's onnx-tensorrt lists as supported in docs/operators.md, from 8.4 on.
IN_TENSORRT = {
    "Add", "AveragePool", "BatchNormalization", "Cast", "Clip", "Concat", "Conv", "DepthToSpace",
    "Div", "Erf", "Exp", "Expand", "Gather", "Gemm", "GlobalAveragePool", "HardSigmoid",
    "Identity", "LeakyRelu", "MatMul", "Max", "MaxPool", "Min", "Mul", "Neg", "Pad", "Pow",
    "ReduceMax", "ReduceMean", "ReduceSum", "Relu", "Reshape", "Resize", "Sigmoid", "Slice",
    "Softmax", "Softplus", "Split", "Sqrt", "Squeeze", "Sub", "Sum", "Tanh", "Tile", "Transpose",
    "Unsqueeze",
}  # fmt: skip


def spread_outputs(detector, inputs):
    """Scales the last layers up. A fresh EfficientDet gives every anchor the same score and box."""
    predictions = detector.predict(inputs)
    for head, values in ("ClassHead", predictions.logits), ("BoxHead", predictions.codes):
        kernel = [v for v in detector.variables if head in v.name and "kernel" in v.name][-1]
        kernel.assign(kernel * 0.3 / np.std(values))


@pytest.fixture(
    scope="module",
    params=["anchorfree_resnet18", "anchorfree_coco_resnet50", "efficientdet_d0"],
)
def model(request, untrained, scene, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    pipeline = testing.tiny_pipeline(folder, train_images=1, val_images=2)
    pipeline.model.CopyFrom(catalogue.find(request.param).config().model)
    block = families.block(pipeline.model)
    block.num_classes = 3
    if block.feature_extractor.type == "timm_resnet50":  # Its pyramid and head are what differ.
        block.feature_extractor.type = "timm_resnet18"
    if block.feature_extractor.HasField("bifpn"):  # Converting each repeat takes seconds.
        block.feature_extractor.bifpn.num_iterations = 1
        predictor = block.box_predictor.weight_shared_convolutional_box_predictor
        predictor.num_layers_before_predictor = 1
    resizer = getattr(block.image_resizer, block.image_resizer.WhichOneof("image_resizer_oneof"))
    for field in ("height", "width", "min_dimension", "max_dimension"):
        if hasattr(resizer, field):
            setattr(resizer, field, SIDE)
    run = untrained(pipeline, folder / "run", adjust=spread_outputs)
    image = scene.pixels[:88]  # Not square, so that EfficientDet pads it.
    expected = inference.load(run).detect(image, threshold=0)
    # Otherwise one detection could pass for another.
    assert -np.diff(expected.scores[: COMPARED + 1]).max() > 3 * SCORE_TOLERANCE
    return types.SimpleNamespace(run=run, image=image, expected=expected)


@pytest.mark.parametrize("file_format", ["tflite", "onnx"])
def test_the_file_detects_what_the_checkpoint_does(model, file_format, command, tmp_path):
    line = command("export", model.run, "--out", tmp_path, "--format", file_format)
    assert line["agreement"] == 1 and line["compared_detections"] >= 6
    found, expected = inference.load(line["path"]).detect(model.image, threshold=0), model.expected
    best = slice(COMPARED)
    assert found.class_names[best] == expected.class_names[best]
    np.testing.assert_allclose(found.scores[best], expected.scores[best], atol=SCORE_TOLERANCE)
    np.testing.assert_allclose(found.boxes[best], expected.boxes[best], atol=0.05)


def test_onnx_without_suppression_suits_tensorrt(model, command, tmp_path):
    assert_suits_tensorrt(model.run, command, tmp_path)


def test_fpnlite_suits_tensorrt(untrained, command, tmp_path):
    pipeline = testing.tiny_pipeline(tmp_path, train_images=1, val_images=2)
    pipeline.model.CopyFrom(catalogue.find("ssd_mobilenet_v2_fpnlite").config().model)
    size = pipeline.model.ssd.image_resizer.fixed_shape_resizer
    pipeline.model.ssd.num_classes, size.height, size.width = 3, SIDE, SIDE
    assert_suits_tensorrt(untrained(pipeline, tmp_path / "run"), command, tmp_path / "out")


def assert_suits_tensorrt(run, command, out):
    path = command("export", run, "--out", out, "--format", "onnx", "--nosuppression")
    graph = onnx.load(path["path"]).graph
    assert {node.op_type for node in graph.node} <= IN_TENSORRT
    for tensor in (*graph.input, *graph.output):
        assert tensor.type.tensor_type.elem_type == onnx.TensorProto.FLOAT
        assert all(side.dim_value > 0 for side in tensor.type.tensor_type.shape.dim)
    weights = {tensor.name for tensor in graph.initializer}
    assert all(node.input[1] in weights for node in graph.node if node.op_type == "Conv")


def test_onnx_and_openvino_have_the_masks_and_tflite_says_that_it_lacks_them(
    untrained, scene, command, tmp_path, caplog
):
    pipeline = testing.tiny_pipeline(tmp_path, "ssd_masks", train_images=1, val_images=2)
    run = untrained(pipeline, tmp_path / "run")
    expected = inference.load(run).detect(scene.pixels, 0).masks
    for name in ("onnx", "openvino"):
        path = command("export", run, "--out", tmp_path / name, "--format", name)["path"]
        masks = inference.load(path).detect(scene.pixels, 0).masks
        assert expected.sum() > 1000 and (masks != expected).sum() < expected.sum() / 100
    assert "holds no masks" not in caplog.text
    command("export", run, "--out", tmp_path / "lite", "--format", "tflite")
    assert "holds no masks" in caplog.text
