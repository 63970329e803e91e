"""The policies of Zoph et al., "Learning Data Augmentation Strategies for Object Detection".

A policy is a list of alternatives. Each lists (operation, probability, level from 0 to 10).
Operations of probability 0 are left out.
"""

from __future__ import annotations

Policy = list[list[tuple[str, float, int]]]

_V0: Policy = [
    [("translate_x", 0.6, 4), ("equalize", 0.8, 10)],
    [("translate_y_in_boxes", 0.2, 2), ("cutout", 0.8, 8)],
    [("shear_x", 0.4, 0)],
    [("shear_y", 1.0, 2), ("translate_y_in_boxes", 0.6, 6)],
    [("rotate", 0.6, 10), ("colour", 1.0, 6)],
]
_V1: Policy = [
    *_V0,
    [("shear_x_in_boxes", 0.8, 4)],
    [("shear_y_in_boxes", 0.8, 2)],
    [("equalize", 0.6, 10), ("translate_x", 0.2, 2)],
    [("colour", 1.0, 10), ("translate_y_in_boxes", 0.4, 6)],
    [("rotate", 0.8, 10)],
    [("cutout", 0.2, 2), ("brightness", 0.8, 10)],
    [("colour", 1.0, 6), ("equalize", 1.0, 2)],
    [("cutout_in_boxes", 0.4, 6), ("translate_y_in_boxes", 0.8, 2)],
    [("colour", 0.2, 8), ("rotate", 0.8, 10)],
    [("sharpness", 0.4, 4)],
    [("sharpness", 1.0, 4), ("solarize_add", 0.4, 4)],
    [("rotate", 1.0, 8), ("sharpness", 0.2, 8)],
    [("shear_y", 0.6, 10), ("equalize_in_boxes", 0.6, 8)],
    [("shear_x", 0.2, 6), ("translate_y_in_boxes", 0.2, 10)],
    [("solarize_add", 0.6, 8), ("brightness", 0.8, 10)],
]
_V2: Policy = [
    [("cutout", 0.6, 8), ("sharpness", 0.4, 8)],
    [("rotate", 0.4, 8), ("sharpness", 0.4, 2), ("rotate", 0.8, 10)],
    [("translate_y", 1.0, 8), ("auto_contrast", 0.8, 2)],
    [("auto_contrast", 0.4, 6), ("shear_x", 0.8, 8)],
    [("solarize_add", 0.2, 6), ("auto_contrast", 0.6, 0)],
    [("cutout", 0.2, 0), ("solarize", 0.8, 8), ("colour", 1.0, 4)],
    [("equalize", 0.6, 8)],
    [("translate_y", 0.2, 2), ("shear_y", 0.8, 8), ("rotate", 0.8, 8)],
    [("cutout", 0.8, 8), ("brightness", 0.8, 8), ("cutout", 0.2, 2)],
    [("colour", 0.8, 4), ("translate_y", 1.0, 6), ("rotate", 0.6, 6)],
    [("rotate", 0.6, 10), ("cutout_at_box", 1.0, 4), ("cutout", 0.2, 8)],
    [("equalize", 0.6, 6), ("shear_y", 0.6, 8)],
    [("brightness", 0.8, 8), ("auto_contrast", 0.4, 2), ("brightness", 0.2, 2)],
    [("translate_y", 0.4, 8), ("solarize", 0.4, 6), ("solarize_add", 0.2, 10)],
    [("contrast", 1.0, 10), ("solarize_add", 0.2, 8), ("equalize", 0.2, 4)],
]
_V3: Policy = [
    [("posterize", 0.8, 2), ("translate_x", 1.0, 8)],
    [("cutout_at_box", 0.2, 10), ("sharpness", 1.0, 8)],
    [("rotate", 0.6, 8), ("rotate", 0.8, 10)],
    [("equalize", 0.8, 10), ("auto_contrast", 0.2, 10)],
    [("solarize_add", 0.2, 2), ("translate_y", 0.2, 8)],
    [("colour", 0.4, 8)],
    [("equalize", 1.0, 8), ("translate_y", 1.0, 8)],
    [("posterize", 0.6, 2)],
    [("auto_contrast", 0.6, 0), ("rotate", 1.0, 6)],
    [("cutout", 0.8, 10)],
    [("brightness", 1.0, 2), ("translate_y", 1.0, 6)],
    [("shear_y", 0.8, 0)],
    [("auto_contrast", 0.8, 10), ("contrast", 0.2, 10)],
    [("rotate", 1.0, 10), ("cutout", 1.0, 10)],
    [("solarize_add", 0.8, 6), ("equalize", 0.8, 8)],
]
_TEST: Policy = [
    [("translate_x", 1.0, 4), ("equalize", 1.0, 10)],
]

POLICIES = {"v0": _V0, "v1": _V1, "v2": _V2, "v3": _V3, "test": _TEST}
