"""An image with its objects, whichever format they came from.

Boxes are `(ymin, xmin, ymax, xmax)` and points are `(y, x)`, as fractions of the image's size.
"""

from __future__ import annotations

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

if TYPE_CHECKING:
    import numpy as np

Box = tuple[float, float, float, float]


class Keypoint(NamedTuple):
    """`visibility` is 0 for a point without a label, 1 for a hidden and 2 for a visible one."""

    y: float
    x: float
    visibility: int = 2
    name: str = ""


class SurfacePoint(NamedTuple):
    """A DensePose point: `u` and `v` place it on the body part `part`, counted from 0."""

    y: float
    x: float
    part: int
    u: float
    v: float


class Outline(Protocol):
    """A mask in a compact form, drawn only when it is written."""

    def draw(self, height: int, width: int) -> np.ndarray:
        """Returns `[height, width]`, with values above 0 on the object."""


@dataclasses.dataclass(frozen=True, slots=True)
class AnnotatedObject:
    """One object. An array `mask` is `[height, width]`; `area` is in square pixels."""

    name: str
    box: Box
    mask: np.ndarray | Outline | None = None
    keypoints: tuple[Keypoint, ...] = ()
    area: float | None = None
    is_crowd: bool = False
    difficult: bool = False
    truncated: bool = False
    group_of: bool = False
    pose: str = ""
    surface_points: tuple[SurfacePoint, ...] = ()
    score: float | None = None  # Of a model that has labelled it.


@dataclasses.dataclass(frozen=True, slots=True)
class AnnotatedImage:
    """An image and all of its objects.

    `content` is the image file or its bytes, and None for a set that came without its images.
    `width` and `height` are those of the view that the objects refer to, or 0 if unknown.
    With `upright`, that view is the stored pixels turned as their EXIF orientation says.
    Files with the same bytes have the same `digest`, which is empty if the file was not checked.
    """

    name: str
    width: int
    height: int
    objects: tuple[AnnotatedObject, ...] = ()
    content: Path | bytes | None = None
    source_id: str = ""
    upright: bool = False
    digest: bytes = b""
    thumbnail: bytes = dataclasses.field(default=b"", repr=False, compare=False)  # Internal.
