"""Edits of TFLite files that the converter cannot be asked for."""

from __future__ import annotations

from collections.abc import Mapping

import flatbuffers
from ai_edge_litert import schema_py_generated as schema

_FILE_IDENTIFIER = b"TFL3"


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

    def _add_operator(self, operator: schema.OperatorT, code: schema.OperatorCodeT) -> None:
        if code not in self._model.operatorCodes:
            self._model.operatorCodes.append(code)
        operator.opcodeIndex = self._model.operatorCodes.index(code)
        self._graph.operators.append(operator)
