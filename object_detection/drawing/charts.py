"""Line charts, drawn with Pillow so that no plotting library need be installed."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np
from PIL import Image, ImageDraw

from object_detection.drawing import fonts

Points = Sequence[tuple[float, float]]

_SCALE = 2  # Drawn larger and then reduced, as Pillow's lines have jagged edges.
_WIDTH, _HEIGHT, _TEXT = 480 * _SCALE, 320 * _SCALE, 13 * _SCALE
_LEFT, _TOP, _RIGHT, _BOTTOM = 4 * _TEXT, 4 * _TEXT, _WIDTH - 2 * _TEXT, _HEIGHT - 4 * _TEXT
_COLORS = ("#1e78dc", "#e66e1e", "#2a9d55", "#9450c8", "#c8283c", "#12919b", "#8c6432", "#555555")
_MOST_MARKED_POINTS = 30


def side_by_side(charts: Mapping[str, Mapping[str, Points]], x_title: str) -> Image.Image:
    """Takes the lines of each chart, by their titles. Both axes start at 0.

    Lines of one name have the same colour in every chart.
    """
    picture = Image.new("RGB", (_WIDTH * len(charts), _HEIGHT))
    last = max(x for lines in charts.values() for points in lines.values() for x, _ in points)
    names = dict.fromkeys(name for lines in charts.values() for name in lines)
    colors = dict(zip(names, itertools.cycle(_COLORS), strict=False))
    for number, (title, lines) in enumerate(charts.items()):
        picture.paste(_chart(title, lines, colors, x_title, last), (number * _WIDTH, 0))
    return picture.reduce(_SCALE)


def _chart(
    title: str, lines: Mapping[str, Points], colors: Mapping[str, str], x_title: str, last: float
) -> Image.Image:
    picture = Image.new("RGB", (_WIDTH, _HEIGHT), "white")
    pen = ImageDraw.Draw(picture)

    def write(x: float, y: float, text: str, anchor: str, color: str = "black") -> None:
        pen.text((x, y), text, color, fonts.font_for(text, _TEXT), anchor)

    xs, ys = _ticks(last), _ticks(max(y for points in lines.values() for _, y in points))

    def place(x: float, y: float) -> tuple[float, float]:
        return _LEFT + (_RIGHT - _LEFT) * x / xs[-1], _BOTTOM - (_BOTTOM - _TOP) * y / ys[-1]

    for x in xs:
        write(place(x, 0)[0], _BOTTOM + _TEXT, f"{x:,g}", "mm")
    for y in ys:
        pen.line([place(0, y), place(xs[-1], y)], "#dddddd", _SCALE)
        write(_LEFT - _TEXT / 2, place(0, y)[1], f"{y:g}", "rm")
    write(_LEFT, _TEXT, title, "lm")
    write((_LEFT + _RIGHT) / 2, _HEIGHT - 1.5 * _TEXT, x_title, "mm")
    start = float(_LEFT)
    for name, points in lines.items():
        places, color, radius = [place(*point) for point in points], colors[name], 3 * _SCALE
        pen.line(places, color, 2 * _SCALE, joint="curve")
        for x, y in places if len(places) <= _MOST_MARKED_POINTS else ():
            pen.ellipse((x - radius, y - radius, x + radius, y + radius), color)
        write(start, 2.5 * _TEXT, name, "lm", color)
        start += fonts.font_for(name, _TEXT).getlength(name) + _TEXT
    return picture


def _ticks(largest: float) -> list[float]:
    """Up to six round numbers, from 0 to `largest` or just past it."""
    largest = largest if largest > 0 else 1.0
    unit = 10.0 ** math.floor(math.log10(largest / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if 5 * unit * factor >= largest * 0.999)
    return (step * np.arange(math.ceil(largest * 0.999 / step) + 1)).tolist()
