"""The `anchors` blocks of a YOLO model, read and written."""

from __future__ import annotations

from collections.abc import Sequence

from object_detection.protos.yolo_pb2 import Yolo

Shape = tuple[float, float]  # Height and width, in pixels.

PER_SCALE = 3


def shapes(config: Yolo) -> list[list[Shape]]:
    """The anchors of each scale, finest first."""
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
