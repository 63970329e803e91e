"""Holds SIGTERM and Ctrl-C back until the work that they would lose is saved."""

from __future__ import annotations

import signal
import threading
from collections.abc import Callable
from types import FrameType


class Signals:
    """Between `hold` and `release`, the first signal is only noted. A second acts at once."""

    def __init__(self) -> None:
        self.received: signal.Signals | None = None
        self._handlers: dict[signal.Signals, Callable[..., object] | int | None] = {}

    def hold(self) -> None:
        # Only the main thread may handle signals.
        if self._handlers or threading.current_thread() is not threading.main_thread():
            return
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) not in (signal.SIG_IGN, None):
                self._handlers[number] = signal.signal(number, self._note)

    def release(self) -> None:
        """Puts the earlier handlers back."""
        while self._handlers:
            signal.signal(*self._handlers.popitem())

    def deliver(self) -> None:
        """Lets the noted signal do what it would have done, which is usually to end the program."""
        self.release()
        if self.received is not None:
            signal.raise_signal(self.received)

    def _note(self, number: int, _frame: FrameType | None) -> None:
        is_second = self.received is not None
        self.received = signal.Signals(number)
        # Schedulers and shells may send SIGTERM to a process and again to its group.
        if is_second and number == signal.SIGINT:
            self.deliver()
