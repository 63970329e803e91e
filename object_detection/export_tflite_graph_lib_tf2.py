"""Exports a one-stage detector as a SavedModel for the TFLite converter."""

from __future__ import annotations

from object_detection.export import tflite_graph
from object_detection.protos import pipeline_pb2


def export_tflite_model(
    pipeline_config: pipeline_pb2.TrainEvalPipelineConfig,
    trained_checkpoint_dir: str,
    output_directory: str,
    max_detections: int,
    use_regular_nms: bool,
    include_keypoints: bool = False,
    label_map_path: str | None = "",
    *,
    overwrite: bool = False,
) -> None:
    """Writes `saved_model/` and the label map, from the latest checkpoint.

    The model needs a `fixed_shape_resizer`. SSD then takes normalised pixels, and CenterNet 0..255.
    Without `use_regular_nms`, boxes suppress each other whatever their class, which is faster.
    `include_keypoints` and `label_map_path`, the keypoints' label map, are for CenterNet.
    `overwrite` lets it replace files that it did not write.
    """
    tflite_graph.export(
        pipeline_config,
        trained_checkpoint_dir,
        output_directory,
        max_detections,
        use_regular_nms,
        include_keypoints,
        label_map_path,
        overwrite,
    )
