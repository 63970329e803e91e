"""How much of a large validation split a run scores: its `sample_1_of_n_examples`."""

from __future__ import annotations

import math

import numpy as np

from object_detection.core import wording
from object_detection.core.log import logger
from object_detection.engine.autoconfig.facts import DataFacts, Machine

_FEWEST_IMAGES = 200
_CPU_TILES, _GPU_TILES = 500, 20_000
# An evaluation then takes a few percent of a timed run.
_CPU_IMAGES_A_MINUTE, _GPU_IMAGES_A_MINUTE = 40, 400


def for_tiles(facts: DataFacts, machine: Machine, tiles: int) -> int:
    """The stride, if each image has that many `tiles`."""
    affordable = max((_GPU_TILES if machine.has_gpu else _CPU_TILES) // tiles, 1)
    return math.ceil(facts.val_images / affordable)


def for_minutes(facts: DataFacts, machine: Machine, minutes: float) -> int:
    pace = _GPU_IMAGES_A_MINUTE if machine.has_gpu else _CPU_IMAGES_A_MINUTE
    return min(int(facts.val_images / (pace * minutes)), at_most(facts))


def at_most(facts: DataFacts) -> int:
    return facts.val_images // _FEWEST_IMAGES


def keeping_classes(stride: int, facts: DataFacts) -> int:
    """Lowers `stride` by up to half, if fewer classes are then left out."""
    if stride <= 1:
        return 1
    strides = range(stride, math.ceil(stride / 2) - 1, -1)
    return min(strides, key=lambda each: len(_left_out(each, facts)))


def report(stride: int, facts: DataFacts) -> None:
    if stride > 1:
        logger.info("To save time, validation takes one image in %d.", stride)
    if ids := _left_out(stride, facts):
        logger.warning(
            "That leaves %s out of validation, by id: %s. To score all images, set"
            " sample_1_of_n_examples to 1 in the config.",
            wording.counted(len(ids), "class"),
            wording.listed(ids),
        )


def _left_out(stride: int, facts: DataFacts) -> list[int]:
    turns, classes = facts.val_objects.T
    return np.setdiff1d(classes, classes[turns % stride == 0]).tolist()
