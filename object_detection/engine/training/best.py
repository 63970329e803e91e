"""The folder `best/` of a run, which holds a copy of its best checkpoint."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable

import tensorflow as tf

from object_detection.checkpoints import classes, finding
from object_detection.checkpoints.contents import Contents
from object_detection.config.label_map import LabelMap
from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.engine.run_folder import RunFolder
from object_detection.engine.run_state import Evaluation, RunState
from object_detection.engine.training.checkpoint_manager import CheckpointManager


def keep(folder: RunFolder, prefix: str) -> None:
    CheckpointManager(folder.best_folder, keep=1).add_copy(prefix)
    classes.attach(folder.best_folder, classes.of_run(folder.path))


def read(folder: RunFolder) -> Contents | None:
    """The checkpoint in `best/`, unless it is missing or damaged."""
    return next(filter(None, map(_verified, finding.in_folder(folder.best_folder)[:1])), None)


def replace_lost(folder: RunFolder, state: RunState, rank: Callable[[Evaluation], float]) -> None:
    """Refills `best/` with the best by `rank` of the evaluated checkpoints that still exist."""
    lost = state.best
    assert lost
    by_step = {
        contents.step: contents.prefix
        for contents in filter(None, map(_verified, reversed(finding.in_folder(folder.path))))
    }
    left = [past for past in [lost, *state.evaluations] if past.step in by_step]
    state.best = max(left, key=rank, default=None)
    remedy = "The next evaluation takes its place."
    if state.best:
        keep(folder, by_step[state.best.step])
        remedy = f"Step {state.best.step:,}, the best that is left, takes its place."
    if state.best == lost:
        remedy = "It is copied there again."
    what = f"The checkpoint of step {lost.step:,} in {folder.best_folder}"
    logger.warning("%s is missing or damaged. %s", what, remedy)


def set_aside(folder: RunFolder, known: LabelMap | None) -> None:
    """Renames a `best/` that an earlier run left, and records its `known` classes in it."""
    names = (folder.join(f"earlier_best_{number}") for number in itertools.count(1))
    target = next(name for name in names if not tf.io.gfile.exists(name))
    classes.attach(folder.best_folder, known)
    tf.io.gfile.rename(folder.best_folder, target)
    logger.warning("%s is of an earlier run, and has moved to %s.", folder.best_folder, target)


def _verified(prefix: str) -> Contents | None:
    with contextlib.suppress(InputError):
        contents = Contents(prefix)
        contents.verify()
        return contents
    return None
