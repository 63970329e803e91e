"""Waits for the checkpoints that a trainer in another process writes."""

from __future__ import annotations

import time
from collections.abc import Iterator

import tensorflow as tf

from object_detection.checkpoints import finding
from object_detection.core.log import logger

_SECONDS_BETWEEN_LOOKS = 1.0

# A prefix with the sizes and times of its files, so that one that is still being copied is
# offered again once it has grown.
_Version = tuple[str, list[tuple[int, int]]]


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
        time.sleep(min(_SECONDS_BETWEEN_LOOKS, seconds_left))
    return version


def _latest(folder: str) -> _Version | None:
    for prefix in finding.in_folder(folder):
        try:
            stats = [tf.io.gfile.stat(path) for path in finding.files_of(prefix)]
        except tf.errors.NotFoundError:  # Pruned since the folder was listed.
            continue
        return prefix, [(stat.length, stat.mtime_nsec) for stat in stats]
    return None
