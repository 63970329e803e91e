"""The model that suits each goal."""

from __future__ import annotations

from typing import NamedTuple

from object_detection.core.errors import InputError


class Goal(NamedTuple):
    on_cpu: str
    on_gpu: str  # `on_cpu` takes its place if its weights cannot be had.
    in_a_hurry: str | None = None  # For a time in which `on_cpu` sees its images too seldom.
    at_leisure: str | None = None  # For few images, which `on_cpu` would only learn by heart.


# Without a flag it serves on a GPU too, as it takes every export format and `model.ssd` setting.
DEFAULT_MODEL = "anchorfree_mobilenet_v3_large"
CLOSEUP_MODEL = "anchorfree_closeup"
GOALS = {
    "small": Goal(DEFAULT_MODEL, DEFAULT_MODEL),
    "balanced": Goal(DEFAULT_MODEL, "dfine_nano", at_leisure=CLOSEUP_MODEL),
    "best": Goal("anchorfree_coco_resnet50", "rf_detr_small", in_a_hurry=DEFAULT_MODEL),
}
DEFAULT = GOALS["balanced"]


def find(name: str, model: str | None = None) -> Goal:
    """`model` is one that the user has named as well."""
    if name not in GOALS:
        fix = f"Choose one of: {', '.join(GOALS)}."
        raise InputError(f"There is no goal {name!r}.", place="--goal", fix=fix)
    if model:
        raise InputError("It chooses a model, as --model does.", place="--goal", fix="Give one.")
    return GOALS[name]
