"""Shows the progress of long work on stderr."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator

_SECONDS_BETWEEN_PLAIN_LINES = 10


@contextlib.contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yields `advance(amount=1)`. A terminal gets a bar with the time left; a log gets lines."""
    if not sys.stderr.isatty():
        yield _PlainProgress(description, total).advance
        return
    import rich.console
    import rich.progress

    with rich.progress.Progress(
        rich.progress.TextColumn("{task.description}", markup=False),
        rich.progress.BarColumn(),
        rich.progress.MofNCompleteColumn(),
        rich.progress.TimeRemainingColumn(),
        console=rich.console.Console(stderr=True),
        redirect_stdout=False,
        transient=True,
    ) as bar:
        task = bar.add_task(description, total=total)
        yield lambda amount=1: bar.advance(task, amount)


class _PlainProgress:
    def __init__(self, description: str, total: int | None) -> None:
        self._description, self._total, self._done = description, total, 0
        self._started = self._last_line = time.monotonic()

    def advance(self, amount: int = 1) -> None:
        self._done += amount
        now = time.monotonic()
        if now - self._last_line < _SECONDS_BETWEEN_PLAIN_LINES:
            return
        self._last_line = now
        line = f"{self._description}: {self._done:,}"
        if self._total and self._done:
            seconds_left = (now - self._started) * max(self._total / self._done - 1, 0)
            line += f" of {self._total:,}, about {seconds_left:.0f} s left"
        print(line, file=sys.stderr, flush=True)
