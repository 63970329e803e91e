"""Trains the detector of a pipeline config, or with --checkpoint_dir evaluates its checkpoints.

python -m object_detection.model_main_tf2 --pipeline_config_path=pipeline.config --model_dir=run
"""

from __future__ import annotations

from absl import app, flags

from object_detection.cli import startup
from object_detection.core.exits import exit_status
from object_detection.core.log import logger

flags.DEFINE_string("pipeline_config_path", None, "The pipeline config.")
flags.DEFINE_string("model_dir", None, "The folder for checkpoints and TensorBoard's events.")
flags.DEFINE_integer("num_train_steps", None, "The step to reach, in place of num_steps.", 0)
flags.DEFINE_string(
    "checkpoint_dir", None, "Train nothing, and evaluate this folder's checkpoints."
)
flags.DEFINE_integer("eval_timeout", 3600, "Seconds to wait for another checkpoint to evaluate.")
flags.DEFINE_integer("checkpoint_every_n", 1000, "Steps between two checkpoints.")
flags.DEFINE_bool("record_summaries", True, "Write pictures for TensorBoard. Scalars always are.")
flags.DEFINE_integer("sample_1_of_n_eval_examples", None, "Evaluate only every n-th record.", 1)
flags.DEFINE_integer("sample_1_of_n_eval_on_train_examples", 5, "Has no effect.")
flags.DEFINE_bool("eval_on_train_data", False, "Has no effect.")
flags.DEFINE_bool("use_tpu", False, "Train on a TPU.")
flags.DEFINE_string("tpu_name", None, "The name of the Cloud TPU.")
flags.DEFINE_integer("num_workers", 1, "How many machines train together. Each needs TF_CONFIG.")
flags.DEFINE_bool("overwrite", False, "Let files of yours make way for those of the run.")

FLAGS = flags.FLAGS


def _run() -> None:
    startup.require_flags("pipeline_config_path", "model_dir")
    startup.load_tensorflow()
    from object_detection import model_lib_v2
    from object_detection.engine.training import devices

    if FLAGS.checkpoint_dir:
        model_lib_v2.eval_continuously(
            pipeline_config_path=FLAGS.pipeline_config_path,
            model_dir=FLAGS.model_dir,
            train_steps=FLAGS.num_train_steps,
            sample_1_of_n_eval_examples=FLAGS.sample_1_of_n_eval_examples,
            checkpoint_dir=FLAGS.checkpoint_dir,
            wait_interval=300,
            timeout=FLAGS.eval_timeout,
        )
        return
    with devices.choose_strategy(FLAGS.num_workers, FLAGS.use_tpu, FLAGS.tpu_name).scope():
        model_lib_v2.train_loop(
            pipeline_config_path=FLAGS.pipeline_config_path,
            model_dir=FLAGS.model_dir,
            train_steps=FLAGS.num_train_steps,
            use_tpu=FLAGS.use_tpu,
            checkpoint_every_n=FLAGS.checkpoint_every_n,
            record_summaries=FLAGS.record_summaries,
            sample_1_of_n_eval_examples=FLAGS.sample_1_of_n_eval_examples,
            evaluate_by_default=True,
            overwrite=FLAGS.overwrite,
        )


def main(unknown_arguments: list[str]) -> int:
    if unknown_arguments[1:]:
        logger.info("These arguments have no effect: %s", " ".join(unknown_arguments[1:]))
    startup.prepare_tensorflow(quiet=FLAGS.verbosity < 1)
    return exit_status(_run)


if __name__ == "__main__":
    app.run(main, flags_parser=startup.parse_known_flags)
