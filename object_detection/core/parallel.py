"""Work on several items at once, in threads: decoders and runtimes let go of Python's lock."""

from __future__ import annotations

import atexit
import os
import queue
import threading
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from typing import Generic, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MOST_STREAMS = 4  # Each holds a copy of the model.


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def streams() -> int:
    """How many images a model works on at once."""
    return min(cores(), _MOST_STREAMS)


def ordered_map(
    function: Callable[[_Item], _Result],
    items: Iterable[_Item],
    workers: int,
    *,
    goes_alone: Callable[[_Item], bool] = lambda item: False,
    patience: float | None = None,
) -> Generator[_Result, None, None]:
    """`map`, a few items ahead. A further thread reads `items`, until the result is closed.

    Nothing is worked on beside an item that `goes_alone`. Closing waits `patience` seconds for a
    source that has stalled. Unlike `Executor.map`, this takes an endless stream, and goes on after
    the main thread has ended.
    """
    crew = _Crew(function, items, workers, goes_alone)
    # A thread that is still in a runtime's code when Python ends can crash the process.
    atexit.register(stop := lambda: crew.stop(patience))
    try:
        yield from crew.results()
    finally:
        atexit.unregister(stop)
        stop()


class _Crew(Generic[_Item, _Result]):
    def __init__(
        self,
        function: Callable[[_Item], _Result],
        items: Iterable[_Item],
        workers: int,
        goes_alone: Callable[[_Item], bool],
    ) -> None:
        self._function, self._items, self._goes_alone = function, items, goes_alone
        self._places, self._is_stopped = workers + 1, False
        self._room = threading.Semaphore(self._places)
        self._tasks = queue.SimpleQueue[tuple[Future[_Result], _Item] | None]()
        self._in_order = queue.SimpleQueue[tuple[Future[_Result], int] | None]()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._workers = [threading.Thread(target=self._work, daemon=True) for _ in range(workers)]

    def results(self) -> Generator[_Result, None, None]:
        for thread in (*self._workers, self._reader):
            thread.start()
        for future, places in iter(self._in_order.get, None):
            result = future.result()
            self._room.release(places)
            yield result

    def stop(self, patience: float | None) -> None:
        if self._is_stopped:
            return
        self._is_stopped = True
        self._in_order.put(None)
        self._room.release(2 * self._places)
        for _ in self._workers:
            self._tasks.put(None)
        for thread in (*self._workers, self._reader):
            if thread.is_alive() and thread is not threading.current_thread():
                thread.join(patience if thread is self._reader else None)

    def _read(self) -> None:
        try:
            self._room.acquire()
            for item in self._items:
                places = self._places if self._goes_alone(item) else 1
                for _ in range(places - 1):
                    self._room.acquire()
                self._tasks.put((future := Future[_Result](), item))
                self._in_order.put((future, places))
                self._room.acquire()
                if self._is_stopped:
                    break
        except BaseException as error:
            (future := Future()).set_exception(error)
            self._in_order.put((future, 1))
        self._in_order.put(None)

    def _work(self) -> None:
        for future, item in iter(self._tasks.get, None):
            try:
                if self._is_stopped:
                    future.cancel()
                else:
                    future.set_result(self._function(item))
            except BaseException as error:
                future.set_exception(error)
