"""Evaluation as a process of its own: of a run's checkpoints as they come, or of given batches."""

from __future__ import annotations

import contextlib
import os
import time
from collections.abc import Iterator

import tensorflow as tf

from object_detection.checkpoints import classes, finding, restoring
from object_detection.checkpoints.contents import DamagedCheckpointError
from object_detection.compat import adapters, batches
from object_detection.core import files
from object_detection.core.errors import InputError, InputOSError
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel
from object_detection.engine import pixel_ranges
from object_detection.engine.checks import runs
from object_detection.engine.evaluation.evaluator import Evaluator, summary_folder
from object_detection.engine.run_folder import RunFolder
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_POLL_SECONDS = 1.0

# A prefix with the sizes and times of its files, so that one that is still being copied is
# offered again once it has grown.
_Version = tuple[str, list[tuple[int, int]]]


def evaluate_continuously(
    model: DetectionModel,
    pipeline: TrainEvalPipelineConfig,
    *,
    checkpoint_dir: files.PathLike,
    model_dir: files.PathLike | None = None,
    wait_interval: float = 180,
    timeout: float | None = 3600,
    eval_index: int = 0,
) -> None:
    """Evaluates checkpoints until the run's last one, or until none has come for `timeout` s.

    Summaries go under `model_dir`, by default `checkpoint_dir`.
    """
    folder = files.native(checkpoint_dir)
    pixel_ranges.settle(pipeline, folder if finding.in_folder(folder) else None)
    runs.before_evaluation(pipeline, eval_index).report()
    _refuse_single_checkpoint(folder)
    evaluator = Evaluator(adapters.detector_of(model), pipeline, eval_index)
    reader = pipeline.eval_input_reader[eval_index]
    averaged = pipeline.eval_config.use_moving_averages
    writer = unreadable = None
    with contextlib.ExitStack() as stack:
        for prefix in new_checkpoints(folder, wait_interval, timeout):
            classes.require_same(prefix, pipeline, eval_index)
            if writer is None:
                evaluator.warm_up()
            try:
                step = _restore(model, prefix, averaged)
            except InputOSError as error:
                if not isinstance(error, DamagedCheckpointError) and finding.files_of(prefix):
                    raise
                logger.warning("Skipping %s, which was pruned or is not whole: %s", prefix, error)
                unreadable = error
                continue
            unreadable = None
            if writer is None:
                writer = _open_writer(summary_folder(model_dir or folder, reader))
                stack.callback(writer.close)
            evaluator.run(step or 0, writer)
            if _ends_the_run(step, pipeline, folder):
                logger.info("That was the run's last checkpoint. Evaluation ends.")
                return
    if unreadable:
        raise unreadable
    if writer is None:
        logger.warning("Nothing was evaluated: there is no checkpoint in %s.", folder)


def evaluate_dicts(
    model: DetectionModel,
    pipeline: TrainEvalPipelineConfig,
    dataset: tf.data.Dataset | tf.distribute.DistributedDataset,
    global_step: tf.Variable | int | None = None,
) -> dict[str, float]:
    """Scores `model` on a dataset of `(features, labels)`, into the current summary writer."""
    if not pipeline.eval_input_reader:
        pipeline = TrainEvalPipelineConfig(
            model=pipeline.model, eval_config=pipeline.eval_config, eval_input_reader=[{}]
        )
    if isinstance(dataset, tf.distribute.DistributedDataset):
        dataset = _undistributed(dataset)
    if dataset.cardinality() == tf.data.INFINITE_CARDINALITY:
        raise InputError(
            "The dataset repeats for ever, so its evaluation would never end.",
            fix="Set `num_epochs: 1` in eval_input_reader, or pass `dataset.take(n)`.",
        )
    evaluator = Evaluator(adapters.detector_of(model), pipeline, 0, dataset.map(batches.from_dicts))
    return evaluator.run(0 if global_step is None else int(tf.convert_to_tensor(global_step)))


