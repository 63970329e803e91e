"""Edits of TFLite files that the converter cannot be asked for."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

_FILE_IDENTIFIER = b"TFL3"
_OPERATION_NAMES = {
    code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()
}


class Operation(NamedTuple):
    name: str
    version: int
    options: Any  # Of one of the schema's classes, such as `AddOptionsT`.
    inputs: list[int]
    outputs: list[int]


class FlatModel:
    """A converted model of one graph. `inputs` and `outputs` give tensor numbers by name."""

    def __init__(self, content: bytes) -> None:
        self._model = schema.ModelT.InitFromPackedBuf(content, 0)
        (self._graph,), (signature,) = self._model.subgraphs, self._model.signatureDefs
        self._graph.operators = self._graph.operators or []
        self._model.operatorCodes = self._model.operatorCodes or []
        self.inputs = {entry.name.decode(): entry.tensorIndex for entry in signature.inputs}
        self.outputs = {entry.name.decode(): entry.tensorIndex for entry in signature.outputs}

    def feed(self, other: FlatModel) -> None:
        """Appends `other`, whose inputs are our outputs of the same names. Its outputs remain."""
        numbers = {-1: -1} | {other.inputs[name]: self.outputs[name] for name in other.inputs}
        for number, tensor in enumerate(other._graph.tensors):
            if number not in numbers:
                tensor.name = b"decoding/" + tensor.name
                numbers[number] = self._add_tensor(tensor, other._model.buffers[tensor.buffer])
        for operator in other._graph.operators:
            operator.inputs = [numbers[number] for number in operator.inputs]
            operator.outputs = [numbers[number] for number in operator.outputs]
            self._add_operator(operator, other._model.operatorCodes[operator.opcodeIndex])
        self.outputs = {name: numbers[number] for name, number in other.outputs.items()}

    def operation_names(self) -> set[str]:
        return {_OPERATION_NAMES[code.builtinCode] for code in self._model.operatorCodes}

    def replace(self, name: str, steps: Callable[..., list[Operation]]) -> None:
        """`steps` takes the inputs, then the outputs, of each operation of this name."""
        old = [(op, self._model.operatorCodes[op.opcodeIndex]) for op in self._graph.operators]
        # A runtime refuses a file that lists an operation that it lacks, even an unused one.
        self._graph.operators, self._model.operatorCodes = [], []
        for operator, code in old:
            if _OPERATION_NAMES[code.builtinCode] != name:
                self._add_operator(operator, code)
                continue
            for step in steps(*operator.inputs, *operator.outputs):
                self._add_operation(step)

    def add_int8_tensor(
        self, like: int, name: str, scale: float, zero_point: int, value: np.ndarray | None = None
    ) -> int:
        """It is named after the tensor `like`, and has its shape unless it has a `value`."""
        model, tensor, buffer = self._graph.tensors[like], schema.TensorT(), schema.BufferT()
        tensor.name, tensor.type = model.name + f"/{name}".encode(), schema.TensorType.INT8
        tensor.shape, tensor.hasRank = model.shape, True
        if value is not None:
            tensor.shape, buffer.data = list(value.shape), list(value.tobytes())
        tensor.quantization = schema.QuantizationParametersT()
        tensor.quantization.scale, tensor.quantization.zeroPoint = [scale], [zero_point]
        return self._add_tensor(tensor, buffer)

    def add_metadata(self, name: str, content: bytes) -> None:
        entry, buffer = schema.MetadataT(), schema.BufferT()
        entry.name, entry.buffer = name, len(self._model.buffers)
        buffer.data = list(content)
        self._model.buffers.append(buffer)
        self._model.metadata = [*(self._model.metadata or []), entry]

    def serialized(self, output_names: Mapping[str, str]) -> bytes:
        """`output_names` orders the outputs, and maps their names to those of their tensors."""
        self._graph.outputs = [self.outputs[name] for name in output_names]
        signature = self._model.signatureDefs[0]
        signature.outputs = []
        for name, tensor_name in output_names.items():
            entry = schema.TensorMapT()
            entry.name, entry.tensorIndex = name, self.outputs[name]
            signature.outputs.append(entry)
            self._graph.tensors[entry.tensorIndex].name = tensor_name
        builder = flatbuffers.Builder()
        builder.Finish(self._model.Pack(builder), _FILE_IDENTIFIER)
        return bytes(builder.Output())

    def _add_tensor(self, tensor: schema.TensorT, buffer: schema.BufferT) -> int:
        tensor.buffer = len(self._model.buffers)
        self._model.buffers.append(buffer)
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1

    def _add_operation(self, operation: Operation) -> None:
        operator, code = schema.OperatorT(), schema.OperatorCodeT()
        code.builtinCode = getattr(schema.BuiltinOperator, operation.name)
        code.deprecatedBuiltinCode = min(
            code.builtinCode, schema.BuiltinOperator.PLACEHOLDER_FOR_GREATER_OP_CODES
        )
        code.version = operation.version
        operator.inputs, operator.outputs = operation.inputs, operation.outputs
        operator.builtinOptions = operation.options
        kind = type(operation.options).__name__.removesuffix("T")
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
        self._add_operator(operator, code)

    def _add_operator(self, operator: schema.OperatorT, code: schema.OperatorCodeT) -> None:
        known = [vars(each) for each in self._model.operatorCodes]
        if vars(code) not in known:
            self._model.operatorCodes.append(code)
        operator.opcodeIndex = [*known, vars(code)].index(vars(code))
        self._graph.operators.append(operator)
