"""Internal: the package's logger. Notes and warnings reach stderr without any set-up."""

from __future__ import annotations

import contextlib
import functools
import logging
import sys
from collections.abc import Callable

# Takes a description and a total, and yields a function to call after each item.
Progress = Callable[[str, int | None], contextlib.AbstractContextManager[Callable[[], object]]]


class _StderrHandler(logging.Handler):
    """Looks `sys.stderr` up for each line, as notebooks and progress bars replace it."""

    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno == logging.WARNING else ""
        print(prefix + self.format(record), file=sys.stderr, flush=True)


logger = logging.getLogger("object_detection")
logger.addHandler(_StderrHandler())
logger.setLevel(logging.INFO)
logger.propagate = False  # absl installs a root handler, which would print each line again.


@functools.cache
def warn_once(message: str) -> None:
    """For the state of a file that one command looks at several times."""
    logger.warning("%s", message)
