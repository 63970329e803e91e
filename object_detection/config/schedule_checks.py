"""Checks the learning rate against the batch size, and the schedule against the run's length."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from object_detection.config import pipeline
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.protos import train_pb2

# With momentum 0.9, the highest rate per image in the model zoo's recipes is 0.8 for 512.
_USUAL_RATE_PER_IMAGE = 0.8 / 512
# Fine-tuning is often done at three or four times that, so the warning starts above five.
_TOLERATED_FACTOR = 5
_USUAL_ADAPTIVE_RATE = 0.001
_HIGHEST_ADAPTIVE_RATE = 0.01

_PLACE = "train_config.optimizer"


def check(train_config: train_pb2.TrainConfig, train_steps: int | None = None) -> Findings:
    findings = Findings()
    with findings.catching():
        optimizer = _chosen(train_config.optimizer, "optimizer", _PLACE)
        schedule = _chosen(optimizer.learning_rate, "learning_rate", f"{_PLACE}, learning_rate")
        kind = optimizer.learning_rate.WhichOneof("learning_rate")
        steps = train_config.num_steps if train_steps is None else train_steps
        steps_name = "num_steps" if steps == train_config.num_steps else "num_train_steps"
        if kind == "cosine_decay_learning_rate":
            findings.errors += cosine_errors(schedule, f"{_PLACE}, {kind}")
            findings.warnings += _cosine_warnings(schedule, steps, steps_name)
        elif kind == "manual_step_learning_rate":
            findings.errors += _manual_errors(schedule)
            if schedule.warmup and schedule.schedule:
                findings.warnings += _warmup_warnings(schedule.schedule[0].step, steps, steps_name)
        findings.warnings += _rate_warnings(optimizer, kind, train_config.batch_size)
    return findings


def _chosen(block: Any, oneof: str, place: str) -> Any:
    if name := block.WhichOneof(oneof):
        return getattr(block, name)
    choices = ", ".join(field.name for field in block.DESCRIPTOR.oneofs_by_name[oneof].fields)
    problem = f"No {oneof.replace('_', ' ')} is chosen."
    raise InputError(problem, place=place, fix=f"Add one of: {choices}.")


def _rate_warnings(optimizer: Any, kind: str, batch_size: int) -> Iterator[str]:
    schedule, field = getattr(optimizer.learning_rate, kind), pipeline.MAIN_RATE_FIELDS[kind]
    rates = {f"`{field}`": getattr(schedule, field)}
    for stage in getattr(schedule, "schedule", ()):
        rates[f"The `learning_rate` from step {stage.step}"] = stage.learning_rate
    name, rate = max(rates.items(), key=lambda item: item[1])
    if rate == 0:
        yield f"`{field}` is 0, so the model will not learn."
    elif _is_adaptive(optimizer):
        if rate > _HIGHEST_ADAPTIVE_RATE:
            yield (
                f"{name} is {rate:g}, which is high for an optimizer that scales its own steps: "
                f"the loss may diverge. Try {_USUAL_ADAPTIVE_RATE:g}. The config is obeyed."
            )
    elif batch_size > 0:
        # A step is rate / (1 - momentum) times the gradient, so less momentum allows more.
        suggested = batch_size * _USUAL_RATE_PER_IMAGE
        slack = max(1.0, (1 - optimizer.momentum_optimizer_value) / 0.1)
        if rate > suggested * _TOLERATED_FACTOR * slack:
            also = ", and scale `warmup_learning_rate` with it" if kind.startswith("cosine") else ""
            yield (
                f"{name} is {rate:g}, which is high for `batch_size` {batch_size}: the loss may "
                f"diverge. A rate should shrink with the batch. Try {suggested:.3g}{also}. "
                "The config is obeyed."
            )


def _is_adaptive(optimizer: Any) -> bool:
    # RMSProp's default epsilon of 1 swamps its scaling, which leaves plain momentum.
    name = optimizer.DESCRIPTOR.name
    return name == "AdamOptimizer" or (name == "RMSPropOptimizer" and optimizer.epsilon < 0.01)


def cosine_errors(cosine: Any, place: str) -> Iterator[InputError]:
    if cosine.total_steps < cosine.warmup_steps:
        yield InputError(
            f"`total_steps` is {cosine.total_steps}, below `warmup_steps`, "
            f"which is {cosine.warmup_steps}.",
            place=place,
            fix=f"Set `warmup_steps` to about {cosine.total_steps // 20}.",
        )
    if cosine.warmup_steps and cosine.warmup_learning_rate > cosine.learning_rate_base:
        yield InputError(
            f"`warmup_learning_rate` is {cosine.warmup_learning_rate:g}, above "
            f"`learning_rate_base`, which is {cosine.learning_rate_base:g}.",
            place=place,
            fix=f"Set `warmup_learning_rate` to about {cosine.learning_rate_base / 3:.3g}.",
        )


def _cosine_warnings(cosine: Any, steps: int, steps_name: str) -> Iterator[str]:
    if steps > cosine.total_steps:
        yield (
            f"`{steps_name}` is {steps}, but the cosine schedule's `total_steps` is "
            f"{cosine.total_steps}. The learning rate is 0 from there on, so the last "
            f"{steps - cosine.total_steps} steps learn nothing. Set `total_steps` to {steps}."
        )
    yield from _warmup_warnings(cosine.warmup_steps, steps, steps_name)


def _warmup_warnings(warmup_steps: int, steps: int, steps_name: str) -> Iterator[str]:
    if 0 < steps <= warmup_steps:
        yield (
            f"`{steps_name}` is {steps}, but the warm-up lasts {warmup_steps} steps. The run ends "
            "while the learning rate is still rising, and the rate never decays. Fit the schedule "
            f"to {steps} steps, with a warm-up of about {steps // 20}."
        )


def _manual_errors(manual: Any) -> Iterator[InputError]:
    steps = [stage.step for stage in manual.schedule]
    if any(before >= after for before, after in itertools.pairwise([0, *steps])):
        yield InputError(
            f"The steps of `schedule` are {steps}.",
            place=f"{_PLACE}, manual_step_learning_rate",
            fix="List them in rising order, from 1 up. `initial_learning_rate` is for step 0.",
        )
