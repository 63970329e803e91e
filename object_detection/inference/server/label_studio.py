"""The endpoints that Label Studio calls on an ML backend. Each returns the JSON of its answer."""

from __future__ import annotations

import contextlib
import os
import time
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from object_detection.core import wording
from object_detection.core.log import logger
from object_detection.inference.server import bodies, label_studio_form
from object_detection.inference.server.label_studio_files import LabelStudioFiles
from object_detection.inference.server.label_studio_form import Form
from object_detection.inference.server.limits import Refusal
from object_detection.inference.server.service import Service

_UNNAMED_KEY = "$undefined$"  # Of a file that was uploaded before the project had a config.


def version_of(model: str, checkpoint: str | None) -> str:
    """Label Studio asks once a task and version, so it must change when a run is trained again."""
    words = [os.path.basename(os.path.abspath(model)), os.path.basename(checkpoint or "")]
    with contextlib.suppress(OSError):  # A published model has only its name.
        inside = [entry.path for entry in os.scandir(model)] if os.path.isdir(model) else []
        changed = max(map(os.path.getmtime, inside or [model]))
        words.append(time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(changed)))
    return " ".join(filter(None, words))


class Backend:
    def __init__(self, service: Service, files: LabelStudioFiles | None, version: str) -> None:
        self._service, self._files, self._version = service, files, version
        self._class_names = list(dict.fromkeys(service.model.class_names.values()))
        self._unlabelled: list[str] = []

    async def setup(self, request: Request) -> dict[str, Any]:
        """The request's `hostname` and `access_token` are not used: anyone could send them."""
        with self._service.place_in_queue():
            message = await self._json_object(request)
            form = await self._form(message.get("schema"))
        unlabelled = [name for name in self._class_names if name not in form.labels]
        if unlabelled and unlabelled != self._unlabelled:  # It is called before each prediction.
            logger.warning("The project has no label for: %s.", wording.listed(unlabelled))
        self._unlabelled = unlabelled
        return {"model_version": self._version}

    async def predict(self, request: Request) -> dict[str, Any]:
        """A task that fails gets an empty list, which Label Studio stores as no prediction."""
        results: list[object] = []
        failures: dict[int, tuple[int, str]] = {}
        with self._service.place_in_queue():
            message = await self._json_object(request)
            form, tasks = await self._form(message.get("label_config")), message.get("tasks")
            if not isinstance(tasks, list):
                raise Refusal(400, "`tasks` is not a list.")
            if len(tasks) > (limit := self._service.limits.tasks):
                raise Refusal(413, f"There are more than {limit:,} tasks, which is the limit.")
            for index, task in enumerate(tasks):
                if await request.is_disconnected():
                    raise Refusal(408, "Label Studio has stopped waiting. Send fewer tasks.")
                try:
                    results.append(await self._prediction(task, form))
                except Refusal as refusal:
                    results.append([])
                    failures[index] = (refusal.status, str(refusal))
        if failures:
            status, first = next(iter(failures.values()))
            if len(failures) == len(tasks):
                raise Refusal(status, first)
            logger.warning("%d of %d tasks failed. The first: %s", len(failures), len(tasks), first)
        errors = [{"index": index, "error": text} for index, (_, text) in failures.items()]
        return {"results": results, "model_version": self._version, "errors": errors}

    async def webhook(self, request: Request) -> dict[str, Any]:
        """Label Studio reports each annotation here, for backends that learn from them."""
        return {"status": "ok", "result": "This backend does not train."}

    async def versions(self, request: Request) -> dict[str, Any]:
        return {"versions": [self._version]}

    async def _json_object(self, request: Request) -> dict[str, Any]:
        # Else any page that the user visits could have files fetched with the token.
        if "origin" in request.headers:
            raise Refusal(403, "This endpoint is for Label Studio's server, not for web pages.")
        return await bodies.read_object(request, self._service.limits)

    async def _form(self, config: object) -> Form:
        return await run_in_threadpool(label_studio_form.parse, config, self._class_names)

    async def _prediction(self, task: object, form: Form) -> dict[str, object]:
        data = task.get("data") if isinstance(task, dict) else None
        named = data.get(form.key, data.get(_UNNAMED_KEY)) if isinstance(data, dict) else None
        if not isinstance(named, str):
            raise Refusal(400, "The task's data lacks the image that the labelling config names.")
        if self._files is None:
            raise Refusal(403, "The server reads no images unless it starts with --label_studio.")
        content = await run_in_threadpool(self._files.read, named)
        prediction = await self._service.detect(content, form.prediction)
        return prediction | {"model_version": self._version}
