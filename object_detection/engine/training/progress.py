"""Running averages of a run, and their display: a bar on a terminal, and lines elsewhere."""

from __future__ import annotations

import contextlib
import datetime
import statistics
import sys
import time
from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import rich.console
import rich.live
import rich.progress_bar
import rich.table
import rich.text

from object_detection.core.log import logger

_STEPS_AVERAGED = 50
_SECONDS_BETWEEN_REDRAWS = 0.25
_SECONDS_BETWEEN_LINES = 15


class Timing(NamedTuple):
    seconds: float
    waiting: float  # The part of `seconds` that went to waiting for input.


class Meter:
    """Averages over the latest steps."""

    def __init__(self, batch_size: int) -> None:
        self._batch_size = batch_size
        self._losses: deque[Mapping[str, float]] = deque(maxlen=_STEPS_AVERAGED)
        self._timings: deque[Timing] = deque(maxlen=_STEPS_AVERAGED)
        self.steps = 0

    def add(self, losses: Mapping[str, float], timing: Timing) -> None:
        if self.steps == 1:  # The first step also optimised the graph and filled the input queue.
            self._timings.clear()
        self.steps += 1
        self._losses.append(losses)
        self._timings.append(timing)

    @property
    def losses(self) -> dict[str, float]:
        tags = self._losses[-1] if self._losses else ()
        return {tag: statistics.fmean(step[tag] for step in self._losses) for tag in tags}

    @property
    def seconds_per_step(self) -> float:
        return statistics.fmean(timing.seconds for timing in self._timings)

    @property
    def images_per_second(self) -> float:
        return self._batch_size / self.seconds_per_step

    @property
    def input_wait_share(self) -> float:
        return statistics.fmean(timing.waiting for timing in self._timings) / self.seconds_per_step


class Display:
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._live: rich.live.Live | None = None
        self._shown_at = time.monotonic()

    @contextlib.contextmanager
    def open(self) -> Iterator[None]:
        if not sys.stderr.isatty():
            yield
            return
        console = rich.console.Console(stderr=True)
        # A stdout that goes to a file must not be drawn on the terminal instead.
        self._live = rich.live.Live(
            console=console, auto_refresh=False, transient=True, redirect_stdout=sys.stdout.isatty()
        )
        with self._live:
            yield

    def show(self, step: int, last_step: int | None) -> None:
        """The first and the last step always get a line. The last may not be known yet."""
        meter, since = self._meter, time.monotonic() - self._shown_at
        always = meter.steps == 1 or step == last_step
        pause = _SECONDS_BETWEEN_REDRAWS if self._live else _SECONDS_BETWEEN_LINES
        if since < pause and not always:
            return
        self._shown_at = time.monotonic()
        position = f"Step {step:,}" + (f" of {last_step:,}" if last_step else "")
        losses, pace = _losses_in_words(meter.losses), self._pace((last_step or step) - step)
        if always or not self._live:
            logger.info("%s: %s; %s.", position, losses, pace)
        if self._live:
            bar = rich.table.Table.grid(padding=(0, 1))
            bar.add_row(position, rich.progress_bar.ProgressBar(last_step, step, width=24), pace)
            self._live.update(rich.console.Group(bar, rich.text.Text(losses)), refresh=True)

    def _pace(self, steps_left: int) -> str:
        meter = self._meter
        if meter.steps == 1:
            return f"{meter.seconds_per_step:.1f} s, which includes optimising the graph"
        left = datetime.timedelta(seconds=round(steps_left * meter.seconds_per_step))
        return (
            f"{meter.images_per_second:.1f} images/s, {meter.input_wait_share:.0%} waiting for"
            f" input, {left} left"
        )


def _losses_in_words(losses: Mapping[str, float]) -> str:
    """The last of `losses` must be the total."""
    *terms, (_, total) = losses.items()
    short = (f"{tag.removeprefix('Loss/').removesuffix('_loss')} {x:.4g}" for tag, x in terms)
    return f"loss {total:.4g} ({', '.join(short)})"
