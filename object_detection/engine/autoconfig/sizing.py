"""The input size, and the pyramid, that suit the objects in the data."""

from __future__ import annotations

import math
from typing import NamedTuple

from object_detection.config.recipes import Recipe
from object_detection.core.log import logger
from object_detection.data import anchor_clusters
from object_detection.engine.autoconfig.facts import DataFacts, Machine
from object_detection.ops.tiles import Tiling

SMALLEST_VISIBLE = 8  # Pixels. Typical objects that resizing takes below this need tiles.

_MULTIPLE = 32
_CPU_SIDES, _GPU_SIDES = (224, 448), (384, 640)  # The least and the most, of an input.
_SMALL, _TYPICAL, _LARGE = 0.1, 0.5, 0.95  # Quantiles of the objects' sizes.
_PIXELS_FOR_SMALL_OBJECTS = 20
_PIXELS_IN_MOSAICS = 40  # Shrinking takes small objects no lower.
_MOST_ELONGATED = 4.0


class Frame(NamedTuple):
    """What the network sees: a resized image, or with `tiling` a piece at the image's own scale."""

    size: tuple[int, int]
    tiling: Tiling | None
    # The side, in the network's pixels, of an object that covers a whole image.
    image_side: float


def frame(
    facts: DataFacts, machine: Machine, size: tuple[int, int] | None, least: int = 0, most: int = 0
) -> Frame:
    """`size` is the model's own, if it must keep that. `least` and `most` may bound its side."""
    resized = size or _input_size(facts, machine, least, most)
    side, native = _side(resized), _side(facts.image_size)
    if facts.object_share(_TYPICAL) * side >= SMALLEST_VISIBLE or native <= side:
        return Frame(resized, None, side)
    size = size or ((640, 640) if machine.has_gpu else (256, 256))
    # Most objects then lie whole in some tile.
    overlap = _between(1.25 * facts.object_share(_LARGE) * native, min(size) / 8, min(size) / 2)
    return Frame(size, Tiling(*size, int(overlap)), native)


def _input_size(facts: DataFacts, machine: Machine, least: int, most: int) -> tuple[int, int]:
    """As few pixels as show the small objects, as time is better spent on more steps."""
    low, high = _GPU_SIDES if machine.has_gpu else _CPU_SIDES
    native = _side(facts.image_size)
    wanted = min(_side_to_show(facts), 2 * native)
    side = _between(wanted, least or min(low, native), most or high)
    height, width = facts.image_size
    stretch = math.sqrt(_between(width / height, 1 / _MOST_ELONGATED, _MOST_ELONGATED))
    return _rounded(side / stretch), _rounded(side * stretch)


def can_shrink_to(side: int, facts: DataFacts) -> bool:
    """Whether a CPU's usual input is larger than `side`, and need not be for these objects."""
    return _side_to_show(facts) <= side < _CPU_SIDES[0] <= _side(facts.image_size)


def _side_to_show(facts: DataFacts) -> float:
    """That of an input in which even the small objects are large enough to learn."""
    return _PIXELS_FOR_SMALL_OBJECTS / facts.object_share(_SMALL)


def pyramid(facts: DataFacts, frame: Frame, levels: tuple[int, int] | None = None) -> Recipe:
    """`levels`, or those that have objects of their size, and first boxes near the typical one."""
    small, typical, large = (
        facts.object_share(quantile) * frame.image_side for quantile in (_SMALL, _TYPICAL, _LARGE)
    )
    low = 4 if small >= 48 else 3 if small >= SMALLEST_VISIBLE else 2
    high = 6 if large > 384 else 5 if large > 48 or low == 4 else 4
    low, high = levels or (low, high)
    scale = _between(typical / 2 ** ((low + high) / 2), 2, 8)
    return {"min_level": low, "max_level": high, "anchor_scale": round(scale)}


def mosaic(facts: DataFacts, frame: Frame) -> Recipe:
    """The scales of a mosaic's images. They shrink if objects are large, so more stay whole."""
    small = facts.object_share(_SMALL) * frame.image_side
    least = _between(_PIXELS_IN_MOSAICS / small, 0.5, 1)
    return {"mosaic_min_scale": f"{least:.1g}", "mosaic_max_scale": f"{min(least + 0.3, 1):.1g}"}


def anchors(facts: DataFacts, frame: Frame, count: int) -> list[list[float]]:
    """`count` (height, width) pairs like the objects, in the network's pixels."""
    sizes = facts.object_sizes * frame.size
    clustered = anchor_clusters.cluster(sizes, count)
    fitness = anchor_clusters.mean_iou(sizes, clustered)
    logger.info("Clustered %d anchors. An object's best has a mean IoU of %.2f.", count, fitness)
    return clustered.tolist()


def _side(size: tuple[float, float]) -> float:
    return math.sqrt(size[0] * size[1])


def _rounded(pixels: float) -> int:
    return max(round(pixels / _MULTIPLE), 2) * _MULTIPLE


def _between(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
