"""The `anchors` blocks of a YOLO model, read and written."""

from __future__ import annotations

from collections.abc import Sequence

from object_detection.config import support
from object_detection.core import wording
from object_detection.core.errors import InputError
from object_detection.protos.yolo_pb2 import Yolo

Shape = tuple[float, float]  # Height and width, in pixels.

PER_SCALE = 3
_PLACE = "model.yolo.anchors"


def shapes(config: Yolo) -> list[list[Shape]]:
    """The anchors of each scale, finest first."""
    kind, found = config.feature_extractor.type, len(config.anchors)
    if found != support.YOLO_SCALES[kind]:
        raise InputError(
            f"`{kind}` has {support.YOLO_SCALES[kind]} scales, but the config has"
            f" {wording.counted(found, 'block')} of anchors.",
            place=_PLACE,
            fix="Give each scale one, finest first, such as"
            " `anchors { widths: [10, 16, 33] heights: [13, 30, 23] }`.",
        )
    for index, block in enumerate(config.anchors):
        sides = [*block.widths, *block.heights]
        if len(block.widths) != len(block.heights) or min(sides, default=0) <= 0:
            raise InputError(
                f"It has the widths {list(block.widths)} and the heights {list(block.heights)}.",
                place=f"{_PLACE}[{index}]",
                fix="Give one width and one height for each anchor, in pixels above 0.",
            )
    return [list(zip(block.heights, block.widths, strict=True)) for block in config.anchors]


def to_text(anchors: Sequence[Sequence[float]]) -> str:
    """The blocks for (height, width) rows that run from small to large, three to a scale."""
    blocks = []
    for start in range(0, len(anchors), PER_SCALE):
        heights, widths = (
            ", ".join(f"{max(round(side, 1), 0.1):g}" for side in sides)
            for sides in zip(*anchors[start : start + PER_SCALE], strict=True)
        )
        blocks.append(f"anchors {{ widths: [{widths}] heights: [{heights}] }}")
    return "\n".join(blocks)
