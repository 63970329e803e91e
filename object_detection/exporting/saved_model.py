"""Writes a SavedModel that holds only the inference graph, and its checkpoint beside it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeAlias

import tensorflow as tf

from object_detection.checkpoints import finding
from object_detection.compat.adapters import detector_of
from object_detection.compat.family_model import FamilyModel
from object_detection.core import tf_internals
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.data.pixel_range import PixelRange
from object_detection.engine import pixel_ranges
from object_detection.exporting import serving
from object_detection.exporting.job import Job, Written
from object_detection.exporting.writing import writing
from object_detection.inference import export_folder, trained
from object_detection.inference.export_folder import CHECKPOINT, SAVED_MODEL, Description
from object_detection.nn import blocks
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

# Constants run a little faster, but TensorFlow copies them many times while it loads a graph.
_MOST_BYTES_AS_CONSTANTS = 32 << 20
_OPTIONS = tf.saved_model.SaveOptions(experimental_custom_gradients=False)

_Function: TypeAlias = tf.types.experimental.PolymorphicFunction
_Traced: TypeAlias = tf.types.experimental.ConcreteFunction


def export(
    build_model: Callable[..., DetectionModel],
    pipeline: TrainEvalPipelineConfig,
    checkpoint: str,
    out: str,
    input_type: str = "image_tensor",
    side_inputs: Sequence[tf.TensorSpec] = (),
    *,
    overwrite: bool = False,
    inputs: Sequence[str] = (),
) -> None:
    """Exports the weights that evaluation scores. `checkpoint` is a prefix or a folder."""
    kind = serving.input_type(input_type)
    if side_inputs and input_type != "image_tensor":
        raise InputError(
            f"Side inputs do not go with {input_type}.", place="input_type", fix="Use image_tensor."
        )
    prefix = finding.resolve(checkpoint)
    pipeline = pixel_ranges.inherited(pipeline, prefix)
    with writing(out, pipeline, SAVED_MODEL, prefix, inputs, overwrite) as draft:
        model = build_model(pipeline.model, is_training=False)
        if not isinstance(model, FamilyModel):
            serving.trace(model, kind, side_inputs)  # Keras creates variables at the first call.
        step = trained.restore(model, pipeline, prefix)
        save(model, pipeline, draft, input_type, side_inputs)
        facts: Description = {"format": "saved_model", "step": step, "input": {"type": input_type}}
        if (threshold := trained.threshold_of(prefix, step)) is not None:
            facts["threshold"] = threshold
        export_folder.write_description(draft / SAVED_MODEL, facts)
    logger.info("Exported %s to %s.", prefix, out)


def write(job: Job) -> Written:
    save(job.model, job.pipeline, job.path.parent, job.input_type)
    return Written(detector_of(job.model), {"input": {"type": job.input_type}, "first_class": 1})


def save(
    model: DetectionModel,
    pipeline: TrainEvalPipelineConfig,
    draft: Path,
    input_type: str,
    side_inputs: Sequence[tf.TensorSpec] = (),
) -> None:
    deep_range = PixelRange.of_model(pipeline.model)
    with blocks.batch_norms_folded(detector_of(model)):
        function = serving.trace(model, serving.input_type(input_type), side_inputs, deep_range)
        write_function(function, str(draft / SAVED_MODEL))
    weights = tf.train.Checkpoint(model=model)
    manager = tf.train.CheckpointManager(weights, str(draft / CHECKPOINT), max_to_keep=1)
    manager.save(checkpoint_number=0)


def frozen(function: _Traced) -> _Function:
    """A `tf.function` whose weights are constants, so that a runtime can fold batch norms."""
    flat = tf_internals.with_constant_weights(function)
    return _callable(flat, function)


def _callable(run: Callable[..., object], function: _Traced) -> _Function:
    """`run` as a `tf.function` with the arguments and the results of `function`."""
    specs = tf.nest.flatten(function.structured_input_signature)

    def detect(input_tensor: tf.Tensor, *side_inputs: tf.Tensor) -> dict[str, tf.Tensor]:
        outputs = tf.nest.flatten(run(input_tensor, *side_inputs))
        return tf.nest.pack_sequence_as(function.structured_outputs, outputs)

    return tf.function(detect, input_signature=specs, autograph=False)


def write_function(function: _Traced, path: str) -> None:
    """The loaded object is callable, and has the same function as `serving_default`."""
    module = tf.Module()
    weights = list(function.variables)
    if sum(v.shape.num_elements() * v.dtype.size for v in weights) <= _MOST_BYTES_AS_CONSTANTS:
        module.__call__ = frozen(function)
    else:
        module.weights, module.__call__ = weights, _callable(function, function)
    tf.saved_model.save(module, path, module.__call__.get_concrete_function(), _OPTIONS)


def save_for_converter(
    function: Callable[..., object],
    specs: Sequence[tf.TensorSpec],
    variables: Sequence[tf.Variable],
    path: str,
) -> None:
    """Writes what the TFLite converter reads."""
    module = tf.Module()
    module.weights = list(variables)
    traced = tf.function(function, autograph=False).get_concrete_function(*specs)
    tf.saved_model.save(module, path, traced, _OPTIONS)
