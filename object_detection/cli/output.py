"""How commands print: results on stdout, as tables or JSON lines, and progress on stderr."""

from __future__ import annotations

import contextlib
import contextvars
import json
import math
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import TextIO

from rich.cells import cell_len

from object_detection.core.progress import progress

__all__ = ["json_only", "print_json", "print_table", "progress"]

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
