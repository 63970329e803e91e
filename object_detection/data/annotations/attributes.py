"""What tools say about an object beside its class and box. Each field is obeyed or named."""

from __future__ import annotations

import dataclasses
import functools
import math
import re
from collections.abc import Iterable

from object_detection.data.annotations import values
from object_detection.data.annotations.tally import Remark, Tally
from object_detection.data.annotations.types import AnnotatedObject, Box

_FLAGS = {
    **dict.fromkeys(("difficult", "isdifficult"), "difficult"),
    **dict.fromkeys(("truncated", "istruncated"), "truncated"),
    **dict.fromkeys(("iscrowd", "crowd"), "is_crowd"),
    **dict.fromkeys(("groupof", "isgroupof"), "group_of"),
    **dict.fromkeys(("ignore", "ignored", "ignoreflag"), "ignore"),
}
_ANGLE = re.compile(r"(bbox|box)?(rotat.*|angle.*|theta)")
# With these, it is "no" or 0 that says something.
_USUALLY_SET = re.compile(r"(is)?(valid|visible|keep|include|enabled|active|confidence|score)")
_NO = re.compile(r"0([.,]0*)?|false|no", re.IGNORECASE)
_IGNORED = Remark("Objects that were dropped, as they are marked `ignore`")
_ROTATED = Remark("Boxes with a rotation, which became the box around them", is_note=True)
_UNKNOWN_TURN = Remark(
    "Objects whose angle or rotation was not applied, as its unit and pivot are unknown",
    "If their boxes are given unturned, export them as polygons.",
)


def apply(
    item: AnnotatedObject, fields: Iterable[tuple[str, object]], place: str, tally: Tally
) -> AnnotatedObject | None:
    """Returns the object with the flags among `fields`, or None if it is to be ignored."""
    flags = {}
    for name, value in fields:
        if not says_something(name, value):
            continue
        plain = _plain(name)
        if plain in _FLAGS and values.flag(value):
            flags[_FLAGS[plain]] = True
        elif plain in _FLAGS or not values.is_set(value):
            tally.pass_over(f"{name}: {value}")
        elif _ANGLE.fullmatch(plain):
            tally.add(_UNKNOWN_TURN, f"`{name}` in {place}")
        else:
            tally.pass_over(name)
    # MMDetection does not train on these. A crowd stays, as scoring needs it.
    if flags.pop("ignore", False) and "is_crowd" not in flags:
        tally.add(_IGNORED, place)
        return None
    return dataclasses.replace(item, **flags) if flags else item  # type: ignore[arg-type]


def says_something(name: str, value: object) -> bool:
    if values.is_set(value):
        return True
    return bool(_USUALLY_SET.fullmatch(_plain(name)) and _NO.fullmatch(str(value).strip()))


@functools.lru_cache(maxsize=256)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def rotated(item: AnnotatedObject, degrees: object, place: str, tally: Tally) -> AnnotatedObject:
    """Applies CVAT's `rotation`, which turns a rectangle about its centre."""
    if not values.is_set(degrees):
        return item
    if item.mask is not None or item.keypoints:  # Their box was taken from the final shape.
        tally.pass_over("rotation")
        return item
    tally.add(_ROTATED, place)
    angle = math.radians(values.number(degrees, "`rotation`", place))
    return dataclasses.replace(item, box=_around(item.box, angle))


def _around(box: Box, radians: float) -> Box:
    if not math.isfinite(radians):
        return (math.nan,) * 4
    ymin, xmin, ymax, xmax = box
    cos, sin = abs(math.cos(radians)), abs(math.sin(radians))
    y, x, height, width = (ymin + ymax) / 2, (xmin + xmax) / 2, abs(ymax - ymin), abs(xmax - xmin)
    height, width = height * cos + width * sin, width * cos + height * sin
    return y - height / 2, x - width / 2, y + height / 2, x + width / 2
