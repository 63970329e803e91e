"""Exports a trained detector as a SavedModel."""

from __future__ import annotations

from collections.abc import Callable

from object_detection.builders import model_builder
from object_detection.core.model import DetectionModel
from object_detection.exporting import saved_model, serving
from object_detection.protos import pipeline_pb2

# Read at each call, so that a script can put its own model in.
INPUT_BUILDER_UTIL_MAP: dict[str, Callable[..., DetectionModel]] = {
    "model_build": model_builder.build
}


def export_inference_graph(
    input_type: str,
    pipeline_config: pipeline_pb2.TrainEvalPipelineConfig,
    trained_checkpoint_dir: str,
    output_directory: str,
    use_side_inputs: bool = False,
    side_input_shapes: str = "",
    side_input_types: str = "",
    side_input_names: str = "",
    *,
    overwrite: bool = False,
    config_path: str = "",
) -> None:
    """Writes `saved_model/`, `checkpoint/`, the config and its label map, from the latest weights.

    `input_type` is `image_tensor`, `float_image_tensor`, `encoded_image_string_tensor` or
    `tf_example`. Side inputs go to the `predict` of your own model, as keywords.
    `overwrite` lets it replace files that it did not write, other than `config_path`.
    """
    side_inputs = []
    if use_side_inputs:
        side_inputs = serving.parse_side_inputs(
            side_input_shapes, side_input_types, side_input_names
        )
    saved_model.export(
        INPUT_BUILDER_UTIL_MAP["model_build"],
        pipeline_config,
        trained_checkpoint_dir,
        output_directory,
        input_type,
        side_inputs,
        overwrite=overwrite,
        inputs=[config_path] if config_path else [],
    )
