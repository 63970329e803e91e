"""Training and evaluation, under the names of the TF2 Object Detection API."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import tensorflow as tf

from object_detection import model_lib
from object_detection.builders import model_builder
from object_detection.checkpoints import restoring
from object_detection.compat import eval_dicts
from object_detection.config.parts import Configs
from object_detection.core.files import PathLike
from object_detection.core.model import DetectionModel
from object_detection.engine import run_claim
from object_detection.engine.evaluation import loop
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.training import eager_step, trainer
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig
from object_detection.utils import config_util

MODEL_BUILD_UTIL_MAP = model_lib.MODEL_BUILD_UTIL_MAP
eager_train_step = eager_step.eager_train_step


def train_loop(
    pipeline_config_path: PathLike,
    model_dir: PathLike,
    config_override: str | None = None,
    train_steps: int | None = None,
    use_tpu: bool = False,
    save_final_config: bool = False,
    checkpoint_every_n: int = 1000,
    checkpoint_max_to_keep: int | None = 7,
    record_summaries: bool = True,
    performance_summary_exporter: Callable[[dict[str, float], str], object] | None = None,
    num_steps_per_iteration: int = 100,
    **kwargs: Any,
) -> None:
    """Trains up to step `train_steps` under the current strategy, or resumes `model_dir`.

    `kwargs` override the config, as in `config_util.merge_external_params_with_configs`. The
    strategy alone decides whether a TPU is used. With `evaluate_by_default=True`, a config that
    has an eval reader is evaluated even without a `train_config.evaluation` block. With
    `overwrite=True`, files of yours may make way for those of the run.
    """
    options = trainer.TrainingOptions(
        checkpoint_every_n=checkpoint_every_n,
        checkpoint_max_to_keep=checkpoint_max_to_keep,
        steps_per_iteration=num_steps_per_iteration,
        record_images=record_summaries,
        evaluate_by_default=kwargs.pop("evaluate_by_default", False),
        save_final_config=save_final_config,
        overwrite=kwargs.pop("overwrite", False),
        config_path=os.fspath(pipeline_config_path),
    )
    pipeline = _load(pipeline_config_path, config_override, train_steps=train_steps, **kwargs)
    build_model = MODEL_BUILD_UTIL_MAP["detection_model_fn_base"]
    outcome = trainer.train(pipeline, model_dir, options, build_model)
    if performance_summary_exporter is not None:
        precision = {"bfloat16": "bf16", "float16": "fp16"}.get(outcome.dtype.name, "fp32")
        performance_summary_exporter(outcome.performance, precision)


def eval_continuously(
    pipeline_config_path: PathLike,
    config_override: str | None = None,
    train_steps: int | None = None,
    sample_1_of_n_eval_examples: int | None = 1,
    sample_1_of_n_eval_on_train_examples: int = 1,
    use_tpu: bool = False,
    override_eval_num_epochs: bool = True,
    postprocess_on_cpu: bool = False,
    model_dir: PathLike | None = None,
    checkpoint_dir: PathLike | None = None,
    wait_interval: float = 180,
    timeout: float | None = 3600,
    eval_index: int = 0,
    save_final_config: bool = False,
    **kwargs: Any,
) -> None:
    """Evaluates the latest checkpoint of `checkpoint_dir`, then newer ones as they come.

    Returns after the run's last checkpoint, or after `timeout` seconds without a new one. Each
    evaluation is one pass over the reader, whatever its `num_epochs`.
    """
    kwargs.update(train_steps=train_steps, sample_1_of_n_eval_examples=sample_1_of_n_eval_examples)
    pipeline = _load(pipeline_config_path, config_override, **kwargs)
    checkpoint_dir = checkpoint_dir or model_dir
    if checkpoint_dir is None:
        raise ValueError("eval_continuously needs a checkpoint_dir.")
    if save_final_config:
        run_claim.save_final_config(pipeline, RunFolder(model_dir or checkpoint_dir))
    build_model = MODEL_BUILD_UTIL_MAP["detection_model_fn_base"]
    loop.evaluate_continuously(
        model_builder.of_pipeline(pipeline, build_model, is_training=False),
        pipeline,
        checkpoint_dir=checkpoint_dir,
        model_dir=model_dir,
        wait_interval=wait_interval,
        timeout=timeout,
        eval_index=eval_index,
    )


def eager_eval_loop(
    detection_model: DetectionModel,
    configs: Configs,
    eval_dataset: tf.data.Dataset | tf.distribute.DistributedDataset,
    use_tpu: bool = False,
    postprocess_on_cpu: bool = False,
    global_step: tf.Variable | int | None = None,
) -> dict[str, float]:
    """Returns the metrics and mean losses, logs them, and writes them to the current writer."""
    pipeline = config_util.create_pipeline_proto_from_configs(configs)
    return loop.evaluate_dicts(detection_model, pipeline, eval_dataset, global_step)


def _compute_losses_and_predictions_dicts(
    model: DetectionModel,
    features: Mapping[str, tf.Tensor],
    labels: Mapping[str, Sequence[tf.Tensor]],
    training_step: tf.Tensor | int | None = None,
    add_regularization_loss: bool = True,
) -> tuple[dict[str, tf.Tensor], dict[str, Any]]:
    """The losses, with `Loss/total_loss`, and the result of `model.predict`.

    `labels` come from `model_lib.unstack_batch`. This is public, in spite of its name.
    """
    model_lib.provide_groundtruth(model, labels, training_step)
    return eager_step.losses_and_predictions(model, features, add_regularization_loss)


def prepare_eval_dict(
    detections: Mapping[str, tf.Tensor],
    groundtruth: Mapping[str, tf.Tensor],
    features: Mapping[str, tf.Tensor],
) -> tuple[dict[str, tf.Tensor], bool]:
    """The dict for an evaluator's `add_eval_dict`, and whether the detections lack classes.

    `detections` come from `model.postprocess`, and the other two are a batch of `eval_input`. The
    result is in pixels of the images as they were decoded, and its classes are label map ids.
    """
    eval_dict = eval_dicts.of_batch(detections, groundtruth, features)
    return eval_dict, "detection_classes" not in detections


def load_fine_tune_checkpoint(
    model: DetectionModel,
    checkpoint_path: str,
    checkpoint_type: str,
    checkpoint_version: int,
    run_model_on_dummy_input: bool,
    input_dataset: tf.data.Dataset | tf.distribute.DistributedDataset,
    unpad_groundtruth_tensors: bool,
) -> None:
    """Restores `model.restore_from_objects(checkpoint_type)`, which must match completely.

    With `run_model_on_dummy_input`, a model that makes its variables when it is first called gets
    one batch of `input_dataset` first.
    """
    if run_model_on_dummy_input:
        eager_step.create_variables(model, input_dataset)
    restoring.load_strictly(model, checkpoint_path, checkpoint_type, checkpoint_version)


def _load(path: PathLike, override: str | None, /, **overrides: object) -> TrainEvalPipelineConfig:
    configs = MODEL_BUILD_UTIL_MAP["get_configs_from_pipeline_file"](path, config_override=override)
    merge = MODEL_BUILD_UTIL_MAP["merge_external_params_with_configs"]
    configs = merge(configs, None, kwargs_dict=overrides)
    return MODEL_BUILD_UTIL_MAP["create_pipeline_proto_from_configs"](configs)
