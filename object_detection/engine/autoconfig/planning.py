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
_FEW_IMAGES = 500


class Request(NamedTuple):
    """What a command says about the model."""

    model: str | None
    goal: str | None
    pretrained: bool
    start: str  # A checkpoint of the user's.
    for_resnet: bool  # Its settings are meant for the default of release 1.
    is_tuned: bool  # Its settings are meant for the model that `init` shows.

    def leaves_open(self) -> bool:
        """Whether the data and the time may decide."""
        return not (self.model or self.start or self.for_resnet or facts.of_machine().has_gpu)


class Plan(NamedTuple):
    name: str  # For the run's origin.
    choice: choosing.Choice
    is_hurried: bool = False


class Switch(NamedTuple):
    """To a model that would learn more in the time than the goal's own."""

    model: str
    reason: str


def usual(request: Request) -> Plan:
    """Whatever the data and the time are. Fetches the weights."""
    model, pretrained, start = request.model, request.pretrained, request.start
    if request.goal:
        goal = goals.find(request.goal, model)
        if not (start and goal.at_leisure == choosing.default_for(start)):
            model = for_goal(goal, pretrained, origin.of_checkpoint(start))
    if model:
        return Plan(choosing.stored_name(model), choosing.choose(model, pretrained, start))
    choice = choosing.default(pretrained, start, request.for_resnet)
    if pretrained and not start and facts.of_machine().has_gpu:
        logger.info("On a GPU, --goal balanced or best starts from COCO-trained weights.")
    return Plan(choice.model.architecture, choice)


def timed(request: Request, minutes: float, data: DataFacts, machine: Machine) -> Plan:
    """As `usual`, unless another model would learn more from this data in this time."""
    goal = goals.find(request.goal) if request.goal else goals.DEFAULT
    switch = for_time(goal, minutes, data, machine)
    if not switch or (switch.model == goal.at_leisure and not request.pretrained):
        return usual(request)
    name, obstacle = switch.model, None
    if request.is_tuned:
        how = f"give --model {name} in place of --goal" if request.goal else f"add --model {name}"
        obstacle = (
            f"The settings are for {goal.on_cpu}, though. To switch, {how}, in an empty folder,"
            " and leave out those that name its layers."
        )
    elif request.pretrained:
        try:
            hub.fetch(catalogue.find(name).hub_model or "")
        except UnavailableError as error:
            obstacle = error.problem
    if obstacle:
        logger.warning("%s may learn more in this time. %s", name, obstacle)
        return usual(request)
    logger.info("%s takes the place of %s, %s", name, goal.on_cpu, switch.reason)
    return Plan(name, choosing.choose(name, request.pretrained, ""), name == goal.in_a_hurry)


def for_goal(goal: Goal, pretrained: bool, earlier: origin.Origin | None) -> str:
    """The choice of an `earlier` run holds on another machine, and with another connection."""
    if earlier and earlier.is_hurried and earlier.model == goal.in_a_hurry:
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


def for_time(goal: Goal, minutes: float, data: DataFacts, machine: Machine) -> Switch | None:
    if goal.in_a_hurry:
        needed = _minutes(_EPOCHS_TO_CATCH_UP, goal.on_cpu, data, machine)
        if minutes < needed:
            return Switch(
                goal.in_a_hurry,
                "which would learn less from this data in so short a time. For that one, give"
                f" --minutes {needed} or more, or name it as --model, in an empty folder.",
            )
    if goal.at_leisure and data.images <= _FEW_IMAGES:
        # Only a smaller input than the usual one keeps it quick enough to detect.
        is_quick = sizing.can_shrink_to(min(catalogue.find(goal.at_leisure).input_size), data)
        needed = _minutes(_EPOCHS_TO_LEAD, goal.at_leisure, data, machine)
        if is_quick and minutes >= max(needed, _TRIAL_MINUTES):
            return Switch(
                goal.at_leisure,
                "as it may learn more from a few images of large objects. It is seven times as"
                " large: if size matters, give --goal small, in an empty folder.",
            )
    return None


def _minutes(epochs: int, name: str, data: DataFacts, machine: Machine) -> int:
    pixels = epochs * fitted.epoch_pixels(catalogue.find(name), data, machine)
    return math.ceil(pixels / _PIXELS_A_MINUTE / min(machine.cores, _MOST_BUSY_CORES))
