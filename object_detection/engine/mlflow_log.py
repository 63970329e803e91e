"""Logs a run to the MLflow server or store that `MLFLOW_TRACKING_URI` names."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import math
import os
import re
import time
from collections.abc import Iterable, Iterator, Mapping

from object_detection.config import schema
from object_detection.core import files
from object_detection.core.log import logger
from object_detection.engine.run_folder import RunFolder

_ADDRESS = "MLFLOW_TRACKING_URI"
# Left alone, the client tries a dead server for minutes, and reports its use to its makers.
_CLIENT_DEFAULTS = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
_LONGEST_NAME = 250
_SECONDS_BETWEEN_TRIES = 300


class MlflowLog:
    """It starts with the first figures. No fault of MLflow's stops training."""

    def __init__(self, folder: RunFolder) -> None:
        self._folder, self._run_id = folder, ""
        self._is_wanted = bool(os.environ.get(_ADDRESS))
        self._unsent: list[tuple[str, float, int, int]] = []
        self._next_try = 0.0
        if self._is_wanted and not importlib.util.find_spec("mlflow"):
            self._is_wanted = False
            logger.warning(
                '%s is set, but nothing is logged there without `pip install ".[mlflow]"`.',
                _ADDRESS,
            )

    def add(self, step: int, figures: Mapping[str, float]) -> None:
        if not self._is_wanted:
            return
        now = round(time.time() * 1000)
        finite = {tag: value for tag, value in figures.items() if math.isfinite(value)}
        self._unsent += [(_name(tag), float(value), now, step) for tag, value in finite.items()]
        if time.monotonic() >= self._next_try:
            with self._forgiving():
                self._send()

    def close(self, status: str, artifacts: Iterable[str] = ()) -> None:
        """`status` is MLflow's: FINISHED, FAILED or KILLED."""
        if self._run_id or self._unsent:
            with self._forgiving():
                self._send()
        for path in artifacts if self._run_id else ():
            with self._forgiving(os.path.basename(path)):
                if not files.is_url(path):
                    self._client.log_artifact(self._run_id, path)
        if self._run_id:
            with self._forgiving("the end"):
                self._client.set_terminated(self._run_id, status)

    def _send(self) -> None:
        if not self._run_id:
            self._start()
        from mlflow.entities import Metric

        self._client.log_batch(self._run_id, [Metric(*row) for row in self._unsent])
        self._unsent.clear()

    def _start(self) -> None:
        """A run that resumes goes on in the MLflow run that it had."""
        for name, value in _CLIENT_DEFAULTS.items():
            os.environ.setdefault(name, value)
        import mlflow
        from mlflow.entities import Param

        self._client = client = mlflow.MlflowClient()
        note = self._folder.join("run", "mlflow.json")
        pipeline = self._folder.pipeline()
        with contextlib.suppress(ValueError, LookupError, TypeError, mlflow.MlflowException):
            stored = json.loads(files.read_bytes(note))
            if stored["seed"] == pipeline.train_config.seed:
                client.update_run(stored["run_id"], "RUNNING")
                self._run_id = stored["run_id"]
                return
        name = os.path.basename(os.path.abspath(self._folder.path))
        run_id = client.create_run(self._experiment(), run_name=name).info.run_id
        settings = schema.values_by_path(pipeline).items()
        client.log_batch(run_id, params=[Param(_name(path), text) for path, text in settings])
        files.write_text(note, json.dumps({"run_id": run_id, "seed": pipeline.train_config.seed}))
        self._run_id = run_id
        logger.info("Logging to MLflow, as run %s.", run_id)

    def _experiment(self) -> str:
        if known := os.environ.get("MLFLOW_EXPERIMENT_ID"):
            return known
        name = os.environ.get("MLFLOW_EXPERIMENT_NAME") or "object_detection"
        found = self._client.get_experiment_by_name(name)
        return found.experiment_id if found else self._client.create_experiment(name)

    @contextlib.contextmanager
    def _forgiving(self, what: str = "the latest figures") -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Each kind of store has errors of its own.
            self._next_try = time.monotonic() + _SECONDS_BETWEEN_TRIES
            reason = re.sub(r"://[^/@\s]*@", "://", str(error))[:300]  # Without a password.
            logger.warning("MLflow has not got %s of this run: %s", what, reason)


def _name(tag: str) -> str:
    """In the letters that MLflow allows."""
    plain = re.sub(r"[^\w\-. /]", "_", re.sub(r"[()\]]", "", tag.replace("@", "_at_")))
    return re.sub(r"/[./]*(?=/|$)", "_", plain)[:_LONGEST_NAME]
