"""Keeps an int8 network to the operations that the Edge TPU has, and names those that remain."""

from __future__ import annotations

import numpy as np
from ai_edge_litert import schema_py_generated as schema

from object_detection.exporting.flatbuffer import FlatModel, Operation

# https://coral.ai/docs/edgetpu/models-intro/#supported-operations, by TFLite's names.
_LISTED = """
    ADD AVERAGE_POOL_2D CONCATENATION CONV_2D DEPTHWISE_CONV_2D EXPAND_DIMS FULLY_CONNECTED
    L2_NORMALIZATION LOGISTIC MAXIMUM MAX_POOL_2D MEAN MINIMUM MUL PACK PAD PRELU QUANTIZE
    REDUCE_MAX REDUCE_MIN RELU RELU6 RELU_N1_TO_1 RESHAPE RESIZE_BILINEAR RESIZE_NEAREST_NEIGHBOR
    RSQRT SLICE SOFTMAX SPACE_TO_DEPTH SPLIT SQUARED_DIFFERENCE SQUEEZE STRIDED_SLICE SUB SUM TANH
    TRANSPOSE TRANSPOSE_CONV UNIDIRECTIONAL_SEQUENCE_LSTM
"""
_INT8_VERSION = 2  # Of ADD and MUL.


def unlisted_operations(network: FlatModel) -> list[str]:
    """The way out to float, which belongs to the decoding, is not among them."""
    return sorted(network.operation_names() - {*_LISTED.split(), "DEQUANTIZE"})


def spell_out_hard_swish(network: FlatModel) -> None:
    """Writes each as x * (relu6(x + 3) / 6). Before conversion, that would be fused again."""

    def spelled_out(x: int, result: int) -> list[Operation]:
        def up_to(top: float, name: str, is_constant: bool = False) -> int:
            value = np.array(127, np.int8) if is_constant else None
            return network.add_int8_tensor(result, name, top / 255, -128, value)

        three, sixth = up_to(3, "three", is_constant=True), up_to(1 / 6, "sixth", is_constant=True)
        shifted, gate = up_to(6, "shifted"), up_to(1, "gate")
        clipped = schema.AddOptionsT()
        clipped.fusedActivationFunction = schema.ActivationFunctionType.RELU6
        return [
            Operation("ADD", _INT8_VERSION, clipped, [x, three], [shifted]),
            Operation("MUL", _INT8_VERSION, schema.MulOptionsT(), [shifted, sixth], [gate]),
            Operation("MUL", _INT8_VERSION, schema.MulOptionsT(), [x, gate], [result]),
        ]

    network.replace("HARD_SWISH", spelled_out)
