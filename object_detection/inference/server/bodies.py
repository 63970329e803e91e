"""Reads the bodies of requests, within limits."""

from __future__ import annotations

import asyncio
import contextlib
import json
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from object_detection.inference.server.limits import Limits, Refusal, require_bytes

_LINGER_SECONDS = 5


async def read(request: Request, max_bytes: int, seconds: float) -> bytes:
    require_bytes(int(request.headers.get("content-length", 0)), max_bytes)

    async def gathered() -> bytes:
        body = bytearray()
        async for chunk in request.stream():  # A body in chunks announces no length.
            body += chunk
            require_bytes(len(body), max_bytes)
        return bytes(body)

    try:
        return await asyncio.wait_for(gathered(), seconds)
    except asyncio.TimeoutError:
        raise Refusal(408, f"The body did not arrive within {seconds:g} seconds.") from None
    except ClientDisconnect:
        raise Refusal(400, "The body was cut off.") from None


async def read_object(request: Request, limits: Limits) -> dict[str, Any]:
    body = await read(request, limits.json_bytes, limits.transfer_seconds)
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(body), dict):
            return parsed
    raise Refusal(400, "The body is not a JSON object.")


class Lingering:
    """Sends an early answer at once, and then discards the rest of the request for a while.

    Most clients read nothing until they have sent all, and would only see a broken connection.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        has_more = scope.get("method") == "POST"

        async def receiving() -> Message:
            nonlocal has_more
            message = await receive()
            has_more = message.get("more_body", False)
            return message

        async def discard() -> None:
            while has_more:
                await receiving()

        async def sending(message: Message) -> None:
            if has_more and message["type"] == "http.response.body":
                await send({**message, "more_body": True})
                with contextlib.suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(discard(), _LINGER_SECONDS)
                message = {**message, "body": b""}
            await send(message)

        await self._app(scope, receiving, sending)
