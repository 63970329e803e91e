"""The choices for a run that are not in its config."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Callable, Mapping

from object_detection.core.errors import InputError

USUAL_CHECKPOINTS_KEPT = 7

Listener = Callable[[int, Mapping[str, float]], object]


@dataclasses.dataclass(frozen=True)
class TrainingOptions:
    # None spreads four to ten checkpoints over a short run, and saves every 1,000 steps at most.
    checkpoint_every_n: int | None = 1000
    checkpoint_max_to_keep: int | None = USUAL_CHECKPOINTS_KEPT
    steps_per_iteration: int = 100  # Between two summaries.
    record_images: bool = True
    # Whether to evaluate if the config has an eval reader, but no `evaluation` block.
    evaluate_by_default: bool = False
    # Whether to log steps and evaluations also as the TF2 Object Detection API does.
    original_log_lines: bool = True
    save_final_config: bool = False
    minutes: float | None = None  # Fits the schedule to this much time.
    started: float | None = None  # When that time began, by `time.monotonic`.
    profile: bool = False
    overwrite: bool = False  # Whether the run may replace files of the user's.
    config_path: str = ""  # It is never overwritten.
    # Gets the step and its figures, after each iteration and each evaluation.
    listener: Listener = lambda step, figures: None

    def __post_init__(self) -> None:
        counts = {
            "checkpoint_every_n": self.checkpoint_every_n,
            "checkpoint_max_to_keep": self.checkpoint_max_to_keep,
            "num_steps_per_iteration": self.steps_per_iteration,
            "minutes": self.minutes,
        }
        for name, value in counts.items():
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"It is {value}.", place=name, fix="Give a number above 0.")
