"""What to tell the user when a run diverges, or does not fit in memory."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import tensorflow as tf

from object_detection.core.errors import InputError, RunError
from object_detection.core.log import logger
from object_detection.core.wording import width_by_height
from object_detection.engine.training import memory

TOTAL_LOSS = "Loss/total_loss"


class DivergenceError(InputError, FloatingPointError):
    pass


class BatchTooLargeError(InputError, MemoryError):
    pass


def _last_saved(checkpoint: str) -> str:
    return f" Nothing was saved after {checkpoint}, which is whole." if checkpoint else ""


def diverged(
    step: int,
    losses: Mapping[str, float],
    variable: str,
    *,
    rate: float,
    dtype: tf.DType,
    checkpoint: str,
) -> DivergenceError:
    """The error for a loss that is not finite or, if all are, for the gradient of `variable`."""
    bad = [f"{tag} is {value}" for tag, value in losses.items() if not math.isfinite(value)]
    terms = [text for text in bad if not text.startswith(TOTAL_LOSS)] or bad
    if not terms:
        largest = max(losses.keys() - {TOTAL_LOSS}, key=losses.__getitem__, default=TOTAL_LOSS)
        terms = [
            f"the gradient of {variable} is not finite (the largest loss term is {largest},"
            f" at {losses[largest]:.3g})"
        ]
    if step == 1:
        cause = (
            "No weight has changed yet, so the likely cause is in the data, the pretrained weights"
            " or the loss settings"
        )
        fix = "Run `object-detection check` on the config."
    else:
        cause = f"The likely cause is a learning rate that is too high: it is {rate:.3g}"
        fix = (
            "Divide the rate by 10, lengthen the warm-up, or set"
            " train_config.gradient_clipping_by_norm: 10."
        )
    if dtype == tf.float16:
        fix += " If values overflow float16, set train_config.precision: FLOAT32."
    problem = (
        f"Training diverged at step {step}: {', '.join(terms)}. {cause}.{_last_saved(checkpoint)}"
    )
    return DivergenceError(problem, fix=fix)


def non_finite_weights(step: int, variable: str, checkpoint: str) -> DivergenceError:
    return DivergenceError(
        f"Training diverged by step {step}: {variable} is not finite, though every loss term was."
        f" The likely cause is a learning rate that is too high.{_last_saved(checkpoint)}",
        fix="Divide the rate by 10, or set train_config.gradient_clipping_by_norm: 10.",
    )


class BatchLayout(NamedTuple):
    """What decides the memory that a step needs."""

    size: int
    image_size: tuple[int, int] | None
    replicas: int = 1
    accumulation_steps: int = 1

    def __str__(self) -> str:
        sides = self.image_size
        images = width_by_height(width=sides[1], height=sides[0]) if sides else "any size"
        return f"train_config.batch_size {self.size}, with images of {images}"

    def advice(self, excess: float) -> str:
        """How to make a step take `excess` times less memory."""
        at_once = self.size // (self.replicas * self.accumulation_steps)
        if at_once == 1:
            return "Use a smaller image_resizer size or a smaller model."
        divisors = (n for n in range(max(math.ceil(excess), 2), at_once) if not at_once % n)
        divisor = next(divisors, at_once)
        return (
            f"Try batch_size: {self.size // divisor}. Or keep the batch, and set"
            f" gradient_accumulation_steps: {self.accumulation_steps * divisor}."
        )


@contextlib.contextmanager
def explaining_exhaustion(batch: BatchLayout) -> Iterator[None]:
    """Tells a full memory from a full disk, for which TensorFlow raises the same error."""
    try:
        yield
    except tf.errors.ResourceExhaustedError as error:
        if not re.search(r"OOM|[Oo]ut of memory|allocat", error.message):
            raise RunError(
                f"{error.message}\n  Fix: Check the disk's free space. The same command resumes."
            ) from error
        raise BatchTooLargeError(f"Memory ran out at {batch}.", fix=batch.advice(2)) from error


@contextlib.contextmanager
def explaining_lost_workers() -> Iterator[None]:
    try:
        yield
    except (tf.errors.UnavailableError, tf.errors.AbortedError) as error:
        raise RunError(
            f"The connection to another worker was lost ({type(error).__name__}).\n"
            "  Fix: Start all workers again with the same command. They resume from the last"
            " checkpoint."
        ) from error


def warn_if_memory_is_short(needed: int, batch: BatchLayout) -> None:
    """For a step on the CPU. When memory runs out, the system kills the process with no message."""
    available = memory.of_machine()
    if available and needed > available:
        logger.warning(
            "A step at %s, needs about %.0f GB, and this machine has %.0f GB. If the process is"
            " killed, memory ran out. %s",
            batch,
            needed / 1e9,
            available / 1e9,
            batch.advice(1.5 * needed / available),
        )
