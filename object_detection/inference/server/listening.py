"""The socket, and uvicorn on it."""

from __future__ import annotations

import contextlib
import ipaddress
import os
import socket

import uvicorn
from starlette.types import ASGIApp

from object_detection.core.errors import InputError

_GRACE_SECONDS = 10  # For the requests under way at a stop.


def bound(host: str, port: int) -> socket.socket:
    """It does not listen yet, so clients are refused and not kept waiting while a model loads."""
    try:
        with contextlib.ExitStack() as on_failure:
            choices = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
            # `localhost` may be ::1 too. Without the protocol, asyncio leaves Nagle's delay on.
            family, kind, protocol, _, address = min(choices, key=lambda c: c[0] != socket.AF_INET)
            listener = on_failure.enter_context(socket.socket(family, kind, protocol))
            if os.name == "posix":  # On Windows it would share a port that is in use.
                listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind(address)
            on_failure.pop_all()
            return listener
    except (OSError, UnicodeError) as error:
        raise InputError(
            f"The server cannot listen there: {getattr(error, 'strerror', None) or error}.",
            place=f"{host}:{port}",
            fix="Choose another --port, or a --host that is an address of this machine.",
        ) from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def is_private(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def server_of(app: ASGIApp) -> uvicorn.Server:
    """Its `run([listener])` returns after a signal, or once `should_exit` is set."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    return uvicorn.Server(config)
