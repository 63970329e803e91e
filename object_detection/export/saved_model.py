"""Writes a traced function as a SavedModel that holds nothing else."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2


def write(function: tf.types.experimental.ConcreteFunction, folder: str) -> None:
    """The loaded object is callable, and has the same function as `serving_default`.

    Weights become constants, so that the runtime folds batch norms and lays kernels out once.
    """
    frozen = convert_variables_to_constants_v2(function, lower_control_flow=False)
    specs = tf.nest.flatten(function.structured_input_signature)

    def detect(input_tensor: tf.Tensor, *side_inputs: tf.Tensor) -> Any:
        outputs = frozen(input_tensor, *side_inputs)
        return tf.nest.pack_sequence_as(function.structured_outputs, outputs)

    module = tf.Module()
    module.__call__ = tf.function(detect, input_signature=specs, autograph=False)
    tf.saved_model.save(
        module,
        folder,
        signatures=module.__call__.get_concrete_function(),
        options=tf.saved_model.SaveOptions(experimental_custom_gradients=False),
    )
