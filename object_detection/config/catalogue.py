"""The models that a user can name, each with a whole pipeline config to start from."""

from __future__ import annotations

import functools

from object_detection.config.families import FAMILIES
from object_detection.config.named_model import Model
from object_detection.core import wording
from object_detection.core.errors import InputError

__all__ = ["Model", "find", "models"]


@functools.cache
def models() -> tuple[Model, ...]:
    """Every named model, by family."""
    return tuple(model for family in FAMILIES.values() for model in family.named_models())


def find(name: str) -> Model:
    """The model of this name. Without its size, a name stands for the smallest one."""
    for model in models():
        if name in (model.name, model.architecture):
            return model
    nearest = wording.nearest(name, (model.name for model in models()), cutoff=0)
    raise InputError(
        f"There is no model `{name}`.",
        fix=f"Did you mean `{nearest}`? `object-detection models` lists them all.",
    )