def _undistributed(dataset: tf.distribute.DistributedDataset) -> tf.data.Dataset:
    """The replicas' shares as batches of their own, as the evaluator deals out whole batches."""
    strategy = tf.distribute.get_strategy()

    def shares() -> Iterator[tuple[dict[str, tf.Tensor], dict[str, tf.Tensor]]]:
        for element in dataset:
            for features, labels in strategy.experimental_local_results(element):
                if len(features["image"]):
                    yield features, labels

    def any_batch_size(spec: tf.TypeSpec) -> tf.TensorSpec:
        share = tf.nest.flatten(spec, expand_composites=True)[0]
        return tf.TensorSpec([None, *share.shape[1:]], share.dtype)

    signature = tf.nest.map_structure(any_batch_size, dataset.element_spec)
    return tf.data.Dataset.from_generator(shares, output_signature=signature)


def _open_writer(folder: str) -> tf.summary.SummaryWriter:
    strategy = tf.distribute.get_strategy()
    has_peers = isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy)
    if has_peers and not strategy.extended.should_save_summary:
        return tf.summary.create_noop_writer()
    return tf.summary.create_file_writer(folder)


def _restore(model: DetectionModel, prefix: str, averaged: bool) -> int | None:
    try:
        return restoring.restore_model(model, prefix, averaged=averaged)
    except (tf.errors.NotFoundError, tf.errors.DataLossError) as error:
        problem = "The checkpoint changed while it was read."
        raise DamagedCheckpointError(problem, place=prefix, fix="Evaluate again.") from error


def _refuse_single_checkpoint(folder: str) -> None:
    """Waiting would never end, and the user would not know why."""
    is_file = files.exists(folder) and not tf.io.gfile.isdir(folder)
    if is_file or tf.io.gfile.exists(folder + ".index"):
        raise InputOSError(
            f'"{folder}" is not a folder.',
            place="checkpoint_dir",
            fix=f'Give "{os.path.dirname(folder) or "."}", or score one checkpoint with '
            "`object-detection evaluate MODEL_DIR --checkpoint PATH`.",
        )


def _ends_the_run(step: int | None, pipeline: TrainEvalPipelineConfig, folder: str) -> bool:
    if step is None:  # An export's checkpoint, or one of a user's own loop.
        return False
    last_step, state = pipeline.train_config.num_steps, RunFolder(folder).state()
    if state.location:  # Our trainer says where it ended: a flag or early stopping can move that.
        return step in (last_step, state.finished_step)
    return 0 < last_step <= step


def new_checkpoints(folder: str, wait_interval: float, timeout: float | None) -> Iterator[str]:
    """Yields the latest checkpoint at once, then the newest at most every `wait_interval` seconds.

    Ends after `timeout` seconds without a new one.
    """
    seen, due = None, time.monotonic()
    while version := _wait_for_another(folder, seen, timeout):
        if (pause := due - time.monotonic()) > 0:
            logger.info("The newest checkpoint is evaluated in %.0f s (wait_interval).", pause)
            time.sleep(pause)
            version = _latest(folder) or version
        seen, due = version, time.monotonic() + wait_interval
        logger.info("Found new checkpoint at %s", version[0])
        yield version[0]


def _wait_for_another(folder: str, seen: _Version | None, timeout: float | None) -> _Version | None:
    deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
    announced = False
    while (version := _latest(folder)) in (None, seen):
        seconds_left = deadline - time.monotonic()
        if seconds_left <= 0:
            logger.info(
                "No new checkpoint came to %s within %g s. Evaluation ends.", folder, timeout
            )
            return None
        if not announced:
            announced = True
            logger.info(
                "Waiting for new checkpoint at %s%s, %s. Ctrl-C ends the wait.",
                folder,
                "" if tf.io.gfile.isdir(folder) else " (this folder does not exist yet)",
                "with no time limit" if timeout is None else f"for at most {timeout:g} s",
            )
        time.sleep(min(_POLL_SECONDS, seconds_left))
    return version


def _latest(folder: str) -> _Version | None:
    for prefix in finding.in_folder(folder):
        try:
            stats = [tf.io.gfile.stat(path) for path in finding.files_of(prefix)]
        except tf.errors.NotFoundError:  # Pruned since the folder was listed.
            continue
        return prefix, [(stat.length, stat.mtime_nsec) for stat in stats]
    return None
