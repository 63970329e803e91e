"""What a run writes after each iteration: to TensorBoard, and in the log lines that users parse."""

from __future__ import annotations

import math
import pprint
import statistics
from collections.abc import Mapping

import tensorflow as tf

from object_detection.core.log import logger
from object_detection.engine.evaluation import logs
from object_detection.engine.training.failures import TOTAL_LOSS
from object_detection.engine.training.progress import Meter

_PICTURES = 3
_LONGEST_PICTURE_SIDE = 320


class Summaries:
    """An iteration is `steps_per_iteration` steps. Without a `folder`, no events are written."""

    def __init__(self, folder: str | None, meter: Meter, original_log_lines: bool) -> None:
        self._folder, self._meter, self._original_log_lines = folder, meter, original_log_lines
        self._writer: tf.summary.SummaryWriter | None = None
        self._seconds: list[float] = []  # Of each step of this iteration.
        self._speeds: list[float] = []  # Of each iteration, in steps a second.
        self._losses: dict[str, float] = {}
        self._diagnostics: Mapping[str, float] = {}
        self.last: dict[str, float] = {}

    def add(
        self, losses: dict[str, float], diagnostics: Mapping[str, float], seconds: float
    ) -> None:
        """Takes a step's losses, and what else only TensorBoard shows."""
        self._losses, self._diagnostics = losses, diagnostics
        self._seconds.append(seconds)

    def end_iteration(self, step: int, rate: float, images: tf.Tensor | None = None) -> bool:
        """Reports the steps that were added since the last call. False if there are none."""
        if not self._seconds:
            return False
        meter, seconds = self._meter, statistics.fmean(self._seconds)
        self._seconds.clear()
        self._speeds.append(1 / seconds)
        self.last = {
            **self._losses,
            "learning_rate": rate,
            "steps_per_sec": 1 / seconds,
            **{f"Average/{tag.removeprefix('Loss/')}": x for tag, x in meter.losses.items()},
            "images_per_sec": meter.images_per_second,
            "input_wait_share": meter.input_wait_share,
            **self._diagnostics,
        }
        if self._folder is not None:
            self._write(step, images)
        return True

    def log(self, step: int, rate: float) -> None:
        """Logs the latest step in the form of the TF2 Object Detection API."""
        if self._original_log_lines:
            figures = {**self._losses, "learning_rate": rate}
            rounded = {tag: float(f"{value:.7g}") for tag, value in figures.items()}
            seconds = self._meter.seconds_per_step
            logger.info("INFO:tensorflow:Step %d per-step time %.3fs", step, seconds)
            logger.info("INFO:tensorflow:%s", pprint.pformat(rounded, width=40))

    def performance(self) -> dict[str, float]:
        speeds = self._speeds or [0.0]
        return {
            "steps_per_sec": statistics.fmean(speeds),
            "steps_per_sec_p50": statistics.median(speeds),
            "steps_per_sec_max": max(speeds),
            "last_batch_loss": self._losses.get(TOTAL_LOSS, 0.0),
        }

    def _write(self, step: int, images: tf.Tensor | None) -> None:
        try:
            self._writer = self._writer or tf.summary.create_file_writer(self._folder)
            with self._writer.as_default(), tf.summary.record_if(True):
                finite = {tag: value for tag, value in self.last.items() if math.isfinite(value)}
                logs.write_scalars(finite, step)
                if images is not None:
                    pictures = _viewable(images[:_PICTURES])
                    tf.summary.image("train_input_images", pictures, step, _PICTURES)
            self._writer.flush()
        except tf.errors.OpError as error:  # Not worth losing the steps since the last save.
            logger.warning("Step %d could not be written for TensorBoard: %s", step, error.message)

    def close(self) -> None:
        if self._writer is not None:
            try:
                self._writer.close()
            except tf.errors.OpError as error:
                logger.warning("TensorBoard's event file is incomplete: %s", error.message)


def _viewable(images: tf.Tensor) -> tf.Tensor:
    """Normalised network inputs [n, H, W, channels] as small pictures in 0..1."""
    images = tf.cast(images[..., : 3 if images.shape[-1] >= 3 else 1], tf.float32)
    if max(images.shape[1:3]) > _LONGEST_PICTURE_SIDE:
        size = [_LONGEST_PICTURE_SIDE] * 2
        images = tf.image.resize(images, size, "area", preserve_aspect_ratio=True)
    images -= tf.reduce_min(images)
    return tf.math.divide_no_nan(images, tf.reduce_max(images))
