"""The server's routes."""

from __future__ import annotations

import json
from collections.abc import Awaitable, Callable
from typing import Any

from starlette.applications import Starlette
from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from object_detection.core.errors import InputError
from object_detection.core.log import logger
from object_detection.inference import Result, detecting, page, results
from object_detection.inference.server import bodies
from object_detection.inference.server.label_studio import Backend
from object_detection.inference.server.limits import Refusal
from object_detection.inference.server.service import Service

_PARAMETERS = ("threshold", "class", "file_name")
_SEND_A_FILE = "Send the image file itself as the body, as `curl --data-binary @photo.jpg` does."
_MEDIA_TYPES = {
    "html": "text/html",
    "css": "text/css",
    "js": "text/javascript",
    "json": "application/json",
}


def create(service: Service, backend: Backend) -> Starlette:
    async def health(request: Request) -> dict[str, Any]:
        return {"status": "UP", "waiting": service.waiting}

    shown = page.files("on_server.js", service.model.class_names, service.threshold)
    routes = [
        _route("POST", "/detect", lambda request: _detect(service, request)),
        _route("GET", "/health", health),
        _route("POST", "/setup", backend.setup, logs=True),
        _route("POST", "/predict", backend.predict, logs=True),
        _route("POST", "/webhook", backend.webhook),
        _route("GET", "/versions", backend.versions),
        *(_file_route(name, content) for name, content in shown.items()),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(bodies.Lingering)],
        exception_handlers={HTTPException: _no_such_route},
    )


async def _detect(service: Service, request: Request) -> dict[str, Any]:
    options, limits = _options(service, request.query_params), service.limits
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise Refusal(415, f"This is a form. {_SEND_A_FILE}")
    place = {"image_id": 1, "file_name": request.query_params.get("file_name", "")}

    def answer(result: Result) -> dict[str, Any]:
        height, width = result.image.shape[:2]
        entries = [place | entry for entry in result.to_coco()]
        return {"detections": entries, "width": width, "height": height}

    with service.place_in_queue():
        content = await bodies.read(request, limits.image_bytes, limits.transfer_seconds)
        if not content:
            raise Refusal(400, f"The body is empty. {_SEND_A_FILE}")
        return await service.detect(content, answer, **options)


def _options(service: Service, query: QueryParams) -> dict[str, Any]:
    """Keywords of `Model.detect`."""
    if unknown := [name for name in query if name not in _PARAMETERS]:
        raise Refusal(400, f"There is no parameter {unknown[0]!r}, only {', '.join(_PARAMETERS)}.")
    options: dict[str, Any] = {}
    try:
        if "class" in query:
            names = service.model.class_names
            options["classes"] = results.class_ids_of(query.getlist("class"), names)
    except InputError as error:
        raise Refusal(400, f"{error.problem} {error.fix}") from None
    try:
        if "threshold" in query:
            options["threshold"] = detecting.score_of(service.model, float(query["threshold"]))
    except ValueError:
        raise Refusal(400, "`threshold` is not a score in 0..1.") from None
    return options


def _route(
    method: str, path: str, answer: Callable[[Request], Awaitable[object]], logs: bool = False
) -> Route:
    """`logs` is for Label Studio's endpoints, as it shows its user no more than the status."""

    async def endpoint(request: Request) -> Response:
        try:
            return _json(await answer(request))
        except Refusal as refusal:
            if logs:
                logger.warning("%s: %s", path, refusal)
            return _json({"error": str(refusal)}, refusal.status)

    return Route(path, endpoint, methods=[method])


def _file_route(name: str, content: bytes) -> Route:
    async def endpoint(request: Request) -> Response:
        headers = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
        return Response(content, 200, headers, _MEDIA_TYPES[name.rpartition(".")[2]])

    return Route("/" + name.removesuffix("index.html"), endpoint)


async def _no_such_route(request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    response = _json({"error": f"{error.detail}. POST an image to /detect."}, error.status_code)
    response.headers.update(error.headers or {})
    return response


def _json(content: object, status: int = 200) -> Response:
    headers = {"Retry-After": "1"} if status == 503 else None
    return Response(json.dumps(content), status, headers, "application/json")
