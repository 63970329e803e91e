"""The models that a user can name, each with a whole pipeline config to start from."""

from __future__ import annotations

import functools

from object_detection.config import published
from object_detection.config.families import FAMILIES
from object_detection.config.named_model import Model
from object_detection.core import files, wording
from object_detection.core.errors import InputError

__all__ = ["Model", "find", "models"]


@functools.cache
def models() -> tuple[Model, ...]:
    """Every named model, by family."""
    return tuple(model for family in FAMILIES.values() for model in family.named_models())


def named(name: str) -> Model | None:
    """Internal: as `find`, but None for an unknown name."""
    for model in models():
        if name in (model.name, model.architecture):
            return model
    with_weights = ((model, model.weights) for model in models() if model.weights)
    return next((m for m, weights in with_weights if name in published.names(weights)), None)


def looks_like_a_path(name: str) -> bool:
    """Internal: whether something other than a model's name is meant."""
    return files.exists(name) or any(sign in name for sign in "/\\.")


def find(name: str) -> Model:
    """The model of this name, or whose published weights have it.

    Without its size, a name stands for the first one that is listed.
    """
    if model := named(name):
        return model
    nearest = wording.nearest(name, (model.name for model in models()), cutoff=0)
    raise InputError(
        f"There is no model `{name}`.",
        fix=f"Did you mean `{nearest}`? `object-detection models` lists them all.",
    )


def require_known(name: str) -> None:
    """Raises for what can be neither a model's name nor a path."""
    if not looks_like_a_path(name):
        find(name)
