"""Checks the learning rate against the batch size, and the schedule against the run's length."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

from object_detection.config import pipeline, schema, value_checks
from object_detection.core.errors import InputError
from object_detection.core.findings import Findings
from object_detection.protos import optimizer_pb2, train_pb2
from object_detection.protos.optimizer_pb2 import CosineDecayLearningRate, ManualStepLearningRate

# With momentum 0.9, the highest rate per image in the model zoo's recipes is 0.8 for 512.
_USUAL_RATE_PER_IMAGE = 0.8 / 512
# Fine-tuning is often done at three or four times that, so the warning starts above five.
_TOLERATED_FACTOR = 5
_USUAL_ADAPTIVE_RATE = 0.001
_HIGHEST_ADAPTIVE_RATE = 0.01

_PLACE = "train_config.optimizer"


def check(train_config: train_pb2.TrainConfig, train_steps: int | None = None) -> Findings:
    findings = Findings(errors=_schedule_errors(train_config.optimizer))
    with contextlib.suppress(InputError):  # It is among those errors.
        kind, schedule = chosen_schedule(train_config.optimizer)
        steps = train_config.num_steps if train_steps is None else train_steps
        steps_name = "num_steps" if steps == train_config.num_steps else "num_train_steps"
        if kind == "cosine_decay_learning_rate":
            findings.warnings += _cosine_warnings(schedule, steps, steps_name)
        elif kind == "manual_step_learning_rate" and schedule.warmup and schedule.schedule:
            findings.warnings += _warmup_warnings(schedule.schedule[0].step, steps, steps_name)
        findings.warnings += _rate_warnings(train_config.optimizer, train_config.batch_size)
    return findings


def optimizer_errors(config: optimizer_pb2.Optimizer) -> list[InputError]:
    """All that the checks find in an optimizer's block."""
    return [*value_checks.errors_in(config, _PLACE), *_schedule_errors(config)]


def chosen_schedule(config: optimizer_pb2.Optimizer) -> tuple[str, Any]:
    """The name and the block of the learning rate's schedule."""
    name, optimizer = schema.chosen(config, _PLACE)
    return schema.chosen(optimizer.learning_rate, f"{_PLACE}.{name}.learning_rate")


def _schedule_errors(config: optimizer_pb2.Optimizer) -> list[InputError]:
    try:
        kind, schedule = chosen_schedule(config)
    except InputError as error:
        return [error]
    place = f"{_PLACE}.{config.WhichOneof('optimizer')}.learning_rate.{kind}"
    if kind == "cosine_decay_learning_rate":
        return list(_cosine_errors(schedule, place))
    return list(_manual_errors(schedule, place)) if kind == "manual_step_learning_rate" else []


def _rate_warnings(config: optimizer_pb2.Optimizer, batch_size: int) -> Iterator[str]:
    kind, schedule = chosen_schedule(config)
    field = pipeline.MAIN_RATE_FIELDS[kind]
    rates = {f"`{field}`": getattr(schedule, field)}
    for stage in getattr(schedule, "schedule", ()):
        rates[f"The `learning_rate` from step {stage.step}"] = stage.learning_rate
    name, rate = max(rates.items(), key=lambda item: item[1])
    if rate == 0:
        yield f"`{field}` is 0, so the model will not learn."
    elif _is_adaptive(config):
        if rate > _HIGHEST_ADAPTIVE_RATE:
            yield (
                f"{name} is {rate:g}, which is high for an optimizer that scales its own steps: "
                f"the loss may diverge. Try {_USUAL_ADAPTIVE_RATE:g}. The config is obeyed."
            )
    elif batch_size > 0:
        # A step is rate / (1 - momentum) times the gradient, so less momentum allows more.
        suggested = batch_size * _USUAL_RATE_PER_IMAGE
        momentum = schema.chosen(config, _PLACE)[1].momentum_optimizer_value
        slack = max(1.0, (1 - momentum) / 0.1)
        if rate > suggested * _TOLERATED_FACTOR * slack:
            also = ", and scale `warmup_learning_rate` with it" if kind.startswith("cosine") else ""
            yield (
                f"{name} is {rate:g}, which is high for `batch_size` {batch_size}: the loss may "
                f"diverge. A rate should shrink with the batch. Try {suggested:.3g}{also}. "
                "The config is obeyed."
            )


def _is_adaptive(config: optimizer_pb2.Optimizer) -> bool:
    # RMSProp's default epsilon of 1 swamps its scaling, which leaves plain momentum.
    is_scaling = config.HasField("rms_prop_optimizer") and config.rms_prop_optimizer.epsilon < 0.01
    return is_scaling or config.HasField("adam_optimizer")


def _cosine_errors(cosine: CosineDecayLearningRate, place: str) -> Iterator[InputError]:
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


def _cosine_warnings(cosine: CosineDecayLearningRate, steps: int, steps_name: str) -> Iterator[str]:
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


def _manual_errors(manual: ManualStepLearningRate, place: str) -> Iterator[InputError]:
    steps = [stage.step for stage in manual.schedule]
    if not steps:
        fix = "Add schedule { step: ... learning_rate: ... }, or use constant_learning_rate."
        yield InputError("The schedule is empty.", place=place, fix=fix)
    if any(before >= after for before, after in itertools.pairwise([0, *steps])):
        yield InputError(
            f"The steps of `schedule` are {steps}.",
            place=place,
            fix="List them in rising order, from 1 up. `initial_learning_rate` is for step 0.",
        )
