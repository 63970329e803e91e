"""Decides what the checkpoints in a `model_dir` are: a run to resume, or something else."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import os

import tensorflow as tf

from object_detection.checkpoints import finding, matching
from object_detection.checkpoints.contents import Contents, DamagedCheckpointError
from object_detection.core import files
from object_detection.core.errors import InputOSError, InputRuntimeError
from object_detection.core.log import logger
from object_detection.core.model import DetectionModel

_FOREIGN_FOLDER = "foreign"
_USE_AN_EMPTY_FOLDER = "Use an empty folder as model_dir"


@dataclasses.dataclass(frozen=True)
class Start:
    """How training starts in a folder."""

    prefix: str | None = None  # The checkpoint to resume from.
    step: int = 0
    foreign: bool = False  # It holds an unrelated checkpoint: call `set_foreign_aside` first.

    @property
    def resuming(self) -> bool:
        return self.prefix is not None


def decide(model: DetectionModel, model_dir: str, fine_tune_checkpoint: str = "") -> Start:
    """How `model`, whose variables exist, starts in `model_dir`. Changes nothing.

    Raises an `InputError` if the folder holds a pretrained checkpoint or another model's run.
    """
    model_dir = os.fspath(model_dir)
    contents = _latest_intact(model_dir)
    if contents is None:
        return Start()
    name = os.path.basename(contents.prefix)
    result = matching.match(contents, tf.train.Checkpoint(model=model))
    pretrained = _prefix_inside(model_dir, fine_tune_checkpoint)
    step = contents.step
    if step is None:
        shares_variables = result.matched or result.mismatched
        if shares_variables or pretrained or "feature_extractor" in contents.children():
            raise _holds_pretrained(model_dir, f"{name}, a pretrained or exported checkpoint")
        return Start(foreign=True)
    if not result.complete or "model" not in contents.children():
        problem, remedy = matching.explain(result, model)
        raise InputRuntimeError(
            f"This model_dir holds a run of another model ({name}, step {step}): {problem}",
            place=model_dir,
            fix=f"{_USE_AN_EMPTY_FOLDER}, or to resume that run,"
            f" {remedy or 'use the config that it was trained with'}.",
        )
    contents.require_finite(result.keys)
    if pretrained and os.path.basename(pretrained) != name:
        logger.warning(
            "fine_tune_checkpoint is %s, but the run in that folder resumes from its latest"
            " checkpoint, %s. To start from the earlier one, use an empty folder as model_dir.",
            pretrained,
            name,
        )
    return Start(contents.prefix, step)


def set_foreign_aside(model_dir: str) -> None:
    """Moves the checkpoints of `model_dir` into `model_dir/foreign/`, and overwrites nothing."""
    model_dir = os.fspath(model_dir)
    paths = [path for prefix in finding.in_folder(model_dir) for path in finding.files_of(prefix)]
    paths += filter(files.exists, [tf.io.gfile.join(model_dir, finding.STATE_FILE)])
    first = tf.io.gfile.join(model_dir, _FOREIGN_FOLDER)
    folders = (tf.io.gfile.join(first, str(n)) if n > 1 else first for n in itertools.count(1))
    target = next(folder for folder in folders if not tf.io.gfile.exists(folder))
    tf.io.gfile.makedirs(target)
    for path in paths:
        tf.io.gfile.rename(path, tf.io.gfile.join(target, os.path.basename(path)))
    logger.warning(
        "%s held a checkpoint that has no step and shares no variable with this model. It is now"
        " in %s, and training starts afresh.",
        model_dir,
        target,
    )


def _latest_intact(model_dir: str) -> Contents | None:
    damage: list[DamagedCheckpointError] = []
    finding.warn_of_gaps(model_dir)
    for prefix in finding.in_folder(model_dir):
        try:
            contents = Contents(prefix)
            contents.verify()
        except DamagedCheckpointError as error:
            damage.append(error)
        except InputOSError as error:
            what = f"{os.path.basename(prefix)}, a checkpoint from TF1"
            raise _holds_pretrained(model_dir, what) from error
        else:
            for skipped in damage:
                logger.warning("Skipping %s: %s", skipped.place, skipped.problem)
            return contents
    if damage:
        raise InputRuntimeError(
            f"There is no whole checkpoint to resume from. {damage[0].place}: {damage[0].problem}",
            place=model_dir,
            fix="Copy its files again, or use an empty folder as model_dir.",
        )
    # An unpacked model has a folder `checkpoint`, where a run has a file of that name.
    if files.is_folder(tf.io.gfile.join(model_dir, finding.STATE_FILE)):
        raise _holds_pretrained(model_dir, "checkpoint/, the folder of a pretrained model")
    return None


def _prefix_inside(model_dir: str, path: str) -> str | None:
    """The checkpoint that `path` means, if it is directly in `model_dir`."""
    if path:
        with contextlib.suppress(InputOSError):  # A resumed run does not need it.
            prefix = finding.resolve(path)
            if os.path.realpath(os.path.dirname(prefix)) == os.path.realpath(model_dir):
                return prefix
    return None


def _holds_pretrained(model_dir: str, what: str) -> InputRuntimeError:
    return InputRuntimeError(
        f"This model_dir holds {what}, which is not a run that can be resumed. Training here would"
        " replace it.",
        place=model_dir,
        fix=f"{_USE_AN_EMPTY_FOLDER}, and name pretrained weights in fine_tune_checkpoint.",
    )
