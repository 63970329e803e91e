"""Fetches the image of a task, from one Label Studio and from nowhere else."""

from __future__ import annotations

import base64
import contextlib
import http.client
import json
import re
import time
import urllib.parse

from object_detection.core.errors import InputError
from object_detection.inference.server.limits import Limits, Refusal, require_bytes

TOKEN_VARIABLE = "LABEL_STUDIO_API_KEY"

_PORTS = {"http": 80, "https": 443}
_REDIRECTS, _MAX_REDIRECTS = (301, 302, 303, 307, 308), 3
_ACCESS_SECONDS = 60  # An access token lasts five minutes.
_PUNCTUATION = "%/?&=+,;:@!$'()*"


class LabelStudioFiles:
    """Connects only to the host that it was made with, so a request chooses no more than a path.

    No message holds the token, or anything that Label Studio answered.
    """

    def __init__(self, address: str, token: str, limits: Limits) -> None:
        origin = _origin(address)
        if origin is None or re.search("[?#]", address):
            raise InputError(
                "It is not the plain address of a server.",
                place="--label_studio",
                fix=f"Write it like http://localhost:8080, and put the token in {TOKEN_VARIABLE}.",
            )
        self._token = token.strip()
        if not re.fullmatch(r"[!-~]*", self._token):
            problem = "It holds characters that no token has."
            raise InputError(problem, place=TOKEN_VARIABLE, fix="Copy it from Label Studio again.")
        self.address, self._origin, self._limits = address.rstrip("/"), origin, limits
        self._root = _quoted(urllib.parse.urlsplit(self.address).path)
        self._access = ("", 0.0)  # A token, and when to replace it.

    def read(self, named: str) -> bytes:
        """`named` is a URL, or a path on Label Studio such as /data/upload/1/a.jpg."""
        is_path = named.startswith("/") and not named.startswith("//")
        if is_path and not named.startswith(self._root + "/"):
            named = self._root + named
        url = self.address + named.removeprefix(self._root) if is_path else named
        for _ in range(_MAX_REDIRECTS + 1):
            target = self._target(url)
            status, location, content = self._exchange(target, self._authorization())
            if status == 200:
                return content
            if status not in _REDIRECTS:
                hint = f" Check {TOKEN_VARIABLE}." if status in (401, 403) else ""
                raise Refusal(502, f"Label Studio answers {status} for the image.{hint}")
            try:
                url = urllib.parse.urljoin(url, location)
            except ValueError:
                raise Refusal(502, "Label Studio redirects to no valid address.") from None
        raise Refusal(502, f"Label Studio keeps redirecting. Check {TOKEN_VARIABLE}.")

    def _target(self, url: str) -> str:
        """The path and query of a URL that is below the address."""
        if _origin(url) == self._origin:
            parts = urllib.parse.urlsplit(url)
            path, query = _quoted(parts.path), _quoted(parts.query)
            steps = re.split(r"[/\\;]", urllib.parse.unquote(urllib.parse.unquote(path)))
            if path.startswith(self._root + "/") and ".." not in steps:
                return f"{path}?{query}" if query else path
        raise Refusal(403, f"Images are read only from {self.address}, and this one is elsewhere.")

    def _authorization(self) -> dict[str, str]:
        """A personal access token is traded for a short-lived one. A legacy token is no JWT."""
        if not self._token:
            return {}
        kind = _jwt_kind(self._token)
        if kind != "refresh":
            return {"Authorization": f"{'Token' if kind is None else 'Bearer'} {self._token}"}
        if time.monotonic() >= self._access[1]:
            self._access = (self._access_token(), time.monotonic() + _ACCESS_SECONDS)
        return {"Authorization": f"Bearer {self._access[0]}"}

    def _access_token(self) -> str:
        status, _, content = self._exchange(
            self._root + "/api/token/refresh/",
            {"Content-Type": "application/json"},
            json.dumps({"refresh": self._token}).encode(),
        )
        with contextlib.suppress(ValueError, LookupError, TypeError):
            if re.fullmatch(r"[!-~]+", access := json.loads(content)["access"]):
                return access
        raise Refusal(502, f"Label Studio does not take the token in {TOKEN_VARIABLE} ({status}).")

    def _exchange(
        self, target: str, headers: dict[str, str], body: bytes | None = None
    ) -> tuple[int, str, bytes]:
        """The status, the Location header, and the body of a 200."""
        (scheme, host, port), seconds = self._origin, self._limits.transfer_seconds
        connect = http.client.HTTPSConnection if scheme == "https" else http.client.HTTPConnection
        deadline, content = time.monotonic() + seconds, bytearray()
        try:
            with contextlib.closing(connect(host, port, timeout=seconds)) as connection:
                connection.request("GET" if body is None else "POST", target, body, headers)
                with connection.getresponse() as response:
                    while response.status == 200 and (chunk := response.read1(2**16)):
                        content += chunk
                        require_bytes(len(content), self._limits.image_bytes)
                        if time.monotonic() > deadline:
                            raise TimeoutError
                    return response.status, response.getheader("Location", ""), bytes(content)
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = getattr(error, "strerror", None) or type(error).__name__
            raise Refusal(502, f"{self.address} cannot be read: {reason}.") from None


def _origin(url: str) -> tuple[str, str, int] | None:
    """None for anything but HTTP without a user name."""
    with contextlib.suppress(ValueError):
        parts = urllib.parse.urlsplit(url)
        if parts.scheme in _PORTS and parts.hostname and "@" not in parts.netloc:
            port = _PORTS[parts.scheme] if parts.port is None else parts.port
            return parts.scheme, parts.hostname, port
    return None


def _quoted(text: str) -> str:
    return urllib.parse.quote(text, safe=_PUNCTUATION, errors="replace")


def _jwt_kind(token: str) -> str | None:
    with contextlib.suppress(ValueError, AttributeError):
        _, claims, _ = token.split(".")
        return json.loads(base64.urlsafe_b64decode(claims + "==")).get("token_type", "")
    return None
