"""What to tell the user when a run diverges, or does not fit in memory."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator, Mapping

import tensorflow as tf

from object_detection.core.errors import InputError, RunError
from object_detection.core.log import logger
from object_detection.core.sizes import width_by_height
from object_detection.engine.training import memory

TOTAL_LOSS = "Loss/total_loss"


class DivergenceError(InputError, FloatingPointError):
    pass


class BatchTooLargeError(InputError, MemoryError):
    pass


def _kept(checkpoint: str) -> str:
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
    """For a loss that is not finite, or else for such a gradient of `variable`."""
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
    problem = f"Training diverged at step {step}: {', '.join(terms)}. {cause}.{_kept(checkpoint)}"
    return DivergenceError(problem, fix=fix)


def unfit_to_save(step: int, variable: str, checkpoint: str) -> DivergenceError:
    return DivergenceError(
        f"Training diverged by step {step}: {variable} is not finite, though every loss term was."
        f" The likely cause is a learning rate that is too high.{_kept(checkpoint)}",
        fix="Divide the rate by 10, or set train_config.gradient_clipping_by_norm: 10.",
    )


def _batch_in_words(batch_size: int, image_size: tuple[int, int] | None) -> str:
    size = width_by_height(width=image_size[1], height=image_size[0]) if image_size else "any size"
    return f"train_config.batch_size {batch_size}, with images of {size}"


def _smaller_batch(batch_size: int, shares: int, parts: int, excess: float) -> str:
    """`shares` is how many ways a batch is split, `parts` of them by accumulation."""
    share = batch_size // shares
    if share == 1:
        return "Use a smaller image_resizer size or a smaller model."
    cuts = next((n for n in range(math.ceil(excess), share) if n > 1 and not share % n), share)
    return (
        f"Try batch_size: {batch_size // cuts}. Or keep the batch, and set"
        f" gradient_accumulation_steps: {parts * cuts}."
    )


@contextlib.contextmanager
def explaining_exhaustion(
    batch_size: int, image_size: tuple[int, int] | None, replicas: int, parts: int
) -> Iterator[None]:
    """TensorFlow has one error for a full memory and a full disk."""
    try:
        yield
    except tf.errors.ResourceExhaustedError as error:
        if not re.search(r"OOM|[Oo]ut of memory|allocat", error.message):
            raise RunError(
                f"{error.message}\n  Fix: Check the disk's free space. The same command resumes."
            ) from error
        raise BatchTooLargeError(
            f"Memory ran out at {_batch_in_words(batch_size, image_size)}.",
            fix=_smaller_batch(batch_size, replicas * parts, parts, 2),
        ) from error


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


def warn_if_memory_is_short(
    needed: int, batch_size: int, image_size: tuple[int, int] | None, replicas: int, parts: int
) -> None:
    """For a step on the CPU. The system ends a process that overfills memory without a word."""
    available = memory.of_machine()
    if available and needed > available:
        logger.warning(
            "A step at %s, needs about %.0f GB, and this machine has %.0f GB. If the process is"
            " killed, memory ran out. %s",
            _batch_in_words(batch_size, image_size),
            needed / 1e9,
            available / 1e9,
            _smaller_batch(batch_size, replicas * parts, parts, 1.5 * needed / available),
        )
