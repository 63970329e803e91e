"""Drives a headless Chromium by its DevTools protocol, over a pipe. Only loopback resolves."""

import base64
import contextlib
import json
import os
import select
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PATIENCE_SECONDS = 120
FLAGS = (
    "--headless",
    "--no-sandbox",  # Containers run it as root.
    "--disable-gpu",
    "--no-first-run",
    "--no-proxy-server",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--remote-debugging-pipe",
    "--window-size=1100,800",
)


class Tab:
    def __init__(self, browser: subprocess.Popen) -> None:
        self.events: list[dict[str, Any]] = []
        self._browser, self._unread, self._count, self._session = browser, b"", 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self._session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")
        self.call(
            "Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True, flatten=True
        )

    def call(self, method: str, **params: Any) -> dict[str, Any]:
        number = self._send(method, params, self._session)
        while (message := self._receive()).get("id") != number:
            pass
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def open(self, url: str) -> None:
        self.events.clear()
        self.call("Page.navigate", url=url)
        while not self.seen("Page.loadEventFired"):
            self._receive()

    def run(self, expression: str) -> Any:
        """Its value, or that of the promise that it gives."""
        done = self.call(
            "Runtime.evaluate", expression=expression, awaitPromise=True, returnByValue=True
        )
        if "exceptionDetails" in done:
            raise RuntimeError(f"{expression[:200]}: {done['result']}")
        return done["result"].get("value")

    def seen(self, method: str) -> list[dict[str, Any]]:
        """Since the page was opened, in it and in its workers."""
        return [event["params"] for event in self.events if event["method"] == method]

    def save_picture(self, path: Path) -> None:
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))

    def _send(self, method: str, params: dict[str, Any], session: dict[str, str]) -> int:
        self._count += 1
        message = {"id": self._count, "method": method, "params": params, **session}
        self._browser.stdin.write(json.dumps(message).encode() + b"\0")
        self._browser.stdin.flush()
        return self._count

    def _receive(self) -> dict[str, Any]:
        pipe = self._browser.stdout.fileno()
        while b"\0" not in self._unread:
            is_ready = select.select([pipe], [], [], PATIENCE_SECONDS)[0]
            if not (is_ready and (chunk := os.read(pipe, 2**20))):
                raise RuntimeError("Chromium does not answer.")
            self._unread += chunk
        text, _, self._unread = self._unread.partition(b"\0")
        if "method" in (message := json.loads(text)):
            self.events.append(message)
            if message["params"].get("waitingForDebugger"):  # A new worker.
                worker = {"sessionId": message["params"]["sessionId"]}
                for method in ("Network.enable", "Runtime.runIfWaitingForDebugger"):
                    self._send(method, {}, worker)
        return message


@contextlib.contextmanager
def tab(*flags: str) -> Iterator[Tab]:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # Chromium reads the protocol from descriptor 3, and writes it to 4.
        command = ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1', "sh"]
        command += [*FLAGS, f"--user-data-dir={profile}", *flags]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
            try:
                yield Tab(browser)
            finally:
                browser.terminate()
