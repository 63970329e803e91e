"""Works out how many steps fit into a given time."""

from __future__ import annotations

from time import monotonic

_SETTLED_SHARE = 0.05


class TimeBudget:
    """Estimates the last step several times, as the speed becomes known and as it changes.

    It does so at given steps, not at given times, so that all workers do it together.
    """

    def __init__(self, minutes: float, started: float, first_step: int) -> None:
        self.minutes = minutes
        self._deadline = started + 60 * minutes
        self._first_step = first_step
        # The first step says nothing of the pace, as it optimises the graph.
        self.next_plan: int | None = first_step + 2

    def steps_that_fit(
        self, step: int, seconds_per_step: float, evaluation_seconds: float, evaluation_every: int
    ) -> int:
        """The step at which to end, with time for the evaluations on the way and at the end."""
        seconds_left = self._deadline - monotonic() - evaluation_seconds
        pace = seconds_per_step + evaluation_seconds / evaluation_every
        return step + max(int(seconds_left / pace), 0)

    def planned(self, step: int, last_step: int) -> None:
        """Chooses the step of the next estimate. They are frequent at the start and the end."""
        done, left = step - self._first_step, last_step - step
        is_settled = left <= _SETTLED_SHARE * (done + left)
        self.next_plan = None if is_settled else step + max(1, min(done, left // 3))
