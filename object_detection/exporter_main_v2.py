"""Exports the latest checkpoint of a run as a SavedModel.

python -m object_detection.exporter_main_v2 --pipeline_config_path=pipeline.config \\
    --trained_checkpoint_dir=run --output_directory=exported
"""

from __future__ import annotations

from absl import app, flags

from object_detection.cli import startup
from object_detection.config import pipeline
from object_detection.core.exits import exit_status

flags.DEFINE_string("pipeline_config_path", None, "The pipeline config.")
flags.DEFINE_string("trained_checkpoint_dir", None, "The folder that holds the checkpoints.")
flags.DEFINE_string("output_directory", None, "The folder to write.")
flags.DEFINE_string(
    "input_type",
    "image_tensor",
    "image_tensor (uint8), float_image_tensor, encoded_image_string_tensor or tf_example.",
)
flags.DEFINE_string("config_override", "", "Config text to merge into the pipeline config.")
flags.DEFINE_bool("use_side_inputs", False, "Give your own model inputs beside the image.")
flags.DEFINE_string("side_input_shapes", "", "Their shapes, such as 1,2000,2057/1.")
flags.DEFINE_string("side_input_types", "", "Their types, such as tf.float32,tf.int32.")
flags.DEFINE_string("side_input_names", "", "Their names, with commas between.")
flags.DEFINE_bool("overwrite", False, "Also replace files that are yours, or edited.")

FLAGS = flags.FLAGS


def _run() -> None:
    startup.require_flags("pipeline_config_path", "trained_checkpoint_dir", "output_directory")
    config = pipeline.load(FLAGS.pipeline_config_path, FLAGS.config_override)
    startup.load_tensorflow()
    from object_detection import exporter_lib_v2

    exporter_lib_v2.export_inference_graph(
        FLAGS.input_type,
        config,
        FLAGS.trained_checkpoint_dir,
        FLAGS.output_directory,
        FLAGS.use_side_inputs,
        FLAGS.side_input_shapes,
        FLAGS.side_input_types,
        FLAGS.side_input_names,
        overwrite=FLAGS.overwrite,
        config_path=FLAGS.pipeline_config_path,
    )


def main(_: list[str]) -> int:
    startup.prepare_tensorflow(quiet=FLAGS.verbosity < 1)
    return exit_status(_run)


if __name__ == "__main__":
    app.run(main)
