"""How commands print: results on stdout, as tables or JSON lines, and progress on stderr."""

from __future__ import annotations

import contextlib
import contextvars
import json
import math
import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TextIO

from rich.cells import cell_len

_SECONDS_BETWEEN_PLAIN_LINES = 10

_json_stream: contextvars.ContextVar[TextIO] = contextvars.ContextVar("json_stream")


@contextlib.contextmanager
def json_only() -> Iterator[None]:
    """Keeps stdout for `print_json`. Whatever else is printed goes to stderr."""
    token = _json_stream.set(sys.stdout)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        _json_stream.reset(token)


def print_json(result: Mapping[str, object]) -> None:
    """Prints one line of strict JSON, with null for NaN and infinity."""
    print(json.dumps(_plain(result)), file=_json_stream.get(sys.stdout), flush=True)


def _plain(value: object) -> object:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return str(value) if isinstance(value, (os.PathLike, Exception)) else value


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]], align: str = "") -> None:
    """Prints one uncut line a row. `align` has `<` or `>` for each column; the default is `<`."""
    lines = [[str(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = []
        for cell, width, side in zip(line, widths, align.ljust(len(widths), "<"), strict=True):
            gap = " " * (width - cell_len(cell))
            cells.append(gap + cell if side == ">" else cell + gap)
        print("  ".join(cells).rstrip())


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
