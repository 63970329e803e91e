"""What the server takes on, and how it says no. docs/serving.md lists the limits."""

from __future__ import annotations

import dataclasses

MEGA = 10**6


@dataclasses.dataclass(frozen=True)
class Limits:
    image_bytes: int = 20 * MEGA
    pixels: int = 50 * MEGA
    waiting: int = 64  # Requests that are arriving, queued or being worked on.
    json_bytes: int = 4 * MEGA  # Parsed, JSON can take thirty times its size.
    tasks: int = 1000  # In one request of Label Studio.
    transfer_seconds: float = 30  # For one body, from a client or from Label Studio.


class Refusal(Exception):
    """The client gets this status and message."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def require_bytes(count: int, limit: int) -> None:
    if count > limit:
        raise Refusal(413, f"It has more than {limit:,} bytes, which is the limit.")
