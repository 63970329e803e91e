"""Work on several items at once, in threads: decoders and runtimes let go of Python's lock."""

from __future__ import annotations

import collections
import os
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_STREAMS = 4  # Each holds a copy of the model.
_END: Any = object()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def streams() -> int:
    """How many images a model works on at once."""
    return min(cores(), _MOST_STREAMS)


def ordered_map(
    function: Callable[[_Item], _Result], items: Iterable[_Item], workers: int
) -> Generator[_Result, None, None]:
    """`map`, a few items ahead. A further thread reads `items`, until the result is closed.

    Unlike `Executor.map`, it takes an endless stream, and yields without waiting for later items.
    """
    iterator = iter(items)
    reader, pool = ThreadPoolExecutor(1), ThreadPoolExecutor(workers)

    def finish(read: Future[_Item]) -> _Result:
        item = read.result()
        return _END if item is _END else function(item)

    def start() -> Future[_Result]:
        return pool.submit(finish, reader.submit(lambda: next(iterator, _END)))

    try:
        pending = collections.deque(start() for _ in range(workers + 1))
        while (result := pending.popleft().result()) is not _END:
            pending.append(start())
            yield result
    finally:
        reader.shutdown(cancel_futures=True)
        pool.shutdown(cancel_futures=True)
