"""From what annotations say to what is true of the image: sizes, turns and faulty boxes."""

from __future__ import annotations

import dataclasses
import math
import os
from pathlib import Path
from typing import NamedTuple

from object_detection.core.errors import InputError
from object_detection.data.annotations import limits, masks, values
from object_detection.data.annotations.pictures import Header
from object_detection.data.annotations.reading import Entry
from object_detection.data.annotations.tally import Remark, Tally
from object_detection.data.annotations.types import AnnotatedImage, AnnotatedObject, Box

_ROUNDING = 1e-4
_FIRST_QUARTER_TURN = 5  # EXIF orientations from here on swap width and height.

_NOT_FINITE = Remark("Boxes that were dropped for a NaN or infinite coordinate", topic="boxes")
_EMPTY = Remark("Boxes that were dropped for having no area", topic="boxes")
_OUTSIDE = Remark("Boxes that were dropped for lying outside their image", topic="boxes")
_SWAPPED = Remark("Boxes whose swapped corners were put in order", topic="boxes")
_CLIPPED = Remark("Boxes that were clipped to their image", topic="boxes")
_NO_CLASS = Remark("Objects that were dropped for having no class name")
_FRACTIONS = Remark("Images whose boxes were read as fractions, as all lie within the first pixel")
_NO_SIZE = Remark("Images whose missing or zero size was read from the file", is_note=True)
_TURNED = Remark("Images that were labelled upright, as their EXIF tag turns them", is_note=True)
_UNDECIDED = Remark(
    "Images with an EXIF orientation, where no size tells which view was labelled",
    "Their stored pixels were used. If they were labelled as a viewer shows them, add --upright.",
)
_SCALED = Remark(
    "Images whose size is not the annotated one",
    "They were taken to be resized since, and their boxes were scaled with them.",
)
_WRONG_SIZE = Remark(
    "Images whose annotated size is wrong", "The size of the file was used, which their boxes fit."
)


class _Size(NamedTuple):
    width: int
    height: int

    def __str__(self) -> str:
        return f"{self.width}x{self.height}"


def mend(
    entry: Entry, header: Header | None, tally: Tally, *, prefer_upright: bool = False
) -> AnnotatedImage:
    """`header` is that of the entry's image, or None if that is missing or unreadable."""
    values.check_object_count(len(entry.objects), entry.place)
    annotated = _Size(entry.width, entry.height) if entry.width and entry.height else None
    size, upright = annotated or _Size(0, 0), False
    if header:
        upright = _is_labelled_upright(entry, annotated, header, prefer_upright, tally)
        size = _Size(header.width, header.height)
        if upright and header.orientation >= _FIRST_QUARTER_TURN:
            size = _Size(header.height, header.width)
    frame = _frame(entry, annotated, size, tally)
    objects = [_scaled(item, entry.place, frame, size, tally) for item in entry.objects]
    if size.width * size.height * len(objects) > limits.MAX_MASK_PIXELS_PER_IMAGE and any(
        item.mask is not None for item in entry.objects
    ):
        problem = f"The masks have over {limits.MAX_MASK_PIXELS_PER_IMAGE:,} pixels, the limit."
        raise InputError(problem, place=entry.place, fix="Cut the image into tiles.")
    return AnnotatedImage(
        os.path.basename(entry.image) if entry.image else entry.name,
        *size,
        objects=tuple(filter(None, objects)),
        content=Path(entry.image) if entry.image and header else None,
        source_id=entry.source_id,
        upright=upright,
    )


def _is_labelled_upright(
    entry: Entry, annotated: _Size | None, header: Header, preferred: bool, tally: Tally
) -> bool:
    if header.orientation == 1:
        return False
    if entry.upright:
        tally.add(_TURNED, str(entry.image))
        return True
    stored, turned = _Size(header.width, header.height), _Size(header.height, header.width)
    if header.orientation >= _FIRST_QUARTER_TURN and stored != turned:
        if annotated and annotated.width != annotated.height:
            upright = (annotated.width > annotated.height) == (turned.width > turned.height)
        elif not annotated and _fits(entry, stored) != _fits(entry, turned):
            upright = _fits(entry, turned)
        else:
            return _undecided(entry, preferred, tally)
        if upright:
            tally.add(_TURNED, str(entry.image))
        return upright
    return _undecided(entry, preferred, tally)


