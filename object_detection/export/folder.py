"""An export's folder: the SavedModel, with the config and the checkpoint that it came from."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import tensorflow as tf

from object_detection.checkpoints import finding, restoring
from object_detection.compat.family_model import FamilyModel
from object_detection.config import files
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.export import saved_model, serving
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig


def export(
    build_model: Callable[..., DetectionModel],
    pipeline: TrainEvalPipelineConfig,
    checkpoint: str,
    folder: str,
    input_type: str = "image_tensor",
    side_inputs: Sequence[tf.TensorSpec] = (),
) -> None:
    """Exports the weights that evaluation scores. `checkpoint` is a prefix or a folder."""
    kind = serving.input_type(input_type)
    if side_inputs and input_type != "image_tensor":
        raise InputError(
            f"side inputs do not go with {input_type}", place="input_type", fix="use image_tensor"
        )
    prefix, folder = finding.resolve(checkpoint), files.native(folder)
    weights_folder = tf.io.gfile.join(folder, "checkpoint")
    if tf.io.gfile.exists(weights_folder) and not tf.io.gfile.isdir(weights_folder):
        raise InputError(
            "this folder holds a run's checkpoints, whose list the export would replace",
            place=folder,
            fix="export to a folder of its own",
        )
    model = build_model(pipeline.model, is_training=False)
    if not isinstance(model, FamilyModel):
        serving.trace(model, kind, side_inputs)  # Keras creates variables at the first call.
    restoring.restore_whole(model, prefix, averaged=pipeline.eval_config.use_moving_averages)

    saved_model.write(
        serving.trace(model, kind, side_inputs), tf.io.gfile.join(folder, "saved_model")
    )
    weights = tf.train.Checkpoint(model=model)
    tf.train.CheckpointManager(weights, weights_folder, max_to_keep=1).save(checkpoint_number=0)
    pipelines.save(pipeline, tf.io.gfile.join(folder, "pipeline.config"))
    logger.info("Exported %s to %s.", prefix, folder)
