"""A run's folder: its checkpoints, and under `run/` all that is needed to use them."""

from __future__ import annotations

import contextlib
import dataclasses
import json
import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import filelock

from object_detection.checkpoints import finding
from object_detection.config import files, schema
from object_detection.config import pipeline as pipelines
from object_detection.core.errors import InputError, InputOSError, InputRuntimeError
from object_detection.core.log import logger
from object_detection.protos.pipeline_pb2 import TrainEvalPipelineConfig

_LABEL_MAP_FIELDS = ("label_map_path", "keypoint_label_map_path")


class Evaluation(NamedTuple):
    """The value of the metric that picks the best checkpoint, at one step."""

    step: int
    value: float


class Fit(NamedTuple):
    """How a schedule of `configured_steps` was fitted to a time."""

    minutes: float
    configured_steps: int
    steps: int


@dataclasses.dataclass
class RunState:
    """What a run remembers beside its checkpoints, in `run/state.json`."""

    location: str = ""  # Where the folder was, so that paths into it can follow a move.
    seed: int | None = None
    fine_tune_checkpoint: str | None = None  # As the config had it at step 0.
    fit: Fit | None = None
    metric: str = ""
    evaluations: list[Evaluation] = dataclasses.field(default_factory=list)
    best: Evaluation | None = None
    last_metrics: dict[str, float] = dataclasses.field(default_factory=dict)
    finished_step: int | None = None

    @classmethod
    def from_json(cls, text: bytes) -> RunState:
        known = {field.name for field in dataclasses.fields(cls)}
        state = cls(**{key: value for key, value in json.loads(text).items() if key in known})
        state.fit = state.fit and Fit(*state.fit)
        state.best = state.best and Evaluation(*state.best)
        state.evaluations = [Evaluation(*entry) for entry in state.evaluations]
        return state


class RunFolder:
    def __init__(self, path: files.PathLike) -> None:
        self.path = files.native(path)
        self.best_folder = self.join("best")
        self._config_path = self.join("run", "pipeline.config")
        self._state_path = self.join("run", "state.json")
        self._keypoints = self.join("keypoint_label_map.pbtxt")  # Of an export.

    def join(self, *names: str) -> str:
        return (
            "/".join([self.path.rstrip("/"), *names])
            if files.is_url(self.path)
            else os.path.join(self.path, *names)
        )

    def pipeline(self) -> TrainEvalPipelineConfig:
        """The config as the run used it, or else the user's own `pipeline.config`."""
        if files.exists(self._config_path):
            pipeline = pipelines.load(self._config_path)
            self.follow_move(pipeline, self.state().location)
            return pipeline
        if files.exists(self.join("pipeline.config")):
            pipeline = pipelines.load(self.join("pipeline.config"))
            if pipeline.model.center_net.keypoint_estimation_task and files.exists(self._keypoints):
                pipeline.model.center_net.keypoint_label_map_path = self._keypoints
            return pipeline
        if not files.exists(self.path):
            raise files.missing(self.path)
        raise InputOSError(
            "There is neither run/pipeline.config nor pipeline.config in it.",
            place=self.path,
            fix="Give a run's model_dir, or copy the config that it was trained with into it.",
        )

    def checkpoint(self, choice: files.PathLike | None = None) -> str:
        """The prefix for "best", "last" or a path. By default the best, or else the last."""
        if choice is None:
            choice = "best" if self.best() else "last"
        if choice == "best" and not self.best():
            raise InputOSError(
                "This run has no best checkpoint, as it was not evaluated while it trained.",
                place=self.path,
                fix="Ask for the last checkpoint.",
            )
        named = {"best": self.best_folder, "last": self.path}
        return finding.resolve(named.get(os.fspath(choice)) or files.native(choice))

    def best(self) -> Evaluation | None:
        return self.state().best if finding.in_folder(self.best_folder) else None

    def finished_step(self) -> int | None:
        """The step at which training ended as planned, unless it has started again since."""
        return self.state().finished_step

    def state(self) -> RunState:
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

    def save_state(self, state: RunState) -> None:
        state.location = _absolute(self.path)
        files.write_text(self._state_path, json.dumps(dataclasses.asdict(state)) + "\n")

    def save_pipeline(self, pipeline: TrainEvalPipelineConfig) -> None:
        """Keeps a config that works from any directory, with copies of its label maps."""
        kept = TrainEvalPipelineConfig()
        kept.CopyFrom(pipeline)
        copies: dict[str, str] = {}
        for message, field in _path_fields(kept):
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
        lock = filelock.FileLock(self.join(".lock"))
        try:
            os.makedirs(self.path, exist_ok=True)
            lock.acquire(blocking=False)
        except filelock.Timeout:
            raise InputRuntimeError(
                "Another trainer is running in this model_dir.",
                place=self.path,
                fix="Wait for it, stop it, or use another folder.",
            ) from None
        except NotImplementedError:
            logger.warning("%s has no file locks: start no second trainer in it.", self.path)
        except OSError as error:
            reason = "it is a file" if os.path.isfile(self.path) else error.strerror
            raise InputOSError(
                f"This cannot be the model_dir: {reason}.",
                place=self.path,
                fix="Name a folder that you can write to.",
            ) from None
        return lock


def _absolute(path: str) -> str:
    return path.rstrip("/") if files.is_url(path) else os.path.abspath(files.native(path))


def _path_fields(pipeline: TrainEvalPipelineConfig) -> list[tuple[Any, str]]:
    """The messages that name files, each with the name of that field."""
    found = {  # A list has a setting for each item, and must come once.
        (id(setting.parent), setting.field.name): (setting.parent, setting.field.name)
        for setting in schema.settings(pipeline)
        if schema.is_path(setting.field) and setting.value
    }
    return list(found.values())


def _change(message: Any, field: str, change: Callable[[str], str]) -> None:
    value = getattr(message, field)
    if isinstance(value, str):
        setattr(message, field, change(value))
    else:
        value[:] = [change(path) for path in value]
