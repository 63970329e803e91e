"""int8 networks against https://coral.ai/docs/edgetpu/models-intro/#supported-operations."""

from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

from object_detection import testing
from object_detection.config import catalogue
from object_detection.exporting import edge_tpu, tflite
from object_detection.nn.backbones.mobilenet_v3 import hard_swish

NAMES = {code: name for name, code in vars(schema.BuiltinOperator).items()}


def same_dilation(options, constants):
    return options.dilationHFactor == options.dilationWFactor


def unlimited(options, constants):
    return True


# The rows of that page that these models need: the version that is the first to take int8, which
# the compiler is not too old for, and the limit that the page states.
LISTED = {
    "ADD": (2, unlimited),
    "CONCATENATION": (2, lambda options, constants: not options.fusedActivationFunction),
    "CONV_2D": (3, same_dilation),
    "DEPTHWISE_CONV_2D": (3, same_dilation),
    "MEAN": (2, lambda options, constants: set(constants[0].view(np.int32)) <= {1, 2}),
    "MUL": (2, unlimited),
    "PAD": (2, lambda options, constants: not constants[0].view(np.int32)[:2].any()),
    "QUANTIZE": (1, unlimited),
    "RESHAPE": (1, unlimited),
    "RESIZE_NEAREST_NEIGHBOR": (2, unlimited),
}


def assert_network_is_listed(path):
    """Returns the names of the operations that come before the first float."""
    model = schema.ModelT.InitFromPackedBuf(Path(path).read_bytes(), 0)
    (graph,), found = model.subgraphs, []
    floats = set()
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex]
        name = NAMES[code.builtinCode]
        if name == "DEQUANTIZE" or floats & set(operator.inputs):
            assert "CONV" not in name
            floats |= set(operator.outputs)
            continue
        version, is_within_limit = LISTED[name]
        buffers = (model.buffers[graph.tensors[x].buffer].data for x in operator.inputs)
        constants = [data for data in buffers if data is not None]
        assert code.version <= version and is_within_limit(operator.builtinOptions, constants)
        assert not (name == "CONCATENATION" and constants)
        result = graph.tensors[operator.outputs[0]]
        assert result.type == schema.TensorType.INT8 and result.shapeSignature is None
        assert np.prod(result.shape[:-3]) == 1
        found.append(name)
    return found


def test_the_tiny_ssd_is_listed(exported):
    assert assert_network_is_listed(exported("tflite_int8")["path"]).count("CONV_2D") > 10


@pytest.mark.parametrize(
    "name", ["anchorfree_mobilenet_v3_large", "ssd_mobilenet_v2_fpnlite", "ssd_mobilenet_v2"]
)
def test_the_mobile_models_are_listed(name, written_tflite, tmp_path, caplog):
    pipeline = testing.tiny_pipeline(tmp_path, train_images=2, val_images=1)
    pipeline.model.CopyFrom(catalogue.find(name).config().model)
    ssd = pipeline.model.ssd
    ssd.num_classes = 3
    ssd.image_resizer.fixed_shape_resizer.height = ssd.image_resizer.fixed_shape_resizer.width = 64
    caplog.set_level("INFO", "object_detection")
    found = assert_network_is_listed(written_tflite(pipeline, tflite.write_int8))
    assert found.count("DEPTHWISE_CONV_2D") >= 15 and "Edge TPU" not in caplog.text


def quantized(function, values):
    spec = tf.TensorSpec([1, 16, 16, 1], name="x")
    samples = [np.linspace(0, 255, 256).reshape(spec.shape)]
    return tflite._converted(lambda x: {"y": function(x * values)}, [spec], (), tf.int8, samples)


@pytest.mark.parametrize("reach", [1, 8, 60])
def test_hard_swish_is_as_exact_when_spelled_out(reach):
    network = quantized(hard_swish, reach)
    assert edge_tpu.unlisted_operations(network) == ["HARD_SWISH"]
    every_byte = np.arange(256, dtype=np.uint8).reshape(1, 16, 16, 1)

    def results():
        interpreter = Interpreter(model_content=network.serialized({"y": "y"}))
        return interpreter.get_signature_runner()(x=every_byte)["y"].ravel()

    fused = results()
    edge_tpu.spell_out_hard_swish(network)
    assert edge_tpu.unlisted_operations(network) == []
    x = (np.arange(256) - 127) / 127.5 * reach
    exact = x * np.clip(x + 3, 0, 6) / 6
    step = np.ptp(exact) / 255
    assert np.abs(results() - exact).max() <= np.abs(fused - exact).max() + step


def test_the_export_names_what_is_not_listed(written_tflite, tmp_path, caplog):
    caplog.set_level("INFO", "object_detection")
    pipeline = testing.tiny_pipeline(tmp_path, "yolo", train_images=2, val_images=1)
    written_tflite(pipeline, tflite.write_int8)
    assert "An Edge TPU lacks LEAKY_RELU" in caplog.text
