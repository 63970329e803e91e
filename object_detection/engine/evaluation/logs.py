"""Puts an evaluation on the screen and into TensorBoard."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import tensorflow as tf
from tensorboard.plugins.image import metadata as image_metadata

from object_detection.core.log import logger
from object_detection.drawing import shapes
from object_detection.scoring.scoreboard import Evaluation


def log(evaluation: Evaluation, step: int) -> None:
    """Prints COCO's tables on stdout, and logs every tag in the form that users' scripts parse."""
    for scores in evaluation.sets:
        if scores.table:
            print(scores.table, flush=True)
    logger.info("Eval metrics at step %d", step)
    for tag, value in evaluation.tags.items():
        logger.info("\t+ %s: %f", tag, value)


def explain(evaluation: Evaluation, said: set[str]) -> None:
    """Logs the warnings, and the notes that are not yet in `said`."""
    for note in evaluation.notes:
        if note not in said:
            said.add(note)
            logger.info("%s", note)
    for warning in evaluation.warnings:
        logger.warning("%s", warning)


def write_scalars(tags: Mapping[str, float], step: int) -> None:
    """Writes to the current summary writer."""
    for tag, value in tags.items():
        tf.summary.scalar(tag, value, step=step)


def write_picture(tag: str, picture: np.ndarray, step: int) -> None:
    """Like `tf.summary.image`, but as JPEG: photographs take a tenth of the space."""
    height, width = picture.shape[:2]
    content = [str(width).encode(), str(height).encode(), shapes.encode(picture, "JPEG")]
    metadata = image_metadata.create_summary_metadata(display_name=None, description=None)
    tf.summary.write(tag, tf.constant(content), step=step, metadata=metadata)
