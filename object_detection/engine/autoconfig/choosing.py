"""Which model `--model` or its absence means, and which weights it starts from."""

from __future__ import annotations

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from object_detection.checkpoints import architectures, finding
from object_detection.checkpoints.contents import Contents
from object_detection.checkpoints.pretrained import detectors, hub, pytorch
from object_detection.checkpoints.pretrained.origin import UnavailableError
from object_detection.config import catalogue
from object_detection.config.goals import CLOSEUP_MODEL, DEFAULT_MODEL
from object_detection.config.published import Weights
from object_detection.core import files
from object_detection.core.errors import InputError
from object_detection.core.log import logger

# The default of release 1. Commands that bring weights or settings for it still get it.
RESNET = "anchorfree_resnet18"

_DEFAULTS_BY_BACKBONE = {"MobileNet v3": DEFAULT_MODEL, "ResNet-50": CLOSEUP_MODEL}
_MOBILENET_STEM = "conv_stem.weight"
_WITHOUT = "With --nopretrained, training starts from random weights."


class Choice(NamedTuple):
    model: catalogue.Model
    keeps_size: bool  # Its name gave the input size.
    has_backbone_weights: bool = False
    checkpoint: str = ""  # Published weights of the whole model.


def default(pretrained: bool, start: str, for_resnet: bool) -> Choice:
    """As `choose`, if nothing is named. Weights that cannot be had do not stop it."""
    first = RESNET if for_resnet else default_for(start) if start else DEFAULT_MODEL
    names = [first, RESNET] if first == DEFAULT_MODEL else [first]
    if first != DEFAULT_MODEL:
        logger.info("The model is %s. --model chooses another.", first)
    choices = [Choice(catalogue.find(name), keeps_size=False) for name in names]
    problems = []
    for choice in choices[: 1 if start else None] if pretrained else ():
        try:
            hub.fetch(choice.model.hub_model or "")
        except UnavailableError as error:
            problems.append(error)
            continue
        if problems:
            logger.warning("%s takes the place of %s. %s", RESNET, names[0], problems[0].problem)
        return choice._replace(has_backbone_weights=True)
    if problems and not start:
        _warn_of_random_weights(problems[0])
    return choices[0]


def default_for(checkpoint: str) -> str:
    """Of the models that are or were taken without a flag, the one with its backbone."""
    with contextlib.suppress(InputError):  # Whatever reads its weights reports its faults.
        if not detectors.recognises(checkpoint):
            title = architectures.describe(Contents(finding.resolve(checkpoint)).shapes_by_path)
            for backbone, name in _DEFAULTS_BY_BACKBONE.items():
                if backbone in (title or ""):
                    return name
    return RESNET


def is_mobilenet_file(path: str) -> bool:
    """Whether it is timm's weights of a MobileNet, which are all named `model.safetensors`."""
    with contextlib.suppress(InputError):  # Whatever loads its weights reports its faults.
        return path.lower().endswith(".safetensors") and _MOBILENET_STEM in pytorch.read_tensors(
            path
        )
    return False


def choose(name: str, pretrained: bool, start: str) -> Choice:
    """Fetches the weights. `start` is a checkpoint of the user's, which takes their place."""
    if not _named(name) and catalogue.looks_like_a_path(name):
        source = _published(name)
        own = source.address if pretrained else ""
        return Choice(source.model(), keeps_size=False, checkpoint=start or own)
    named = catalogue.find(name)
    choice = Choice(named, keeps_size=name == named.name != named.architecture)
    if start and named.weights:
        return choice if named.weights.is_archive else choice._replace(checkpoint=start)
    if not pretrained:
        return choice
    if named.weights:
        return _with_whole_weights(choice, named.weights)
    if named.hub_model:
        return _with_backbone_weights(choice, named.hub_model)
    if not start:
        logger.info(
            "%s starts from random weights, which takes long. If you have a checkpoint of it,"
            " set train_config.fine_tune_checkpoint.",
            named.name,
        )
    return choice


def stored_name(name: str | None) -> str:
    """One that means the same from any working directory."""
    if name and not _named(name) and files.exists(name):
        return os.path.abspath(files.native(name))
    return name or DEFAULT_MODEL


def is_same(name: str, stored: str) -> bool:
    """Nothing is downloaded, and a path need not exist any more."""
    if stored in (name, os.path.abspath(files.native(name))):
        return True
    return _identity(name) == _identity(stored)


def _identity(name: str) -> str:
    named = _named(name)
    if named is None:
        return name
    return named.weights.address if named.weights else named.name


def _named(name: str) -> catalogue.Model | None:
    """A model on disk wins over a name. A run's folder that is named after its model does not."""
    path = Path(files.native(name)).absolute()
    is_on_disk = path.exists() and (detectors.recognises(path) or detectors.is_zoo_folder(path))
    return None if is_on_disk else catalogue.named(name)


def _published(name: str) -> detectors.Published:
    if source := detectors.find(name):
        return source
    if not files.exists(name):
        raise files.missing(name)
    raise InputError(
        "It is no folder in the format of `transformers`, and no model of the TF2 Model Zoo.",
        place=f"--model {name}",
        fix="To go on from a run or an export of your own, give it to `train --from`. For a bare"
        " checkpoint, name its model, and add --set train_config.fine_tune_checkpoint=PATH.",
    )


def _with_whole_weights(choice: Choice, weights: Weights) -> Choice:
    try:
        source = detectors.find(weights.address)
    except UnavailableError as error:
        if weights.is_archive:
            _warn_of_random_weights(error)  # These names trained offline before they had weights.
            return choice
        place, fix = f"--model {choice.model.name}", f"{error.fix} {_WITHOUT}"
        raise UnavailableError(error.problem, place=place, fix=fix) from None
    if source is None:  # Something else on disk has the weights' name.
        raise files.missing(os.path.join(weights.address, hub.WEIGHTS))
    return choice._replace(model=source.model(), checkpoint=source.address)


def _with_backbone_weights(choice: Choice, hub_model: str) -> Choice:
    try:
        hub.fetch(hub_model)
    except UnavailableError as error:
        place, fix = choice.model.name, f"Check the connection. {_WITHOUT}"
        raise UnavailableError(error.problem, place=place, fix=fix) from None
    return choice._replace(has_backbone_weights=True)


def _warn_of_random_weights(error: UnavailableError) -> None:
    logger.warning(
        "TRAINING WILL START FROM RANDOM WEIGHTS, and learn far more slowly. %s\n"
        "  For pretrained weights, mend that and use an empty folder. To keep to random weights"
        " without this warning, add --nopretrained.",
        error.problem,
    )