def _undecided(entry: Entry, prefer_upright: bool, tally: Tally) -> bool:
    tally.add(_TURNED if prefer_upright else _UNDECIDED, str(entry.image))
    return prefer_upright


def _fits(entry: Entry, size: _Size) -> bool:
    """Whether no box overshoots `size` by more than a slip of the mouse."""
    width, height = (1.02 * length + 1 for length in size)
    return not any(
        max(item.box[::2]) > height or max(item.box[1::2]) > width
        for item in entry.objects
        if math.isfinite(sum(item.box))
    )


def _frame(entry: Entry, annotated: _Size | None, size: _Size, tally: Tally) -> _Size:
    """Returns what the coordinates are to be divided by. It is 0 by 0 if nothing tells."""
    coordinates = [value for item in entry.objects for value in item.box if math.isfinite(value)]
    if entry.relative:
        return _Size(1, 1)
    if coordinates and max(coordinates) < 1.1 and any(0 < value < 1 for value in coordinates):
        tally.add(_FRACTIONS, entry.place)
        return _Size(1, 1)
    if not annotated and size.width:
        tally.add(_NO_SIZE, entry.place)
    if not annotated or annotated == size or not coordinates:
        return size
    example = f"{entry.place} says {annotated}, the image is {size}"
    is_crosswise = annotated == size[::-1]
    if _fits(entry, size) and not _fits(entry, annotated):
        tally.add(_WRONG_SIZE, example)
        return size
    if is_crosswise:
        raise InputError(
            f"The annotated size is {annotated}, but the image is {size} with no EXIF orientation, "
            "so it is unknown which way its boxes are turned.",
            place=entry.place,
            fix="Turn the image as it was when labelled, or correct the size.",
        )
    tally.add(_SCALED, example)
    return annotated


def _scaled(
    item: AnnotatedObject, place: str, frame: _Size, size: _Size, tally: Tally
) -> AnnotatedObject | None:
    if not item.name:
        tally.add(_NO_CLASS, place)
        return None
    box = _sound_box(item.box, frame, f"{item.name} in {place}", tally)
    if box is None or not frame.width:
        return box and dataclasses.replace(item, box=box)
    width, height = frame
    mask, area = item.mask, item.area
    if isinstance(mask, masks.Polygons):
        mask = masks.Polygons(mask.parts, height, width)
        mask.check_length(size.height, size.width, place)
    elif isinstance(mask, masks.RunLengths) and size.width:
        _check_mask_size(_Size(mask.width, mask.height), frame, size, place)
    if area is not None and frame != size:
        area = None if frame == (1, 1) else area * size.width * size.height / (width * height)
    return dataclasses.replace(
        item,
        box=box,
        mask=mask,
        area=area,
        keypoints=tuple(p._replace(y=p.y / height, x=p.x / width) for p in item.keypoints),
        surface_points=tuple(
            p._replace(y=p.y / height, x=p.x / width) for p in item.surface_points
        ),
    )


def _check_mask_size(mask: _Size, frame: _Size, size: _Size, place: str) -> None:
    if mask != frame and not math.isclose(
        mask.width / mask.height, size.width / size.height, rel_tol=0.02
    ):
        problem = f"A mask is {mask}, but the image is {size}."
        raise InputError(problem, place=place, fix="Give the mask's `size` as [height, width].")


def _sound_box(box: Box, frame: _Size, place: str, tally: Tally) -> Box | None:
    if not math.isfinite(sum(box)):
        tally.add(_NOT_FINITE, place)
        return None
    (ymin, ymax), (xmin, xmax) = sorted(box[::2]), sorted(box[1::2])
    if ymin == ymax or xmin == xmax:
        tally.add(_EMPTY, place)
        return None
    if (ymin, xmin) != box[:2]:
        tally.add(_SWAPPED, place)
    if not frame.width:
        return ymin, xmin, ymax, xmax
    exact = (ymin / frame.height, xmin / frame.width, ymax / frame.height, xmax / frame.width)
    ymin, xmin, ymax, xmax = (min(max(value, 0.0), 1.0) for value in exact)
    if ymin == ymax or xmin == xmax:
        tally.add(_OUTSIDE, place)
        return None
    if min(exact) < -_ROUNDING or max(exact) > 1 + _ROUNDING:
        tally.add(_CLIPPED, place)
    return ymin, xmin, ymax, xmax
