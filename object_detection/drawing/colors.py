"""The colours of classes."""

from __future__ import annotations

import colorsys

Color = str | tuple[int, int, int]

_GOLDEN_TURN = 0.381966

# The CSS names that users' scripts index by class id, in the order that they expect.
STANDARD_COLORS = """
AliceBlue Chartreuse Aqua Aquamarine Azure Beige Bisque BlanchedAlmond BlueViolet BurlyWood
CadetBlue AntiqueWhite Chocolate Coral CornflowerBlue Cornsilk Crimson Cyan DarkCyan DarkGoldenRod
DarkGrey DarkKhaki DarkOrange DarkOrchid DarkSalmon DarkSeaGreen DarkTurquoise DarkViolet DeepPink
DeepSkyBlue DodgerBlue FireBrick FloralWhite ForestGreen Fuchsia Gainsboro GhostWhite Gold GoldenRod
Salmon Tan HoneyDew HotPink IndianRed Ivory Khaki Lavender LavenderBlush LawnGreen LemonChiffon
LightBlue LightCoral LightCyan LightGoldenRodYellow LightGray LightGrey LightGreen LightPink
LightSalmon LightSeaGreen LightSkyBlue LightSlateGray LightSlateGrey LightSteelBlue LightYellow Lime
LimeGreen Linen Magenta MediumAquaMarine MediumOrchid MediumPurple MediumSeaGreen MediumSlateBlue
MediumSpringGreen MediumTurquoise MediumVioletRed MintCream MistyRose Moccasin NavajoWhite OldLace
Olive OliveDrab Orange OrangeRed Orchid PaleGoldenRod PaleGreen PaleTurquoise PaleVioletRed
PapayaWhip PeachPuff Peru Pink Plum PowderBlue Purple Red RosyBrown RoyalBlue SaddleBrown Green
SandyBrown SeaGreen SeaShell Sienna Silver SkyBlue SlateBlue SlateGray SlateGrey Snow SpringGreen
SteelBlue GreenYellow Teal Thistle Tomato Turquoise Violet Wheat White WhiteSmoke Yellow YellowGreen
""".split()  # noqa: SIM905


def class_color(class_id: int) -> tuple[int, int, int]:
    """A colour that is light enough for black text, and far in hue from the next few ids."""
    red, green, blue = colorsys.hls_to_rgb(class_id * _GOLDEN_TURN % 1, 0.62, 1.0)
    return round(red * 255), round(green * 255), round(blue * 255)
