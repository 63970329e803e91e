"""The model of a new run: the one that is named, or else by its goal, its machine and its time."""

from __future__ import annotations

import math
from typing import NamedTuple

from object_detection.checkpoints.pretrained import detectors, hub
from object_detection.checkpoints.pretrained.origin import UnavailableError
from object_detection.config import catalogue, goals
from object_detection.config.goals import Goal
from object_detection.core.log import logger
from object_detection.engine.autoconfig import choosing, facts, fitted, origin, sizing
from object_detection.engine.autoconfig.facts import DataFacts, Machine

# A ResNet-50's pace in training on a Zen 3 core. Not timed here, so a command repeats its choice.
_PIXELS_A_MINUTE, _MOST_BUSY_CORES = 10_000_000, 8
# The MobileNet was ahead in the time of 3 of the ResNet's epochs, level at 11, and behind at 17.
_EPOCHS_TO_CATCH_UP, _EPOCHS_TO_LEAD = 8, 16
_TRIAL_MINUTES = 5  # A shorter run is not worth a large download that nobody asked for.
# On this share of a ResNet-18's pixels, a ResNet-50 takes under twice its time to detect.
_AFFORDABLE_PIXELS = 0.85


class Plan(NamedTuple):
    name: str  # For the run's origin.
    choice: choosing.Choice
    open_goal: Goal | None  # The data and the time may still change its model.


def before_data(
    model: str | None, goal: str | None, pretrained: bool, start: str, for_resnet: bool, timed: bool
) -> Plan:
    """Fetches the weights, unless a lighter model may yet be taken. That needs `timed`."""
    wanted = goals.find(goal, model) if goal else None if model else goals.DEFAULT
    before = origin.of_checkpoint(start)
    if goal and wanted:
        model = for_goal(wanted, pretrained, before)
    elif not model and before and before.is_timed:
        model = before.model
    open_goal = wanted if timed and not (start or for_resnet) else None
    if model:
        open_goal = open_goal if open_goal and model == open_goal.on_cpu else None
        waits = open_goal is not None and open_goal.in_a_hurry is not None
        choice = choosing.choose(model, pretrained and not waits, start)
    else:
        choice = choosing.default(pretrained, start, for_resnet)
        if pretrained and not start and facts.of_machine().has_gpu:
            logger.info("On a GPU, --goal balanced or best starts from COCO-trained weights.")
    return Plan(choosing.stored_name(model or choice.model.architecture), choice, open_goal)


def for_goal(goal: Goal, pretrained: bool, earlier: origin.Origin | None) -> str:
    """The choice of an `earlier` run holds on another machine, and with another connection."""
    if earlier and earlier.is_timed and earlier.model == goal.in_a_hurry:
        logger.info(
            "Training goes on with %s. For the goal's heavier model, begin in an empty folder, and"
            " from no checkpoint.",
            earlier.model,
        )
        return earlier.model
    if earlier and earlier.model in (goal.on_cpu, goal.on_gpu, goal.at_leisure):
        return earlier.model
    if not (pretrained and facts.of_machine().has_gpu):  # Only weights make a GPU's worth it.
        return goal.on_cpu
    try:
        if weights := catalogue.find(goal.on_gpu).weights:
            detectors.find(weights.address)
    except UnavailableError as error:
        logger.warning("%s takes the place of %s. %s", goal.on_cpu, goal.on_gpu, error.problem)
        return goal.on_cpu
    return goal.on_gpu


def with_data(
    plan: Plan, minutes: float, data: DataFacts, machine: Machine, pretrained: bool
) -> Plan:
    """The plan with the model that learns most in this time, and with its weights."""
    if not (goal := plan.open_goal):
        return plan
    name = for_time(goal, minutes, data, machine, pretrained)
    if name or goal.in_a_hurry:
        name = name or plan.name
        return Plan(name, choosing.choose(name, pretrained, start=""), None)
    return plan


def for_time(
    goal: Goal, minutes: float, data: DataFacts, machine: Machine, pretrained: bool
) -> str | None:
    """The name of a model that would learn more in this time than the goal's own."""
    if machine.has_gpu:
        return None
    if quick := goal.in_a_hurry:
        needed = _minutes(_EPOCHS_TO_CATCH_UP, goal.on_cpu, data, machine)
        if minutes < needed and (not pretrained or _has_weights(quick)):
            logger.info(
                "%s takes the place of %s, which would learn less from this data in so short a"
                " time. For that one, give --minutes %d or more, or name it as --model, in an"
                " empty folder.",
                quick,
                goal.on_cpu,
                needed,
            )
            return quick
    if (heavy := goal.at_leisure) and pretrained and _is_affordable(heavy, goal, data, machine):
        needed = max(_minutes(_EPOCHS_TO_LEAD, heavy, data, machine), _TRIAL_MINUTES)
        if minutes >= needed and _has_weights(heavy):
            logger.info(
                "The objects are large and there is time, so the model is %s. It learns more from"
                " few images than that of --goal small, but is seven times as large.",
                heavy,
            )
            return heavy
    return None


def _minutes(epochs: int, name: str, data: DataFacts, machine: Machine) -> int:
    pixels = epochs * fitted.epoch_pixels(catalogue.find(name), data, machine)
    return math.ceil(pixels / _PIXELS_A_MINUTE / min(machine.cores, _MOST_BUSY_CORES))


def _is_affordable(heavy: str, goal: Goal, data: DataFacts, machine: Machine) -> bool:
    """Whether its small input shows the objects, and makes up for its weight."""
    model, usual = catalogue.find(heavy), catalogue.find(goal.on_cpu)
    share = fitted.epoch_pixels(model, data, machine) / fitted.epoch_pixels(usual, data, machine)
    return share <= _AFFORDABLE_PIXELS and sizing.side_to_show(data) <= min(model.input_size)


def _has_weights(name: str) -> bool:
    try:
        hub.fetch(catalogue.find(name).hub_model or "")
    except UnavailableError as error:
        logger.warning("%s would learn more in this time. %s", name, error.problem)
        return False
    return True
