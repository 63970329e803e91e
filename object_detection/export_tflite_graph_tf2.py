"""Exports the latest checkpoint of a run as a SavedModel for the TFLite converter.

python -m object_detection.export_tflite_graph_tf2 --pipeline_config_path=pipeline.config \\
    --trained_checkpoint_dir=run --output_directory=exported

`object-detection export run --format tflite --out exported` also converts and checks it.
"""

from __future__ import annotations

from absl import app, flags

from object_detection.cli import startup
from object_detection.config import pipeline
from object_detection.core.exits import exit_status

flags.DEFINE_string("pipeline_config_path", None, "The pipeline config.")
flags.DEFINE_string("trained_checkpoint_dir", None, "The folder that holds the checkpoints.")
flags.DEFINE_string("output_directory", None, "The folder to write.")
flags.DEFINE_string("config_override", "", "Config text to merge into the pipeline config.")
flags.DEFINE_integer("max_detections", 10, "How many detections the model returns.")
flags.DEFINE_bool("ssd_use_regular_nms", False, "Suppress class by class: exact, but slower.")
flags.DEFINE_bool("centernet_include_keypoints", False, "Also return CenterNet's keypoints.")
flags.DEFINE_string("keypoint_label_map_path", None, "Replaces the config's keypoint label map.")
flags.DEFINE_bool("overwrite", False, "Also replace files that are yours, or edited.")

FLAGS = flags.FLAGS


def _run() -> None:
    startup.require_flags("pipeline_config_path", "trained_checkpoint_dir", "output_directory")
    config = pipeline.load(FLAGS.pipeline_config_path, FLAGS.config_override)
    startup.load_tensorflow()
    from object_detection import export_tflite_graph_lib_tf2

    export_tflite_graph_lib_tf2.export_tflite_model(
        config,
        FLAGS.trained_checkpoint_dir,
        FLAGS.output_directory,
        FLAGS.max_detections,
        FLAGS.ssd_use_regular_nms,
        FLAGS.centernet_include_keypoints,
        FLAGS.keypoint_label_map_path,
        overwrite=FLAGS.overwrite,
    )


def main(_: list[str]) -> int:
    startup.prepare_tensorflow(quiet=FLAGS.verbosity < 1)
    return exit_status(_run)


if __name__ == "__main__":
    app.run(main)
