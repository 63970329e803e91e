"""A run's folder: its checkpoints, and under `run/` all that is needed to use them."""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import json
import os
import pathlib
import posixpath
import tempfile
from collections.abc import Callable, Iterator

import filelock
from google.protobuf.message import Message

from object_detection.checkpoints import classes, finding
from object_detection.checkpoints.contents import Contents, DamagedCheckpointError
from object_detection.checkpoints.pretrained import detectors
from object_detection.config import families, schema
from object_detection.config import pipeline as pipelines
from object_detection.core import files
from object_detection.core.errors import InputError, InputOSError, InputRuntimeError
from object_detection.core.findings import Findings
from object_detection.core.log import logger, warn_once
from object_detection.engine import fingerprints
from object_detection.engine.fingerprints import Records
from object_detection.engine.run_state import RunState
from object_detection.protos.input_reader_pb2 import InputReader
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_LABEL_MAP_FIELDS = ("label_map_path", "keypoint_label_map_path")
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP, errno.ENOTSUP)


class RunFolder:
    def __init__(self, path: files.PathLike) -> None:
        files.require_file_system(path)
        self.path = files.native(path)
        self.best_folder = self.join("best")
        self._config_path = self.join("run", "pipeline.config")
        self._state_path = self.join("run", "state.json")
        self._keypoints = self.join("keypoint_label_map.pbtxt")  # Of an export.

    def join(self, *names: str) -> str:
        return (posixpath if files.is_url(self.path) else os.path).join(self.path, *names)

    def pipeline(self) -> TrainEvalPipelineConfig:
        """The config as the run used it, or else the user's own `pipeline.config`."""
        if files.exists(self._config_path):
            pipeline = pipelines.load(self._config_path)
            self.follow_move(pipeline, self.state().location)
            classes.of_run(self.path, repair=True)
            return pipeline
        if files.exists(self.join("pipeline.config")):
            if files.exists(self._state_path):
                warn_once(
                    f"{self._config_path} is missing, so the pipeline.config above it is used."
                )
            pipeline = pipelines.load(self.join("pipeline.config"))
            if families.predicts_keypoints(pipeline.model) and files.exists(self._keypoints):
                families.set_keypoint_map_path(pipeline.model, self._keypoints)
            return pipeline
        if not files.exists(self.path):
            raise files.missing(self.path)
        raise InputOSError(
            "There is neither run/pipeline.config nor pipeline.config in it.",
            place=self.path,
            fix="Give a run's model_dir, or copy the config that it was trained with into it.",
        )

    def used_config(self) -> TrainEvalPipelineConfig | None:
        """What a trainer last wrote to `run/pipeline.config`, unless that is gone or damaged."""
        if not files.exists(self._config_path):
            return None
        with contextlib.suppress(InputError):
            pipeline = pipelines.load(self._config_path, findings=Findings())
            if pipeline.train_config.optimizer.WhichOneof("optimizer"):
                self.follow_move(pipeline, self.state().location)
                return pipeline
        warn_once(f"{self._config_path} is damaged. Training writes it anew.")
        return None

    def checkpoint(self, choice: files.PathLike | None = None) -> str:
        """The prefix for "best", "last" or a path. By default the best, or else the last."""
        if choice is not None and choice not in ("best", "last"):
            return finding.resolve(files.native(choice))
        best = None if choice == "last" else self._best_prefix()
        self._warn_of_other_records(picked=best is not None)
        if best:
            return best
        if choice != "last" and (lost := self.state().best):
            problem = f"The best checkpoint, of step {lost.step:,}, is missing or damaged."
            if choice == "best":
                raise InputOSError(problem, place=self.best_folder, fix="Ask for the last one.")
            warn_once(f"{self.best_folder}: {problem} The last one is used.")
        elif choice == "best":
            raise InputOSError(
                "This run has no best checkpoint, as it was not evaluated while it trained.",
                place=self.path,
                fix="Ask for the last checkpoint.",
            )
        finding.warn_of_gaps(self.path)
        return finding.resolve(self.path)

    def _best_prefix(self) -> str | None:
        best, kept = self.state().best, finding.in_folder(self.best_folder)[:1]
        if best is None:
            return kept[0] if kept and self._has_lost_state() else None
        step = _step_of(kept[0]) if kept else None
        if step is not None:
            if step != best.step:
                warn_once(
                    f"{kept[0]} is of step {step:,}, but the run's best was step {best.step:,}."
                    " Training scores it again."
                )
            return kept[0]
        twin = next((p for p in finding.in_folder(self.path) if _step_of(p) == best.step), None)
        if twin:
            warn_once(f"{self.best_folder} is missing or damaged. {twin} is the same, and is used.")
        return twin

    def _warn_of_other_records(self, picked: bool) -> None:
        """`picked` is whether the validation set has chosen the checkpoint."""
        pipeline, state = self.used_config(), self.state()
        if pipeline is None:
            return
        if change := _change_in(pipeline.train_input_reader, state.training_records, quick=True):
            warn_once(f"The training records have changed since {self.path} was trained: {change}.")
        for reader in pipeline.eval_input_reader[:1] if picked else ():
            if change := _change_in(reader, state.validation_records):
                warn_once(
                    f"The validation set has changed since it picked {self.best_folder}: {change}."
                    " Scores on it cannot be compared with those of the run."
                )

    def state(self) -> RunState:
        if self._has_lost_state():
            warn_once(
                f"{self._state_path} is missing, so the run has forgotten its evaluations and any"
                " fit to a time. Training scores the best checkpoint again."
            )
        if not files.exists(self._state_path):
            return RunState()
        try:
            return RunState.from_json(files.read_bytes(self._state_path))
        except InputError:
            raise
        except (ValueError, TypeError, AttributeError) as error:
            raise InputError(
                f"The file is damaged: {error}.",
                place=self._state_path,
                fix="Delete it. The run then forgets its evaluations, but keeps its checkpoints.",
            ) from None

    def _has_lost_state(self) -> bool:
        return files.exists(self._config_path) and not files.exists(self._state_path)

    def save_state(self, state: RunState) -> None:
        state.location = _absolute(self.path)
        files.write_text(self._state_path, json.dumps(dataclasses.asdict(state)) + "\n")

    def save_pipeline(self, pipeline: TrainEvalPipelineConfig) -> None:
        """Keeps a config that works from any directory, with copies of its label maps."""
        kept = TrainEvalPipelineConfig()
        kept.CopyFrom(pipeline)
        copies: dict[str, str] = {}
        for message, field in _path_fields(kept):
            if field != "fine_tune_checkpoint" or not detectors.is_name(getattr(message, field)):
                _change(message, field, _absolute)
        # The training reader comes first, so that its map has the plain name.
        for message, field in [(kept.train_input_reader, "label_map_path"), *_path_fields(kept)]:
            path = getattr(message, field)
            if field not in _LABEL_MAP_FIELDS or not path or not files.exists(path):
                continue
            if path not in copies:
                name = f"label_map_{len(set(copies.values())) + 1}" if copies else "label_map"
                copy = _absolute(self.join("run", f"{name}.pbtxt"))
                files.write_text(copy, files.read_text(path))
                copies[path] = copies[copy] = copy
            setattr(message, field, copies[path])
        pipelines.save(kept, self._config_path)

    def follow_move(self, pipeline: TrainEvalPipelineConfig, was: str) -> None:
        """Points the paths that lead into `was` at the same files in this folder."""

        def moved(path: str) -> str:
            if was and path.startswith((was + "/", was + "\\")):
                return _absolute(self.join(*path[len(was) + 1 :].replace("\\", "/").split("/")))
            return path

        for message, field in _path_fields(pipeline):
            _change(message, field, moved)

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keeps other trainers out, until the block or the process ends. Buckets have no locks."""
        if files.is_url(self.path):
            yield
            return
        is_new = not os.path.exists(self.path)
        lock = self._acquire_lock()
        try:
            yield
        finally:
            with contextlib.suppress(OSError):  # Windows deletes the file only on release.
                os.remove(lock.lock_file)
            lock.release()
            if is_new:
                with contextlib.suppress(OSError):  # It goes only if nothing was written.
                    os.rmdir(self.path)

    def _acquire_lock(self) -> filelock.BaseFileLock:
        # A lock that is only a file would outlive a killed trainer, and keep its successor out.
        lock = filelock.FileLock(self.join(".lock"), fallback_to_soft=False)
        if os.path.isfile(lock.lock_file) and os.path.getsize(lock.lock_file):  # Ours is empty.
            problem = "This file has the name of a trainer's lock, and would be overwritten."
            raise InputOSError(problem, place=lock.lock_file, fix="Move it, or use another folder.")
        try:
            os.makedirs(self.path, exist_ok=True)
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputRuntimeError(
                "Another trainer is running in this model_dir.",
                place=self.path,
                fix="Wait for it, stop it, or use another folder.",
            ) from None
        except OSError as error:
            if error.errno in _NO_LOCKS:
                logger.warning(
                    "The file system of %s has no locks (%s), so a second trainer cannot be kept"
                    " out. Start none in this folder, or use a model_dir on a local disk.",
                    self.path,
                    os.strerror(error.errno),
                )
                return lock
            reason = "it is a file" if os.path.isfile(self.path) else error.strerror
            raise InputOSError(
                f"This cannot be the model_dir: {reason}.",
                place=self.path,
                fix="Name a folder that you can write to.",
            ) from None
        return lock


def has_locks(path: files.PathLike) -> bool:
    """Whether a run in the local `path`, which need not exist yet, could be locked."""
    wanted = pathlib.Path(files.native(path)).absolute()
    nearest = next(folder for folder in (wanted, *wanted.parents) if folder.exists())
    with tempfile.TemporaryDirectory(dir=nearest, prefix=".lock") as folder:
        try:
            with filelock.FileLock(os.path.join(folder, ".lock"), fallback_to_soft=False):
                return True
        except OSError as error:
            if error.errno in _NO_LOCKS:
                return False
            raise


def _step_of(prefix: str) -> int | None:
    try:
        return Contents(prefix).step
    except DamagedCheckpointError:
        return None


def _change_in(reader: InputReader, earlier: Records | None, quick: bool = False) -> str:
    """Empty also for records that are not at hand: a run is often used far from its data."""
    if earlier and not any(map(files.is_url, reader.tf_record_input_reader.input_path)):
        with contextlib.suppress(InputError):
            now = fingerprints.of_records(reader, quick)
            return now.change_from(earlier) if now.differs_from(earlier) else ""
    return ""


def _absolute(path: str) -> str:
    return path.rstrip("/") if files.is_url(path) else os.path.abspath(files.native(path))


def _path_fields(pipeline: TrainEvalPipelineConfig) -> list[tuple[Message, str]]:
    """The messages that name files, each with the name of that field."""
    found = {  # A list has a setting for each item, and must come once.
        (id(setting.parent), setting.field.name): (setting.parent, setting.field.name)
        for setting in schema.settings(pipeline)
        if schema.is_path(setting.field) and setting.value
    }
    return list(found.values())


def _change(message: Message, field: str, change: Callable[[str], str]) -> None:
    value = getattr(message, field)
    if isinstance(value, str):
        setattr(message, field, change(value))
    else:
        value[:] = [change(path) for path in value]
